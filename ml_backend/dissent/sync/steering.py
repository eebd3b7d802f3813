"""What a manager changes between syncs: a project's options, and the fate of single tasks."""

import time
from dataclasses import asdict, replace
from typing import Any, Literal

from dissent.core.flags import Reason
from dissent.core.question import Options
from dissent.errors import DissentError, UnknownError
from dissent.schedule import next_time, seconds_in
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.mirror import full_panel
from dissent.store.tables import Decision, Project, Request, Standing, Task, Vote
from dissent.sync import ledger
from dissent.training.fast import MIN_TASKS

Ruling = Literal["more", "accept", "undo"]


def check_options(options: Options, overlap: int) -> None:
    """Refuse options that contradict each other, or the project's own overlap."""
    if options.retrain_schedule is not None:
        next_time(options.retrain_schedule, time.time())
    next_time(options.finetune_schedule, time.time())
    seconds_in(options.reroute_after)
    if options.max_votes is None:
        return
    if options.max_votes < (options.min_votes or 0):
        raise DissentError(
            f"--max-votes ({options.max_votes}) is below --min-votes ({options.min_votes})."
        )
    if options.max_votes < overlap:
        raise DissentError(
            f"--max-votes ({options.max_votes}) is below the project's own overlap "
            f"({overlap}), which Dissent never lowers."
        )


def change_options(home: Home, project_id: int, choices: dict[str, Any]) -> None:
    """Store options, which the next sync applies. Label Studio need not be there."""
    project = home.project(project_id)
    options = replace(Options.read(project.options), **choices)
    check_options(options, project.mirror.get("overlap", 1))
    home.update_project(project_id, options=asdict(options))
    jobs.request(home, Kind.SYNC, project_id)


def request_sync(home: Home, project_id: int, *, train: bool = False) -> None:
    """Ask for a sync of a project if it is connected, and for its training too if told to."""
    if project_id in home.connected_ids():
        if train:
            home.update_project(project_id, training_asked=True)
        jobs.request(home, Kind.SYNC, project_id)


def ask_for_training(home: Home, project_id: int) -> None:
    """Have the next sync start a retrain."""
    if (voted := home.project(project_id).report.get("voted_tasks", 0)) < MIN_TASKS:
        raise DissentError(f"Training needs votes on {MIN_TASKS} tasks, and {voted} have any.")
    request_sync(home, project_id, train=True)


def obstacles(home: Home, project: Project, task_id: int) -> dict[Ruling, str | None]:
    """Return why a task cannot get another vote, or be accepted, where that is so."""
    key = {"project_id": project.id, "task_id": task_id}
    with home.database.begin() as db:
        task, standing = db.one(Task, **key), db.one(Standing, **key)
        request, votes = db.one(Request, **key), db.count(Vote, **key)
    if task is None:
        raise UnknownError(f"Project {project.id} has no task {task_id}.")
    if not votes:
        return dict.fromkeys(("more", "accept"), "It has no vote yet.")
    if standing and standing.reason == Reason.AUDIT.name:
        why = "It is in the audit sample, which gets a fixed number of votes first."
        return dict.fromkeys(("more", "accept"), why)
    return {"more": _no_more(project, task, request), "accept": None}


def _no_more(project: Project, task: Task, request: Request | None) -> str | None:
    options, own = Options.read(project.options), ledger.own_overlap(request, task)
    members = set(project.mirror.get("members", []))
    if members <= set(task.seen_by):
        return "Everyone has seen it already. Add an annotator in Label Studio."
    if task.taken < own:
        return None  # The team's own plan pays for it.
    if task.finishers >= (most := max(full_panel(project), own)):
        return f"It has {most} votes, the most for a task. Raise that limit in the settings."
    if options.advise_only:
        return "Dissent only advises, so it reopens no task. Change that in the settings."
    if (left := options.limit - project.report.get("bought", 0)) <= 0:
        return "The budget is spent. Raise it in the settings."
    in_hand = min(project.report.get("open", 0), len(members))  # See `share_out`.
    if left <= in_hand and not ledger.open_votes(request, task):
        return "The budget's last votes are asked for on other tasks. Raise it in the settings."
    return None


def rule(home: Home, project_id: int, task_id: int, ruling: Ruling) -> None:
    """Record a manager's word on a task. Asking twice before a vote comes asks for one vote."""
    if obstacle := obstacles(home, home.project(project_id), task_id).get(ruling):
        raise DissentError(obstacle)
    key = {"project_id": project_id, "task_id": task_id}
    with home.database.begin() as db:
        db.delete(Decision, **key)
        if ruling != "undo":
            target = db.count(Vote, **key) + 1 if ruling == "more" else None
            db.put([Decision(votes=target, **key)])
    jobs.request(home, Kind.SYNC, project_id)
