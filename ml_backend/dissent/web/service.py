"""`dissent serve`: the web server, the schedule, the workers and their Redis, as one."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from wsgiref.types import WSGIApplication

import waitress
from flask import Flask

from dissent.errors import DissentError, explained
from dissent.jobs import processes, redis_server
from dissent.jobs.dashboard import Summaries
from dissent.jobs.lookout import Lookout
from dissent.jobs.queues import RedisQueues
from dissent.jobs.scheduler import Scheduler
from dissent.jobs.scorer import Scorer
from dissent.jobs.workers import Workers
from dissent.limits import BODY_BYTES
from dissent.store import incidents
from dissent.store.home import Home
from dissent.store.service import (
    NO_WORKER,
    SILENT_SECONDS,
    Service,
    announce,
    machines_at_work,
    sole_service,
)
from dissent.web import guard
from dissent.web.app import create_app
from dissent.web.protocol import Answers
from dissent.web.site import Helpers

log = logging.getLogger(__name__)
TICK_SECONDS, CALM_SECONDS = 0.2, 2
THREADS = 16
_EVERY_ADDRESS = ("0.0.0.0", "::", "*")
Wrap = Callable[[Flask, Answers], WSGIApplication]


@dataclass
class Backend:
    """A service that is answering requests. Its jobs flow once `run` is called."""

    home: Home
    service: Service
    tick: Callable[[], None]
    lookout: Lookout
    failed_at: float = 0.0

    def run(self) -> None:
        """Keep the schedule and the workers going until interrupted."""
        processes.repeat_until_stopped(self._step, TICK_SECONDS)

    def _step(self) -> None:
        if (silence := self.lookout.silence) != self.service.silence:
            log.warning("%s", silence or "Label Studio answers again.")
            self.service = replace(self.service, silence=silence)
            announce(self.home, self.service)
        try:
            self.tick()
            # Many a tick writes nothing, so one that passes does not show that all is well.
            if self.service.problem and time.monotonic() - self.failed_at > CALM_SECONDS:
                incidents.record(self.home, incidents.SERVICE, self.service.problem)
                self._report(None)
        except (DissentError, OSError) as error:
            self.failed_at = time.monotonic()
            if not self.service.problem:
                self._report(self.home.settings.redact(explained(error)))

    def _report(self, problem: str | None) -> None:
        log.warning("%s", problem or "Jobs are running again.")
        self.service = replace(self.service, problem=problem)
        announce(self.home, self.service)


def _listen(app: WSGIApplication, host: str, port: int) -> Any:
    # Past its own limit, waitress hangs up on a client that is still sending, which sees no 413.
    largest = 2 * max(BODY_BYTES.values())
    try:
        return waitress.create_server(
            app, host=host, port=port, threads=THREADS, max_request_body_size=largest
        )
    except (OSError, ValueError) as error:
        raise DissentError(
            f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', None) or error}. "
            "Choose another --host or --port."
        ) from None


@contextmanager
def serving(
    home: Home, host: str, port: int, *, own_workers: bool = True, wrap: Wrap | None = None
) -> Iterator[Backend]:
    """Start answering requests, and leave no process behind at the end.

    Args:
        home: The installation.
        host: The address to listen on.
        port: The port.
        own_workers: If not, jobs wait for `dissent worker`.
        wrap: Puts another app in front of Dissent's.
    """
    settings = home.settings
    guard.check_bind(settings, host)
    if not own_workers and not settings.redis_url:
        raise DissentError("Without workers of its own, the service needs REDIS_URL.")
    with sole_service(home), redis_server.private_redis(settings) as private:
        if settings.redis_url:
            redis_url, runner = settings.redis_url.get_secret_value(), "RQ on REDIS_URL"
        elif private:
            redis_url, runner = private.url, "RQ on a private Redis"
        else:
            redis_url, runner = None, "child processes, as no Redis is configured or installed"
        queues = RedisQueues(home, redis_url) if redis_url else None
        scheduler, workers = Scheduler(home), Workers(home, redis_url)
        scorer, summaries = Scorer(), Summaries(home)
        answers = Answers(home, scheduler.wake, scorer)
        app = create_app(answers, Helpers(summaries, scorer.explain))
        home.password()
        server = _listen(wrap(app, answers) if wrap else app, host, port)
        name = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        service = Service(f"http://{name}:{getattr(server, 'effective_port', port)}", runner)

        began = time.monotonic()

        def tick() -> None:
            if private and private.has_died():
                incidents.record(home, incidents.SERVICE, "Redis stopped, and was started again.")
                private.start()
            if own_workers:
                workers.ensure_running()
            scheduler.tick()
            summaries.tick()
            if queues:
                queues.deliver()
            waited = time.monotonic() - began > SILENT_SECONDS
            if not own_workers and waited and not machines_at_work(home):
                raise DissentError(NO_WORKER)

        try:
            announce(home, service)
            threading.Thread(target=server.run, daemon=True).start()
            with (lookout := Lookout()).watching(settings):
                yield Backend(home, service, tick, lookout)
        finally:
            processes.kill_children()
