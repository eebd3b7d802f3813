"""Data sets: a folder of tasks and votes, or one table that holds both."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dissent.annotators.profiles import Profile
from dissent.choices import Level
from dissent.domain import Bools, Content, Corpus, Floats, Scale, as_number
from dissent.errors import DissentError
from dissent.files import columns, studio_export
from dissent.files.formats import as_text, decode, read_bytes, read_table
from dissent.files.known import known_column, read_known
from dissent.files.layout import find_votes, is_export, named
from dissent.files.options import Need, ReadOptions
from dissent.files.profiles import read_profiles
from dissent.files.table import Column, Table
from dissent.files.truth import marks_column
from dissent.files.votes import numbered, read_votes

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".json", ".parquet")
_WORDS_IN_A_TEXT = 2


@dataclass(frozen=True)
class DataSet:
    """A corpus, which of its tasks are test tasks, and what the reader wants to say about it.

    Attributes:
        gold: Each task's right answer or NaN, if a column gives them.
        tables: The tables that hold further columns about the tasks.
        folder: Where it was read from, if that is a folder.
        gold_labels: The label of each value in `gold`.
        used: See `Layout`. For the last two, see `VotesRead`.
    """

    corpus: Corpus
    test: Bools
    notices: list[str]
    gold: Floats | None = None
    tables: tuple[Tasks, ...] = ()
    folder: Path | None = None
    gold_labels: dict[float, str] = field(default_factory=dict)
    used: tuple[str | None, ...] = ()
    finals: dict[int, tuple[float, str]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)

    def own_columns(self) -> dict[str, list[str]]:
        """Return the other columns that say one thing of each task."""
        found: dict[str, list[str]] = {}
        for each in self.tables:
            table = each.table
            names = studio_export.data_columns(table) if is_export(table) else table.header
            of_votes = [table.find(columns.TIME), table.find(columns.SECONDS), marks_column(table)]
            skipped = {"", *self.used, *self.corpus.fields, *of_votes * (each is self.tables[-1])}
            for name in (name for name in names if name not in skipped and name not in found):
                with suppress(DissentError):  # It differs between a task's votes.
                    if (values := each.values(name)) != self.corpus.task_ids:
                        found[name] = values
        return found

    def profiles(self, *, banded: bool = True) -> dict[str, Profile]:
        """Return the profiles in the folder's `annotators.csv`, if it has one."""
        path = member(self.folder, "annotators") if self.folder else None
        return read_profiles(read_table(path), banded=banded) if path and path.is_file() else {}

    def column(self, name: str) -> list[str]:
        """Return each task's value in a column."""
        if not self.tables:
            raise DissentError(f"The tasks are this table's columns, so they have no {name!r}.")
        key = [columns.column_key(name)]
        return next((t for t in self.tables if t.table.find(key)), self.tables[0]).values(name)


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

    def values(self, column: str) -> list[str]:
        """Return each task's cell. Its rows may leave it blank, but not contradict each other."""
        cells, found = self.table.column(column), dict[str, str]()
        _, firsts = np.unique(self.rows.codes * len(cells.values) + cells.codes, return_index=True)
        for row in np.sort(firsts).tolist():
            task_id, cell = self.rows[row].strip(), cells[row]
            if cell.strip() and found.setdefault(task_id, cell).split() != cell.split():
                cause = f"the task {task_id!r} has another {column!r} in an earlier row."
                raise self.table.fault(row, cause)
        return [found.get(task_id, "") for task_id in self.ids]

    def texts(self, fields: Sequence[str]) -> list[Content]:
        """Return each task's texts, with the line ends that Label Studio would give."""
        by_field = ([cell.replace("\r\n", "\n") for cell in self.values(f)] for f in fields)
        return list(zip(*by_field, strict=True))


def member(folder: Path, *stems: str) -> Path:
    """Return a folder's first table of these names in any format, or where its CSV would be."""
    paths = [folder / f"{stem}{suffix}" for stem in stems for suffix in _SUFFIXES]
    return next(filter(Path.is_file, paths), paths[0])


