"""Which regions overlap, and the best way to pair two people's.

Spans, intervals and boxes are all treated as boxes. Nothing here lists all pairs of regions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dissent.choices import Structure
from dissent.domain.arrays import Bools, Floats, Ints, runs
from dissent.structured.regions import Region, bounds

FITS_FROM = 0.5
"""The IoU from which two boxes or intervals count as the same."""
SAME_BOX_FROM = 0.2
"""With less IoU, two boxes are around different things, and not loosely around one."""
PAIRS_AT_ONCE, EDGES_AT_ONCE = 1_000_000, 1500
_POINT = 1e-3
"""The length of a region that has none, such as an instant."""


class Overlaps(NamedTuple):
    """Pairs of regions, and their intersection over union."""

    left: Ints
    right: Ints
    iou: Floats

    def where(self, keep: Bools) -> "Overlaps":
        """Return some of the pairs."""
        return Overlaps(self.left[keep], self.right[keep], self.iou[keep])


def coded(values: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the distinct values, and each one's place among those."""
    place = {value: number for number, value in enumerate(sorted(set(values)))}
    return list(place), np.fromiter(map(place.__getitem__, values), np.int64, len(values))


def iou_of(one: Floats, other: Floats) -> Floats:
    """Return the intersection over union of each row of bounds with its partner."""
    sides = np.minimum(one[:, 1::2], other[:, 1::2]) - np.maximum(one[:, ::2], other[:, ::2])
    both = np.maximum(sides, 0).prod(axis=1)
    areas = sum((each[:, 1::2] - each[:, ::2]).prod(axis=1) for each in (one, other))
    found: Floats = (both / np.maximum(areas - both, 1e-300)).round(12)
    return found


class Shapes:
    """The regions of some answers, a row for each."""

    def __init__(self, answers: Sequence[Sequence[Region]], structure: Structure) -> None:
        self.structure = structure
        self.regions = [region for answer in answers for region in answer]
        self.size = np.array(list(map(len, answers)), dtype=np.int64)
        self.bounds = np.array(list(map(bounds, self.regions)), dtype=float).reshape(-1, 4)
        least = np.nextafter(self.bounds[:, ::2] + _POINT, np.inf)
        self.bounds[:, 1::2] = np.maximum(self.bounds[:, 1::2], least)
        self.names, self.label = coded([region["label"] for region in self.regions])
        self._parts, self._part = coded([region.get("part", "") for region in self.regions])
        self._ranks = np.unique(self.bounds, return_inverse=True)[1].reshape(-1, 4)

    def rows_of(self, answers: Ints) -> tuple[Ints, Ints]:
        """Return the rows of some answers, and for each row the place of its answer among them."""
        return runs((np.cumsum(self.size) - self.size)[answers], self.size[answers])

    def fit(self, iou: Floats) -> Bools:
        """Return which overlaps are close enough to be the same region."""
        return iou >= (1 if self.structure is Structure.SPANS else FITS_FROM)

    def near(self, iou: Floats) -> Bools:
        """Return which overlaps can be two people's tries at one region."""
        return iou >= SAME_BOX_FROM * (self.structure is Structure.BOXES)

    def overlapping(self, rows: Ints, group: Ints) -> Overlaps:
        """Return the places in `rows` of every two regions that share a group and overlap."""
        lane = (group * len(self._parts) + self._part[rows]) * self._ranks.size

        def sweep(side: int) -> tuple[Ints, Ints]:
            starts, ends = (lane + self._ranks[rows, side + end] for end in (0, 1))
            order = np.argsort(starts, kind="stable")
            return order, np.searchsorted(starts[order], ends[order]) - np.arange(len(rows)) - 1

        sides = (0, 2) if self.structure is Structure.BOXES else (0,)
        order, later = min(map(sweep, sides), key=lambda each: int(each[1].sum()))
        cuts, found = np.flatnonzero(np.diff(np.cumsum(later) // PAIRS_AT_ONCE)) + 1, []
        for part in np.split(np.arange(len(rows)), cuts):
            second, first = runs(part + 1, later[part])
            ends = np.sort([order[part[first]], order[second]], axis=0)
            iou = iou_of(self.bounds[rows[ends[0]]], self.bounds[rows[ends[1]]])
            found.append(Overlaps(ends[0], ends[1], iou).where(iou > 0))
        return Overlaps(*map(np.concatenate, zip(*found, strict=True)))


def best_matching(pairs: Overlaps, weight: Floats) -> Bools:
    """Return which pairs to take, so that no region is in two and their weight is the most."""
    left, right = pairs.left, pairs.right
    taken: Bools = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    if not len(rivals := np.flatnonzero(~taken)):
        return taken
    size = int(right.max()) + 1
    graph = sparse.coo_array((np.ones(len(rivals)), (left[rivals], right[rivals])), (size, size))
    knot = csgraph.connected_components(graph, directed=False)[1][left[rivals]]
    rivals, knot = rivals[np.argsort(knot, kind="stable")], np.sort(knot)
    lot = np.searchsorted(knot, knot) // EDGES_AT_ONCE
    for edges in np.split(rivals, np.flatnonzero(np.diff(lot)) + 1):
        row, column = (np.unique(ends[edges], return_inverse=True)[1] for ends in (left, right))
        alone = np.arange(row.max() + 1)  # Each row also gets a column that leaves it unmatched.
        cells = np.append(row, alone), np.append(column, alone + column.max() + 1)
        table = sparse.csr_array((1.0 + np.append(weight[edges], 0 * alone), cells))
        partner = csgraph.min_weight_full_bipartite_matching(table, maximize=True)[1]
        taken[edges] = partner[row] == column
    return taken
