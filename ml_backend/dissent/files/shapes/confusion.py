"""A confusion matrix, read as the votes of two annotators."""

import numpy as np

from dissent.errors import DissentError
from dissent.files.labels import label_key
from dissent.files.shapes.reshaping import ANNOTATOR, LABEL, TASK
from dissent.files.shapes.totals import is_numeric, is_total, numbers_in
from dissent.files.table import Column, Table
from dissent.limits import MOST_COUNTED_VOTES


def as_matrix(table: Table) -> Table | None:
    """Two people's votes, if the rows are named as the columns are and hold whole numbers."""
    labels = [name for name in table.header[1:] if not is_total(name)]
    if not 1 < len(labels) == len(table.lines):
        return None
    rows = {label_key(name): place for place, name in enumerate(table.cells[0])}
    if rows.keys() != set(map(label_key, labels)) or not all(
        is_numeric(table.column(x)) for x in labels
    ):
        return None
    counts = [numbers_in(table.column(name)) for name in labels]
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
