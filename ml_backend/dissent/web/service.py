"""`dissent serve`: the web server, the schedule, the workers and their Redis, as one."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import waitress

from dissent.errors import DissentError
from dissent.jobs import processes, redis_server
from dissent.jobs.errands import Summaries
from dissent.jobs.queues import RedisQueues
from dissent.jobs.scheduler import Scheduler
from dissent.jobs.scorer import Scorer
from dissent.jobs.workers import Workers
from dissent.store.home import Home
from dissent.store.service import Service, announce, sole_service
from dissent.web.app import create_app
from dissent.web.site import Helpers

log = logging.getLogger(__name__)
TICK_SECONDS = 0.2
THREADS = 16
_EVERY_ADDRESS = ("0.0.0.0", "::", "*")


@dataclass
class Backend:
    """A service that is answering requests. Its jobs flow once `run` is called."""

    home: Home
    service: Service
    tick: Callable[[], None]

    def run(self) -> None:
        """Keep the schedule and the workers going until interrupted."""
        while True:
            problem = None
            try:
                self.tick()
            except DissentError as error:
                problem = str(error)
            if bool(problem) != bool(self.service.problem):
                log.warning("%s", problem or "Jobs are running again.")
                self.service = replace(self.service, problem=problem)
                announce(self.home, self.service)
            time.sleep(TICK_SECONDS)


@contextmanager
def serving(home: Home, host: str, port: int) -> Iterator[Backend]:
    """Start answering requests, and leave no process behind at the end."""
    settings = home.settings
    with sole_service(home), redis_server.private_redis(settings) as private:
        if settings.redis_url:
            redis_url, runner = settings.redis_url.get_secret_value(), "RQ on REDIS_URL"
        elif private:
            redis_url, runner = private.url, "RQ on a private Redis"
        else:
            redis_url, runner = None, "child processes, as no Redis is configured or installed"
        queues = RedisQueues(home, redis_url) if redis_url else None
        scheduler, workers = Scheduler(home), Workers(redis_url)
        scorer, summaries = Scorer(), Summaries(home)
        app = create_app(home, scheduler.wake, scorer, Helpers(summaries, scorer.explain))
        try:
            server = waitress.create_server(app, host=host, port=port, threads=THREADS)
        except (OSError, ValueError) as error:
            raise DissentError(
                f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}. "
                "Choose another --host or --port."
            ) from None
        name = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        service = Service(f"http://{name}:{getattr(server, 'effective_port', port)}", runner)

        def tick() -> None:
            if private:
                private.ensure_running()
            workers.ensure_running()
            scheduler.tick()
            summaries.tick()
            if queues:
                queues.deliver()

        try:
            announce(home, service)
            threading.Thread(target=server.run, daemon=True).start()
            yield Backend(home, service, tick)
        finally:
            processes.kill_children()
