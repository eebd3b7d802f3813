"""Telling a plausible reading of a table from one that would give a confident wrong figure."""

from itertools import product
from shlex import quote

import numpy as np

from dissent.choices import Level
from dissent.domain import as_number
from dissent.files import columns
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.formats import as_text
from dissent.files.options import ReadOptions
from dissent.files.structured import parsed, structure_in
from dissent.files.table import Column, Table

MOST_ANSWERS = 200
"""A column with more distinct values is taken for a question only if it is named as one."""
FEWEST_VOTES = 10
"""With fewer, anything can happen by luck."""
MOST_REPEATS = 0.2
"""Of votes that repeat a task and annotator, before another column is looked for."""
LOOKED_AT, MOST_COLUMNS = 5000, 30
_REMARKS = ("comment", "feedback", "note", "reason", "explanation", "textbox")


def could_be_labels(table: Table, name: str) -> bool:
    """Say whether a column holds regions, or a few values that are no remarks."""
    cells = table.column(name)
    given, distinct = int(cells.holds(str.strip).sum()), len(cells.values)
    if not given or any(word in column_key(name) for word in _REMARKS):
        return False
    is_few = (
        distinct <= min(MOST_ANSWERS, max(0.8 * given, 3))
        and sum(map(len, cells.values)) < 100 * distinct
    )
    return (
        is_few
        or bool(structure_in(cells.values))
        or all(as_number(x or "0") is not None for x in cells.values)
    )


def never_repeats(cells: Column) -> bool:
    """Say whether hardly two cells are the same."""
    return len(cells) >= FEWEST_VOTES and len(cells.values) > 0.9 * max(
        cells.holds(str.strip).sum(), FEWEST_VOTES
    )


def counts_rows(cells: Column) -> bool:
    """Say whether a column is just the rows' numbers."""
    if not len(cells) == len(cells.values) >= FEWEST_VOTES:
        return False
    numbers = [int(x) for x in cells.values if x.strip().isdecimal() and len(x) < 19]
    return len(numbers) == len(cells) and max(numbers) - min(numbers) < len(cells)


def _cells(*keys: Column) -> int:
    """Return how many different rows some columns have."""
    together = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        together = np.unique(together * len(key.values) + key.codes, return_inverse=True)[1]
    return int(together.max(initial=-1)) + 1


def missing_key(
    table: Table, task: str, annotator: str, label: str | None, *, any_column: bool = False
) -> str | None:
    """Return the column that tells apart the tasks on which people seem to have voted twice."""
    tasks, people, rows = table.column(task), table.column(annotator), len(table.lines)
    given = int(people.holds(str.strip).sum())
    if given < 4 or _cells(tasks, people) > (1 - MOST_REPEATS) * given:
        return None
    of_votes = {*columns.NOT_QUESTIONS, "question"} - {*columns.TEXT} | {"createdat"}
    names = [
        x
        for x in table.header
        if x not in (task, annotator, label) and column_key(x) not in of_votes
    ]
    for name in sorted(names, key=lambda x: column_key(x) not in columns.TEXT if any_column else 0)[
        :MOST_COLUMNS
    ]:
        cells = table.column(name)
        if _cells(tasks, people, cells) > 0.95 * given and _cells(tasks, cells) < 0.8 * rows:
            return name
    return None


def _agreement(tasks: Column, labels: Column) -> float:
    """Return roughly how far the labels of one task agree, beyond chance."""

    def pairs(cells: Column) -> int:
        sizes = np.bincount(cells.codes)
        return int(sizes @ (sizes - 1))

    chance = pairs(labels) / (len(labels) * (len(labels) - 1))
    return (pairs(tasks.beside(labels)) / pairs(tasks) - chance) / (1 - chance)


def _candidates(table: Table) -> dict[str, dict[str, Column]]:
    """Return the columns that could have each role. A usual name rules out the other roles."""
    rows = len(table.lines)
    names = [x for x in table.header if x and table.header.count(x) == 1]
    names = [x for x in names if column_key(x) not in (*columns.TIME, *columns.SECONDS)]
    cells = {x: table.column(x) for x in names if 1 < len(table.column(x).values) < 0.8 * rows}
    usual = {"task": (*columns.TASK, *columns.TEXT), "annotator": columns.ANNOTATOR}
    usual["label"] = columns.LABEL
    known = {key for each in usual.values() for key in each}
    return {
        role: {
            name: each
            for name, each in list(cells.items())[-MOST_COLUMNS:]
            if column_key(name) in own or column_key(name) not in known
        }
        for role, own in usual.items()
    }


