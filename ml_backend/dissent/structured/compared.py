"""How far two answers with regions lie apart, and in what way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dissent.choices import Structure
from dissent.domain.arrays import Bools, Floats, Ints
from dissent.structured.overlaps import FITS_FROM, Overlaps, Shapes, best_matching
from dissent.structured.regions import regions_in

REGIONS_AT_ONCE = 200_000
_LEAST_IOU = {"f1_exact": 1.0, "f1_iou": FITS_FROM, "f1_overlap": 0.0}
_FIGURES = {
    Structure.SPANS: ("f1_exact", "f1_overlap"),
    Structure.INTERVALS: ("f1_iou", "f1_overlap"),
    Structure.BOXES: ("f1_iou",),
}


class Outcomes(NamedTuple):
    """What became of each region when answers were compared in pairs.

    Attributes:
        pair: The pair of answers.
        label: Its label's place among the names; `other` is its partner's, or -1 if it has none.
        fits: It and its partner have the same boundaries.
    """

    pair: Ints
    label: Ints
    other: Ints
    fits: Bools


class _Beside(NamedTuple):
    """Some pairs of answers. For each of their regions, its pair and its label."""

    pair: Ints
    label: Ints
    overlaps: Overlaps

    @property
    def alike(self) -> Bools:
        return np.equal(self.label[self.overlaps.left], self.label[self.overlaps.right])


class RegionAnswers:
    """See `Answers`."""

    def __init__(self, labels: Sequence[str], structure: Structure) -> None:
        self.shapes = Shapes(list(map(regions_in, labels)), structure)
        self.size, self.figures = self.shapes.size, _FIGURES[structure]

    def _beside(self, first: Ints, second: Ints) -> Iterator[_Beside]:
        lot = np.cumsum(self.size[first] + self.size[second]) // REGIONS_AT_ONCE
        for pairs in np.split(np.arange(len(first)), np.flatnonzero(np.diff(lot)) + 1):
            rows, owner = self.shapes.rows_of(np.append(first[pairs], second[pairs]))
            side, pair = np.divmod(owner, max(len(pairs), 1))
            found = self.shapes.overlapping(rows, pair)
            across = found.where(side[found.left] != side[found.right])
            yield _Beside(pairs[pair], self.shapes.label[rows], across)

    def _credit(self, first: Ints, second: Ints, least_iou: float | None) -> Floats:
        """Return each pair's matches, counted from both sides: whole, or with None by their IoU."""
        total = np.zeros(len(first))
        for each in self._beside(first, second):
            found = each.overlaps.where(each.alike & (each.overlaps.iou >= (least_iou or 0)))
            weight = found.iou if least_iou is None else np.ones(len(found.iou))
            taken = best_matching(found, weight)
            total += 2 * np.bincount(each.pair[found.left[taken]], weight[taken], len(first))
        return total

    def distance(self, first: Ints, second: Ints) -> Floats:
        """Return 1 - F1, where a match of two regions with one label counts by its IoU."""
        regions = self.size[first] + self.size[second]
        found: Floats = (regions - self._credit(first, second, None)) / np.maximum(regions, 1)
        return found

    def counted(self, figure: str, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        regions = self.size[first] + self.size[second]
        return self._credit(first, second, _LEAST_IOU[figure]), regions.astype(float)

    def errors(self, first: Ints, second: Ints) -> Floats:
        matched, regions = self.counted(self.figures[0], first, second)
        found: Floats = (regions - matched) / np.maximum(regions, 1)
        return found

    def outcomes(self, first: Ints, second: Ints) -> Outcomes:
        """Pair regions whatever their labels. Where there is a choice, equal labels go first."""
        parts = []
        for each in self._beside(first, second):
            near = self.shapes.near(each.overlaps.iou)
            found, alike = each.overlaps.where(near), each.alike[near]
            fits = self.shapes.fit(found.iou)
            found = found.where(
                best_matching(found, found.iou + fits * (1 + 2 * alike) + alike / 2)
            )
            other, fit = np.full(len(each.pair), -1), np.zeros(len(each.pair), dtype=bool)
            for own, partner in ((found.left, found.right), (found.right, found.left)):
                other[own], fit[own] = each.label[partner], self.shapes.fit(found.iou)
            parts.append((each.pair, each.label, other, fit))
        return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
