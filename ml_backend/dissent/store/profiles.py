"""Stored profiles, and erasing one for good.

Who asked to be forgotten is kept in a file beside the database, and checked on every read. So a
database that is put back from a backup loses those profiles again before anything uses them.
"""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from dissent.annotators.profiles import Profiles
from dissent.errors import DissentError
from dissent.planning.flags import Flag
from dissent.store.home import Home
from dissent.store.records import ProfileFit, Project, StoredProfile, Summary
from dissent.store.tables import ASSESSMENTS, PROFILE_FITS, PROFILES, STATES, SUMMARIES

FORGOTTEN = "forgotten.json"
FORMAT = 1


@contextmanager
def changing(home: Home) -> Iterator[None]:
    """Keep others from storing a profile, or anything fitted on profiles, until the block ends."""
    with home.lock("profiles"):
        yield


def forgotten(home: Home) -> dict[int, float]:
    """Return when each person was forgotten, by user id."""
    path = home.settings.folder() / FORGOTTEN
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise DissentError(f"{path} was written by a newer Dissent. Upgrade Dissent.")
        return {int(user): float(moment) for user, moment in stored["users"].items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DissentError(
            f"Cannot read {path}, the list of erased profiles ({error}). Restore or delete it."
        ) from None


def stored_profiles(home: Home) -> dict[int, StoredProfile]:
    """Return every profile by user id, first erasing any that a restored database brought back."""
    with home.database.begin() as db:
        rows = {row.user_id: row for row in db.all(PROFILES)}
    gone = forgotten(home) if rows else {}
    if back := [user for user, row in rows.items() if row.stored_at <= gone.get(user, -1)]:
        _erase(home, back)
    return {user: row for user, row in rows.items() if user not in back}


def load_profiles(home: Home) -> Profiles:
    """Return every profile under its annotator's name, which in a project is the user id."""
    return {str(user): row.attributes for user, row in stored_profiles(home).items()}


def digest(profiles: Profiles) -> str:
    """Return a text that changes whenever a profile does."""
    key = json.dumps(profiles, sort_keys=True).encode()
    return hashlib.blake2b(key, digest_size=8).hexdigest()


def save_profiles(home: Home, rows: Mapping[int, StoredProfile]) -> None:
    """Store profiles in place of those people's earlier ones. The caller is `changing`."""
    with home.database.begin() as db:
        db.put(PROFILES, rows.values())


def _key(project: Project) -> dict[str, Any]:
    return {"project_id": project.id, "question": project.question.control}


def profile_fit(home: Home, project: Project) -> ProfileFit | None:
    """Return what profiles added to a project's model when they were last fitted."""
    with home.database.begin() as db:
        return db.one(PROFILE_FITS, **_key(project))


def last_summary(home: Home, project: Project) -> Summary | None:
    """Return the dashboard's last figures, unless they rest on a forgotten profile."""
    stored_profiles(home)
    with home.database.begin() as db:
        return db.one(SUMMARIES, **_key(project))


def save_derived(home: Home, project: Project, made: ProfileFit | Summary, used: Profiles) -> None:
    """Store what was worked out from profiles, unless one of them has changed meanwhile."""
    table: Any = SUMMARIES if isinstance(made, Summary) else PROFILE_FITS
    with changing(home):
        if load_profiles(home) == used:
            with home.database.begin() as db:
                db.put(table, [made], **_key(project))


def forget(home: Home, user_id: int) -> bool:
    """Erase a profile and all that was worked out from it, and say whether there was one."""
    with changing(home):
        row = stored_profiles(home).get(user_id)
        remember_forgotten(home, {user_id: max(time.time(), row.stored_at if row else 0)})
        if row:
            _erase(home, [user_id])
    return row is not None


def remember_forgotten(home: Home, added: Mapping[int, float]) -> None:
    """Add people to the list, keeping each one's latest time."""
    users, path = forgotten(home), home.settings.folder() / FORGOTTEN
    users |= {user: max(moment, users.get(user, 0)) for user, moment in added.items()}
    draft = path.with_suffix(".new")
    try:
        draft.touch(mode=0o600)
        draft.write_text(json.dumps({"format": FORMAT, "users": users}), encoding="ascii")
        draft.replace(path)
    except OSError as error:
        raise DissentError(f"Cannot write {path}: {error.strerror}.") from None


def _erase(home: Home, users: list[int]) -> None:
    with home.database.begin() as db:
        db.delete(PROFILES, user_id=users)
        for table in (PROFILE_FITS, SUMMARIES, ASSESSMENTS):
            db.delete(table)
        # Having been asked for a group's view says which group one is in.
        columns = "project_id", "task_id", "person", "passed"
        for project, task, person, passed in db.values(STATES, *columns, flag=Flag.NEEDS_DIFFERENT):
            if not {person, *passed}.isdisjoint(users):
                db.update(STATES, {"person": None, "passed": []}, project_id=project, task_id=task)
    home.database.wipe_deleted()
