"""Who works on each project."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from dissent.core.question import Options
from dissent.core.roster import Membership, Person, Roster
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.tables import Project, RosterEntry, Task, User


def people_of(home: Home, project_id: int) -> list[Person]:
    """Return everyone who has had a part in a project, less accounts that cannot log in."""
    with home.database.begin() as db:
        entries = db.all(RosterEntry, project_id=project_id)
        users = {user.id: user for user in db.all(User, id=[e.user_id for e in entries])}
    return [
        Person(
            entry.user_id,
            Membership(entry.choice) if entry.choice else None,
            entry.worked_at,
            entry.imported_only,
            entry.awaited_since,
            user.removed,
        )
        for entry in entries
        if (user := users.get(entry.user_id))
        if user.logs_in or entry.choice or not entry.imported_only
    ]


def roster_of(home: Home, project: Project, now: float) -> Roster:
    """Return who can vote in a project."""
    with home.database.begin() as db:
        unstarted = db.exists(Task, project_id=project.id, taken=0, is_labeled=False)
    patience = seconds_in(Options.read(project.options).idle_after)
    return Roster.of(people_of(home, project.id), now, patience, unstarted=unstarted)


def note_work(home: Home, project_id: int, work: Mapping[int, tuple[float, bool]]) -> None:
    """Record when people last worked, and whether all that was seen of it was imported."""
    with home.database.begin() as db:
        db.put([RosterEntry(project_id=project_id, user_id=user) for user in work], replace=False)
        for old in db.all(RosterEntry, project_id=project_id, user_id=list(work)):
            at, imported = work[old.user_id]
            at, imported = max(at, old.worked_at or 0), imported and old.imported_only
            if replace(old, worked_at=at, imported_only=imported) != old:
                changes = {"worked_at": at, "imported_only": imported}
                db.update(RosterEntry, changes, project_id=project_id, user_id=old.user_id)


def note_awaited(
    home: Home, project_id: int, roster: Roster, awaited: Collection[int], now: float
) -> None:
    """Start the clock of those whom the project's last tasks wait for, and stop the others'."""
    with home.database.begin() as db:
        for entry in db.all(RosterEntry, project_id=project_id, user_id=roster.people):
            since = entry.awaited_since
            if entry.user_id not in awaited:
                since = None
            elif since is None or since < (entry.worked_at or 0):
                since = now
            if since != entry.awaited_since:
                key = {"project_id": project_id, "user_id": entry.user_id}
                db.update(RosterEntry, {"awaited_since": since}, **key)


def choose(home: Home, project_id: int, choices: Mapping[int, Membership | None]) -> None:
    """Record what the manager said of some people. None leaves it to their work again."""
    with home.database.begin() as db:
        for user, choice in choices.items():
            key = {"project_id": project_id, "user_id": user}
            db.put([RosterEntry(project_id=project_id, user_id=user)], replace=False)
            db.update(RosterEntry, {"choice": choice, "awaited_since": None}, **key)
