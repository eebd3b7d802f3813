"""The tasks of a table: their ids and their content."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dissent.choices import Level
from dissent.domain import Content, Corpus, Scale, Votes
from dissent.domain.encoding import media_of
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.content import content_fields, content_notices, medium_of
from dissent.files.formats import read_table
from dissent.files.layout import is_export, named
from dissent.files.options import ReadOptions
from dissent.files.shapes.sources import member, with_task_key
from dissent.files.table import Column, Table

MOST_DIFFERING = 0.2
"""Of the tasks whose rows may differ in their content, before that is taken for a wrong key."""


@dataclass(frozen=True)
class Tasks:
    """The distinct tasks of a table, in which a task may take several rows."""

    table: Table
    ids: list[str]
    rows: Column

    @classmethod
    def of(cls, table: Table, row_tasks: Column) -> Tasks:
        """Return the tasks, given each row's."""
        return cls(table, row_tasks.names(), row_tasks)

    def values(self, column: str, notices: list[str] | None = None) -> list[str]:
        """Return each task's cell. Its rows may leave it blank, but not contradict each other.

        Given some `notices` to add to, a few tasks may, and each then gets its commonest cell.
        """
        cells, found, odd = self.table.column(column), dict[str, str](), dict[str, int]()
        pairs = self.rows.codes * len(cells.values) + cells.codes
        _, firsts, uses = np.unique(pairs, return_index=True, return_counts=True)
        for row in firsts[np.lexsort((firsts, -uses))].tolist():
            task_id, cell = self.rows[row].strip(), cells[row]
            if cell.strip() and found.setdefault(task_id, cell).split() != cell.split():
                odd.setdefault(task_id, row)
        for task_id, row in list(odd.items())[:1]:
            fault = self.table.fault(
                row, f"the task {task_id!r} has another {column!r} in another row."
            )
            if notices is None or len(odd) > MOST_DIFFERING * len(self.ids):
                raise fault
            notices.append(f"{fault} The commonest is used. Such tasks: {len(odd):,}.")
        return [found.get(task_id, "") for task_id in self.ids]

    def texts(self, fields: Sequence[str], notices: list[str] | None = None) -> list[Content]:
        """Return each task's texts, with the line ends that Label Studio would give."""
        by_field = (
            [cell.replace("\r\n", "\n") for cell in self.values(f, notices)] for f in fields
        )
        return list(zip(*by_field, strict=True))


def task_list(table: Table, options: ReadOptions) -> Tasks:
    """Return the tasks of a table that need hold no votes."""
    table, options = with_task_key(table, options)
    column = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if column is None:
        return Tasks.of(table, Column.of(table.numbers()))
    for row, task_id in enumerate(table.column(column)):
        if not task_id.strip():
            raise table.fault(row, f"its {column!r} is empty.")
    return Tasks.of(table, table.column(column))


def read_tasks(
    source: Path | Table, fields: tuple[str, ...], options: ReadOptions
) -> tuple[list[str], list[Content]]:
    """Return the ids and texts of tasks, for a model that was trained on `fields`."""
    if isinstance(source, Path):
        source = read_table(member(source, "tasks") if source.is_dir() else source, options)
    present = all(source.find([columns.column_key(name)]) for name in fields)
    if options.text_columns or (len(fields) == 1 and not present):
        given = content_fields(source, options)[: None if options.text_columns else 1]
        if len(given) != len(fields):
            raise DissentError(f"The model reads {len(fields)} text columns: {', '.join(fields)}.")
        fields = given
    tasks = task_list(source, options)
    if not tasks.ids:
        raise DissentError(f"{source.source} holds no tasks.")
    return tasks.ids, tasks.texts(fields)


def read_content(source: Path, options: ReadOptions) -> tuple[Corpus, list[str]]:
    """Return tasks that have no votes or labels yet, and what to say of how they were read."""
    table = read_table(member(source, "tasks") if source.is_dir() else source, options)
    fields = content_fields(table, options)
    ids, texts = read_tasks(table, fields, options)
    media, nothing = (
        media_of(medium_of(table, name) for name in fields),
        Votes.from_rows([], len(ids)),
    )
    found = Corpus(ids, fields, texts, nothing, Scale(Level.NOMINAL), media=media)
    return found, content_notices(table, fields, options, (table.find(columns.TASK),))


def origin_of(source: Path | Table) -> Path:
    """Return the folder from which the paths in a table start."""
    return Path() if isinstance(source, Table) else source if source.is_dir() else source.parent
