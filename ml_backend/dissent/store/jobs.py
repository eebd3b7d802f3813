"""The record of work asked for and done. Queues only deliver it, so losing one loses nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from dissent.errors import DissentError
from dissent.progress import Progress
from dissent.store.home import Home
from dissent.store.tables import Job

MAX_ATTEMPTS = 3


class Kind(StrEnum):
    """The kinds of job."""

    SYNC = "sync"
    TRAIN = "train"
    ENCODE = "encode"
    FINETUNE = "finetune"
    PROFILES = "profiles"
    DISCONNECT = "disconnect"
    SURVEY = "survey"
    """Its project is the survey, and never a connected one."""


MODEL_WORK = (Kind.TRAIN, Kind.ENCODE, Kind.PROFILES)
"""What a project waits for before it is up to date. Fine-tuning takes too long for that."""


def lock_name(kind: Kind, project_id: int) -> str:
    """Return the lock that a running job holds."""
    return f"{kind}-{project_id}"


def request(home: Home, kind: Kind, project_id: int) -> None:
    """Ask for a run that starts after now. Any number of requests are served by one run."""
    with home.database.begin() as db:
        db.put([Job(project_id=project_id, kind=kind)], replace=False)
        db.add(Job, "requested", 1, project_id=project_id, kind=kind)


def find(home: Home, kind: Kind, project_id: int) -> Job:
    """Return the record, which is blank if the work was never asked for."""
    with home.database.begin() as db:
        job = db.one(Job, project_id=project_id, kind=kind)
    return job or Job(project_id=project_id, kind=kind)


def is_pending(job: Job) -> bool:
    """Say whether the work is waiting or running."""
    return job.requested > job.served


def pending(home: Home) -> list[tuple[Kind, int]]:
    """Return the work that is waiting or running, longest unserved first."""
    with home.database.begin() as db:
        waiting = sorted(filter(is_pending, db.all(Job)), key=lambda job: job.ended_at or 0)
    return [(Kind(job.kind), job.project_id) for job in waiting]


@contextmanager
def running(home: Home, kind: Kind, project_id: int, runner: str) -> Iterator[Progress]:
    """Record a run and its outcome. The caller holds the job's lock.

    A run that is killed or interrupted stays pending, and is tried `MAX_ATTEMPTS` times in all.
    """
    job = find(home, kind, project_id)

    def record(**changes: object) -> None:
        with home.database.begin() as db:
            db.put([job], replace=False)
            db.update(Job, changes, project_id=project_id, kind=kind)

    def end(error: str | None) -> None:
        ended = {"ended_at": time.time(), "error": error, "progress": None}
        record(served=job.requested, attempts=0, runs=job.runs + 1, **ended)

    def progress(stage: str, done: int, total: int) -> None:
        record(progress=f"{stage}: {done:,} of {total:,}" if total else stage)

    record(attempts=job.attempts + 1, runner=runner, progress=None)
    try:
        if job.attempts >= MAX_ATTEMPTS:
            raise DissentError(
                f"The {kind} job was killed {job.attempts} times in a row. Is memory short?"
            )
        yield progress
    except KeyboardInterrupt:
        record(attempts=job.attempts)
        raise
    except Exception as error:
        end(str(error) if isinstance(error, DissentError) else f"Unexpected error: {error!r}")
        raise
    end(None)
