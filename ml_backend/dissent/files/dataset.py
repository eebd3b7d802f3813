"""Data sets: a folder of tasks and votes, or one table that holds both."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from dissent.annotators.profiles import Profile
from dissent.choices import Structure
from dissent.domain import Bools, Corpus, Floats, Ints, Scale
from dissent.domain.encoding import Medium, media_of, with_media
from dissent.domain.form import Use
from dissent.errors import DissentError
from dissent.files import columns, studio_export
from dissent.files.cells import Layout
from dissent.files.content import content_fields, content_notices, medium_of
from dissent.files.formats import read_table
from dissent.files.how_read import HowRead, account, how_read
from dissent.files.known import known_column, read_known
from dissent.files.layout import find_votes, is_export
from dissent.files.options import Need, ReadOptions
from dissent.files.prelabels import read_prelabels
from dissent.files.profiles import read_profiles
from dissent.files.shapes.sources import member, open_votes, prepared
from dissent.files.stated_scale import declared_scale, for_question
from dissent.files.structured import marked_field, with_words
from dissent.files.table import Table
from dissent.files.tasks import Tasks, origin_of, task_list
from dissent.files.truth import marks_column
from dissent.files.votes import numbered, read_votes


@dataclass(frozen=True)
class DataSet:
    """One question's corpus, which of its tasks are test tasks, and what the reader has to say.

    Attributes:
        gold: Each task's right answer or NaN, if a column gives them.
        tables: The tables that hold further columns about the tasks.
        folder: Where it was read from, if that is a folder.
        gold_labels: The label of each value in `gold`.
        used: See `Layout`, also for `question`. The three between are from `VotesRead`.
        origin: The folder from which the paths of its images and recordings start.
        controls: What the file says of the controls that were answered.
        read: How it was read, if it came from a file.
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
    rows: Ints | None = None
    question: str = "label"
    origin: Path = Path()
    controls: dict[str, Use] = field(default_factory=dict)
    read: HowRead | None = None

    @property
    def said(self) -> list[str]:
        """The account of how it was read, and then the notices."""
        return [*(account([self.read]) if self.read else ()), *self.notices]

    def comments(self) -> dict[tuple[str, str], dict[str, str]]:
        """Return what each person wrote on each task, by column."""
        if not self.tables or self.rows is None or None in self.used[1:2]:
            return {}
        table, votes, taken = (
            self.tables[-1].table,
            self.corpus.votes,
            (*self.used, *self.corpus.fields),
        )
        named = (name for name in table.header if columns.column_key(name) in columns.COMMENT)
        cells = {x: table.column(x) for x in (*table.comments, *named) if x not in taken}
        cells = {
            x: each
            for x, each in cells.items()
            if x in table.comments or each.varies_within(self.tables[-1].rows)
        }
        cast = zip(votes.task.tolist(), votes.annotator.tolist(), self.rows.tolist(), strict=True)
        return {
            (self.corpus.task_ids[task], votes.annotators[person]): said
            for task, person, row in (cast if cells else ())
            if (said := {name: each[row] for name, each in cells.items() if each[row].strip()})
        }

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


def read_dataset(source: Path | Table, options: ReadOptions, need: Need = Need.TEXTS) -> DataSet:
    """Read the first question of a data set, and say so if it has more."""
    first, *others = read_questions(source, options, need)
    if not others:
        return first
    names = ", ".join(each.question for each in others)
    notice = f"This is about {first.question!r} alone. Choose {names} with --label-column."
    return replace(first, notices=[*(x for x in first.notices if "as questions" not in x), notice])


