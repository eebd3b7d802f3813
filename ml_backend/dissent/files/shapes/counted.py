"""Tables whose cells are numbers of votes."""

import re
from collections.abc import Mapping

import numpy as np

from dissent.domain import Floats
from dissent.files import columns
from dissent.files.columns import column_key
from dissent.files.options import ReadOptions
from dissent.files.shapes.confusion import as_matrix
from dissent.files.shapes.reshaping import LABEL, item_by_item, with_task_ids
from dissent.files.shapes.totals import FEWEST_ROWS, is_numeric, is_total, numbers_in
from dissent.files.table import Table

_COUNT, _PEOPLE = "number of votes", re.compile(f"({'|'.join(columns.ANNOTATOR)}|r)(\\d+|[a-f])")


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
    if matrix := as_matrix(table):
        return matrix
    task = options.task_column or table.find(columns.TASK)
    if len(table.lines) < FEWEST_ROWS or (
        task and len(table.column(task).values) < len(table.lines)
    ):
        return table
    names = [x for x in table.header if x and x != task and not _PEOPLE.fullmatch(column_key(x))]
    numeric = {x: numbers_in(table.column(x)) for x in names if is_numeric(table.column(x))}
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
    totals = [x for x in whole if column_key(x) in columns.COUNT or is_total(x)]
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
