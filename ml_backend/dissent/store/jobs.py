"""The record of work asked for and done. Queues only deliver it, so losing one loses nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from dissent.errors import DissentError, explained
from dissent.progress import Progress
from dissent.store import incidents
from dissent.store.home import Home
from dissent.store.records import Job
from dissent.store.tables import JOBS

MAX_ATTEMPTS = 3


class Kind(StrEnum):
    """The kinds of job."""

    SYNC = "sync"
    TRAIN = "train"
    ENCODE = "encode"
    """The only kind that comes in parts. They share the texts among whichever workers are free."""
    FINETUNE = "finetune"
    PROFILES = "profiles"
    DISCONNECT = "disconnect"
    SURVEY = "survey"
    """Its project is the survey, and never a connected one."""


MODEL_WORK = (Kind.TRAIN, Kind.ENCODE, Kind.PROFILES)
"""What a project waits for before it is up to date. Fine-tuning takes too long for that."""


class Work(NamedTuple):
    """What one run of a job is about."""

    kind: Kind
    project_id: int
    part: int = 0


def lock_name(kind: Kind, project_id: int, part: int = 0) -> str:
    """Return the lock that a running job holds. It also names the job on a queue."""
    return f"{kind}-{project_id}" + f"-{part}" * bool(part)


def request(home: Home, kind: Kind, project_id: int, part: int = 0) -> None:
    """Ask for a run that starts after now. Any number of requests are served by one run."""
    with home.database.begin() as db:
        db.put(JOBS, [Job(project_id, kind, part)], replace=False)
        db.add(JOBS, "requested", 1, project_id=project_id, kind=kind, part=part)


def drop_waiting(home: Home, kind: Kind, project_id: int) -> None:
    """Count the parts that have not begun as served, when there is nothing left for them."""
    with home.database.begin() as db:
        db.update(JOBS, {"served": JOBS.c.requested}, project_id=project_id, kind=kind, attempts=0)


def find(home: Home, kind: Kind, project_id: int, part: int | None = None) -> Job:
    """Return one part's record, or all parts' as one. It is blank if nothing was ever asked for."""
    with home.database.begin() as db:
        rows = db.all(JOBS, project_id=project_id, kind=kind)
    rows = [row for row in rows if part in (None, row.part)]
    if not rows:
        return Job(project_id=project_id, kind=kind, part=part or 0)
    shown = max(rows, key=lambda row: (row.attempts, row.ended_at or 0))
    requested, served = sum(row.requested for row in rows), sum(row.served for row in rows)
    return replace(shown, requested=requested, served=served, runs=sum(row.runs for row in rows))


def is_pending(job: Job) -> bool:
    """Say whether the work is waiting or running."""
    return job.requested > job.served


def pending(home: Home) -> list[Work]:
    """Return the work that is waiting or running, longest unserved first."""
    with home.database.begin() as db:
        waiting = sorted(filter(is_pending, db.all(JOBS)), key=lambda job: job.ended_at or 0)
    return [Work(Kind(job.kind), job.project_id, job.part) for job in waiting]


@contextmanager
def running(home: Home, work: Work, runner: str) -> Iterator[Progress]:
    """Record a run and its outcome. The caller holds the job's lock.

    A run that is killed or interrupted stays pending, and is tried `MAX_ATTEMPTS` times in all.
    """
    job, kind = find(home, *work), work.kind

    def record(**changes: object) -> None:
        with home.database.begin() as db:
            db.put(JOBS, [job], replace=False)
            db.update(JOBS, changes, **work._asdict())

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
        if job.attempts:
            incidents.record(home, work.project_id, f"The {kind} job was cut off, and ran again.")
        yield progress
    except KeyboardInterrupt:
        record(attempts=job.attempts)
        raise
    except Exception as error:
        cause = home.settings.redact(explained(error))
        end(cause)
        incidents.record(home, work.project_id, f"The {kind} job failed. {cause}")
        raise
    end(None)
