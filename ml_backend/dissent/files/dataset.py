"""Data sets: a folder of tasks and votes, or one table that holds both."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dissent.core.arrays import Bools
from dissent.core.corpus import Corpus
from dissent.core.level import Level
from dissent.core.scale import Scale, as_number
from dissent.core.texts import Texts
from dissent.errors import DissentError
from dissent.files import columns, studio_export
from dissent.files.formats import as_text, decode, read_bytes, read_table
from dissent.files.layout import find_votes, is_export, named
from dissent.files.options import ReadOptions
from dissent.files.table import Table
from dissent.files.votes import read_votes

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".json", ".parquet")
_WORDS_IN_A_TEXT = 2


@dataclass(frozen=True)
class DataSet:
    """A corpus, which of its tasks are test tasks, and what the reader wants to say about it."""

    corpus: Corpus
    test: Bools
    notices: list[str]


@dataclass(frozen=True)
class Tasks:
    """The distinct tasks of a table, in which a task may take several rows."""

    table: Table
    ids: list[str]
    rows: Sequence[str]

    @classmethod
    def of(cls, table: Table, row_tasks: Sequence[str]) -> Tasks:
        """Return the tasks, given each row's."""
        ids = dict.fromkeys(map(str.strip, dict.fromkeys(row_tasks)))
        return cls(table, [task_id for task_id in ids if task_id], row_tasks)

    def values(self, column: str) -> list[str]:
        """Return each task's cell. Its rows may leave it blank, but not contradict each other."""
        found: dict[str, str] = {}
        for row, (task_id, cell) in enumerate(
            zip(self.rows, self.table.column(column), strict=True)
        ):
            if cell.strip() and found.setdefault(task_id.strip(), cell).split() != cell.split():
                raise self.table.fault(
                    row, f"the task {task_id!r} has another {column!r} in an earlier row."
                )
        return [found.get(task_id, "") for task_id in self.ids]

    def texts(self, fields: Sequence[str]) -> list[Texts]:
        """Return each task's texts, with the line ends that Label Studio would give."""
        by_field = ([cell.replace("\r\n", "\n") for cell in self.values(f)] for f in fields)
        return list(zip(*by_field, strict=True))


def _member(folder: Path, stem: str) -> Path:
    found = (path for suffix in _SUFFIXES if (path := folder / f"{stem}{suffix}").is_file())
    return next(found, folder / f"{stem}.csv")


def _task_list(table: Table, options: ReadOptions) -> Tasks:
    column = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if column is None:
        return Tasks.of(table, [str(n) for n in range(1, len(table.lines) + 1)])
    for row, task_id in enumerate(table.column(column)):
        if not task_id.strip():
            raise table.fault(row, f"its {column!r} is empty.")
    return Tasks.of(table, table.column(column))


def _text_fields(table: Table, options: ReadOptions) -> tuple[str, ...]:
    if options.text_columns:
        return tuple(table.resolve(name) for name in options.text_columns)
    usual = [table.find(columns.TEXT), table.find(columns.CONTEXT)]
    if is_export(table):
        data = studio_export.data_columns(table)
        if usual[0] not in data:
            words = {name: [len(cell.split()) for cell in table.column(name)] for name in data}
            usual = [name for name in data if np.mean(words[name]) >= _WORDS_IN_A_TEXT]
    if not usual or usual[0] is None:
        raise table.problem("has no column of texts that Dissent knows: pass --text-column.")
    return tuple(name for name in usual if name)


def read_tasks(
    source: Path | Table, fields: tuple[str, ...], options: ReadOptions
) -> tuple[list[str], list[Texts]]:
    """Return the ids and texts of tasks, for a model that was trained on `fields`."""
    if isinstance(source, Path):
        source = read_table(_member(source, "tasks") if source.is_dir() else source, options.sheet)
    present = all(source.find([columns.column_key(field)]) for field in fields)
    if options.text_columns or (len(fields) == 1 and not present):
        given = _text_fields(source, options)[: None if options.text_columns else 1]
        if len(given) != len(fields):
            raise DissentError(f"The model reads {len(fields)} text columns: {', '.join(fields)}.")
        fields = given
    tasks = _task_list(source, options)
    if not tasks.ids:
        raise DissentError(f"{source.source} holds no tasks.")
    return tasks.ids, tasks.texts(fields)


def _declared_scale(folder: Path | None, options: ReadOptions) -> Scale | None:
    level, labels = options.level, options.labels
    path = folder / "scale.json" if folder else None
    if path and path.is_file():
        try:
            stated = json.loads(decode(read_bytes(path), str(path)))
            if not isinstance(stated.get("labels", []), list):
                raise TypeError('"labels" is not a list')
            level = level or Level(stated.get("level", "nominal").strip().lower())
            labels = labels or tuple(as_text(label) for label in stated.get("labels", []))
        except (ValueError, TypeError, AttributeError) as error:
            raise DissentError(
                f'{path} must look like {{"level": "ordinal", "labels": ["1", "2"]}}, with the '
                f"level one of {', '.join(Level)} ({error})."
            ) from None
    if not labels:
        return Scale(level) if level in (Level.INTERVAL, Level.RATIO) else None
    numbers = len(labels) > 2 and all(as_number(label) is not None for label in labels)
    return Scale(level or (Level.ORDINAL if numbers else Level.NOMINAL), labels)


def read_dataset(source: Path | Table, options: ReadOptions, *, texts: bool = True) -> DataSet:
    """Read a data set folder, a table of votes or a Label Studio export.

    Args:
        source: Its path, or a table that has been read.
        options: What the user said about it.
        texts: Whether the tasks' texts are needed.
    """
    folder = source if isinstance(source, Path) and source.is_dir() else None
    if isinstance(source, Path):
        source = read_table(_member(source, "votes") if folder else source, options.sheet)
    layout = find_votes(source, options)
    tasks = Tasks.of(source, layout.tasks if layout.row_tasks is None else layout.row_tasks)
    if folder and (_member(folder, "tasks").exists() or (texts and not source.find(columns.TEXT))):
        tasks = _task_list(read_table(_member(folder, "tasks")), options)
    read = read_votes(source, layout, tasks.ids, _declared_scale(folder, options), options)

    fields = _text_fields(tasks.table, options) if texts else ()
    notices = list(read.notices)
    if texts and fields != ("text",) and not options.text_columns:
        notices.append(f"Read the text from {', '.join(fields)}. Choose with --text-column.")
    split = tasks.table.find(columns.SPLIT) if texts else None
    splits = tasks.values(split) if split else [""] * len(tasks.ids)
    task_texts: list[Texts] = tasks.texts(fields) if texts else [()] * len(tasks.ids)
    corpus = Corpus(tasks.ids, fields, task_texts, read.votes, read.scale)
    return DataSet(corpus, np.array([s.strip().casefold() == "test" for s in splits]), notices)
