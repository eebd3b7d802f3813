"""Reading a column of known answers."""

from dataclasses import replace

import numpy as np

from dissent.domain import Floats, Ints, Scale
from dissent.files import columns
from dissent.files.labels import label_key
from dissent.files.options import ReadOptions
from dissent.files.table import Table
from dissent.files.truth import marks_column
from dissent.files.votes import read_column


def known_column(table: Table, keys: list[str], *, is_named: bool) -> str | None:
    """Return the first column with one of some names. A usual name may be that of mere marks."""
    marks = "" if is_named else columns.column_key(marks_column(table) or "")
    return table.find(name for name in keys if name != marks)


def read_known(
    table: Table, name: str, row_task: Ints, tasks: int, scale: Scale, options: ReadOptions
) -> tuple[Floats, dict[float, str]]:
    """Return each task's known answer or NaN, and the label of each of those values."""
    cells = table.column(name)
    if scale.structure:
        scale = replace(scale, labels=options.labels)
    elif scale.labels and not options.labels:  # The right answer may be one that nobody gave.
        known = {label_key(label) for label in scale.labels} | columns.MISSING | {""}
        unused = {label_key(v): v.strip() for v in cells.values if label_key(v) not in known}
        if not scale.multiple:
            scale = replace(scale, labels=(*scale.labels, *unused.values()))
    labels, given = read_column(table, cells, range(len(cells)), scale, options)
    found, rows = np.full(tasks, np.nan), ~np.isnan(given) & (row_task >= 0)
    found[row_task[rows]] = given[rows]
    return found, labels.scale.names(filter(None, labels.of.values()))
