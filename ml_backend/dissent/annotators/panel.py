"""Each vote beside the other votes on its task."""

from dataclasses import replace

import numpy as np
from scipy import special

from dissent.choices import Level, Structure
from dissent.domain import Classes, Floats, Ints, Scale, Votes, summing_matrix
from dissent.structured.structures import to_colleagues

FEWEST_VOTES = 20
"""With fewer shared votes, nobody is warned about."""


def _association(own: Floats, other: Floats) -> float:
    """Return the z score, under shuffling, of the correlation of two sets of features."""
    own, other = own - own.mean(axis=0), other - other.mean(axis=0)
    spread = np.sum((own.T @ own) * (other.T @ other)) / (len(own) - 1)
    return float(np.sum(own * other) / np.sqrt(spread)) if spread > 1e-9 else 0.0


class Panel:
    """For each vote, how far the `others` on its task `match` it, and match each other."""

    def __init__(self, votes: Votes, scale: Scale, classes: Classes) -> None:
        self.votes, self.ordered = votes, scale.level is not Level.NOMINAL
        self.classes = classes
        self.chosen = self.classes.of(votes.value)
        self.counts = votes.counts(self.classes)
        self.others = votes.per_task()[votes.task] - 1
        # Unordered labels match exactly, even those that share a class.
        kind = self.chosen if self.ordered else np.unique(votes.value, return_inverse=True)[1]
        _, cell, alike = np.unique(
            votes.task * (kind.max() + 1) + kind, return_inverse=True, return_counts=True
        )
        same = alike[cell] - 1
        self.match: Floats = same / np.maximum(self.others, 1)
        among_others = np.bincount(votes.task, same)[votes.task] - 2 * same
        self.others_match = among_others / np.maximum(self.others * (self.others - 1), 1)
        self._sums = self.counts
        if self.ordered:
            self._sums = summing_matrix(votes.task, votes.n_tasks) @ votes.value[:, None]
        self.reach = float(np.ptp(votes.value)) if self.ordered else 1.0
        self.rows_of = rows_by(votes.annotator, len(votes.annotators))

    def features(self, rows: Ints) -> Floats:
        """Return the votes as numbers, or as one column for each class."""
        if self.ordered:
            return self.votes.value[rows, None]
        return np.eye(len(self.classes))[self.chosen[rows]]

    def beside(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the votes' features, and the mean features of the other votes on their tasks."""
        own = self.features(rows)
        return own, (self._sums[self.votes.task[rows]] - own) / self.others[rows, None]

    def shared(self, person: int) -> Ints:
        """Return a person's votes on tasks that have others."""
        rows = self.rows_of[person]
        return rows[self.others[rows] > 0]

    def has_ally(self, person: int) -> bool:
        """Say whether a person's votes go with those of any one colleague."""
        mine = np.full(self.votes.n_tasks, -1)
        mine[self.votes.task[self.rows_of[person]]] = self.rows_of[person]
        near = np.flatnonzero((mine[self.votes.task] >= 0) & (self.votes.annotator != person))
        colleagues = [near[rows] for rows in rows_by(self.votes.annotator[near], 0)]
        colleagues = [rows for rows in colleagues if len(rows) >= FEWEST_VOTES]
        needed = -special.ndtri(0.001 / max(len(colleagues), 1))
        return any(
            _association(self.features(mine[self.votes.task[rows]]), self.features(rows)) > needed
            for rows in colleagues
        )


def structured_panel(votes: Votes, structure: Structure) -> Panel:
    """Answers match as far as they are close. They lean to more regions or words, or to fewer."""
    apart, sizes = to_colleagues(votes, structure)
    found = Panel(replace(votes, value=1.0 * sizes), Scale(Level.INTERVAL), Classes((), True))
    found.match, others = 1 - apart, found.others
    own = found.match * others
    among_others = np.bincount(votes.task, own)[votes.task] - 2 * own
    found.others_match = among_others / np.maximum(others * (others - 1), 1)
    return found


def rows_by(group: Ints, n_groups: int) -> list[Ints]:
    """Return the rows of each group."""
    ends = np.cumsum(np.bincount(group, minlength=n_groups))
    return np.split(np.argsort(group, kind="stable"), ends[:-1])