def likely_columns(table: Table, **given: str | None) -> dict[str, str]:
    """Return the columns that could best be the task, the annotator and the label, given some."""
    table = table.take(np.arange(min(len(table.lines), LOOKED_AT)))
    rows, roles = len(table.lines), _candidates(table)
    roles |= {role: {name: table.column(name)} for role, name in given.items() if name}
    best, found = 0.0, dict[str, str]()
    for (task, tasks), (annotator, people) in product(
        roles["task"].items(), roles["annotator"].items()
    ):
        if not people.holds(str.strip).all() or _cells(tasks, people) < (1 - MOST_REPEATS) * rows:
            continue
        named = (column_key(task) in columns.TASK) + (column_key(annotator) in columns.ANNOTATOR)
        for label, cells in roles["label"].items():
            if len(cells.values) <= rows / 2 and all(map(cells.varies_within, (tasks, people))):
                merit = _agreement(tasks, cells) + named - (column_key(task) in columns.TEXT) / 100
                if merit > best:
                    best, found = merit, {"task": task, "annotator": annotator, "label": label}
    return found


def advice(table: Table, **given: str | None) -> str:
    """Return the options to paste, if any seem right."""
    found = likely_columns(table, **given) or likely_columns(table, label=given.get("label"))
    options = " ".join(f"--{role}-column {quote(name)}" for role, name in found.items())
    return f" These look likely: {options}" if options else ""


def is_prose(cells: Column) -> bool:
    """Say whether a column has many different texts of several words."""
    words = [len(cell.split()) for cell in cells.values[:LOOKED_AT]]
    return len(cells.values) > max(len(cells) / 4, FEWEST_VOTES) and bool(np.median(words) >= 3)


def check(table: Table, layout: Layout, options: ReadOptions, *, is_named: bool) -> None:
    """Refuse a reading that cannot be what was meant. Columns that were named get more credit."""
    labels, what = layout.labels, f"its {layout.question!r}" if layout.long else "its table"
    if layout.structure or options.labels:
        return
    if packed := next((x for x in labels.values[:50] if _is_packed(x)), None):
        raise table.problem(
            f"has JSON where labels should be, such as {packed[:80]!r}. Put the label in a column "
            f"of its own, or choose another with --label-column.{advice(table)}"
        )
    are_numbers = all(as_number(x.replace(",", ".") or "0") is not None for x in labels.values[:50])
    if never_repeats(labels) and not (are_numbers and options.level is not Level.NOMINAL):
        how = (
            "For measurements, pass --level interval."
            if are_numbers
            else "For free text, pass --kind text."
        )
        raise table.problem(f"has labels that hardly ever repeat in {what}. {how}{advice(table)}")
    task, annotator = layout.used[:2] if layout.long else (None, None)
    if not (task and annotator) or len(labels) < FEWEST_VOTES:
        return
    is_known = is_named or layout.question in table.controls or layout.used[3:]
    if is_known or labels.varies_within(layout.tasks):
        return
    if better := likely_columns(table, task=task, annotator=annotator).get("label"):
        is_one = len(labels.names()) == 1
        same = "one label only" if is_one else "the same label in all of a task's rows"
        raise table.problem(
            f"has {same} in {layout.question!r}, and {better!r} looks likelier. Pass "
            f"--label-column {quote(better)}, or --label-column {quote(layout.question)}."
        )


def check_key(table: Table, layout: Layout) -> None:
    """Refuse a column of tasks that needs another beside it."""
    task, annotator = layout.used[:2] if layout.long else (None, None)
    if (
        task
        and annotator
        and len(layout.rows) == len(table.lines)
        and (more := missing_key(table, task, annotator, layout.question))
    ):
        both = f"--task-column {quote(task)} --task-column {quote(more)}"
        raise table.problem(
            f"has many votes that repeat a task and annotator, and differ in {more!r}. If "
            f"those are different tasks, pass {both}. If the latest should count, pass "
            f"--task-column {quote(task)}."
        )


def _is_packed(cell: str) -> bool:
    value = parsed(cell)
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(x, dict) for x in value)
    )


def unpacked(cell: str) -> str:
    """Return the label in a list of one, or in an object that has it under a usual key."""
    value = parsed(cell)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    keys = (
        [k for k in value if column_key(str(k)) in columns.LABEL] if isinstance(value, dict) else []
    )
    return as_text(value[keys[0]]) if len(keys) == 1 else cell
