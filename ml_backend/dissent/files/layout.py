"""Finding the votes in a table: long, wide, counted, or one of Label Studio's exports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissent.files import columns, studio_export
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.counts import read_counts
from dissent.files.options import ReadOptions
from dissent.files.questions import likely_questions, split_by_question, with_blanks_as_votes
from dissent.files.table import Column, Table
from dissent.files.wide import (
    find_slots,
    is_unique,
    read_slots,
    read_turned,
    read_wide,
    wide_columns,
)
from dissent.limits import MOST_QUESTIONS


def named(table: Table, given: str | None, usual: Sequence[str]) -> str | None:
    """Return the column that the user named, or else the one with a usual name."""
    return table.resolve(given) if given else table.find(usual)


def is_export(table: Table) -> bool:
    """Say whether Label Studio wrote the table."""
    return all(table.find([name]) for name in (*columns.EXPORT, "id", "annotator"))


def find_votes(table: Table, options: ReadOptions) -> list[Layout]:
    """Return the table's votes on each of its questions."""
    task = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if options.annotator_columns:
        return [read_wide(table, task, [table.resolve(name) for name in options.annotator_columns])]
    usual = ["annotator"] if is_export(table) else columns.ANNOTATOR
    annotator = named(table, options.annotator_column, usual)
    labels, notices = _label_columns(table, task, annotator, options)
    if not (annotator and labels):
        return [_other_shapes(table, task, annotator, next(iter(labels), None), notices, options)]
    found = [_long(table, task, annotator, label, [*notices], options) for label in labels]
    found = [replace(each, used=(task, annotator, *labels)) for each in found]
    if is_export(table):
        return [with_blanks_as_votes(each, options) for each in found]
    return found if found[1:] else split_by_question(table, found[0])


def _other_shapes(
    table: Table,
    task: str | None,
    annotator: str | None,
    label: str | None,
    notices: list[str],
    options: ReadOptions,
) -> Layout:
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


def _label_columns(
    table: Table, task: str | None, annotator: str | None, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Return the columns that are questions, and what the user should know of that choice."""
    if options.label_columns:
        return list(dict.fromkeys(map(table.resolve, options.label_columns))), []
    keys = [column_key(name) for name in table.header]
    usual = [table.header[keys.index(key)] for key in columns.LABEL if key in keys]
    if is_export(table):
        found, unread = studio_export.answer_columns(table) or usual[:1], table.unread.items()
        notices = [f"Not read: {', '.join(f'{n!r} ({kind})' for n, kind in unread)}."] * bool(
            unread
        )
    else:
        likely = likely_questions(table, task, annotator) if annotator else []
        found, others = usual[:1] or likely, ", ".join([*usual[1:], *likely] if usual else [])
        choose = f"Choose {others} with --label-column."
        notices = [f"Read the labels from {usual[0]!r}. {choose}"] if others else []
    if found and found != usual[:1] and (found[1:] or not is_export(table)):
        notices.append(f"Read as questions: {', '.join(found)}. Choose with --label-column.")
    return found[:MOST_QUESTIONS], notices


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
    labels, level = table.column(label), None
    if is_export(table):
        level = studio_export.level_of(labels.values)
        labels = Column(labels.codes, [studio_export.unwrap(cell) for cell in labels.values])
    rows, annotators = np.arange(len(tasks)), table.column(annotator) if annotator else None
    used = task, annotator, label
    return Layout(tasks, tasks, annotators, labels, rows, True, notices, used, label, level)
