"""Personal links: handing one out, and where it leads just now."""

import re
import time
from typing import Literal, NamedTuple

from dissent import names
from dissent.annotators.roster import Membership, Person, memberships
from dissent.schedule import seconds_in
from dissent.store import jobs, keys, people
from dissent.store.home import Home
from dissent.store.listing import meant_for
from dissent.store.records import Key, Project
from dissent.store.tasks import StoredTasks

SURELY_AHEAD = 3
"""With so many tasks ready, some are left even if the last sync is a few seconds old."""
_TURNED_AWAY = (Membership.PAUSED, Membership.REMOVED, Membership.EXCLUDED, Membership.FAILED)


class Way(NamedTuple):
    """Where a link leads: into the stream of a `tab`, or to a page that says why not."""

    to: Literal["stream", "wait", "later", "no test", "turned away", "failed"]
    tab: int | None = None
    score: str | None = None


def invite(home: Home, project_id: int, user_id: int) -> Key:
    """Return someone's link. If they are new and the project tests newcomers, it does so first."""
    project = home.project(project_id)
    person = _person(home, project, user_id)
    if not (person.choice or person.worked_at or person.score):
        first = Membership.QUALIFYING if project.options.qualify_tasks else None
        people.choose(home, project_id, {user_id: first})
        jobs.request(home, jobs.Kind.SYNC, project_id)
    return keys.make_link(home, project_id, user_id)


def address(home: Home, key: Key, base: str) -> str:
    """Return a link in full. `base` is the dashboard's address, unless the settings give one."""
    return f"{(home.settings.dashboard_link or base).rstrip('/')}/work/{key.secret}"


def _person(home: Home, project: Project, user_id: int) -> Person:
    return next((p for p in people.people_of(home, project.id) if p.id == user_id), Person(user_id))


def _status(home: Home, project: Project, user_id: int) -> Membership:
    team, patience = people.people_of(home, project.id), seconds_in(project.options.idle_after)
    return memberships(team, time.time(), patience).get(user_id, Membership.REMOVED)


def arrive(home: Home, project: Project, key: Key) -> None:
    """Note that a link's owner is at work, so that the next sync deals them tasks."""
    user_id = key.user_id or 0
    if (status := _status(home, project, user_id)) is Membership.IDLE:
        tests = bool(project.options.qualify_tasks)
        people.note_work(home, project.id, {user_id: (time.time(), False)}, tests=tests)
    if status not in _TURNED_AWAY:
        keys.note(home, key, "used_at")
        jobs.request(home, jobs.Kind.SYNC, project.id)


def way_on(home: Home, project: Project, key: Key, arrived_at: float) -> Way:
    """Return where a link leads. Only a sync that began after the arrival can say `later`."""
    user_id = key.user_id or 0
    status, score = _status(home, project, user_id), _person(home, project, user_id).score
    if status in _TURNED_AWAY:
        return Way("failed" if status is Membership.FAILED else "turned away", score=score)
    tasks = StoredTasks(home, project).tasks.read(meant_for(home, project, user_id)).values()
    theirs = [task for task in tasks if user_id not in task.seen_by]
    shown = (str(task.columns.get(names.FOR_COLUMN)) for task in theirs if not task.is_labeled)
    ready = sum(bool(re.search(names.addressed_to(user_id), cell)) for cell in shown)
    is_fresh = project.sync.dealt_at > arrived_at
    tab = project.undo.tabs.get(names.personal_tab(people.emails(home).get(str(user_id), "")))
    if tab and ready >= (1 if (project.synced_at or 0) > arrived_at else SURELY_AHEAD):
        return Way("stream", tab)
    if theirs or not is_fresh:
        return Way("wait")
    keys.note(home, key, "left_at")
    return Way("no test" if status is Membership.QUALIFYING else "later", score=score)
