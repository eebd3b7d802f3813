"""A table of text cells, and finding one in a grid that has titles and blank rows around it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from dissent.domain import Bools, Ints
from dissent.domain.form import Use
from dissent.errors import DissentError
from dissent.files.columns import KNOWN, column_key

HEADER_WITHIN = 30
"""The header is looked for in this many rows."""
MOST_LISTED = 40


class Column(Sequence[str]):
    """Cells kept as their distinct values and a code for each, so work is done once a value."""

    def __init__(self, codes: Ints, values: list[str], *, tidy: bool = False) -> None:
        self.codes, self.values, self._tidy = codes, values, tidy

    @classmethod
    def of(cls, cells: Sequence[str]) -> Column:
        """Return cells as a column, with its values in order of appearance."""
        if isinstance(cells, Column):
            return cells
        code = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        return cls(np.fromiter(map(code.__getitem__, cells), np.int64, len(cells)), list(code))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return map(self.values.__getitem__, self.codes.tolist())

    def __getitem__(self, row: Any) -> Any:
        return self.values[self.codes[row]]

    def where(self, rows: Ints) -> Column:
        """Return some of the cells, with just the values that they have."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column(codes, [self.values[code] for code in used.tolist()])

    def varies_within(self, groups: Column) -> bool:
        """Say whether two cells of one group differ."""
        last = np.zeros(len(groups.values), dtype=self.codes.dtype)
        last[groups.codes] = self.codes
        return bool((last[groups.codes] != self.codes).any())

    def mapped(self, change: Callable[[str], str]) -> Column:
        """Return the column with every value changed."""
        changed = Column.of(list(map(change, self.values)))
        return Column(changed.codes[self.codes], changed.values)

    def holds(self, test: Callable[[str], object]) -> Bools:
        """Return which cells pass a test."""
        found: Bools = self.spread([bool(test(value)) for value in self.values], bool)
        return found

    def beside(self, other: Column) -> Column:
        """Return a column whose cells are equal where those of both columns are."""
        size = len(other.values)
        pairs, codes = np.unique(self.codes * size + other.codes, return_inverse=True)
        return Column(
            codes,
            [
                f"{self.values[x // size].strip()} / {other.values[x % size].strip()}"
                for x in pairs.tolist()
            ],
        )

    def names(self) -> list[str]:
        """Return the distinct values without the spaces around them, and without blanks."""
        if self._tidy:
            return self.values
        return [name for name in dict.fromkeys(map(str.strip, self.values)) if name]

    def tally(self) -> Counter[str]:
        """Return how many cells hold each value."""
        found: Counter[str] = Counter()
        for value, cells in zip(self.values, np.bincount(self.codes).tolist(), strict=False):
            found[value] += cells
        return found

    def spread(self, converted: Sequence[Any], kind: type) -> Any:
        """Return an array for every cell, given one item for each of `values`."""
        return np.array(converted, dtype=kind)[self.codes]


@dataclass(frozen=True)
class Table:
    """Columns of equal length.

    Attributes:
        source: The file, for messages.
        lines: Each row's number there.
        controls: The columns that hold annotators' answers, if the format says so.
        ignored: Annotations that the format says are not votes, by cause.
        comments: The columns that hold annotators' free text, likewise.
        unread: The controls whose answers it leaves out, each with its kind.
        uses: What it says of each control.
        encoding: That of its text, unless it is UTF-8.
        layout: What it was recognised as, and any `notices` that go with that.
        roles: The `ReadOptions` that follow from that, for where the user gives none.
        aliases: For each column that was folded into another, that one.
        files: Each row's, if several were joined.
    """

    source: str
    header: list[str]
    cells: list[Column]
    lines: Sequence[int]
    controls: tuple[str, ...] = ()
    ignored: dict[str, int] = field(default_factory=dict)
    comments: tuple[str, ...] = ()
    unread: dict[str, str] = field(default_factory=dict)
    uses: dict[str, Use] = field(default_factory=dict)
    encoding: str | None = None
    layout: str = ""
    notices: tuple[str, ...] = ()
    roles: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    files: Column | None = None

    @cached_property
    def _keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def find(self, usual: Iterable[str]) -> str | None:
        """Return the column with the first of the usual names that is present."""
        return next((self.header[self._keys.index(k)] for k in usual if k in self._keys), None)

    def resolve(self, name: str) -> str:
        """Return the column that a name means, whatever its case and spacing."""
        name = self.aliases.get(name, name)
        found = name if name in self.header else self.find([column_key(name)])
        if found is None and name in self.unread:
            raise self.problem(f"has no question {name!r}: it is {self.unread[name]}.")
        if found is None:
            raise self.problem(f"has no column {name!r}.")
        return found

    def column(self, name: str) -> Column:
        """Return a column's cells."""
        name = self.resolve(name)
        first, *twins = (c for n, c in zip(self.header, self.cells, strict=True) if n == name)
        if any(list(twin) != list(first) for twin in twins):
            raise DissentError(f"{self.source} has two columns named {name!r}. Rename one.")
        return first

    def numbers(self) -> list[str]:
        """Return ids for rows that have none: 1, 2, 3."""
        return [str(number) for number in range(1, len(self.lines) + 1)]

    def problem(self, cause: str) -> DissentError:
        """Return an error about the table's columns."""
        names = [name[:40] or "(unnamed)" for name in self.header]
        shown = names if len(names) <= MOST_LISTED else [*names[:15], "...", *names[-15:]]
        return DissentError(f"{self.source} {cause} Its columns are: {', '.join(shown)}.")

    def take(self, rows: Ints) -> Table:
        """Return some of the rows, in any order and any number of times."""
        lines = np.asarray(self.lines, dtype=np.int64)[rows].tolist()
        return replace(
            self,
            cells=[each.where(rows) for each in self.cells],
            lines=lines,
            files=self.files and self.files.where(rows),
        )

    def without(self, names: Collection[str]) -> Table:
        """Return it without some columns."""
        kept = [place for place, name in enumerate(self.header) if name not in names]
        return replace(
            self, header=[self.header[x] for x in kept], cells=[self.cells[x] for x in kept]
        )

    def having(self, added: Mapping[str, Sequence[str]]) -> Table:
        """Return it with more columns, which replace any of the same names."""
        rest = self.without(added)
        return replace(
            rest,
            header=[*rest.header, *added],
            cells=[*rest.cells, *map(Column.of, added.values())],
        )

    def read_as(self, layout: str, *notices: str, **roles: Any) -> Table:
        """Return it with what it was recognised as. What was recognised before goes first."""
        said = {"layout": self.layout or layout, "notices": (*self.notices, *notices)}
        return replace(self, **said, roles=self.roles | roles)  # type: ignore[arg-type]

    def leaving_out(self, rows: Bools, cause: str) -> Table:
        """Return it without some rows that hold no votes, and count those."""
        if not rows.any():
            return self
        ignored = dict(Counter(self.ignored) + Counter({cause: int(rows.sum())}))
        return replace(self.take(np.flatnonzero(~rows)), ignored=ignored)

    def fault(self, row: int, cause: str) -> DissentError:
        """Return an error about one row."""
        return DissentError(
            f"{self.files[row] if self.files else self.source}, row {self.lines[row]}: {cause}"
        )


