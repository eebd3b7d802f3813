"""Writing files whole or not at all, and tables that are safe in a spreadsheet."""

import csv
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dissent.core.scale import as_number
from dissent.errors import DissentError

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
        isinstance(value, str) and value.startswith(_FORMULA_STARTS) and as_number(value) is None
    )
    return f"'{value}" if risky else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a UTF-8 CSV file."""
    with (
        replacing(path) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow([as_cell(name) for name in header])
        writer.writerows([as_cell(value) for value in row] for row in rows)
