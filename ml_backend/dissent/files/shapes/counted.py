"""Tables whose cells are numbers of votes, and rows that add the others up."""

import re
from collections.abc import Mapping

import numpy as np

from dissent.domain import Floats, as_number
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.columns import column_key
from dissent.files.labels import label_key
from dissent.files.options import ReadOptions
from dissent.files.shapes.reshaping import ANNOTATOR, LABEL, TASK, item_by_item, with_task_ids
from dissent.files.table import Column, Table
from dissent.limits import MOST_COUNTED_VOTES

FEWEST_ROWS = 5
TOTALS_WITHIN = 4
"""Of the table's end."""
_TOTAL = re.compile(
    r"(grand|sub|row|column)?totals?|sums?|mean|average|avg|median|all|gesamt|summe"
)
_COUNT, _PEOPLE = "number of votes", re.compile(f"({'|'.join(columns.ANNOTATOR)}|r)(\\d+|[a-f])")


def _numbers(cells: Column) -> Floats:
    """Return a column's numbers, with NaN for anything else."""
    found = [as_number(value.replace(",", ".").rstrip("%")) for value in cells.values]
    numbers: Floats = cells.spread([np.nan if x is None else x for x in found], float)
    return numbers


def _is_numeric(cells: Column) -> bool:
    """Say whether a column holds numbers, a stray cell or two aside."""
    words = cells.holds(str.strip) & np.isnan(_numbers(cells))
    return bool(words.sum() <= min(len(cells) / 5, 2))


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
    names = [x for x in given if _TOTAL.fullmatch(column_key(x[row])) and _is_alone(x, row)]
    rest = _numbers(Column.of([cells[row] for cells in given if cells not in names]))
    return bool(names) and not np.isnan(rest).all() and (names[0] is given[0] or len(rest) > 2)


def _holds_sums(table: Table, row: int) -> bool:
    own = _numbers(Column.of([cells[row] for cells in table.cells]))
    places = [n for n in np.flatnonzero(own > 0) if _is_alone(table.cells[n], row)]
    if len(places) < 2 or row < FEWEST_ROWS - 1:
        return False
    above = (_numbers(table.cells[n])[:row] for n in places)
    are_sums = [
        np.isclose(np.nansum(x), own[n]) and np.count_nonzero(x > 0) > 1
        for n, x in zip(places, above, strict=True)
    ]
    return int(np.count_nonzero(are_sums)) >= max(int(np.count_nonzero(own > 0)) - 1, 2)


def with_counts(table: Table, labels: Mapping[str, str]) -> Table:
    """Return a row for each task and label, given the column that counts each label."""
    found = item_by_item(
        with_task_ids(table), {x: {_COUNT: name} for x, name in labels.items()}, LABEL
    )
    found = found.without([name for name in found.header if column_key(name) in columns.COUNT])
    found = found.without([_COUNT]).having({"count": found.column(_COUNT)})
    names = ", ".join(labels.values())
    notice = (
        f"Read as numbers of votes: {names}. If these are annotators, pass --annotator-columns."
    )
    return found.read_as(
        "a count for each label", notice, label_columns=(LABEL,), is_anonymous=True
    )


def with_counts_unfolded(table: Table, options: ReadOptions) -> Table:
    """Read a confusion matrix, or counts for each label, if the table is one of those."""
    if options.count_columns:
        return with_counts(
            table, {name: name for name in map(table.resolve, options.count_columns)}
        )
    if options.annotator_columns or options.label_columns or table.find(columns.ANNOTATOR):
        return table
    if matrix := _as_matrix(table):
        return matrix
    task = options.task_column or table.find(columns.TASK)
    if len(table.lines) < FEWEST_ROWS or (
        task and len(table.column(task).values) < len(table.lines)
    ):
        return table
    names = [x for x in table.header if x and x != task and not _PEOPLE.fullmatch(column_key(x))]
    numeric = {x: _numbers(table.column(x)) for x in names if _is_numeric(table.column(x))}
    numeric = {x: each for x, each in numeric.items() if np.nanmin(each, initial=0) >= 0}
    filled = ~np.isnan(list(numeric.values())).all(axis=0)
    numeric = {x: each[filled] for x, each in numeric.items() if filled.any()}
    names = _counting(table, numeric)
    return with_counts(table, {name: name for name in names}) if names else table


def _counting(table: Table, numeric: dict[str, Floats]) -> list[str]:
    """Return the columns that count votes: counts compete for a total, ratings rise together."""
    whole = {
        x: np.nan_to_num(each) for x, each in numeric.items() if not np.any(np.nan_to_num(each) % 1)
    }
    whole = {x: each for x, each in whole.items() if np.any(np.diff(each) != 1)}
    totals = [x for x in whole if column_key(x) in columns.COUNT or _TOTAL.fullmatch(column_key(x))]
    names = [
        x
        for x in whole
        if x not in totals and column_key(x) not in (*columns.NOT_ANNOTATORS, *columns.LABEL)
    ]
    fractions = [each for x, each in numeric.items() if x not in whole]
    if len(fractions) > 1 and np.allclose(np.sum(fractions, axis=0), 1, atol=0.03):
        raise table.problem(
            "seems to hold each label's share. Agreement needs the votes, or their numbers."
        )
    if len(names) < 2:
        return []
    counts = np.array([whole[name] for name in names])
    sums, spread = counts.sum(axis=0), counts.var(axis=1).sum()
    if counts.min() > 0 or sums.max() < 2 or not spread:
        is_even = sums.max() > 10 * len(names) and spread and not sums.var()
        return names if is_even else []
    if not sums.var():
        return names
    if any(np.isnan(numeric[name]).any() for name in names):
        return []
    if sums.var() < spread / 4:
        return names
    if sums.var() < 0.8 * spread and counts.max() > 1:
        raise table.problem(
            "may count the votes for each label, or have a column for each annotator. Pass "
            f"--count-columns or --annotator-columns, with {','.join(names)}."
        )
    return (
        names
        if any(column_key(x) in columns.COUNT and np.array_equal(whole[x], sums) for x in totals)
        else []
    )


def _as_matrix(table: Table) -> Table | None:
    """Two people's votes, if the rows are named as the columns are and hold whole numbers."""
    labels = [name for name in table.header[1:] if not _TOTAL.fullmatch(column_key(name))]
    if not 1 < len(labels) == len(table.lines):
        return None
    rows = {label_key(name): place for place, name in enumerate(table.cells[0])}
    if rows.keys() != set(map(label_key, labels)) or not all(
        _is_numeric(table.column(x)) for x in labels
    ):
        return None
    counts = [_numbers(table.column(name)) for name in labels]
    cells = np.nan_to_num(np.array(counts))[:, [rows[label_key(name)] for name in labels]].T
    if np.any(cells % 1) or cells.min() < 0 or cells.sum() > MOST_COUNTED_VOTES / 10:
        raise DissentError(
            f"{table.source} is a confusion matrix, but not of whole numbers of tasks up to "
            f"{MOST_COUNTED_VOTES // 10:,}."
        )
    pairs = np.repeat(np.argwhere(cells >= 0), cells.ravel().astype(np.int64), axis=0)
    made = {
        TASK: Column(np.arange(pairs.size) // 2, [str(n + 1) for n in range(len(pairs))]),
        ANNOTATOR: Column(np.arange(pairs.size) % 2, ["rows", "columns"]),
        LABEL: Column(pairs.ravel(), labels).where(np.arange(pairs.size)),
    }
    found = table.without(table.header).take(np.repeat(pairs[:, 0], 2)).having(made)
    return found.read_as("a confusion matrix of two annotators", label_columns=(LABEL,))
