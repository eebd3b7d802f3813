"""Names for array types, and sums over groups of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def summing_matrix(group: Ints, n_groups: int) -> sparse.csr_array:
    """Return the matrix that adds up rows by group."""
    ones = np.ones(len(group), dtype=np.float32)
    return sparse.csr_array((ones, (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def pairs_within(sizes: Ints) -> tuple[Ints, Ints]:
    """Return every pair of rows i < j that share a group, for rows sorted by group."""
    rows = np.arange(sizes.sum())
    later = np.repeat(np.cumsum(sizes), sizes) - rows - 1
    first = np.repeat(rows, later)
    return first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)


def runs(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Return the numbers in some runs, one after another, and the run that each belongs to.

    >>> [each.tolist() for each in runs(np.array([7, 0]), np.array([2, 1]))]
    [[7, 8, 0], [0, 0, 1]]
    """
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owner)) + (starts - np.cumsum(sizes) + sizes)[owner], owner