def _task_list(table: Table, options: ReadOptions) -> Tasks:
    column = named(table, options.task_column, ["id"] if is_export(table) else columns.TASK)
    if column is None:
        return Tasks.of(table, Column.of(table.numbers()))
    for row, task_id in enumerate(table.column(column)):
        if not task_id.strip():
            raise table.fault(row, f"its {column!r} is empty.")
    return Tasks.of(table, table.column(column))


def text_fields(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """Return the columns that hold the texts."""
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
) -> tuple[list[str], list[Content]]:
    """Return the ids and texts of tasks, for a model that was trained on `fields`."""
    if isinstance(source, Path):
        source = read_table(member(source, "tasks") if source.is_dir() else source, options.sheet)
    present = all(source.find([columns.column_key(name)]) for name in fields)
    if options.text_columns or (len(fields) == 1 and not present):
        given = text_fields(source, options)[: None if options.text_columns else 1]
        if len(given) != len(fields):
            raise DissentError(f"The model reads {len(fields)} text columns: {', '.join(fields)}.")
        fields = given
    tasks = _task_list(source, options)
    if not tasks.ids:
        raise DissentError(f"{source.source} holds no tasks.")
    return tasks.ids, tasks.texts(fields)


def _with_stated_scale(folder: Path | None, options: ReadOptions) -> ReadOptions:
    """Fill in what the user did not say from the folder's `scale.json`."""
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
    return replace(options, level=level, labels=labels)


def _declared_scale(options: ReadOptions) -> Scale | None:
    level, labels = options.level, options.labels
    if not labels:
        return Scale(level) if level in (Level.INTERVAL, Level.RATIO) else None
    numbers = len(labels) > 2 and all(as_number(label) is not None for label in labels)
    return Scale(level or (Level.ORDINAL if numbers else Level.NOMINAL), labels)


def read_dataset(source: Path | Table, options: ReadOptions, need: Need = Need.TEXTS) -> DataSet:
    """Read a data set folder, a table of votes or a Label Studio export."""
    folder = source if isinstance(source, Path) and source.is_dir() else None
    if isinstance(source, Path):
        source = read_table(member(source, "votes", "counts") if folder else source, options.sheet)
    options, texts = _with_stated_scale(folder, options), need is Need.TEXTS
    if not texts:
        options = replace(options, level=options.level or Level.NOMINAL)
    layout = find_votes(source, options)
    tasks = Tasks.of(source, layout.tasks if layout.row_tasks is None else layout.row_tasks)
    tables: tuple[Tasks, ...] = () if layout.row_tasks is None else (tasks,)
    if folder and (member(folder, "tasks").exists() or (texts and not source.find(columns.TEXT))):
        tasks = _task_list(read_table(member(folder, "tasks")), options)
        tables = (tasks, *(replace(other, ids=tasks.ids) for other in tables))
    read = read_votes(source, layout, tasks.ids, _declared_scale(options), options, need)

    corpus = Corpus(tasks.ids, (), [()] * len(tasks.ids), read.votes, read.scale)
    with suppress(*() if texts or options.text_columns else (DissentError,)):
        fields = text_fields(tasks.table, options)
        corpus = replace(corpus, fields=fields, texts=tasks.texts(fields))
    notices, test = list(read.notices), np.zeros(len(tasks.ids), dtype=bool)
    if texts and corpus.fields != ("text",) and not options.text_columns:
        notices.append(f"Read the text from {', '.join(corpus.fields)}. Choose with --text-column.")
    if texts and (split := tasks.table.find(columns.SPLIT)):
        test = np.array([cell.strip().casefold() == "test" for cell in tasks.values(split)])
    gold, labels = None, dict[float, str]()
    with suppress(*() if need is Need.DETAILS or options.answer_key else (DissentError,)):
        gold, labels = _known(tables, read.scale, options)
    rest = labels, layout.used, read.finals, read.left_out
    return DataSet(corpus, test, notices, gold, tables, folder, *rest)


def _known(
    tables: Sequence[Tasks], scale: Scale, options: ReadOptions
) -> tuple[Floats | None, dict[float, str]]:
    for each in reversed(tables):
        if name := known_column(each.table, options):
            row_task = numbered(each.rows, each.ids)
            return read_known(each.table, name, row_task, len(each.ids), scale, options)
    if options.answer_key:
        raise DissentError(f"There is no column {options.answer_key!r} of known answers.")
    return None, {}
