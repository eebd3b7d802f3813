"""Delivering pending work to workers, through RQ or without Redis."""

import logging
import time
from contextlib import suppress

from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import DuplicateJobError, InvalidJobOperation, NoSuchJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from dissent.errors import DissentError
from dissent.jobs import redis_server, work
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Work

log = logging.getLogger(__name__)
JOB_SECONDS = 24 * 3600
ABANDONED_SECONDS = 8
"""A job that RQ calls started, but whose lock nobody has held for this long, lost its worker."""
INSPECT_SECONDS = 2
"""How often jobs that Redis already has are looked at. That takes several queries for each."""
POLL_SECONDS = 0.3


def _queue(home: Home, redis: Redis, lane: str) -> Queue:
    name = f"dissent-{home.database.installation_id()}-{lane}"
    return Queue(name, connection=redis, serializer=JSONSerializer)


class RedisQueues:
    """Puts pending work on RQ's queues. Each piece of it is there at most once."""

    def __init__(self, home: Home, url: str) -> None:
        self._home, self._redis = home, redis_server.connect(url)
        self._queues = {kind: _queue(home, self._redis, lane) for kind, lane in work.LANES.items()}
        self._unheld_since: dict[Work, float] = {}
        self._inspected_at = time.monotonic()

    def deliver(self) -> None:
        """Queue what is pending and not there already. Now and then, drop what lost its worker."""
        waiting = jobs.pending(self._home)
        self._unheld_since = {w: t for w, t in self._unheld_since.items() if w in waiting}
        if inspect := time.monotonic() - self._inspected_at >= INSPECT_SECONDS:
            self._inspected_at = time.monotonic()
        try:
            asked = self._redis.pipeline(transaction=False)
            asked.ping()
            for pending in waiting:
                asked.exists(Job.key_for(self._job_id(pending)))
            for pending, is_there in zip(waiting, asked.execute()[1:], strict=True):
                if not is_there:
                    self._enqueue(pending)
                elif inspect:
                    self._drop_if_lost(pending)
        except RedisError as error:
            raise DissentError(f"Cannot reach Redis, so work waits: {error}") from None

    def _job_id(self, pending: Work) -> str:
        return f"{self._queues[pending.kind].name}-{jobs.lock_name(*pending)}"

    def _enqueue(self, pending: Work) -> None:
        with suppress(DuplicateJobError):
            self._queues[pending.kind].enqueue(
                work.run_job,
                args=(str(pending.kind), pending.project_id, "RQ worker", pending.part),
                job_id=self._job_id(pending),
                unique=True,
                job_timeout=JOB_SECONDS,
                result_ttl=0,  # A record that stayed would block the next job of this id.
                failure_ttl=0,
            )
            self._unheld_since.pop(pending, None)

    def _drop_if_lost(self, pending: Work) -> None:
        try:
            job = Job.fetch(self._job_id(pending), self._redis, JSONSerializer)
            if self._is_abandoned(job, self._queues[pending.kind], pending):
                job.delete()
        except (NoSuchJobError, InvalidJobOperation):
            # A worker that outlives a restart of Redis leaves a stub, which blocks the id.
            self._redis.delete(Job.key_for(self._job_id(pending)))

    def _is_abandoned(self, job: Job, queue: Queue, pending: Work) -> bool:
        waiting = job.get_status() == JobStatus.QUEUED and job.id in queue.get_job_ids()
        if waiting or self._home.is_locked(jobs.lock_name(*pending)):
            self._unheld_since.pop(pending, None)
            return False
        # A living worker, too, is without the lock for a moment before and after the work.
        since = self._unheld_since.setdefault(pending, time.monotonic())
        return time.monotonic() - since > ABANDONED_SECONDS


_LOSSES = RedisError | InvalidJobOperation
"""Losing Redis, or a job in it, is expected and gets one line. RQ would add a stack trace."""


def _without_redis_trace(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], _LOSSES):
        record.exc_info = None
    return True


class _Worker(SimpleWorker):
    def handle_exception(self, job: Job, *exc_info: object) -> None:
        """RQ writes this trace into the message itself, where no filter can drop it."""
        if isinstance(exc_info[1], _LOSSES):
            log.warning("Redis lost the job %s. Its outcome is in the store.", job.id)
        else:
            super().handle_exception(job, *exc_info)


def work_from_redis(url: str, lane: str) -> None:
    """Be one lane's RQ worker until stopped."""
    try:
        # Only connecting has a time limit, since an idle worker waits on a read.
        probing = {} if url.startswith("unix:") else {"socket_keepalive": True}
        redis = Redis.from_url(url, socket_connect_timeout=5, **probing)
        queue = _queue(work.process_home(), redis, lane)
        worker = _Worker([queue], connection=redis, serializer=JSONSerializer)
        worker.log.addFilter(_without_redis_trace)
        worker.work(logging_level="WARNING")
    except (RedisError, DissentError) as error:
        log.warning("The %s worker lost Redis or the store, and will start again: %s", lane, error)


def work_from_store(lane: str) -> None:
    """Be one lane's worker until stopped, taking work straight from the store."""
    home = work.process_home()
    while True:
        with suppress(DissentError):  # The service says that the store is away.
            for kind, project_id, part in jobs.pending(home):
                if work.LANES[kind] == lane:
                    work.run_job(kind, project_id, "child process", part)
        time.sleep(POLL_SECONDS)
