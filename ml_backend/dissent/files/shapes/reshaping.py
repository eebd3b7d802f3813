"""The few ways in which a table is reshaped."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dissent.files import columns
from dissent.files.formats import as_text
from dissent.files.labels import label_key
from dissent.files.structured import parsed
from dissent.files.table import Column, Table

ANNOTATOR, TASK, LABEL = "annotator", "task", "label"
"""What columns that are made here are called."""
MOST_TICKS = 20
"""A column with more spellings holds something else."""
_OFF = {"", "0", "false", "no", "off", "n"} | columns.GAPS
_ON = {"1", "true", "yes", "on", "y", "x"}


def values_of(table: Table, name: str) -> list[Any]:
    """Return each cell's list or object, or else None."""
    cells = table.column(name)
    values = list(map(parsed, cells.values))
    return [values[code] for code in cells.codes.tolist()]


def first_value(table: Table, name: str) -> Any:
    """Return the first list or object in a column that holds anything, if it is near the top."""
    return next(filter(None, map(parsed, table.column(name).values[:50])), None)


def opened(table: Table, name: str, prefix: str = "") -> Table:
    """Return the table with a column for each key of the objects in one."""
    objects = [x if isinstance(x, dict) else {} for x in values_of(table, name)]
    keys = dict.fromkeys(key for each in objects for key in each)
    return table.without([name]).having(
        {f"{prefix}{k}": [as_text(x.get(k)) for x in objects] for k in keys}
    )


def with_task_ids(table: Table) -> Table:
    """Return a table in which each row is a task, with a column that tells them apart."""
    return table if table.find(columns.TASK) else table.having({TASK: table.numbers()})


def unfolded(
    table: Table, inside: Iterable[tuple[int, Mapping[str, Any]]], used: Sequence[str]
) -> Table:
    """Return a row for each record that lay inside some `used` columns of a row."""
    listed = list(inside)
    found = (
        with_task_ids(table)
        .without(used)
        .take(np.array([row for row, _ in listed], dtype=np.int64))
    )
    keys = dict.fromkeys(key for _, each in listed for key in each)
    return found.having({key: [as_text(each.get(key)) for _, each in listed] for key in keys})


def by_person(
    table: Table, answers: Iterable[tuple[int, Any, str, Any]], used: Sequence[str]
) -> Table:
    """Return a row for each person's answers, given each one's row, author, question and value."""
    records: dict[tuple[int, str], dict[str, Any]] = {}
    for row, author, question, value in answers:
        records.setdefault((row, as_text(author)), {ANNOTATOR: author})[question] = value
    return unfolded(table, ((row, each) for (row, _), each in records.items()), used)


def item_by_item(table: Table, items: Mapping[str, Mapping[str, str]], key: str) -> Table:
    """Return a row for each item of each row. `items` has, by item, where each new column lies."""
    used = {old: new for each in items.values() for new, old in each.items()}
    rows = np.repeat(np.arange(len(table.lines)), len(items))
    added = {key: list(items) * len(table.lines)}
    for new in dict.fromkeys(used.values()):
        own = (
            table.column(x[new]) if new in x else [""] * len(table.lines) for x in items.values()
        )
        added[new] = [cell for cells in zip(*own, strict=True) for cell in cells]
    return replace(table.without(used).take(rows).having(added), aliases=table.aliases | used)


def ticks_in(cells: Column) -> np.ndarray[Any, Any] | None:
    """Return which cells of a column are ticked, or None if it holds more than ticks.

    A tick is a yes, or the value that stands among blanks in nearly all other cells.
    """
    if len(cells.values) > MOST_TICKS:
        return None
    keys = cells.mapped(label_key)
    if set(keys.values) <= _ON | _OFF:
        return keys.holds(_ON.__contains__)
    used = keys.tally()
    blanks = sum(used.pop(gap, 0) for gap in ("", *columns.GAPS))
    [(tick, times)] = used.most_common(1)
    return keys.holds(tick.__eq__) if blanks and times > 0.8 * used.total() else None


def one_hot(table: Table, question: str, labels: Mapping[str, str]) -> Table:
    """Fold columns of ticks, given by label, into one. It is a multi-select if any row has two."""
    ticked: list[list[str]] = [[] for _ in table.lines]
    for label, name in labels.items():
        ticks = ticks_in(table.column(name))
        for row in np.flatnonzero(table.column(name).holds(str.strip) if ticks is None else ticks):
            ticked[row].append(label)
    several = any(len(each) > 1 for each in ticked)
    cells = [json.dumps(each) if several else "".join(each) for each in ticked]
    found = table.without(labels.values()).having({question: cells})
    return replace(found, aliases=table.aliases | dict.fromkeys(labels.values(), question))


def grouped(names: Iterable[str], mark: str) -> dict[str, dict[str, str]]:
    """Return the names that have a mark, by what stands before its last one and then after it."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in (name for name in names if mark in name):
        found[name.rpartition(mark)[0]][name.rpartition(mark)[2]] = name
    return found


def split_at(table: Table, name: str, mark: str) -> Table:
    """Turn a column whose cells join several labels into lists."""
    cells = table.column(name)
    if not any(mark in value.strip() for value in cells.values) or first_value(table, name):
        return table

    def listed(cell: str) -> str:
        return json.dumps([x.strip() for x in cell.strip().split(mark)]) if cell.strip() else ""

    return table.having({name: cells.mapped(listed)})
