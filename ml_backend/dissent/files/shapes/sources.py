"""From a file, several, a folder or a ZIP file to one table, and the options that it implies."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path, PurePath

import numpy as np

from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.formats import ZIP, parse_table, read_bytes
from dissent.files.layout import is_export
from dissent.files.options import ReadOptions
from dissent.files.plausible import could_be_labels, missing_key
from dissent.files.shapes.counted import with_counts_unfolded
from dissent.files.shapes.joining import joined
from dissent.files.shapes.nested import with_votes_unfolded
from dissent.files.shapes.regions import with_regions_folded
from dissent.files.shapes.reshaping import LABEL, one_hot, ticks_in
from dissent.files.shapes.tools import as_its_tool_means
from dissent.files.shapes.totals import without_totals
from dissent.files.table import Column, Table
from dissent.limits import LARGEST_ARCHIVE, MOST_FILES_OF_VOTES

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".json", ".parquet")
_NOT_VOTES = (
    "tasks",
    "annotators",
    "scale",
    "model_votes",
    "gold",
    "readme",
    "license",
    "statement",
)
FEWEST_TICKS = 5
"""Fewer columns of which some rows tick several are as likely to be questions of yes or no."""
File = tuple[str, bytes]
"""A name, and the content."""


def member(folder: Path, *stems: str) -> Path:
    """Return a folder's first table of these names in any format, or where its CSV would be."""
    paths = [folder / f"{stem}{suffix}" for stem in stems for suffix in SUFFIXES]
    return next(filter(Path.is_file, paths), paths[0])


def _of_votes(paths: Iterable[PurePath], holder: str) -> list[PurePath]:
    """Return a data set's one table of votes, or else every table. A storage's go by numbers."""
    shown = (x for x in paths if not any(part.startswith((".", "~$", "__")) for part in x.parts))
    tables = (x for x in shown if x.suffix.lower() in SUFFIXES or x.name.isdecimal())
    found = list(
        islice((x for x in tables if x.stem.lower() not in _NOT_VOTES), MOST_FILES_OF_VOTES + 1)
    )
    if not 0 < len(found) <= MOST_FILES_OF_VOTES:
        raise DissentError(
            f"{holder} must hold votes.csv, or from 1 to {MOST_FILES_OF_VOTES:,} other "
            "tables of votes."
        )
    for stems in (("votes", "counts"), ("annotated_instances",)):
        if named := [x for x in found if x.stem in stems]:
            top = min(len(x.parts) for x in named)
            return sorted(x for x in named if len(x.parts) == top)
    return sorted(found)


def paths_at(path: Path) -> list[Path]:
    """Return the files of votes that a path stands for: itself, or those in its folder."""
    if not path.is_dir():
        return [path]
    if (votes := member(path, "votes", "counts")).is_file():
        return [votes]
    inside = (
        x.relative_to(path) for depth in ("*", "*/*") for x in path.glob(depth) if x.is_file()
    )
    return [path / x for x in _of_votes(inside, str(path))]


def _unpacked(name: str, data: bytes) -> list[File]:
    if not data.startswith(ZIP) or not zipfile.is_zipfile(io.BytesIO(data)):
        return [(name, data)]
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > LARGEST_ARCHIVE:
                raise DissentError(f"{name} unpacks to more than {LARGEST_ARCHIVE // 10**6} MB.")
            if "[Content_Types].xml" in archive.namelist():  # A workbook.
                return [(name, data)]
            inside = _of_votes((PurePath(x) for x in archive.namelist() if x[-1:] != "/"), name)
            return [(f"{name}/{each}", archive.read(str(each))) for each in inside]
    except (zipfile.BadZipFile, RuntimeError, KeyError, ValueError, EOFError, zlib.error) as error:
        raise DissentError(f"{name} is not a readable ZIP file ({error}).") from None


