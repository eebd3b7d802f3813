"""Tables that give each task's number of votes for each label, and do not say who voted."""

from dataclasses import replace

import numpy as np

from dissent.domain import Floats, Ints, Votes, as_number
from dissent.files.cells import Layout
from dissent.files.table import Column, Table
from dissent.limits import MOST_COUNTED_VOTES


def read_counts(table: Table, each_row: Layout, column: str) -> Layout:
    """Return a cell for every vote that the rows count. A blank count is none."""
    cells = table.column(column)
    numbers = [as_number(cell.removesuffix(",0")) if cell.strip() else 0 for cell in cells.values]
    for cell, number in zip(cells.values, numbers, strict=True):
        if number is None or number < 0 or number % 1:
            cause = f"its {column!r} is {cell[:80]!r}, but a count is a whole number, 0 or more."
            raise table.fault(cells.index(cell), cause)
    counts = cells.spread(numbers, float)
    if counts.sum() > MOST_COUNTED_VOTES:
        raise table.fault(
            int(np.argmax(np.cumsum(counts) > MOST_COUNTED_VOTES)),
            f"the counts pass {MOST_COUNTED_VOTES:,} votes, which is the most that Dissent reads.",
        )
    rows = np.repeat(each_row.rows, counts.astype(np.int64))
    tasks, labels = (Column(c.codes[rows], c.values) for c in (each_row.tasks, each_row.labels))
    found = replace(each_row, tasks=tasks, annotators=None, labels=labels, rows=rows, long=False)
    return replace(found, used=(*found.used, column))


def anonymous_votes(task: Ints, value: Floats, n_tasks: int) -> tuple[Votes, Ints]:
    """Number each task's votes by lot, whatever the rows' order. Return them, and their order."""
    order = np.lexsort((value, task))
    order = order[np.lexsort((np.random.default_rng(0).random(len(task)), task[order]))]
    turn = np.arange(len(task)) - np.searchsorted(task[order], task[order])
    names = tuple(f"vote {number + 1}" for number in range(turn.max() + 1))
    return Votes(task[order], turn, value[order], names, n_tasks, anonymous=True), order
