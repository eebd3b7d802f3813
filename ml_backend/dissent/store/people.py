"""Label Studio's users, and who of them works on each project."""

import time
from collections.abc import Mapping, Sequence

from dissent.annotators.roster import SET_ASIDE, Membership, Person, Roster
from dissent.choices import Goal
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.records import Project, User
from dissent.store.tables import PROJECTS, ROSTER, TASKS, USERS, VOTES, RosterEntry


def save_users(home: Home, listed: Sequence[User]) -> None:
    """Store all the users that there are. Those who were removed keep their last names."""
    here = [user for user in listed if not user.removed]
    with home.database.begin() as db:
        db.put(USERS, here)
        db.put(USERS, [User(user.id, "") for user in listed if user.removed], replace=False)
        gone = {user.id for user in db.all(USERS)} - {user.id for user in here}
        db.update(USERS, {"removed": True}, id=gone)


def emails(home: Home) -> dict[str, str]:
    """Return each user's email, by their id as text."""
    with home.database.begin() as db:
        return {str(user.id): user.email for user in db.all(USERS)}


def name_of(user: int | str, known: Mapping[str, str]) -> str:
    """Return someone's email from `emails`, or else their id in words.

    >>> name_of(1, {"1": "a@example.com"}), name_of("2", {"2": ""})
    ('a@example.com', 'user 2')
    """
    return known.get(str(user)) or f"user {user}"


def user_ids(home: Home, *, removed: bool | None = None) -> dict[str, int]:
    """Return the users' ids, under each one's id and lower-case email."""
    with home.database.begin() as db:
        users = db.all(USERS, removed=removed)
    return {key: user.id for user in users for key in (str(user.id), user.email.casefold()) if key}


def people_of(home: Home, project_id: int) -> list[Person]:
    """Return everyone who has had a part in a project, less accounts that cannot log in."""
    with home.database.begin() as db:
        entries = db.all(ROSTER, project_id=project_id)
        users = {user.id: user for user in db.all(USERS, id=[e.user_id for e in entries])}
    return [
        Person(*entry, removed=user.removed)
        for entry in entries
        if (user := users.get(entry.user_id))
        if user.logs_in or entry.choice or not entry.imported_only
    ]


def roster_of(home: Home, project: Project, now: float) -> Roster:
    """Return who can vote in a project."""
    with home.database.begin() as db:
        unstarted = db.count(TASKS, project_id=project.id, taken=0, is_labeled=False) > 0
    patience = seconds_in(project.options.idle_after)
    return Roster.of(people_of(home, project.id), now, patience, unstarted=unstarted)


def note_work(
    home: Home, project_id: int, work: Mapping[int, tuple[float, bool]], *, tests: bool = False
) -> None:
    """Record when people last worked, and whether all that was seen of it was imported.

    If the project `tests` newcomers, whoever works for the first time has to qualify.
    """
    with home.database.begin() as db:
        db.put(ROSTER, map(RosterEntry, work), replace=False, project_id=project_id)
        for old in db.all(ROSTER, project_id=project_id, user_id=list(work)):
            at, imported = work[old.user_id]
            at, imported = max(at, old.worked_at or 0), imported and old.imported_only
            if (at, imported) != (old.worked_at, old.imported_only):
                changes: dict[str, object] = {"worked_at": at, "imported_only": imported}
                if tests and not (imported or old.worked_at or old.choice or old.score):
                    changes["choice"] = Membership.QUALIFYING
                db.update(ROSTER, changes, project_id=project_id, user_id=old.user_id)


def note_awaited(home: Home, project_id: int, awaited: Mapping[int, bool], now: float) -> None:
    """Start the clock of those whom the project's last tasks wait for, and stop the others'."""
    with home.database.begin() as db:
        for entry in db.all(ROSTER, project_id=project_id, user_id=list(awaited)):
            since = entry.awaited_since
            if not awaited[entry.user_id]:
                since = None
            elif since is None or since < (entry.worked_at or 0):
                since = now
            if since != entry.awaited_since:
                key = {"project_id": project_id, "user_id": entry.user_id}
                db.update(ROSTER, {"awaited_since": since}, **key)


def choose(
    home: Home, project_id: int, choices: Mapping[int, Membership | None], score: str | None = None
) -> None:
    """Record where some people stand. None leaves it to their work again.

    If that changes which answers are votes, the model is trained anew.
    """
    with home.database.begin() as db:
        db.put(ROSTER, map(RosterEntry, choices), replace=False, project_id=project_id)
        for old in db.all(ROSTER, project_id=project_id, user_id=list(choices)):
            choice = choices[old.user_id]
            changes: dict[str, object] = {"choice": choice, "awaited_since": None}
            changes["score"] = score or old.score
            if (choice in SET_ASIDE) != (old.choice in SET_ASIDE):
                votes = db.count(VOTES, project_id=project_id, annotator=old.user_id)
                db.add(PROJECTS, "vote_changes", votes, id=project_id)
                db.update(PROJECTS, {"training_asked": True}, id=project_id)
                changes["set_aside_at"] = time.time()
            db.update(ROSTER, changes, project_id=project_id, user_id=old.user_id)


def goal_of(home: Home, project: Project) -> Goal:
    """Return the goal that a project is planned for."""
    known = Roster.of(people_of(home, project.id), 0, 0, unstarted=False).known
    return project.options.goal_for(known, project.most_votes)
