"""Importing and forgetting the profiles of Label Studio's users."""

import time
from dataclasses import dataclass, replace

from dissent.annotators.profiles import attribute_name, is_bad_age
from dissent.errors import DissentError
from dissent.files.profiles import attribute_columns, profile_rows
from dissent.files.table import Table
from dissent.store import jobs, profiles
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.people import user_ids
from dissent.store.records import StoredProfile
from dissent.training.profiles import refit_profiles


@dataclass(frozen=True)
class Imported:
    """How many profiles were stored, with which attributes, and who was passed over."""

    people: int
    attributes: list[str]
    forgotten: list[str]


def import_profiles(home: Home, table: Table, *, with_forgotten: bool = False) -> Imported:
    """Store a table's profiles, all or none. Attributes that it has no column for are kept."""
    attributes, known = list(map(attribute_name, attribute_columns(table))), user_ids(home)
    rows = list(profile_rows(table))
    if not attributes or not rows:
        raise table.problem("holds no profiles: it needs a row for each person, with attributes.")
    for name in attribute_columns(table):
        for row, cell in enumerate(table.column(name)):
            if is_bad_age(name, cell):
                raise table.fault(row, f"its {name!r} is not an age. Leave it blank if unknown.")
    with profiles.changing(home):
        stored, gone = profiles.stored_profiles(home), profiles.forgotten(home)
        new: dict[int, StoredProfile] = {}
        passed_over = []
        for row, person, profile in rows:
            user = known.get(person.casefold())
            if user is None:
                raise table.fault(row, f"{person!r} is not the email or id of a Label Studio user.")
            if user in gone and user not in stored and not with_forgotten:
                passed_over.append(person)
                continue
            old = stored.get(user) or StoredProfile(user_id=user, attributes={}, stored_at=0)
            merged = {k: v for k, v in old.attributes.items() if k not in attributes} | profile
            if user in new and new[user].attributes != merged:
                raise table.fault(row, f"{person!r} has another profile in an earlier row.")
            new[user] = replace(old, attributes=merged, stored_at=time.time())
        profiles.save_profiles(home, new)
    for project_id in home.connected_ids():
        jobs.request(home, Kind.SYNC, project_id)
    return Imported(len(new), attributes, passed_over)


def forget_person(home: Home, person: str) -> bool:
    """Erase a profile, refit every project without it, and say whether there was one."""
    user = user_ids(home).get(person.strip().casefold())
    if user is None:
        raise DissentError(f"{person!r} is not the email or id of a Label Studio user.")
    had = profiles.forget(home, user)
    for project_id in home.connected_ids() if had else []:
        refit_profiles(home, project_id)
        jobs.request(home, Kind.SYNC, project_id)
    return had
