"""Reading a table of text cells from a file."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from dissent.errors import DissentError

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """Rows of equal length under a header. `lines` holds each row's line in the file."""

    source: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def column(self, name: str) -> list[str]:
        """Return a column's cells."""
        if name.casefold() not in self.header:
            raise DissentError(
                f"{self.source} has no column {name!r}. Its columns are: {', '.join(self.header)}."
            )
        place = self.header.index(name.casefold())
        return [row[place] for row in self.rows]

    def fault(self, row: int, cause: str) -> DissentError:
        """Return the error for a bad row."""
        return DissentError(f"{self.source}, row {self.lines[row]}: {cause}")


def read_text(path: Path) -> str:
    """Return a file's text, in whichever encoding it has."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DissentError(f"Cannot read {path}: {error.strerror}.") from None
    guess = charset_normalizer.from_bytes(data).best()
    if guess is None:
        raise DissentError(f"{path} is not a text file.")
    return str(guess)


def read_table(path: Path) -> Table:
    """Read a CSV file."""
    text = read_text(path)
    first = text.lstrip().partition("\n")[0]
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=max(_SEPARATORS, key=first.count), strict=True
    )
    try:
        numbered = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise DissentError(f"{path}, row {reader.line_num}: {error}.") from None
    if not numbered:
        raise DissentError(f"{path} is empty.")
    header = [name.strip().casefold() for name in numbered[0][1]]
    rows = [row + [""] * (len(header) - len(row)) for _, row in numbered[1:]]
    return Table(str(path), header, rows, [line for line, _ in numbered[1:]])
