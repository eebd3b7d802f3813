"""Tables of profiles: a row for each person, and a column for each attribute."""

from collections.abc import Iterator

from dissent.annotators.population import Shares
from dissent.annotators.profiles import Profile, attribute_name, clean_profile
from dissent.domain import as_number
from dissent.files import columns
from dissent.files.table import Table

PERSON = ("email", "emailaddress", "mail", *columns.ANNOTATOR, "id")
_NAMES = ("name", "firstname", "lastname", "fullname", "surname")
"""Like the columns that can identify a person, these are not attributes."""


def attribute_columns(table: Table) -> list[str]:
    """Return the columns that describe people."""
    return [n for n in table.header if n and columns.column_key(n) not in (*PERSON, *_NAMES)]


def profile_rows(
    table: Table, keys: tuple[str, ...] = PERSON, *, banded: bool = True
) -> Iterator[tuple[int, str, Profile]]:
    """Yield each row's number, its person under the first of the `keys`, and their profile."""
    key = table.find(keys)
    if key is None:
        raise table.problem("needs a column that says who each row is: email, id or annotator.")
    cells = {name: table.column(name) for name in attribute_columns(table)}
    if len({attribute_name(name) for name in cells}) < len(cells):
        raise table.problem("has two columns for one attribute.")
    for row, person in enumerate(table.column(key)):
        profile = clean_profile(
            {name: column[row] for name, column in cells.items()}, banded=banded
        )
        if person.strip():
            yield row, person.strip(), profile
        elif profile:
            raise table.fault(row, f"its {key!r} is empty.")


def read_profiles(table: Table, *, banded: bool = True) -> dict[str, Profile]:
    """Return a data set's profiles, by annotator."""
    found: dict[str, Profile] = {}
    for row, person, profile in profile_rows(table, (*columns.ANNOTATOR, *PERSON), banded=banded):
        if found.setdefault(person, profile) != profile:
            raise table.fault(row, f"{person!r} has another profile in an earlier row.")
    return found


def read_population(table: Table) -> Shares:
    """Read a table with the columns attribute, value and share. Shares may be in any unit."""
    shares: Shares = {}
    cells = zip(*(table.column(name) for name in ("attribute", "value", "share")), strict=True)
    for row, (attribute, value, cell) in enumerate(cells):
        share = as_number(cell.strip().removesuffix("%").replace(",", "."))
        if share is None or share < 0:
            raise table.fault(row, f"its share {cell!r} is not a number from 0 up.")
        if not (group := clean_profile({attribute: value})):
            raise table.fault(row, "it needs an attribute and a known value.")
        for name, key in group.items() if share else ():
            shares.setdefault(name, {})[key] = shares.get(name, {}).get(key, 0) + share
    if not shares:
        raise table.problem("has no share above 0.")
    return shares
