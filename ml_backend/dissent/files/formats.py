"""Reading a table from CSV and its relatives, xlsx, Parquet, JSON and JSON Lines."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import chardet
import numpy as np

from dissent.errors import DissentError
from dissent.files import studio_export
from dissent.files.options import DEFAULTS, ReadOptions
from dissent.files.table import HEADER_WITHIN, Column, Table, filled, from_grid, known_names

SEPARATORS = ",;\t|"
"""Spaces separate cells only in a file that has none of these."""
ZIP = b"PK\x03\x04"
_SNIFFED_CHARACTERS = 20_000


def read_bytes(path: Path) -> bytes:
    """Return a file's content."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise DissentError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """Return the text of a file, and its encoding."""
    whole = len(data) + 1
    encoding = encoding or chardet.detect(data, max_bytes=whole, prefer_superset=True)["encoding"]
    if encoding is None:
        raise DissentError(
            f"{source} is not text, xlsx or Parquet. Save it as CSV or xlsx, or name its "
            "--encoding."
        )
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, ValueError) as error:
        raise DissentError(
            f"{source} cannot be read as {encoding} ({error}). See --encoding."
        ) from None


def read_table(path: Path, options: ReadOptions = DEFAULTS) -> Table:
    """Read a file, whose format is told from its content."""
    return parse_table(read_bytes(path), str(path), options)


def parse_table(data: bytes, source: str, options: ReadOptions = DEFAULTS) -> Table:
    """Read the content of a file with that name."""
    if data.startswith(ZIP):
        return _read_workbook(data, source, options)
    if data.startswith(b"PAR1"):
        return _read_parquet(data, source)
    (text, encoding), size = decode(data, source, options.encoding), len(data)
    del data
    is_json = Path(source).suffix.lower() in (".json", ".jsonl", ".ndjson")
    if is_json or re.match(r'\s*\[?\s*\{\s*"', text):
        table = _read_json(text, source)
    else:
        table = _read_delimited(text, source, options)
    is_plain = encoding.lower().startswith("utf-8") or (text.isascii() and len(text) == size)
    if not (is_plain or options.encoding or encoding.lower().startswith("utf")):
        word = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
        hint = f"If {word and word[0]!r} is misspelt, pass --encoding with another, such as cp1252."
        table = table.read_as("", f"The encoding is a guess. {hint}")
    return replace(table, encoding=None if is_plain else encoding)


def as_text(value: Any) -> str:
    """Return a typed cell as a CSV file would spell it."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.ndarray | np.generic):
        return as_text(value.tolist())
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def from_columns(source: str, columns: Iterable[tuple[Any, Sequence[Any]]]) -> Table:
    """Return a table of typed columns."""
    named = [(as_text(name), [as_text(value) for value in values]) for name, values in columns]
    lines = range(1, len(named[0][1]) + 1 if named else 0)
    return Table(source, [name for name, _ in named], [Column.of(c) for _, c in named], lines)


def from_frame(frame: Any) -> Table:
    """Return a pandas DataFrame as a table. An index counts as a column if it says anything."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        unnamed = {"index": ""} if not any(frame.index.names) else {}
        frame = frame.reset_index(allow_duplicates=True).rename(columns=unnamed)
    cells = []
    for _, series in frame.items():
        try:
            codes, distinct = series.factorize(use_na_sentinel=False)
        except TypeError:  # Lists cannot be hashed.
            codes, distinct = np.arange(len(series)), series
        listed, missing = distinct.tolist(), distinct.isna()
        if distinct.dtype.kind in "iu" and not missing.any():
            cells.append(Column(codes, list(map(str, listed)), tidy=True))
        else:
            values = ("" if gap else as_text(v) for v, gap in zip(listed, missing, strict=True))
            cells.append(Column(codes, list(values)))
    header = [as_text(name[-1] if isinstance(name, tuple) else name) for name in frame.columns]
    return Table("The DataFrame", header, cells, range(len(frame)))


def _reader(text: str, separator: str, *, strict: bool) -> Any:
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _read_delimited(text: str, source: str, options: ReadOptions) -> Table:
    import clevercsv

    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's hint.
        separator, text = declared[1], text[declared.end() :]
    else:
        sample = text[:_SNIFFED_CHARACTERS].replace("\0", "")  # clevercsv cannot take those.
        present = [mark for mark in SEPARATORS if mark in sample]
        dialect = clevercsv.Detector().detect(sample, present or [" "])
        separator = (dialect and dialect.delimiter) or ","
    rows, lines, line = [], [], 1
    reader = _reader(text, separator, strict=True)
    if separator == "\t" and not _quotes_pair_up(text):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE)
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(tuple(row))  # The garbage collector soon forgets these, unlike lists.
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DissentError(f"{source}, row {line}: its quotes do not pair up ({error}).") from None
    return from_grid(source, rows, lines, has_header=options.header)


