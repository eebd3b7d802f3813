"""Tables of profiles: a row for each person, and a column for each attribute."""

from collections.abc import Iterator

from dissent.core.profiles import Profile, attribute_name, clean_profile
from dissent.files import columns
from dissent.files.table import Table

PERSON = ("email", "emailaddress", "mail", *columns.ANNOTATOR, "id")
_NAMES = ("name", "firstname", "lastname", "fullname", "surname")
"""Like the columns that can identify a person, these are not attributes."""


def attribute_columns(table: Table) -> list[str]:
    """Return the columns that describe people."""
    return [n for n in table.header if n and columns.column_key(n) not in (*PERSON, *_NAMES)]


def profile_rows(
    table: Table, keys: tuple[str, ...] = PERSON
) -> Iterator[tuple[int, str, Profile]]:
    """Yield each row's number, its person under the first of the `keys`, and their profile."""
    key = table.find(keys)
    if key is None:
        raise table.problem("needs a column that says who each row is: email, id or annotator.")
    cells = {name: table.column(name) for name in attribute_columns(table)}
    if len({attribute_name(name) for name in cells}) < len(cells):
        raise table.problem("has two columns for one attribute.")
    for row, person in enumerate(table.column(key)):
        profile = clean_profile({name: column[row] for name, column in cells.items()})
        if person.strip():
            yield row, person.strip(), profile
        elif profile:
            raise table.fault(row, f"its {key!r} is empty.")


def read_profiles(table: Table) -> dict[str, Profile]:
    """Return a data set's profiles, by annotator."""
    found: dict[str, Profile] = {}
    for row, person, profile in profile_rows(table, (*columns.ANNOTATOR, *PERSON)):
        if found.setdefault(person, profile) != profile:
            raise table.fault(row, f"{person!r} has another profile in an earlier row.")
    return found
