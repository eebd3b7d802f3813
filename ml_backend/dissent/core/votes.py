"""Votes in long form: the one table that every model and measure reads."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.scale import Classes


@dataclass(frozen=True)
class Votes:
    """One row for each vote. Tasks are numbered from 0, and a task may have no votes.

    Attributes:
        task: Each vote's task number.
        annotator: Each vote's index into `annotators`.
        value: Each vote's place on the scale.
    """

    task: Ints
    annotator: Ints
    value: Floats
    annotators: tuple[str, ...]
    n_tasks: int

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, str, float]], n_tasks: int) -> Votes:
        """Build the table from (task number, annotator, value) rows."""
        listed = list(rows)
        names = tuple(sorted({name for _, name, _ in listed}))
        index = {name: i for i, name in enumerate(names)}
        return cls(
            task=np.array([task for task, _, _ in listed], dtype=np.int64),
            annotator=np.array([index[name] for _, name, _ in listed], dtype=np.int64),
            value=np.array([value for _, _, value in listed], dtype=np.float64),
            annotators=names,
            n_tasks=n_tasks,
        )

    def __len__(self) -> int:
        return len(self.task)

    def of_tasks(self, keep: Bools) -> Votes:
        """Return the votes on the kept tasks, renumbered, with only the people who cast them."""
        rows = keep[self.task]
        present, annotator = np.unique(self.annotator[rows], return_inverse=True)
        return Votes(
            task=(np.cumsum(keep) - 1)[self.task[rows]],
            annotator=annotator,
            value=self.value[rows],
            annotators=tuple(self.annotators[i] for i in present),
            n_tasks=int(keep.sum()),
        )

    def per_task(self) -> Ints:
        """Return how many votes each task has."""
        return np.bincount(self.task, minlength=self.n_tasks)

    def counts(self, classes: Classes) -> Ints:
        """Return a tasks-by-classes table of votes."""
        cells = self.task * len(classes) + classes.of(self.value)
        shape = (self.n_tasks, len(classes))
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def disagreement(counts: Ints) -> Floats:
    """Return 1 - the majority's share for each row of counts: 0 is unanimous, or no votes.

    >>> disagreement(np.array([[3, 1], [2, 0]])).tolist()
    [0.25, 0.0]
    """
    total = counts.sum(axis=-1)
    shares: Floats = (total - counts.max(axis=-1)) / np.maximum(total, 1)
    return shares
