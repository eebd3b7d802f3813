"""What a manager changes between syncs: options, the roster, and the fate of single tasks."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from dissent.annotators.roster import SET_ASIDE, Membership
from dissent.domain import Form
from dissent.errors import DissentError, Option, UnknownError
from dissent.planning import ledger
from dissent.planning.flags import Override, Reason
from dissent.planning.ledger import Ledger
from dissent.planning.options import Options
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.people import choose, people_of, roster_of, user_ids
from dissent.store.records import Project, State, Task
from dissent.store.review import final_labels
from dissent.store.tasks import StoredTasks
from dissent.training import zero_shot
from dissent.training.cards import MIN_TASKS

Change = Literal["add", "pause", "exclude", "restore"]
CHANGES: dict[Change, Membership | None] = {
    "add": Membership.ADDED,
    "pause": Membership.PAUSED,
    "exclude": Membership.EXCLUDED,
    "restore": None,
}


def refuse_cohort(percentage: int) -> None:
    """Say why tasks cannot be reopened in a project with an overlap cohort."""
    raise DissentError(
        f"This project gives its overlap to a sample of {percentage}% of its tasks. Label Studio "
        "draws that sample again at each import and prefers tasks with more votes, so reopening "
        "tasks would spoil it. Use ",
        Option("advise_only"),
        ". Or set the project's overlap_cohort_percentage "
        "to 100 and its overlap to 1, and let Dissent's audit sample take its place.",
    )


def with_choices(options: Options, choices: dict[str, Any], form: Form) -> Options:
    """Return options with some changed. A `label_map` adds to the one before."""
    mapped, scales = choices.get("label_map", {}), [each.scale for each in form.questions]
    for old, new in mapped.items():
        if not (lacking := [scale for scale in scales if old not in scale.labels]):
            raise DissentError(f"{old!r} is still in the label config, so its votes count as it.")
        if new and not any(
            new in x.labels if x.multiple or x.structure else x.value(new) is not None
            for x in lacking
        ):
            listed = "; ".join(scale.describe() for scale in lacking)
            raise DissentError(f"{new!r} is not in the label config ({listed}).")
    followed = {old: mapped.get(new, new) for old, new in options.label_map.items()}
    if choices.get("zero_shot_question") or choices.get("zero_shot_labels"):
        choices = {"zero_shot": True} | choices
    return replace(options, **choices | {"label_map": followed | mapped})


def change_options(home: Home, project_id: int, choices: dict[str, Any]) -> None:
    """Store options, which the next sync applies. Label Studio need not be there."""
    project = home.project(project_id)
    options = with_choices(project.options, choices, Form(project.questions))
    options.check(project.mirror.overlap)
    if project.mirror.has_cohort and choices.get("advise_only") is False:
        refuse_cohort(project.mirror.cohort)
    zero_shot.check(home.settings, project.questions, options)
    due = project.training_asked or options.start != project.options.start
    home.update_project(project_id, options=options, training_asked=due)
    jobs.request(home, Kind.SYNC, project_id)


def member_id(home: Home, name: str, *, removed: bool | None = False) -> int:
    """Return the id of whoever has an email or id. With `removed` None, they may have left."""
    if (found := user_ids(home, removed=removed).get(name.strip().casefold())) is None:
        raise DissentError(
            f"{name!r} is not the email of a Label Studio member. They must sign up first."
        )
    return found


def change_roster(home: Home, project_id: int, choices: Mapping[str, Membership | None]) -> None:
    """Add, pause, exclude or restore people, named by email or id. One fault stops them all."""
    home.project(project_id)
    now, changes = {person.id: person.choice for person in people_of(home, project_id)}, {}
    for name, choice in choices.items():
        of_votes = choice in (Membership.EXCLUDED, None)
        user = member_id(home, name, removed=None if of_votes else False)
        if choice is Membership.PAUSED and now.get(user) in SET_ASIDE:
            raise DissentError(f"{name} is {now[user]}, and pausing would restore their votes.")
        changes[user] = choice
    choose(home, project_id, changes)
    jobs.request(home, Kind.SYNC, project_id)


def ever_connected(home: Home, project_id: int) -> Project:
    """Return a project in any state."""
    if project := home.find_project(project_id):
        return project
    raise UnknownError(f"Project {project_id} was never connected from this DISSENT_HOME.")


def begin_leaving(home: Home, project_id: int, *, lower_overlaps: bool = False) -> None:
    """Stop syncing a project. From here on, a service finishes disconnecting it by itself."""
    project = ever_connected(home, project_id)
    if lower_overlaps and project.undo.restored is not None:
        undo = replace(project.undo, lower_overlaps=True)
        home.update_project(project_id, state=State.LEAVING, undo=undo)
    elif project.state == State.CONNECTED:
        home.update_project(project_id, state=State.LEAVING)


def request_sync(home: Home, project_id: int, *, train: bool = False) -> None:
    """Ask for a sync of a project if it is connected, and for its training too if told to."""
    if project_id in home.connected_ids():
        if train:
            home.update_project(project_id, training_asked=True)
        jobs.request(home, Kind.SYNC, project_id)


def ask_for_training(home: Home, project_id: int) -> None:
    """Have the next sync start a retrain."""
    if (voted := home.project(project_id).tally.voted_tasks) < MIN_TASKS:
        raise DissentError(f"Training needs votes on {MIN_TASKS} tasks, and {voted} have any.")
    request_sync(home, project_id, train=True)


def obstacles(home: Home, project: Project, task_id: int) -> dict[str, str | None]:
    """Return why a task cannot get another vote, or be accepted, where that is so."""
    stored = StoredTasks(home, project)
    task, state = stored.tasks.get(task_id), stored.task_states.get(task_id)
    if task is None:
        raise UnknownError(f"Project {project.id} has no task {task_id}.")
    if all(final_labels(each, [task_id]) for each in stored.each()):
        return dict.fromkeys(("more", "accept"), "It has been decided.")
    if stored.checks.read([task_id], in_use=True):
        return {"more": "It is used to test people, so it gets no more votes.", "accept": None}
    if not stored.voters(task_id):
        return dict.fromkeys(("more", "accept"), "It has no vote yet.")
    if state and state.reason is Reason.AUDIT:
        why = "It is in the audit sample, which gets a fixed number of votes first."
        return {"more": why, "accept": None}
    task = replace(task, finishers=task.finishers - len(stored.not_votes([task_id])))
    return {"more": _no_more(home, project, task, stored.ledgers.get(task_id)), "accept": None}


def _no_more(home: Home, project: Project, task: Task, request: Ledger | None) -> str | None:
    options, own = project.options, ledger.own_overlap(request, task)
    if not roster_of(home, project, time.time()).able(task.seen_by, own, own - task.taken):
        return "Everyone on the roster has seen it already. Add someone on the Annotators page."
    if task.taken < own:
        return None  # The team's own plan pays for it.
    if task.finishers >= (most := max(project.most_votes, own)):
        return f"It has {most} votes, the most for a task. Raise that limit in the settings."
    if options.advise_only:
        return "Dissent only advises, so it reopens no task. Change that in the settings."
    if project.mirror.has_cohort:
        return "The project has an overlap cohort, so Dissent reopens no task."
    if (left := options.limit - project.tally.bought) <= 0:
        return "The budget is spent. Raise it in the settings."
    if left <= project.tally.in_hand and not ledger.open_votes(request, task):
        return "People are working on the budget's last votes. Raise it in the settings."
    return None


def ask_again(home: Home, project_id: int, task_id: int, *, undo: bool = False) -> None:
    """Ask for one more vote on a task, however often that is asked before it comes."""
    project = home.project(project_id)
    stored, obstacle = StoredTasks(home, project), obstacles(home, project, task_id)["more"]
    if undo:
        stored.overrides.delete([task_id])
    elif obstacle:
        raise DissentError(obstacle)
    else:
        stored.overrides.write({task_id: Override(len(stored.voters(task_id)) + 1)})
    jobs.request(home, Kind.SYNC, project_id)
