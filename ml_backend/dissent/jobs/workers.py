"""Keeping one worker process alive for each lane."""

import logging
import time
from multiprocessing.process import BaseProcess

from dissent.jobs import processes, queues, work
from dissent.store import incidents
from dissent.store.home import Home
from dissent.store.service import beat

log = logging.getLogger(__name__)
RESTART_SECONDS = 5


class Workers:
    """RQ workers on a Redis, or plain ones if there is none."""

    def __init__(self, home: Home, redis_url: str | None) -> None:
        self._home, self._redis_url = home, redis_url
        self._running: dict[str, tuple[BaseProcess, float]] = {}

    def ensure_running(self) -> None:
        """Start each worker that is not running."""
        for lane in sorted(set(work.LANES.values())):
            if lane in self._running:
                process, started = self._running[lane]
                if process.is_alive() or time.monotonic() - started < RESTART_SECONDS:
                    continue
                log.warning("The %s worker stopped. Starting it again.", lane)
                what = f"A {lane} worker stopped, and was started again."
                incidents.record(self._home, incidents.SERVICE, what)
            if self._redis_url:
                process = processes.start(queues.work_from_redis, self._redis_url, lane)
            else:
                process = processes.start(queues.work_from_store, lane)
            self._running[lane] = process, time.monotonic()
        if all(process.is_alive() for process, _ in self._running.values()):
            beat(self._home)
