"""Votes that a table marks as ground truth."""

import numpy as np

from dissent.choices import GroundTruth
from dissent.domain import Bools, Ints
from dissent.files import columns
from dissent.files.cells import Layout
from dissent.files.labels import label_key
from dissent.files.studio_export import IMPORTED
from dissent.files.table import Table


def marks_column(table: Table) -> str | None:
    """Return the column that marks votes as ground truth, and not one that holds the truth."""
    name = table.find(columns.TRUTH)
    keys = {label_key(value) for value in table.column(name).values} if name else set()
    return name if keys <= {"true", "false", ""} else None


def is_true(table: Table, name: str) -> Bools:
    """Return a column of truth values."""
    cells = table.column(name)
    found: Bools = cells.spread([label_key(value) == "true" for value in cells.values], bool)
    return found


def reviewers_cells(
    table: Table, layout: Layout, task: Ints, given: Bools, rule: GroundTruth
) -> Bools:
    """Return the cells that hold a final label, as `reviewers_annotation` finds one in a project.

    Only a JSON export tells what was made in Label Studio from what was imported.
    """
    name = marks_column(table) if layout.long and rule is not GroundTruth.VOTE else None
    if name is None or (rule is GroundTruth.REVIEWED and IMPORTED not in table.header):
        return np.zeros(len(given), dtype=bool)
    marked = is_true(table, name)[layout.rows] & given
    found: Bools = marked & (np.bincount(task[marked], minlength=task.max() + 1)[task] == 1)
    return found & ~is_true(table, IMPORTED)[layout.rows] if rule is GroundTruth.REVIEWED else found
