"""What a manager changes between syncs: options, the roster, and the fate of single tasks."""

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Literal

from dissent.core.flags import Reason
from dissent.core.question import Options, Question
from dissent.core.roster import Membership
from dissent.core.scale import Scale
from dissent.errors import DissentError, UnknownError
from dissent.schedule import next_time, seconds_in
from dissent.store import jobs, roster
from dissent.store.home import CONNECTED, LEAVING, Home
from dissent.store.jobs import Kind
from dissent.store.mirror import full_panel, has_cohort
from dissent.store.tables import Decision, Project, Request, Standing, Task, User, Vote
from dissent.sync import ledger
from dissent.training.fast import MIN_TASKS

Ruling = Literal["more", "accept", "undo"]


def check_options(options: Options, overlap: int) -> None:
    """Refuse options that contradict each other, or the project's own overlap."""
    if options.retrain_schedule is not None:
        next_time(options.retrain_schedule, time.time())
    next_time(options.finetune_schedule, time.time())
    for interval in (options.reroute_after, options.release_after, options.idle_after):
        seconds_in(interval)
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


def refuse_cohort(percentage: int) -> None:
    """Say why tasks cannot be reopened in a project with an overlap cohort."""
    raise DissentError(
        f"This project gives its overlap to a sample of {percentage}% of its tasks. Label Studio "
        "draws that sample again at each import and prefers tasks with more votes, so reopening "
        "tasks would spoil it. Use --advise-only. Or set the project's overlap_cohort_percentage "
        "to 100 and its overlap to 1, and let Dissent's audit sample take its place."
    )


def with_choices(options: Options, choices: dict[str, Any], scale: Scale) -> Options:
    """Return options with some changed. A `label_map` adds to the one before."""
    mapped = choices.get("label_map", {})
    for old, new in mapped.items():
        if old in scale.labels:
            raise DissentError(f"{old!r} is still in the label config, so its votes count as it.")
        if new and new not in scale.labels and (scale.multiple or scale.value(new) is None):
            raise DissentError(f"{new!r} is not in the label config ({scale.describe()}).")
    followed = {old: mapped.get(new, new) for old, new in options.label_map.items()}
    return replace(options, **choices | {"label_map": followed | mapped})


def change_options(home: Home, project_id: int, choices: dict[str, Any]) -> None:
    """Store options, which the next sync applies. Label Studio need not be there."""
    project = home.project(project_id)
    options = with_choices(
        Options.read(project.options), choices, Question.read(project.question).scale
    )
    check_options(options, project.mirror.get("overlap", 1))
    if has_cohort(project) and choices.get("advise_only") is False:
        refuse_cohort(project.mirror["cohort"])
    home.update_project(project_id, options=asdict(options))
    jobs.request(home, Kind.SYNC, project_id)


def change_roster(home: Home, project_id: int, choices: Mapping[str, Membership | None]) -> None:
    """Add, pause or restore people, each named by email or id. One unknown name stops them all."""
    home.project(project_id)
    with home.database.begin() as db:
        users = db.all(User, removed=False)
    ids = {name: user.id for user in users for name in (str(user.id), user.email.casefold())}
    if unknown := [name for name in choices if name.strip().casefold() not in ids]:
        raise DissentError(
            f"{unknown[0]!r} is not the email of a Label Studio member. They must sign up first."
        )
    roster.choose(home, project_id, {ids[n.strip().casefold()]: c for n, c in choices.items()})
    jobs.request(home, Kind.SYNC, project_id)


def ever_connected(home: Home, project_id: int) -> Project:
    """Return a project in any state."""
    if project := home.find_project(project_id):
        return project
    raise UnknownError(f"Project {project_id} was never connected from this DISSENT_HOME.")


def begin_leaving(home: Home, project_id: int, *, lower_overlaps: bool = False) -> None:
    """Stop syncing a project. From here on, a service finishes disconnecting it by itself."""
    project = ever_connected(home, project_id)
    if lower_overlaps and "restored" in project.undo:
        home.update_project(project_id, state=LEAVING, undo=project.undo | {"lower_overlaps": True})
    elif project.state == CONNECTED:
        home.update_project(project_id, state=LEAVING)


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
    return {"more": _no_more(home, project, task, request), "accept": None}


def _no_more(home: Home, project: Project, task: Task, request: Request | None) -> str | None:
    options, own = Options.read(project.options), ledger.own_overlap(request, task)
    if not roster.roster_of(home, project, time.time()).able(task.seen_by, own, own - task.taken):
        return "Everyone on the roster has seen it already. Add someone on the Annotators page."
    if task.taken < own:
        return None  # The team's own plan pays for it.
    if task.finishers >= (most := max(full_panel(project), own)):
        return f"It has {most} votes, the most for a task. Raise that limit in the settings."
    if options.advise_only:
        return "Dissent only advises, so it reopens no task. Change that in the settings."
    if has_cohort(project):
        return "The project has an overlap cohort, so Dissent reopens no task."
    if (left := options.limit - project.report.get("bought", 0)) <= 0:
        return "The budget is spent. Raise it in the settings."
    if left <= project.report.get("in_hand", 0) and not ledger.open_votes(request, task):
        return "People are working on the budget's last votes. Raise it in the settings."
    return None


def rule(home: Home, project_id: int, task_id: int, ruling: Ruling) -> None:
    """Record a manager's word on a task. Asking twice before a vote comes asks for one vote."""
    project = home.project(project_id)
    if obstacle := obstacles(home, project, task_id).get(ruling):
        raise DissentError(obstacle)
    key, control = {"project_id": project_id, "task_id": task_id}, project.question["control"]
    with home.database.begin() as db:
        db.delete(Decision, question=control, **key)
        if ruling != "undo":
            target = db.count(Vote, **key) + 1 if ruling == "more" else None
            db.put([Decision(question=control, votes=target, **key)])
    jobs.request(home, Kind.SYNC, project_id)