def table_of(files: Iterable[File], source: str, options: ReadOptions) -> Table:
    """Return the votes in some files as one table."""
    members = (each for file in files for each in _unpacked(*file))
    tables = [_recognised(parse_table(data, name, options), options) for name, data in members]
    return joined(tables, source, options)


def open_votes(source: Path, options: ReadOptions) -> Table:
    """Return the votes at a path, and in any further ones of the options."""
    paths = source, *options.more_files
    name = f"{source} and {len(paths) - 1:,} more" if options.more_files else str(source)
    files = ((str(each), read_bytes(each)) for path in paths for each in paths_at(path))
    return table_of(files, name, options)


def _recognised(table: Table, options: ReadOptions) -> Table:
    present = filter(None, (table.find([columns.column_key(x)]) for x in options.ignore_columns))
    dropped = dict.fromkeys(present, "left out with --ignore-column")
    table = replace(table.without(dropped), unread=table.unread | dropped) if dropped else table
    return without_totals(as_its_tool_means(table, options))


def with_task_key(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Put a task key of several columns into one."""
    if not (options.task_column and options.more_task_columns):
        return table, options
    names = list(map(table.resolve, (options.task_column, *options.more_task_columns)))
    key = {" / ".join(names): reduce(Column.beside, map(table.column, names))}
    return table.having(key), replace(options, task_column=next(iter(key)), more_task_columns=())


def prepared(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Return the table in a shape that the reader takes, and the options with what that implies."""
    table = _recognised(table, options)
    gone = set(map(columns.column_key, table.unread))
    for name in (name for name in options.ignore_columns if columns.column_key(name) not in gone):
        raise table.problem(f"has no column {name!r} to ignore.")
    table, options = with_task_key(table, options)
    if is_export(table):
        table = _as_studio_means(table, options)
    elif not (table.layout or options.annotator_columns or options.annotators_in_rows):
        for reshape in (
            with_votes_unfolded,
            with_counts_unfolded,
            with_regions_folded,
            _with_one_hot,
        ):
            table = table if table.layout else reshape(table, options)
    roles = {k: v for k, v in table.roles.items() if getattr(options, k, "") in (None, ())}
    return table, replace(options, **roles)


def _as_studio_means(table: Table, options: ReadOptions) -> Table:
    """Its CSV and JSON-MIN call a deleted user None, and let the data's `id` replace the task's."""
    people = table.resolve("annotator")
    table = table.having({people: table.column(people).mapped(lambda x: "" if x == "None" else x)})
    task = table.resolve("id")
    if not options.task_column and (
        more := missing_key(table, task, people, None, any_column=True)
    ):
        notice = f"The data's own id repeats, so tasks are told apart by {more!r} too."
        table = table.having({task: table.column(task).beside(table.column(more))}).read_as(
            "", notice
        )
    return table.read_as("a Label Studio export")


def _with_one_hot(table: Table, options: ReadOptions) -> Table:
    """Fold columns of ticks into one question, if rows mostly tick one of them."""
    people = (
        options.annotator_column
        or table.roles.get("annotator_column")
        or table.find(columns.ANNOTATOR)
    )
    if options.label_columns or not people or table.find(columns.LABEL):
        return table
    task = options.task_column or table.find(columns.TASK)
    names = [x for x in table.header if x not in (people, task) and could_be_labels(table, x)]
    ticks = {x: found for x in names if (found := ticks_in(table.column(x))) is not None}
    ticked = np.sum(list(ticks.values()), axis=0)
    is_single = len(ticks) > 1 and ticked.max() == 1
    is_several = len(ticks) >= FEWEST_TICKS and np.mean(ticked == 1) > 0.5
    if not (is_single or is_several) or np.mean(ticked > 0) < 0.9:
        return table
    notice = (
        f"The columns {', '.join(ticks)} are read as the labels of one question. To read one as a "
        "question of its own, name it with --label-column."
    )
    return one_hot(table, LABEL, {x: x for x in ticks}).read_as(
        "a column for each label", notice, label_columns=(LABEL,)
    )