def _quotes_pair_up(text: str) -> bool:
    """Tab-separated files are often written with no quoting, so a quote there is just text."""
    try:
        return '"' not in text or sum(1 for _ in _reader(text, "\t", strict=True)) > 0
    except csv.Error:
        return False


def _filled_rows(page: Any) -> list[tuple[int, list[str]]]:
    """Return a sheet's rows that hold anything, in just the columns that do.

    openpyxl's own rows are padded out to their last formatted cell, so this asks its parser.
    """
    from openpyxl.worksheet._reader import WorkSheetParser

    book = page.parent
    dates = {"epoch": book.epoch, "date_formats": book._date_formats}
    with page._get_source() as sheet:
        parser = WorkSheetParser(sheet, page._shared_strings, data_only=True, **dates)
        cells = (
            (line, {x["column"]: as_text(x["value"]) for x in row}) for line, row in parser.parse()
        )
        rows = [
            (line, own)
            for line, row in cells
            if (own := {n: x for n, x in row.items() if x.strip()})
        ]
    used = sorted({column for _, row in rows for column in row})
    return [(line, [row.get(column, "") for column in used]) for line, row in rows]


def _read_workbook(data: bytes, source: str, options: ReadOptions) -> Table:
    import openpyxl

    try:
        book, sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True), options.sheet
        grids = {page.title: _filled_rows(page) for page in book.worksheets}
    except Exception as error:  # A damaged archive fails in zipfile, XML or openpyxl itself.
        raise DissentError(f"{source} is not a readable xlsx workbook ({error}).") from None
    tables = [title for title, grid in grids.items() if sum(filled(r) > 1 for _, r in grid) > 1]
    if len(tables) > 1:
        top = {title: [row for _, row in grids[title][:HEADER_WITHIN]] for title in tables}
        tables = [title for title in tables if max(map(known_names, top[title])) > 1] or tables
    if sheet not in grids and (sheet is not None or len(tables) > 1):
        raise DissentError(f"Choose a sheet of {source} with --sheet: {', '.join(grids)}.")
    grid = grids[sheet or (tables or list(grids))[0]]
    rows, lines = [row for _, row in grid], [line for line, _ in grid]
    return from_grid(source, rows, lines, has_header=options.header)


def _read_parquet(data: bytes, source: str) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        columns = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pydict()
    except (pyarrow.ArrowException, OSError) as error:
        raise DissentError(f"{source} is not a readable Parquet file ({error}).") from None
    return from_columns(source, columns.items())


def _records_in(whole: dict[str, Any]) -> list[Any]:
    """Return the rows of one JSON object: a list in it, its columns, or its values by task id."""
    if isinstance(whole.get("data"), dict) or "result" in whole:
        return [whole]
    lists = [x for x in whole.values() if isinstance(x, list) and x and isinstance(x[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if not whole or not all(isinstance(each, dict | list) for each in whole.values()):
        return [whole]
    if known_names(list(whole)) > 1:
        columns = {k: x if isinstance(x, dict) else dict(enumerate(x)) for k, x in whole.items()}
        rows = dict.fromkeys(row for each in columns.values() for row in each)
        return [{name: each.get(row) for name, each in columns.items()} for row in rows]
    return [
        (x if isinstance(x, dict) else {"labels": x}) | {"task_id": key} for key, x in whole.items()
    ]


def _read_json(text: str, source: str) -> Table:
    """Read a list of objects, or objects one after another."""
    records: list[Any] = []
    decoder, gap, place = json.JSONDecoder(), re.compile(r"\s*"), 0
    try:
        while (place := gap.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            value, place = decoder.raw_decode(text, place)
            records += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise DissentError(f"{source}, row {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise DissentError(f"{source} is nested too deeply, or holds too long a number.") from None
    if len(records) == 1 and isinstance(records[0], dict):
        records = _records_in(records[0])
    if not records:
        raise DissentError(f"{source} is empty.")
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise DissentError(f"{source}, row {number}: expected an object, such as a vote.")
    export = studio_export.flatten(records, source)
    rows = export.rows if export else records
    names = dict.fromkeys(name for row in rows for name in row)
    table = from_columns(source, ((name, [row.get(name) for row in rows]) for name in names))
    if export is None:
        return table
    about = export.controls, export.ignored, export.comments, export.unread, export.uses
    return Table(source, table.header, table.cells, export.lines, *about)
