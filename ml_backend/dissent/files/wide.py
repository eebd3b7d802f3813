"""Wide tables, whose columns are told from the rest by their names and what they hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissent.files import columns
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.labels import label_key
from dissent.files.options import ReadOptions
from dissent.files.plausible import advice
from dissent.files.table import Column, Table

MOSTLY = 0.5
_OF_TASKS = re.compile(f"({'|'.join((*columns.TASK, *columns.TEXT, 'q', 'image'))})\\d+")


def is_unique(table: Table, name: str) -> bool:
    """Say whether no two rows have the same value in a column."""
    cells = [cell.strip() for cell in table.column(name)]
    return len(set(cells)) == len(cells)


def wide_columns(
    table: Table, task: str | None, options: ReadOptions
) -> tuple[str | None, list[str]]:
    """Return the task column and the annotators', which are known by using the same labels."""
    texts = [table.resolve(name) for name in options.text_columns]
    names = [
        name
        for name in table.header
        if name not in (task, *texts) and column_key(name) not in columns.NOT_ANNOTATORS
    ]
    used = {
        name: {label_key(c) for c in table.column(name).values} - {""} - columns.MISSING
        for name in names
    }
    if task is None and names and _looks_like_ids(table, names[0], used):
        task = names.pop(0)
    if not table.lines:
        raise table.problem("holds no votes.")
    names = [name for name in names if used[name] and name and not name.startswith("Unnamed: ")]
    for words in (columns.ANNOTATOR, columns.LABEL):
        if len(numbered := [n for n in _numbered(table, words).values() if n in names]) > 1:
            names = numbered  # Beside rater1 and rater2, other columns are not people.
    users = Counter(label for name in names for label in used[name])
    numeric = {n for n in names if sum(map(_is_numeral, used[n])) > MOSTLY * len(used[n])}
    alike = (
        numeric if len(numeric) > 1 else {n for n in names if any(users[x] > 1 for x in used[n])}
    )
    if task is not None and len(alike) > 1 and is_unique(table, task):
        # With one row for each task it is surely wide, so a column of remarks can be left out.
        names = [name for name in names if name in alike]
    strangers = [name for name in names if name not in alike or _counts_up(table.column(name))]
    if len(names) < 2 or strangers:
        why = (
            f"{strangers[0]!r} does not hold the other columns' labels"
            if strangers
            else "too few columns"
        )
        raise table.problem(
            f"is neither a long table with known column names nor a wide one ({why}). Pass "
            "--task-column, --annotator-column and --label-column, or --annotator-columns."
            + advice(table)
        )
    return task, names


def _is_numeral(label: str) -> bool:
    return label.lstrip("+-").replace(",", "").replace(".", "").isdecimal()


def _counts_up(cells: Sequence[str]) -> bool:
    """Row numbers, or the sorted task ids of a long table, rise in steps that votes do not."""
    if not all(cell.strip().isdecimal() and len(cell) < 19 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    return (
        len(set(numbers)) > 10
        and numbers == sorted(numbers)
        and len(set(numbers)) > numbers[-1] - numbers[0]
    )


def _looks_like_ids(table: Table, name: str, used: dict[str, set[str]]) -> bool:
    if not name or name.startswith("Unnamed: "):
        return True
    others = set().union(*(labels for other, labels in used.items() if other != name))
    cells = [cell.strip() for cell in table.column(name)]
    numbered = len(cells) > 2 and cells in ([str(n + s) for n in range(len(cells))] for s in (0, 1))
    apart = len(used[name] & others) < MOSTLY * len(used[name])
    alike = all(map(_is_numeral, used[name])) and any(map(_is_numeral, others))
    if not is_unique(table, name) or not (numbered or apart):
        return False
    if alike and not numbered and len(others) < MOSTLY * len(cells):
        return True  # Numbers all different, beside columns that use only a few.
    return numbered or not alike


def read_wide(table: Table, task: str | None, names: list[str]) -> Layout:
    """Read a table that has a column for each of the named annotators."""
    ids = Column.of(table.numbers()) if task is None else table.column(task)
    given = [table.column(name) for name in names]
    filled = [np.flatnonzero(c.spread([bool(v) for v in c.values], bool)) for c in given]
    rows = np.concatenate(filled)
    labels = [cells[row] for cells, its in zip(given, filled, strict=True) for row in its.tolist()]
    notice, turn = f"The {len(names)} annotators are {_some(names)}.", []
    if len(names) > len(table.lines) or all(_OF_TASKS.fullmatch(column_key(x)) for x in names):
        turn = [
            "If the rows are the annotators and the columns the tasks, pass --annotators-in-rows."
        ]
    if rest := [name for name in table.header if name and name != task and name not in names]:
        notice += f" Left out: {_some(rest)}."
    return Layout(
        row_tasks=ids,
        tasks=Column(ids.codes[rows], ids.values),
        annotators=Column(np.repeat(np.arange(len(names)), list(map(len, filled))), names),
        labels=Column.of(labels),
        rows=rows,
        notices=[
            f"{notice} Choose with --annotator-columns, or leave one out with --exclude.",
            *turn,
        ],
        used=(task, *names),
        shape="a column for each annotator",
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + f" and {len(names) - 8:,} more" * (len(names) > 8)


def read_turned(table: Table, annotator: str | None) -> Layout:
    """Read a wide table that has a row for each annotator and a column for each task."""
    turned = read_wide(table, *wide_columns(table, annotator, ReadOptions()))
    assert turned.annotators is not None
    cells = turned.annotators, turned.tasks, turned.labels, turned.rows
    return Layout(None, *cells, shape="a row for each annotator, and a column for each task")


def _numbered(table: Table, words: Sequence[str]) -> dict[str, str]:
    """Return the columns named by one of the words and a number or letter, under that ending."""
    pattern = re.compile(f"(?:{'|'.join(words)})(\\d+|[a-f])")
    return {m[1]: name for name in table.header if (m := pattern.fullmatch(column_key(name)))}


def find_slots(table: Table) -> list[tuple[str, str]]:
    """Return pairs of columns such as `annotator_1` and `label_1`."""
    people, labels = _numbered(table, columns.ANNOTATOR), _numbered(table, columns.LABEL)
    return [(people[slot], labels[slot]) for slot in people if slot in labels]


def read_slots(table: Table, task: str | None, slots: list[tuple[str, str]]) -> Layout:
    """Read a table in which each row names its annotators beside their labels."""
    cells = read_wide(table, task, [label for _, label in slots])
    people = [table.column(person) for person, _ in slots]
    assert cells.annotators is not None
    places = zip(cells.annotators.codes.tolist(), cells.rows.tolist(), strict=True)
    notice = f"Read the votes from {', '.join(f'{a} with {b}' for a, b in slots)}."
    annotators, used = Column.of([people[s][r] for s, r in places]), (*cells.used, *dict(slots))
    return replace(
        cells, annotators=annotators, notices=[notice], used=used, shape="several votes in a row"
    )
