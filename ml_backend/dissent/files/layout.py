"""Finding the votes in a table: long, wide, counted, or one of Label Studio's exports."""

from collections.abc import Sequence

import numpy as np

from dissent.files import columns, studio_export
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.counts import read_counts
from dissent.files.options import ReadOptions
from dissent.files.table import Column, Table
from dissent.files.wide import (
    find_slots,
    is_unique,
    read_slots,
    read_turned,
    read_wide,
    wide_columns,
)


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
        return read_wide(table, task, [table.resolve(name) for name in options.annotator_columns])
    usual = ["annotator"] if is_export(table) else columns.ANNOTATOR
    annotator = named(table, options.annotator_column, usual)
    label, notices = _label_column(table, options)
    if annotator and label:
        return _long(table, task, annotator, label, notices, options)
    if annotator and task is None and len(table.header) > 2 and is_unique(table, annotator):
        return read_turned(table, annotator)
    if annotator:
        raise table.problem("has no column of labels that Dissent knows: pass --label-column.")
    if label and (count := table.find(columns.COUNT)):
        return read_counts(table, _long(table, task, None, label, notices, options), count)
    if label:
        raise table.problem(
            f"has labels in {label!r} but no column of annotators: pass --annotator-column, or "
            "for a wide table --annotator-columns."
        )
    if slots := find_slots(table):
        return read_slots(table, task, slots)
    return read_wide(table, *wide_columns(table, task, options))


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
    annotator: str | None,
    label: str,
    notices: list[str],
    options: ReadOptions,
) -> Layout:
    tasks = table.column(task) if task else None
    text = table.find(map(column_key, options.text_columns[:1] or columns.TEXT))
    # A bare `id` with no repeats numbers the rows, not the tasks.
    numbers_rows = task and not options.task_column and column_key(task) == "id"
    if text and (
        tasks is None or (numbers_rows and not is_export(table) and is_unique(table, "id"))
    ):
        tasks = table.column(text)
        notices.append(f"Tasks are told apart by {text!r}, as no column holds their ids.")
    if tasks is None:
        raise table.problem("has no column of tasks that Dissent knows: pass --task-column.")
    labels = table.column(label)
    if is_export(table):
        labels = Column(labels.codes, [studio_export.unwrap(cell) for cell in labels.values])
    rows, annotators = np.arange(len(tasks)), table.column(annotator) if annotator else None
    return Layout(tasks, tasks, annotators, labels, rows, True, notices, (task, annotator, label))
