"""Tables with a row for each task, in which one cell holds all of its votes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dissent.files import columns
from dissent.files.columns import column_key
from dissent.files.options import ReadOptions
from dissent.files.shapes.counted import with_counts
from dissent.files.shapes.reshaping import (
    ANNOTATOR,
    by_person,
    first_value,
    opened,
    unfolded,
    values_of,
)
from dissent.files.structured import parsed
from dissent.files.table import Table
from dissent.structured.regions import structure_of

_PEOPLE = {*columns.ANNOTATOR, *(f"{name}s" for name in columns.ANNOTATOR)}
_OF_VOTES = ("label", "vote", "annotation", "rating", "response", "answer", "judg", "score")
_DERIVED = ("soft", "hard", "gold", "dist", "prob", "majority", "other", "number")


def with_votes_unfolded(table: Table, options: ReadOptions) -> Table:
    """Return a row for each vote, if cells hold lists or objects of them."""
    usual = (name for name in table.header if column_key(name) in _PEOPLE)
    people = (
        table.resolve(options.annotator_column)
        if options.annotator_column and options.annotator_column in table.header
        else next(usual, None)
    )
    named = [name for name in options.label_columns if name in table.header]
    if records := [name for name in table.header if _author_key(first_value(table, name))]:
        is_own = people and people not in records and column_key(people) in columns.ANNOTATOR
        return table if is_own else _from_records(table, records)
    likely = named or [name for name in table.header if name != people and _names_votes(name)]
    if people and (found := _beside_their_authors(table, people, likely)):
        return found
    if people and column_key(people) in columns.ANNOTATOR:
        return table
    for name in likely:
        value = first_value(table, name)
        if isinstance(value, dict) and any(word in column_key(name) for word in ("count", "tally")):
            counts = opened(table, name, f"{name}: ")
            return with_counts(
                counts,
                {x.removeprefix(f"{name}: "): x for x in counts.header if x not in table.header},
            )
        if isinstance(value, dict):
            cast = (
                (row, who, name, x)
                for row, each in enumerate(values_of(table, name))
                if isinstance(each, dict)
                for who, x in each.items()
            )
            return _read(
                by_person(table, cast, [name]),
                "each annotator's vote",
                name,
                annotator_column=ANNOTATOR,
            )
        if (
            isinstance(value, list)
            and "count" not in column_key(name)
            and _has_repeats(table, name)
        ):
            votes = (
                (row, {name: x})
                for row, each in enumerate(values_of(table, name))
                for x in each or ()
            )
            return _read(
                unfolded(table, votes, [name]),
                "a list of votes with no names",
                name,
                is_anonymous=True,
            )
    return table


def _read(table: Table, what: str, *questions: str, **roles: Any) -> Table:
    return table.read_as(
        f"a row for each task, with {what} in a cell", label_columns=questions, **roles
    )


def _names_votes(name: str) -> bool:
    key = column_key(name)
    return any(word in key for word in _OF_VOTES) and not any(word in key for word in _DERIVED)


def _has_repeats(table: Table, name: str) -> bool:
    """Votes repeat a label now and then. One person's multi-select never does."""
    lists = (each for each in map(parsed, table.column(name).values) if isinstance(each, list))
    return any(len(set(map(str, each))) < len(each) for each in lists)


def _author_key(value: Any) -> str | None:
    """Return the key under which each of a list of objects names its author."""
    keys = value[0] if isinstance(value, list) and isinstance(value[0], dict) else ()
    return next((key for key in keys if column_key(str(key)) in columns.ANNOTATOR), None)


def _from_records(table: Table, names: list[str]) -> Table:
    """Each object is one vote or one region. A bare `value` answers the question of its column."""
    answers, regions = [], defaultdict(list)
    for name in names:
        key = _author_key(first_value(table, name)) or ""
        for row, each in _objects(table, name):
            if structure_of(each):
                regions[row, str(each.get(key)), name].append(each)
            elif each.get("status") not in ("discarded", "draft"):
                own = {name if k == "value" else str(k): x for k, x in each.items() if k != key}
                kept = (k for k in own if column_key(k) not in (*columns.TASK, "status"))
                answers += [(row, each.get(key), k, own[k]) for k in kept]
    answers += [(*where, marked) for where, marked in regions.items()]
    found = by_person(table, answers, names)
    asked = [name for name in names if name in found.header]
    found = replace(found, aliases={str(_author_key(first_value(table, names[0]))): ANNOTATOR})
    return _read(found, "its votes", *asked, annotator_column=ANNOTATOR)


def _objects(table: Table, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for row, listed in enumerate(values_of(table, name)):
        yield from (
            (row, x) for x in (listed if isinstance(listed, list) else ()) if isinstance(x, dict)
        )


def _listed(cell: str) -> list[Any]:
    found = parsed(cell)
    return (
        found if isinstance(found, list) else [x.strip() for x in cell.split(",") if cell.strip()]
    )


def _beside_their_authors(table: Table, people: str, likely: list[str]) -> Table | None:
    """Read lists of votes, or votes with commas between them, beside such a list of people."""
    if not any(len(_listed(cell)) > 1 for cell in table.column(people).values[:50]):
        return None
    authors = list(map(_listed, table.column(people)))
    given = {
        x: list(map(_listed, table.column(x)))
        for x in likely
        if not isinstance(first_value(table, x), dict)
    }
    several = [row for row, each in enumerate(authors) if len(each) > 1]
    given = {
        name: lists
        for name, lists in given.items()
        if 2 * sum(len(authors[row]) == len(lists[row]) for row in several) > len(several)
    }
    for name, lists in given.items():
        for row in (row for row, each in enumerate(lists) if len(each) != len(authors[row])):
            raise table.fault(row, f"its {name!r} does not have one vote for each of {people!r}.")
    if not given:
        return None
    cast = (
        (row, who, name, x)
        for name, lists in given.items()
        for row, each in enumerate(lists)
        for who, x in zip(authors[row], each, strict=True)
    )
    found = replace(by_person(table, cast, [people, *given]), aliases={people: ANNOTATOR})
    return _read(found, "a list of its votes", *given, annotator_column=ANNOTATOR)
