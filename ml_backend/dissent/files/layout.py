"""Finding the votes in a table: long, wide, counted, or one of Label Studio's exports."""

from collections.abc import Sequence
from dataclasses import replace
from shlex import quote

import numpy as np

from dissent.choices import Structure
from dissent.files import columns, plausible, sets, studio_export
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.counts import read_counts
from dissent.files.options import ReadOptions
from dissent.files.questions import likely_questions, split_by_question, with_blanks_as_votes
from dissent.files.structured import are_orders, structure_in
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
from dissent.names import REASON_CONTROL


def named(table: Table, given: str | None, usual: Sequence[str]) -> str | None:
    """Return the column that the user named, or else the one with a usual name."""
    return table.resolve(given) if given else table.find(usual)


def is_export(table: Table) -> bool:
    """Say whether Label Studio wrote the table."""
    return all(table.find([name]) for name in (*columns.EXPORT, "id", "annotator"))


def find_votes(table: Table, options: ReadOptions) -> list[Layout]:
    """Return the table's votes on each of its questions."""
    found = [_with_structure(table, each, options) for each in _layouts(table, options)]
    for each in found:
        plausible.check(table, each, options, is_named=bool(options.label_columns))
    if not options.task_column:
        plausible.check_key(table, found[0])
    return [with_blanks_as_votes(x, options) if is_export(table) and x.long else x for x in found]


def _with_structure(table: Table, layout: Layout, options: ReadOptions) -> Layout:
    written = Structure.TEXT if layout.question in table.comments else None
    if structure := options.kind or written or structure_in(layout.labels.values):
        return replace(layout, structure=structure)
    if not (options.labels or options.label_separator) and are_orders(layout.labels, layout.tasks):
        return replace(layout, structure=Structure.ORDER)
    if not options.labels and plausible.is_prose(layout.labels):
        hint = "Its labels are many and long. If they are free text, pass --kind text."
        layout = replace(layout, notices=[*layout.notices, hint])
    if not any(cell.lstrip().startswith(("[", "{")) for cell in layout.labels.values[:200]):
        return layout
    labels = layout.labels.mapped(plausible.unpacked)
    is_single = not (options.labels or sets.are_sets(labels.values, options))
    return replace(layout, labels=labels.mapped(sets.single) if is_single else labels)


def _layouts(table: Table, options: ReadOptions) -> list[Layout]:
    task = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if options.annotator_columns:
        return [read_wide(table, task, [table.resolve(name) for name in options.annotator_columns])]
    usual = ["annotator"] if is_export(table) else columns.ANNOTATOR
    annotator = named(table, options.annotator_column, usual)
    if options.annotators_in_rows:
        return [read_turned(table, annotator)]
    annotator = None if table.roles.get("is_anonymous") else annotator
    labels, notices = _label_columns(table, task, annotator, options)
    if not (annotator and labels):
        return [_other_shapes(table, task, annotator, next(iter(labels), None), notices, options)]
    found = [_long(table, task, annotator, label, [*notices], options) for label in labels]
    found = [replace(each, used=(task, annotator, *labels)) for each in found]
    return found if found[1:] or is_export(table) else split_by_question(table, found[0])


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
        raise table.problem(
            "has no column of labels that Dissent knows: pass --label-column."
            + (plausible.advice(table, task=task, annotator=annotator) or _of_prose(table, task))
        )
    if label and (count := table.find(columns.COUNT)):
        each_row = _long(table, task, None, label, notices, options)
        if (
            len(each_row.tasks.values) < len(table.lines)
            or len(table.lines) < plausible.FEWEST_VOTES
        ):
            return read_counts(table, each_row, count)
    if label:
        if table.roles.get("is_anonymous") or (
            task
            and not is_unique(table, task)
            and len(table.header) == 2 + bool(table.find(columns.TEXT))
        ):
            return _long(table, task, None, label, notices, options)
        raise table.problem(
            f"has labels in {label!r} but no column of annotators: pass --annotator-column, or "
            "for a wide table --annotator-columns. If it is one person's file, give the others' "
            f"with it.{plausible.advice(table, task=task, label=label)}"
        )
    if slots := find_slots(table):
        return read_slots(table, task, slots)
    return read_wide(table, *wide_columns(table, task, options))


def _of_prose(table: Table, task: str | None) -> str:
    """Return the options for a column of free text, if one differs within tasks."""
    for name, cells in zip(table.header, table.cells, strict=True):
        if task and plausible.is_prose(cells) and cells.varies_within(table.column(task)):
            return f" For free text, pass --label-column {quote(name)} --kind text."
    return ""


def _label_columns(
    table: Table, task: str | None, annotator: str | None, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Return the columns that are questions, and what the user should know of that choice."""
    if options.label_columns:
        return list(dict.fromkeys(map(table.resolve, options.label_columns))), []
    keys = [column_key(name) for name in table.header]
    usual = [table.header[keys.index(key)] for key in columns.LABEL if key in keys]
    counting = [x for x in usual if plausible.counts_rows(table.column(x))]
    usual = [name for name in usual if name not in counting]
    if is_export(table):
        written = [name for name in table.comments if name != REASON_CONTROL and not table.unread]
        found = studio_export.answer_columns(table) or written or usual[:1]
        notices = [
            f"Not a question of its own: {name!r} is {why}." for name, why in table.unread.items()
        ]
    else:
        likely = likely_questions(table, task, annotator) if annotator else []
        marked = [
            name
            for name in table.header
            if annotator and name not in usual and _is_marked(table, name)
        ]
        likely = [*(name for name in likely if name not in marked), *marked]
        found, others = usual[:1] or likely, ", ".join([*usual[1:], *likely] if usual else [])
        choose = f"Choose {others} with --label-column."
        notices = [f"Read the labels from {usual[0]!r}. {choose}"] if others else []
        notices += [f"{name!r} only numbers the rows, so it holds no labels." for name in counting]
    if (
        found
        and found != usual[:1]
        and (found[1:] or not (is_export(table) or _is_marked(table, found[0])))
    ):
        notices.append(f"Read as questions: {', '.join(found)}. Choose with --label-column.")
    return found[:MOST_QUESTIONS], notices


def _is_marked(table: Table, name: str) -> bool:
    cells, is_gold = (
        table.column(name),
        column_key(name).startswith((*columns.GOLD, *columns.TRUTH)),
    )
    return not is_gold and structure_in(cells.values) is not None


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
        raise table.problem(
            "has no column of tasks that Dissent knows: pass --task-column."
            + plausible.advice(table, annotator=annotator, label=label)
        )
    labels, level = table.column(label), None
    if is_export(table):
        level = studio_export.level_of(labels.values)
        labels = Column(labels.codes, [studio_export.unwrap(cell) for cell in labels.values])
    rows, annotators = np.arange(len(tasks)), table.column(annotator) if annotator else None
    used = task, annotator, label
    return Layout(tasks, tasks, annotators, labels, rows, True, notices, used, label, level)
