"""Finding the votes in a table: long, wide, or one of Label Studio's exports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dissent.core.arrays import Ints
from dissent.files import columns, studio_export
from dissent.files.columns import column_key
from dissent.files.labels import label_key
from dissent.files.options import ReadOptions
from dissent.files.table import Column, Table

MOSTLY = 0.5


@dataclass(frozen=True)
class Layout:
    """Every cell that may hold a vote, in long form.

    Attributes:
        row_tasks: Each row's task, or None if the tasks are the columns.
        rows: For each cell, its row of the table.
        long: Whether each row is one vote, so that its other columns describe that vote.
    """

    row_tasks: Column | None
    tasks: Column
    annotators: Column
    labels: Column
    rows: Ints
    long: bool = False
    notices: list[str] = field(default_factory=list)


def named(table: Table, given: str | None, usual: Sequence[str]) -> str | None:
    """Return the column that the user named, or else the one with a usual name."""
    return table.resolve(given) if given else table.find(usual)


def is_export(table: Table) -> bool:
    """Say whether Label Studio wrote the table."""
    return all(table.find([name]) for name in (*columns.EXPORT, "id", "annotator"))


def find_votes(table: Table, options: ReadOptions) -> Layout:
    """Return the table's votes."""
    task = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if options.annotator_columns:
        return _wide(table, task, [table.resolve(name) for name in options.annotator_columns])
    usual = ["annotator"] if is_export(table) else columns.ANNOTATOR
    annotator = named(table, options.annotator_column, usual)
    label, notices = _label_column(table, options)
    if annotator and label:
        return _long(table, task, annotator, label, notices, options)
    if annotator and task is None and len(table.header) > 2 and _is_unique(table, annotator):
        return _turned(table, annotator)
    if annotator:
        raise table.problem("has no column of labels that Dissent knows: pass --label-column.")
    if label:
        raise table.problem(
            f"has labels in {label!r} but no column of annotators: pass --annotator-column, or "
            "for a wide table --annotator-columns."
        )
    return _wide(table, *_wide_columns(table, task, options))


def _label_column(table: Table, options: ReadOptions) -> tuple[str | None, list[str]]:
    if options.label_column:
        return table.resolve(options.label_column), []
    if is_export(table):
        found = studio_export.answer_columns(table)
    else:
        keys = [column_key(name) for name in table.header]
        found = [table.header[keys.index(key)] for key in columns.LABEL if key in keys]
    if len(found) > 1:
        others = ", ".join(found[1:])
        return found[0], [
            f"Read the labels from {found[0]!r}. Choose {others} with --label-column."
        ]
    return found[0] if found else table.find(columns.LABEL), []


def _long(
    table: Table,
    task: str | None,
    annotator: str,
    label: str,
    notices: list[str],
    options: ReadOptions,
) -> Layout:
    tasks = table.column(task) if task else None
    text = named(table, next(iter(options.text_columns), None), columns.TEXT)
    # A bare `id` with no repeats numbers the rows, not the tasks.
    numbers_rows = task and not options.task_column and column_key(task) == "id"
    if text and (
        tasks is None or (numbers_rows and not is_export(table) and _is_unique(table, "id"))
    ):
        tasks = table.column(text)
        notices.append(f"Tasks are told apart by {text!r}, as no column holds their ids.")
    if tasks is None:
        raise table.problem("has no column of tasks that Dissent knows: pass --task-column.")
    labels = table.column(label)
    if is_export(table):
        labels = Column(labels.codes, [studio_export.unwrap(cell) for cell in labels.values])
    rows = np.arange(len(tasks))
    return Layout(tasks, tasks, table.column(annotator), labels, rows, True, notices)


def _is_unique(table: Table, name: str) -> bool:
    cells = [cell.strip() for cell in table.column(name)]
    return len(set(cells)) == len(cells)


def _wide_columns(
    table: Table, task: str | None, options: ReadOptions
) -> tuple[str | None, list[str]]:
    """Return the task column and the annotators', which are known by using the same labels."""
    texts = [table.resolve(name) for name in options.text_columns]
    names = [
        name
        for name in table.header
        if name not in (task, *texts) and column_key(name) not in columns.NOT_ANNOTATORS
    ]
    used = {name: {label_key(c) for c in table.column(name).values} - {""} for name in names}
    if task is None and names and _looks_like_ids(table, names[0], used):
        task = names.pop(0)
    names = [name for name in names if used[name]]
    users = Counter(label for name in names for label in used[name])
    numeric = {name for name in names if all(map(_is_numeral, used[name] - columns.MISSING))}
    strangers = [
        name
        for name in names
        if not name
        or not (any(users[label] > 1 for label in used[name]) or numeric >= set(names))
        or _counts_up(table.column(name))
    ]
    if len(names) < 2 or strangers:
        why = (
            f"{strangers[0]!r} does not hold the other columns' labels"
            if strangers
            else "too few columns"
        )
        raise table.problem(
            f"is neither a long table with known column names nor a wide one ({why}). Pass "
            "--task-column, --annotator-column and --label-column, or --annotator-columns."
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
    if not _is_unique(table, name) or not (numbered or apart):
        return False
    if alike and not numbered and len(others) < MOSTLY * len(cells):
        return True  # Numbers all different, beside columns that use only a few.
    return numbered or not alike


def _wide(table: Table, task: str | None, names: list[str]) -> Layout:
    ids = Column.of(table.numbers()) if task is None else table.column(task)
    given = [table.column(name) for name in names]
    filled = [np.flatnonzero(c.spread([bool(v) for v in c.values], bool)) for c in given]
    rows = np.concatenate(filled)
    labels = [cells[row] for cells, its in zip(given, filled, strict=True) for row in its.tolist()]
    shown = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
    return Layout(
        row_tasks=ids,
        tasks=Column(ids.codes[rows], ids.values),
        annotators=Column(np.repeat(np.arange(len(names)), list(map(len, filled))), names),
        labels=Column.of(labels),
        rows=rows,
        notices=[f"Read as a wide table with {len(names)} annotators: {shown}."],
    )


def _turned(table: Table, annotator: str) -> Layout:
    """Read a wide table that has a row for each annotator and a column for each task."""
    turned = _wide(table, annotator, _wide_columns(table, annotator, ReadOptions())[1])
    notice = "Read as a table with a row for each annotator and a column for each task."
    return Layout(
        None, turned.annotators, turned.tasks, turned.labels, turned.rows, False, [notice]
    )