def read_questions(
    source: Path | Table, options: ReadOptions, need: Need = Need.TEXTS
) -> list[DataSet]:
    """Read a data set folder, a table of votes or a Label Studio export: each of its questions."""
    folder = source if isinstance(source, Path) and source.is_dir() else None
    origin, texts = origin_of(source), need is Need.TEXTS
    stated, beside = options, ReadOptions(encoding=options.encoding)
    source, options = prepared(
        open_votes(source, options) if isinstance(source, Path) else source, options
    )
    layouts = find_votes(source, for_question(folder, options, "", need))
    layout = layouts[0]
    tasks = Tasks.of(source, layout.tasks if layout.row_tasks is None else layout.row_tasks)
    tables: tuple[Tasks, ...] = () if layout.row_tasks is None else (tasks,)
    is_bare = texts and not (source.find(columns.TEXT) or source.files or source.layout)
    if folder and (member(folder, "tasks").exists() or is_bare):
        tasks = task_list(read_table(member(folder, "tasks"), beside), stated)
        tables = (tasks, *(replace(other, ids=tasks.ids) for other in tables))

    def read(layout: Layout, given: ReadOptions) -> DataSet:
        given = replace(given, kind=layout.structure)
        found = read_votes(source, layout, tasks.ids, declared_scale(given), given, need)
        corpus = Corpus(tasks.ids, (), [()] * len(tasks.ids), found.votes, found.scale)
        gold, labels = None, dict[float, str]()
        with suppress(*() if need is Need.DETAILS or options.answer_key else (DissentError,)):
            gold, labels = _known(tables, found.scale, given, layout.question, layout is layouts[0])
        return DataSet(
            corpus,
            test=np.zeros(len(tasks.ids), bool),
            notices=found.notices,
            gold=gold,
            tables=tables,
            folder=folder,
            gold_labels=labels,
            used=layout.used,
            finals=found.finals,
            left_out=found.left_out,
            rows=found.rows,
            question=layout.question,
            origin=origin,
            controls=source.uses,
            read=how_read(source, layout, found),
        )

    found, faults = [], list[DissentError]()
    for each in layouts:
        given = for_question(folder, options, each.question, need, each.level)
        try:
            found.append(read(each, given))
        except DissentError as error:  # The labels and level that were given may be another's.
            if len(faults := [*faults, error]) == len(layouts):
                raise faults[0] from None
            plain = replace(options, level=None, labels=())
            found.append(own := read(each, for_question(None, plain, "", need, each.level)))
            own.notices.append(f"It keeps its own scale, as the given one does not fit: {error}")
    if folder and options.prelabels and (path := member(folder, "model_votes")).is_file():
        table = read_table(path, beside)
        found = [_with_prelabels(x, table, options, is_first=x is found[0]) for x in found]
    return _with_content(found, tasks, options, texts=texts, is_named=bool(stated.text_columns))


def _with_prelabels(
    data: DataSet, table: Table, options: ReadOptions, *, is_first: bool
) -> DataSet:
    if data.corpus.scale.structure:
        return data
    found, said = read_prelabels(table, data.corpus, data.question, options, is_first=is_first)
    return replace(data, corpus=replace(data.corpus, prelabels=found), notices=data.notices + said)


def _with_content(
    found: list[DataSet], tasks: Tasks, options: ReadOptions, *, texts: bool, is_named: bool
) -> list[DataSet]:
    """Add the tasks' content and split, which all questions share."""
    table, used, test = tasks.table, found[0].used, found[0].test
    content: dict[str, Any] = {}
    notices, fields = list[str](), tuple[str, ...]()
    try:
        if not found[0].tables:
            raise DissentError(f"The tasks are the columns of {table.source}, so have no texts.")
        fields = content_fields(table, options, used)
        media = media_of(medium_of(table, name) for name in fields)
        content = {"fields": fields, "texts": tasks.texts(fields, notices), "media": media}
    except DissentError as error:
        if texts or is_named:
            raise
        notices += [f"The content is left out. {error}"] * bool(fields)
    notices += content_notices(table, fields, options, used) if texts else []
    if texts and (split := table.find(columns.SPLIT)):
        test = np.array([cell.strip().casefold() == "test" for cell in tasks.values(split)])
    found = [
        replace(
            each, corpus=replace(each.corpus, **content), test=test, notices=each.notices + notices
        )
        for each in found
    ]
    return [_placed(x, tasks) if x.corpus.scale.structure and content else x for x in found]


def _placed(data: DataSet, tasks: Tasks) -> DataSet:
    """Find the field that regions were marked on, and give spans their words."""
    corpus, use = data.corpus, data.controls.get(data.question, Use(data.question, True))
    structure = corpus.scale.structure or Structure.TEXT
    wanted = {Structure.BOXES: Medium.IMAGE, Structure.INTERVALS: Medium.AUDIO}.get(
        structure, Medium.TEXT
    )
    fields = [name for medium, name in with_media(corpus.fields, corpus.media) if medium is wanted]
    if not (fields := sorted(fields, key=lambda name: name != use.target)):
        return data
    if corpus.scale.structure is Structure.SPANS:
        texts = [tasks.values(name, []) for name in fields]
        fields = fields[(place := marked_field(corpus.votes, texts)) :]
        votes, notices = with_words(corpus.votes, corpus.scale, texts[place])
        data = replace(data, corpus=replace(corpus, votes=votes), notices=data.notices + notices)
    return replace(data, controls=data.controls | {data.question: use._replace(field=fields[0])})


def _known(
    tables: Sequence[Tasks], scale: Scale, options: ReadOptions, question: str, is_first: bool
) -> tuple[Floats | None, dict[float, str]]:
    keys = columns.known_answer_keys(options.answer_key, question, is_first=is_first)
    for each in reversed(tables):
        if name := known_column(each.table, keys, is_named=bool(options.answer_key)):
            row_task = numbered(each.rows, each.ids)
            return read_known(each.table, name, row_task, len(each.ids), scale, options)
    if options.answer_key and is_first:
        raise DissentError(f"There is no column {options.answer_key!r} of known answers.")
    return None, {}
