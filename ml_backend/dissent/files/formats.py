"""Reading a table from CSV and its relatives, xlsx, Parquet, JSON and JSON Lines."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np

from dissent.errors import DissentError
from dissent.files import studio_export
from dissent.files.table import HEADER_WITHIN, Column, Table, filled, from_grid, known_names

SEPARATORS = ",;\t|"
_SNIFFED_CHARACTERS = 200_000


def read_bytes(path: Path) -> bytes:
    """Return a file's content."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise DissentError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, source: str) -> str:
    """Return the text of a file, in whichever encoding it has."""
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):  # Valid UTF-8 is certain, and a guess is not.
            return data.decode("utf-8-sig")
    guess = charset_normalizer.from_bytes(data).best()
    if guess is None or "\0" in str(guess):
        raise DissentError(f"{source} is not text, xlsx or Parquet. Save it as CSV or xlsx.")
    return str(guess)


def read_table(path: Path, sheet: str | None = None) -> Table:
    """Read a file, whose format is told from its content."""
    return parse_table(read_bytes(path), str(path), sheet)


def parse_table(data: bytes, source: str, sheet: str | None = None) -> Table:
    """Read the content of a file with that name."""
    if data.startswith(b"PK\x03\x04"):
        return _read_workbook(data, source, sheet)
    if data.startswith(b"PAR1"):
        return _read_parquet(data, source)
    text = decode(data, source)
    del data
    if Path(source).suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(
        r'\s*\[?\s*\{\s*"', text
    ):
        return _read_json(text, source)
    return _read_delimited(text, source)


def as_text(value: Any) -> str:
    """Return a typed cell as a CSV file would spell it."""
    if value is None or isinstance(value, str):
        return value or ""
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


def _separator(text: str) -> str:
    """Return the separator that reveals the most known names, then the most even rows."""

    def merit(separator: str) -> tuple[int, float, int]:
        parsed = _reader(text[:_SNIFFED_CHARACTERS], separator, strict=False)
        rows = list(islice(filter(filled, parsed), 200)) or [[]]
        width, even = Counter(map(len, rows)).most_common(1)[0]
        names = max(map(known_names, rows[:HEADER_WITHIN]))
        return names, even / len(rows) if width > 1 else 0, width

    return max(SEPARATORS, key=merit)


def _read_delimited(text: str, source: str) -> Table:
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's hint.
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text)
    rows, lines, line = [], [], 1
    reader = _reader(text, separator, strict=True)
    if separator == "\t" and not _quotes_pair_up(text):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE)
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise DissentError(f"{source}, row {line}: its quotes do not pair up ({error}).") from None
    return from_grid(source, rows, lines)


def _quotes_pair_up(text: str) -> bool:
    """Tab-separated files are often written with no quoting, so a quote there is just text."""
    try:
        return '"' not in text or sum(1 for _ in _reader(text, "\t", strict=True)) > 0
    except csv.Error:
        return False


def _read_workbook(data: bytes, source: str, sheet: str | None) -> Table:
    import openpyxl

    grids = {}
    try:
        for page in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            page.reset_dimensions()
            rows = ([as_text(value) for value in row] for row in page.iter_rows(values_only=True))
            grids[page.title] = [(line, row) for line, row in enumerate(rows, 1) if filled(row)]
    except Exception as error:  # A damaged archive fails in zipfile, XML or openpyxl itself.
        raise DissentError(f"{source} is not a readable xlsx workbook ({error}).") from None
    tables = [title for title, grid in grids.items() if sum(filled(r) > 1 for _, r in grid) > 1]
    if len(tables) > 1:
        top = {title: [row for _, row in grids[title][:HEADER_WITHIN]] for title in tables}
        tables = [title for title in tables if max(map(known_names, top[title])) > 1] or tables
    if sheet not in grids and (sheet is not None or len(tables) > 1):
        raise DissentError(f"Choose a sheet of {source} with --sheet: {', '.join(grids)}.")
    grid = grids[sheet or (tables or list(grids))[0]]
    width = max((len(row) for _, row in grid), default=0)
    padded = [row + [""] * (width - len(row)) for _, row in grid]
    return from_grid(source, padded, [line for line, _ in grid])


def _read_parquet(data: bytes, source: str) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        columns = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pydict()
    except (pyarrow.ArrowException, OSError) as error:
        raise DissentError(f"{source} is not a readable Parquet file ({error}).") from None
    return from_columns(source, columns.items())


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
    if len(records) == 1 and isinstance(records[0], dict) and "data" not in records[0]:
        inside = [
            v for v in records[0].values() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        records = inside[0] if len(inside) == 1 else records  # Such as {"votes": [...]}.
    if not records:
        raise DissentError(f"{source} is empty.")
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise DissentError(f"{source}, row {number}: expected an object, such as a vote.")
    export = studio_export.flatten(records, source)
    rows = export.rows if export else records
    names = dict.fromkeys(name for row in rows for name in row)
    table = from_columns(source, ((name, [row.get(name) for row in rows]) for name in names))
    if export is None:
        return table
    about = export.controls, export.ignored, export.comments, export.unread
    return Table(source, table.header, table.cells, export.lines, *about)
