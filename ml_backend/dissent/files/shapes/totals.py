"""Numbers in cells, and rows that add the others up."""

import re

import numpy as np

from dissent.domain import Floats, as_number
from dissent.files.columns import column_key
from dissent.files.table import Column, Table

FEWEST_ROWS = 5
TOTALS_WITHIN = 4
"""Of the table's end."""
_TOTAL = re.compile(
    r"(grand|sub|row|column)?totals?|sums?|mean|average|avg|median|all|gesamt|summe"
)


def numbers_in(cells: Column) -> Floats:
    """Return a column's numbers, with NaN for anything else."""
    found = [as_number(value.replace(",", ".").rstrip("%")) for value in cells.values]
    numbers: Floats = cells.spread([np.nan if x is None else x for x in found], float)
    return numbers


def is_numeric(cells: Column) -> bool:
    """Say whether a column holds numbers, a stray cell or two aside."""
    words = cells.holds(str.strip) & np.isnan(numbers_in(cells))
    return bool(words.sum() <= min(len(cells) / 5, 2))


def is_total(name: str) -> bool:
    """Say whether a row or a column is called a total."""
    return bool(_TOTAL.fullmatch(column_key(name)))


def without_totals(table: Table) -> Table:
    """Leave out those of the last rows that are called totals, or hold their columns' sums."""
    for row in reversed(range(len(table.lines))[2:][-TOTALS_WITHIN:]):
        if _is_called_total(table, row) or _holds_sums(table, row):
            notice = f"Left out row {table.lines[row]}, which sums up the others."
            table = table.take(np.delete(np.arange(len(table.lines)), row)).read_as("", notice)
    return table


def _is_alone(cells: Column, row: int) -> bool:
    return bool(np.count_nonzero(cells.codes == cells.codes[row]) == 1)


def _is_called_total(table: Table, row: int) -> bool:
    given = [cells for cells in table.cells if cells[row].strip()]
    names = [x for x in given if is_total(x[row]) and _is_alone(x, row)]
    rest = numbers_in(Column.of([cells[row] for cells in given if cells not in names]))
    return bool(names) and not np.isnan(rest).all() and (names[0] is given[0] or len(rest) > 2)


def _holds_sums(table: Table, row: int) -> bool:
    own = numbers_in(Column.of([cells[row] for cells in table.cells]))
    places = [n for n in np.flatnonzero(own > 0) if _is_alone(table.cells[n], row)]
    if len(places) < 2 or row < FEWEST_ROWS - 1:
        return False
    above = (numbers_in(table.cells[n])[:row] for n in places)
    are_sums = [
        np.isclose(np.nansum(x), own[n]) and np.count_nonzero(x > 0) > 1
        for n, x in zip(places, above, strict=True)
    ]
    return int(np.count_nonzero(are_sums)) >= max(int(np.count_nonzero(own > 0)) - 1, 2)
