"""Votes with their labels numbered, and the figures that most coefficients share."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.distances import Metric, Nominal
from dissent.domain import Floats, Ints, Scale, Votes
from dissent.structured.structures import Answers, answers_of

MOST_TABLED_POINTS = 100


class Coded:
    """The tasks that have votes. `points` are the scale's values, used or not, in rising order."""

    def __init__(self, votes: Votes, scale: Scale, fewest: int = 1) -> None:
        self.scale = scale
        self.votes = votes.of_tasks(votes.per_task() >= fewest)
        self.size = self.votes.per_task()
        self.points = np.union1d(np.unique_values(self.votes.value), scale.declared_values())
        self.point: Ints = np.searchsorted(self.points, self.votes.value)
        self.paired = self.size > 1
        self.counts = Coefficient(
            tasks=int(self.paired.sum()), votes=int(self.size[self.paired].sum())
        )

    @cached_property
    def varies(self) -> bool:
        """Whether the votes use more than one label."""
        return bool(self.point.min() != self.point.max())

    @cached_property
    def repeated(self) -> Coded:
        """The tasks that have two votes or more."""
        return self if self.paired.all() else Coded(self.votes, self.scale, fewest=2)

    @cached_property
    def answers(self) -> Answers:
        """The `points` of a scale that has a structure."""
        assert self.scale.structure
        return answers_of(list(map(self.votes.label, self.points.tolist())), self.scale.structure)

    def by_task(self, values: Floats) -> Floats:
        """Add up a figure of each vote."""
        return np.bincount(self.votes.task, values, self.votes.n_tasks).astype(float)

    @cached_property
    def _table(self) -> Floats | None:
        """Votes by task and point, where the scale is short enough for that to be the fast way."""
        shape = (self.votes.n_tasks, len(self.points))
        if shape[1] > MOST_TABLED_POINTS or shape[0] * shape[1] > 4 * len(self.votes):
            return None
        cells = self.votes.task * shape[1] + self.point
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)

    def _distances(self, metric: Metric) -> Floats:
        first, second = np.indices((len(self.points),) * 2)
        return metric.between(first.ravel(), second.ravel()).reshape(first.shape)

    def apart(self, metric: Metric) -> Floats:
        """Return the mean distance between two of each task's votes, or 0 if it has one."""
        if self._table is None:
            within = self.by_task(metric.totals(self.votes.task, self.point, self.point))
        else:
            within = np.einsum("tp,tp->t", self._table @ self._distances(metric), self._table)
        pairs: Ints = np.maximum(self.size * (self.size - 1), 1)
        return within / pairs

    def to_all(self, metric: Metric) -> Floats:
        """Return the sum of the distances from each task's votes to every vote."""
        if self._table is None:
            return self.by_task(metric.totals(np.zeros_like(self.point), self.point, self.point))
        return self._table @ (
            self._distances(metric) @ np.bincount(self.point, minlength=len(self.points))
        )

    @cached_property
    def differing(self) -> Floats:
        """The share of each task's pairs of votes that differ."""
        return self.apart(Nominal(len(self.points)))

    @cached_property
    def prevalence(self) -> Floats:
        """Each point's share of the votes, with every task counting alike."""
        weight = 1 / self.size[self.votes.task]
        return np.bincount(self.point, weight, len(self.points)) / self.votes.n_tasks
