"""Writing files whole or not at all, and tables that are safe in a spreadsheet."""

import csv
import json
import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from dissent.domain import as_number
from dissent.domain.content import valid
from dissent.errors import DissentError
from dissent.files.shapes.sources import paths_at

Columns = Mapping[str, Sequence[object]]
_DATA_SET_FILES = ("tasks", "votes", "counts", "annotators")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path beside `path`, and move what was made there into place if all went well."""
    target = path.resolve()
    draft, old = (target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}") for _ in range(2))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(old)
        draft.replace(target)
    except OSError as error:
        if old.exists():
            old.rename(target)
        raise DissentError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for leftover in (draft, old):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            elif leftover.exists():
                leftover.unlink()


def as_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = (
        isinstance(value, str)
        and value.lstrip(" ").startswith(_FORMULA_STARTS)
        and as_number(value) is None
    )
    return f"'{value}" if risky else value


def check_table_path(path: Path, *others: str) -> None:
    """Refuse a name that tells no format."""
    if path.suffix.lower() not in (endings := (*_WRITERS, *others)) or path.is_dir():
        raise DissentError(f"--out must name a file that ends in {', '.join(endings)}: {path}.")


def check_not_input(path: Path, *sources: Path) -> None:
    """Refuse to write over an input, or over one of the files that are read from its folder."""
    target = path.resolve()
    for source in map(Path.resolve, sources):
        inside = target.parent == source and path.stem in _DATA_SET_FILES
        if target == source or inside or (target.exists() and target in paths_at(source)):
            raise DissentError(f"--out would replace the input {path}. Choose another name.")


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _write_csv(path: Path, columns: Columns) -> None:
    cells = ([as_cell(_flat(value)) for value in column] for column in columns.values())
    rows = [[as_cell(name) for name in columns], *zip(*cells, strict=True)]
    plain = all(value.isascii() for row in rows for value in row if isinstance(value, str))
    # Excel reads anything beyond ASCII wrongly unless the file starts with a byte order mark.
    encoding = "utf-8" if plain else "utf-8-sig"
    with path.open("w", newline="", encoding=encoding, errors="replace") as file:
        csv.writer(file).writerows(rows)


def _write_json_lines(path: Path, columns: Columns) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in zip(*columns.values(), strict=True):
            file.write(json.dumps(dict(zip(columns, row, strict=True))) + "\n")


def _write_parquet(path: Path, columns: Columns) -> None:
    import pyarrow
    import pyarrow.parquet

    def cell(value: object) -> object:
        return valid(flat) if isinstance(flat := _flat(value), str) else flat

    table = pyarrow.table({name: list(map(cell, column)) for name, column in columns.items()})
    pyarrow.parquet.write_table(table, path)


_WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}


def write_table(path: Path, columns: Columns) -> None:
    """Write a table in the format that the file's name ends in, or else as CSV."""
    with replacing(path) as draft:
        _WRITERS.get(path.suffix.lower(), _write_csv)(draft, columns)


def write_archive(path: Path, members: Mapping[str, Columns | str]) -> None:
    """Write tables and texts as one ZIP file."""
    with (
        tempfile.TemporaryDirectory() as folder,
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, content in members.items():
            if isinstance(content, str):
                archive.writestr(name, valid(content))
            else:
                write_table(Path(folder, name), content)
                archive.write(Path(folder, name), name)


def check_folder(folder: Path) -> None:
    """Refuse a path that cannot be a folder."""
    blocked = next((p for p in (folder, *folder.parents) if p.exists() and not p.is_dir()), None)
    if blocked:
        raise DissentError(f"--out must name a folder, and {blocked} is a file.")


def write_tables(folder: Path, tables: Mapping[str, Columns | bytes]) -> None:
    """Write CSV files, or ready ones, into a folder. They appear once all are written."""
    with ExitStack() as drafts:
        for name, content in tables.items():
            draft = drafts.enter_context(replacing(folder / name))
            if isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                _write_csv(draft, content)


def stacked(tables: Mapping[str, Columns]) -> dict[str, Sequence[Any]]:
    """Return the rows of each question's table together, task by task, with a `question` column."""
    names: list[str] = []
    for table in tables.values():
        for before, name in pairwise(["", *table]):
            if name not in names:
                names.insert(names.index(before) + 1 if before else 0, name)
    if "question" not in names:
        names.insert(1, "question")
    found: dict[str, list[Any]] = {name: [] for name in names}
    for question, table in tables.items():
        size = len(table["task_id"])
        for name, cells in found.items():
            cells.extend(
                [question] * size if name == "question" else table.get(name, [None] * size)
            )
    place = {task_id: place for place, task_id in enumerate(dict.fromkeys(found["task_id"]))}
    order = sorted(range(len(found["task_id"])), key=lambda row: place[found["task_id"][row]])
    return {name: [cells[row] for row in order] for name, cells in found.items()}