def filled(row: Sequence[str]) -> int:
    """Return how many cells hold something."""
    return sum(bool(cell.strip()) for cell in row)


def known_names(row: Sequence[str]) -> int:
    """Return how many of the usual column names a row holds."""
    return len({column_key(cell) for cell in row if len(cell) < 40} & KNOWN)


def header_place(rows: Sequence[Sequence[str]]) -> int:
    """Return which of the non-blank rows is the header, the ones above being titles."""
    top = rows[:HEADER_WITHIN]
    usual = Counter(map(filled, rows[:200])).most_common(1)[0][0]
    for place, row in enumerate(top):
        # A header is as wide as its rows, but the first column of a wide table may have no name.
        unnamed = not row[0].strip() and (filled(row) > 1 or known_names(row) > 0)
        width = filled(row) + unnamed
        if known_names(row) >= min(2, usual) or width >= min(max(usual, 2), max(map(filled, top))):
            return place
    return 0


def _is_data(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Say whether a first row holds what the rows below it do. Columns may be numbered, though."""
    names = [name.strip() for name in header]
    below = [{cell.strip() for cell in each} for each in zip_longest(*rows[:200], fillvalue="")]
    if known_names(header) or len(below) != len(names) or not all(names[1:]) or len(names) < 2:
        return False
    if len(set(names[1:])) < len(names) - 1 or names[0] in names[1:]:
        return set(names[1:]) <= set().union(*below)
    is_numbered = all(map(str.isdecimal, names)) and names == sorted(
        names, key=lambda x: (len(x), x)
    )
    return not is_numbered and all(x in own for x, own in zip(names[1:], below[1:], strict=True))


def from_grid(
    source: str, rows: Sequence[Sequence[str]], lines: list[int], *, has_header: bool = True
) -> Table:
    """Return the table in non-blank rows, without titles, repeated headers and empty columns."""
    if not rows:
        raise DissentError(f"{source} is empty.")
    start = header_place(rows) + 1
    header = rows[start - 1] if has_header else [str(n + 1) for n in range(max(map(len, rows)))]
    if has_header and _is_data(header, rows[start : start + 200]):
        raise DissentError(
            f"{source}, row {lines[start - 1]}: it holds votes, and not the names of columns. Pass "
            "--no-header, which calls them 1, 2, 3."
            + " If -1 stands for no vote, pass --missing -1 too."
            * any("-1" in x for x in rows[:200])
        )
    start -= not has_header
    rows, lines = rows[start:], lines[start:]
    if has_header and header in rows:
        kept = [place for place, row in enumerate(rows) if row != header]
        rows, lines = [rows[place] for place in kept], [lines[place] for place in kept]
    if max(map(len, rows), default=0) > len(header):
        for row, line in zip(rows, lines, strict=True):
            if filled(row[len(header) :]):
                raise DissentError(
                    f"{source}, row {line}: it has {len(row)} cells and the header has "
                    f"{len(header)}. Does a cell hold the separator without quotes around it?"
                )
    cells = (Column.of([x[n] if n < len(x) else "" for x in rows]) for n in range(len(header)))
    used = [(n.strip(), c) for n, c in zip(header, cells, strict=True) if n.strip() or c.names()]
    return Table(source, [name for name, _ in used], [each for _, each in used], lines)
