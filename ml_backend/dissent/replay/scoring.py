"""How close estimates come to the full panel, and what a fixed overlap would need for that."""

from dataclasses import dataclass

import numpy as np

from dissent.choices import Goal
from dissent.domain import Classes, Estimate, Floats, Ints, Votes, mean_of, share_of


@dataclass(frozen=True)
class Quality:
    """Estimates against the full panel.

    Attributes:
        majority_found: The share of tasks whose label has the most votes there, alone or tied.
        share_error: The squared error of a task's shares, summed over the labels.
    """

    votes_per_task: float
    majority_found: Estimate
    share_error: Estimate

    def loss(self, goal: Goal) -> float:
        """Return what the goal wants as low as possible."""
        return self.losses(goal)[0]

    def losses(self, goal: Goal) -> list[float]:
        """Return that, and then the worse and the better end of its interval."""
        found = self.share_error if goal is Goal.SHARES else self.majority_found
        value = found.value or 0.0
        low, high = (value if end is None else end for end in (found.low, found.high))
        return [value, high, low] if goal is Goal.SHARES else [1 - value, 1 - low, 1 - high]


def matches(shares: Floats, panel: Ints) -> Floats:
    """Return 1 where the largest share is the panel's majority. A tied estimate is a coin toss."""
    chosen = shares >= shares.max(axis=1, keepdims=True) - 1e-12
    right = panel == panel.max(axis=1, keepdims=True)
    found: Floats = (chosen & right).sum(axis=1) / chosen.sum(axis=1)
    return found


def quality(shares: Floats, panel: Ints, votes: int) -> Quality:
    """Score estimated shares against each task's full count of votes."""
    errors = np.square(shares - panel / panel.sum(axis=1, keepdims=True)).sum(axis=1)
    return Quality(
        votes / len(panel), share_of(matches(shares, panel)), mean_of(errors, "no tasks")
    )


class FixedOverlap:
    """The same votes in the same order, but spread evenly over the tasks, and just counted."""

    def __init__(self, votes: Votes, turn: Ints, classes: Classes) -> None:
        """Take every vote, and its turn: 0 for a task's first, 1 for its second, and so on."""
        lot = np.random.default_rng(0).random(votes.n_tasks)
        self._votes = votes.where(np.argsort(turn + lot[votes.task], kind="stable"))
        self._classes, self.panel = classes, votes.counts(classes)

    def bought(self, total: int) -> Votes:
        """Return the votes that so many buy."""
        return self._votes.where(np.arange(min(total, len(self._votes))))

    def shares(self, total: int) -> Floats:
        """Return each task's observed shares. Without a vote, they are even."""
        counts = self.bought(total).counts(self._classes) + 1e-9
        shares: Floats = counts / counts.sum(axis=1, keepdims=True)
        return shares

    def at(self, total: int) -> Quality:
        """Return the quality that so many votes buy."""
        return quality(self.shares(total), self.panel, min(total, len(self._votes)))

    def needed(self, target: Quality, goal: Goal) -> list[int]:
        """Return the fewest votes, to a twentieth of a vote a task, for each of its `losses`."""
        totals = range(0, len(self._votes), max(1, len(self.panel) // 20))
        reached = {total: self.at(total).loss(goal) for total in totals}
        return [
            next((n for n, loss in reached.items() if loss <= wanted + 1e-9), len(self._votes))
            for wanted in target.losses(goal)
        ]
