"""The job functions. RQ, the runner without Redis and `dissent sync` all call these."""

from __future__ import annotations

import gc
import logging
import time
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from dissent.errors import DissentError, explained
from dissent.jobs import processes
from dissent.progress import Progress, silent
from dissent.settings import Settings, load_settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import MODEL_WORK, Kind, Work

if TYPE_CHECKING:
    from dissent.studio.client import Studio

log = logging.getLogger(__name__)
LANES = {kind: "sync" if kind in (Kind.SYNC, Kind.SURVEY) else "model" for kind in Kind}
"""Each lane has its own worker, so a sync never waits behind training."""
ENCODE_SECONDS = 120
"""After this long, encoding lets its results be published and other jobs take a turn."""
STORE_AWAY_SECONDS = 5
IN_FOREGROUND = "dissent sync"


def perform(
    home: Home, work: Work, runner: str, show: Progress = silent, *, thorough: bool = False
) -> None:
    """Do some work, unless another process has done it meanwhile."""
    lock = jobs.lock_name(*work)
    if home.is_locked(lock):
        show(f"Waiting for the {work.kind} job that is running", 0, 0)
    with home.lock(lock):
        if not thorough and not jobs.is_pending(jobs.find(home, *work)):
            return
        try:
            with jobs.running(home, work, runner) as record:

                def progress(stage: str, done: int, total: int) -> None:
                    record(stage, done, total)
                    show(stage, done, total)

                _work(home, work, progress, thorough, in_worker=runner != IN_FOREGROUND)
        finally:
            if work.kind is not Kind.SYNC and work.project_id in home.connected_ids():
                jobs.request(home, Kind.SYNC, work.project_id)


def _work(home: Home, work: Work, progress: Progress, thorough: bool, *, in_worker: bool) -> None:
    kind, project_id, _ = work
    # Imported here, so that the process which trains does not also hold the SDK.
    if kind is Kind.SYNC:
        from dissent.manage.disconnect import stop_spending
        from dissent.sync.context import ProjectContext
        from dissent.sync.run import run_pass

        context = ProjectContext(home, _studio(home.settings), project_id, progress)
        if project_id in home.leaving_ids():
            stop_spending(context)  # The rest takes long, and would hold up other projects here.
            if not home.is_locked(jobs.lock_name(Kind.DISCONNECT, project_id)):
                jobs.request(home, Kind.DISCONNECT, project_id)
        elif project_id in home.connected_ids():
            with _uncollected():
                if not run_pass(context, thorough=thorough, in_worker=in_worker):
                    jobs.request(home, Kind.SYNC, project_id)
        return

    if kind is Kind.SURVEY:
        from dissent.manage.survey import collect

        collect(home, _studio(home.settings))
        return

    if kind is Kind.DISCONNECT:
        from dissent.manage.disconnect import finish_leaving
        from dissent.sync.context import ProjectContext

        finish_leaving(ProjectContext(home, _studio(home.settings), project_id, progress))
        return

    if project_id not in home.connected_ids():
        return

    from dissent.training.profiles import refit_profiles
    from dissent.training.projects import encode_tasks, retrain
    from dissent.training.tuning import finetune_project

    if kind is Kind.FINETUNE:
        if not finetune_project(home, project_id, progress):
            jobs.request(home, Kind.FINETUNE, project_id)
    elif kind is Kind.PROFILES:
        progress("Testing the profiles", 0, 0)
        refit_profiles(home, project_id)
    elif kind is Kind.ENCODE:
        if encode_tasks(home, project_id, progress, time.time() + ENCODE_SECONDS):
            jobs.drop_waiting(home, kind, project_id)
        else:
            jobs.request(home, *work)
    else:
        for run in retrain(home, project_id, progress):
            outcome = "serving" if run.promoted else "not promoted"
            said = project_id, run.version, run.question, outcome, run.decision
            log.info("Project %d: model v%d of %r is %s: %s", *said, extra=_about(work))


@contextmanager
def _uncollected() -> Iterator[None]:
    """Collect garbage seldom. Else half of a large project's pass goes on walking its live rows."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@cache
def _studio(settings: Settings) -> Studio:
    from dissent.studio.client import Studio

    return Studio.from_settings(settings)


@cache
def process_home() -> Home:
    """Return the home that this process's environment names."""
    return Home(load_settings())


def _about(work: Work) -> dict[str, object]:
    return {"project": work.project_id, "job": work.kind}


def run_job(kind_name: str, project_id: int, runner: str, part: int = 0) -> None:
    """Run a queued job. Its outcome goes to the store and the log, never to the queue.

    Model work gets a process of its own, whose memory is returned when it ends.
    """
    work = Work(Kind(kind_name), project_id, part)
    try:
        if LANES[work.kind] == "sync":
            _perform_and_log(work, runner)
        elif jobs.is_pending(jobs.find(process_home(), *work)):
            processes.in_background(_perform_and_log, work, runner, preloaded=True)
    except BrokenProcessPool:
        said = "Project %d: the %s job was killed. It will run again."
        log.warning(said, project_id, work.kind, extra=_about(work))
    except (DissentError, OSError) as error:
        log.warning("The store cannot be used, so work waits. %s", explained(error))
        time.sleep(STORE_AWAY_SECONDS)


def _perform_and_log(work: Work, runner: str) -> None:
    home, began = process_home(), time.monotonic()
    before, said = jobs.find(home, *work), (work.project_id, work.kind)
    try:
        perform(home, work, runner)
    except (DissentError, OSError) as error:
        if jobs.find(home, *work).runs == before.runs:
            raise  # Not even the failure could be recorded, so the job is still pending.
        if (cause := explained(error)) != before.error:  # A timer repeats a sync; say it once.
            log.warning("Project %d: %s failed. %s", *said, cause, extra=_about(work))
    except Exception:
        log.exception("Project %d: %s failed.", *said, extra=_about(work))
    else:
        seconds = {"seconds": round(time.monotonic() - began, 3)}
        log.debug("Project %d: %s is done.", *said, extra=_about(work) | seconds)


def sync_now(home: Home, project_id: int, show: Progress) -> None:
    """Sync in this process, with any training and encoding that is due, until nothing is left."""
    runner, failure, survey = IN_FOREGROUND, None, home.survey()
    home.project(project_id)
    if survey:
        with suppress(DissentError):  # It must not hold up the project, and `status` reports it.
            perform(home, Work(Kind.SURVEY, survey.project_id), runner, show, thorough=True)
    perform(home, Work(Kind.SYNC, project_id), runner, show, thorough=True)
    while True:
        # Model work first: publishing what it is about to replace would be wasted.
        due = [w for w in jobs.pending(home) if w.project_id == project_id and w.kind in MODEL_WORK]
        if not due and home.project(project_id).sync.up_to_date:
            break
        for work in due:
            try:
                perform(home, work, runner, show)
            except DissentError as error:
                failure = error  # Flags do not need the model, so finish publishing them.
        jobs.request(home, Kind.SYNC, project_id)
        perform(home, Work(Kind.SYNC, project_id), runner, show)
        if error_text := jobs.find(home, Kind.SYNC, project_id).error:  # Of a worker's pass.
            raise DissentError(error_text)
    if failure:
        raise failure
