"""Distances between labels, added up without ever listing all pairs of votes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from dissent.domain import Floats, Ints

PAIRS_AT_ONCE = 2_000_000
MOST_EXACT_RATIOS = 6000
"""With more distinct values, ratio distances to all votes are taken on a grid this fine."""
MOST_EXACT_ANSWERS, SAMPLED_PAIRS = 200, 40_000


class Metric(Protocol):
    """A distance between the points of a scale, which are numbered from 0 in rising order."""

    def between(self, first: Ints, second: Ints) -> Floats:
        """Return the distance from each first point to its second."""

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """For each row, add up the distances from its `point` to every `among` of its group."""


def group_sums(group: Ints, values: Floats | None = None) -> Floats:
    """Return for each row the sum over its group, or without values the group's size."""
    return np.bincount(group, values).astype(float)[group]


@dataclass(frozen=True)
class Nominal:
    """0 between equal labels, else 1."""

    points: int

    def between(self, first: Ints, second: Ints) -> Floats:
        """See `Metric`."""
        return np.not_equal(first, second).astype(float)

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        asked, held = group * self.points + point, group * self.points + among
        cells = (int(group.max()) + 1) * self.points
        if cells > 8 * len(group):  # Most cells are empty, so number only the others.
            used, numbered = np.unique(np.concatenate([asked, held]), return_inverse=True)
            (asked, held), cells = np.split(numbered, 2), len(used)
        same: Ints = np.bincount(held, minlength=cells)[asked]
        return group_sums(group) - same


@dataclass(frozen=True)
class Squared:
    """The squared difference of the points' places."""

    places: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        """See `Metric`."""
        return np.square(self.places[first] - self.places[second])

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        # Measured from a member of the group, equal values give exactly 0, however large.
        origin = np.empty(int(group.max()) + 1)
        origin[group] = self.places[among]
        x, y = self.places[point] - origin[group], self.places[among] - origin[group]
        return group_sums(group) * x**2 - 2 * x * group_sums(group, y) + group_sums(group, y**2)


@dataclass(frozen=True)
class Linear:
    """The absolute difference of the points' places."""

    places: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        """See `Metric`."""
        return np.abs(self.places[first] - self.places[second])

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        size, places = len(self.places), self.places - self.places[0]
        held, weight = np.unique(group * size + among, return_counts=True)
        count = np.concatenate([[0], np.cumsum(weight)])
        total = np.concatenate([[0], np.cumsum(weight * places[held % size])])
        edges = np.searchsorted(held, np.arange(int(group.max()) + 2) * size)
        start, end, at = edges[group], edges[group + 1], np.searchsorted(held, group * size + point)
        below = places[point] * (count[at] - count[start]) - (total[at] - total[start])
        above = (total[end] - total[at]) - places[point] * (count[end] - count[at])
        summed: Floats = below + above
        return summed


@dataclass(frozen=True)
class Tabled:
    """Any distance, worked out for each pair of distinct points that share a group."""

    points: int
    between: Callable[[Ints, Ints], Floats]

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        held, weight = np.unique(group * self.points + among, return_counts=True)
        asked, row = np.unique(group * self.points + point, return_inverse=True)
        start = np.searchsorted(held, asked - asked % self.points)
        sizes = np.searchsorted(held, asked - asked % self.points + self.points) - start
        found = np.empty(len(asked))
        for part in _parts(sizes):
            first = np.repeat(np.arange(len(part)), sizes[part])
            offset = np.arange(len(first)) - (np.cumsum(sizes[part]) - sizes[part])[first]
            second = start[part][first] + offset
            apart = self.between(asked[part][first] % self.points, held[second] % self.points)
            found[part] = np.bincount(first, apart * weight[second])
        return found[row]


class Sampled(Tabled):
    """A costly distance. If all votes are one group with many points, some stand for the rest."""

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        asked, row, uses = np.unique(point, return_inverse=True, return_counts=True)
        if group.any() or len(asked) <= MOST_EXACT_ANSWERS:
            return super().totals(group, point, among)
        draws = np.ceil(SAMPLED_PAIRS * uses / len(point)).astype(np.int64)
        first = np.repeat(np.arange(len(asked)), draws)
        apart = self.between(asked[first], np.random.default_rng(0).choice(among, len(first)))
        found: Floats = (np.bincount(first, apart) / draws)[row] * len(among)
        return found


def _parts(sizes: Ints) -> Iterator[Ints]:
    batch = np.cumsum(sizes) // PAIRS_AT_ONCE
    yield from np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch)) + 1)


@dataclass(frozen=True)
class Ratio:
    """Krippendorff's ratio distance, ((a - b) / (a + b)) squared, between values from 0 up."""

    places: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        """See `Metric`."""
        a, b = self.places[first], self.places[second]
        return np.square((a - b) / np.where(a + b == 0, 1, a + b))

    def totals(self, group: Ints, point: Ints, among: Ints) -> Floats:
        """See `Metric`."""
        size = len(self.places)
        if size <= MOST_EXACT_RATIOS or group.any():
            return Tabled(size, self.between).totals(group, point, among)
        ends = self.places[self.places > 0][[0, -1]]
        grid = np.append(0, np.geomspace(ends[0], ends[1], MOST_EXACT_RATIOS - 1))
        nearest = np.searchsorted((grid[:-1] + grid[1:]) / 2, self.places)
        return Ratio(grid).totals(group, nearest[point], nearest[among])


def between_sets(sets: Sequence[Sequence[str]], *, masi: bool) -> Tabled:
    """Return the Jaccard distance, or MASI as NLTK defines it: 1 - Jaccard x monotonicity."""
    column = {label: i for i, label in enumerate({label for chosen in sets for label in chosen})}
    member = np.zeros((len(sets), max(len(column), 1)), dtype=bool)
    for row, chosen in enumerate(sets):
        member[row, [column[label] for label in chosen]] = True
    bits, size = np.packbits(member, axis=1), np.array([len(chosen) for chosen in sets])

    def between(first: Ints, second: Ints) -> Floats:
        shared = sum(np.bitwise_count(byte[first] & byte[second]).astype(int) for byte in bits.T)
        either = size[first] + size[second] - shared
        alike: Floats = np.where(either == 0, 1, shared / np.maximum(either, 1))
        if masi:
            nested = shared == np.minimum(size[first], size[second])
            alike = alike * np.select([shared == either, nested], [1, 2 / 3], 1 / 3)
        return 1 - alike

    return Tabled(len(sets), between)
