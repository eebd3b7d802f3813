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
