"""Judging the labels that a way of buying votes ends with."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dissent.choices import Goal
from dissent.domain import Bools, Estimate, Floats, Ints, mean_of, share_of

NO_OUTSIDE = "no votes were set aside"


@dataclass(frozen=True)
class Result:
    """For each task: the votes that were bought, the class that was chosen, and the shares.

    Those are of the first question. Any `others` have the same votes.
    """

    votes: Ints
    chosen: Ints
    shares: Floats
    others: tuple[Result, ...] = ()


@dataclass(frozen=True)
class Quality:
    """A result, judged.

    Attributes:
        majority_found: The share of tasks whose label has the most votes in the full panel, alone
            or tied. The panel includes the votes that were bought, so this flatters.
        share_error: The squared error of a task's shares against the full panel's, summed over the
            labels.
        right: The share of tasks whose label is the most common answer of the outside votes.
    """

    votes_per_task: float
    majority_found: Estimate
    share_error: Estimate
    right: Estimate


def winners(counts: Floats | Ints) -> Floats:
    """Return 1 for each row's largest count. A tie is shared out, and no votes give no winner."""
    top = (counts >= counts.max(axis=1, keepdims=True) - 1e-12) & (counts > 0)
    found: Floats = top / np.maximum(top.sum(axis=1, keepdims=True), 1)
    return found


@dataclass(frozen=True)
class Judge:
    """What results are compared with. Each table is tasks by classes.

    Attributes:
        panel: The full panel's votes: all that could be bought.
        truth: The chance of being the right answer, by a judge who was not bought, if any.
        outside: That judge's shares.
        others: The judges of further questions. A task's score is then the mean over questions.
    """

    panel: Ints
    truth: Floats | None = None
    outside: Floats | None = None
    others: tuple[Judge, ...] = ()

    @classmethod
    def by_votes(cls, panel: Ints, outside: Ints) -> Judge:
        """Judge by outside votes, unless most tasks with a second vote have none."""
        sizes = outside.sum(axis=1, keepdims=True)
        if 2 * np.count_nonzero(sizes) < np.sum(panel.sum(axis=1) + sizes[:, 0] > 1):
            return cls(panel)
        return cls(panel, winners(outside), outside / np.maximum(sizes, 1))

    @property
    def judged(self) -> Bools:
        """The tasks that count."""
        found: Bools = (self.panel if self.truth is None else self.truth).sum(axis=1) > 0
        for each in self.others:
            found = found | each.judged
        return found

    def alone(self) -> Judge:
        """Return the judge of the first question."""
        return replace(self, others=())

    def scores(self, result: Result, goal: Goal = Goal.CONSENSUS) -> Floats:
        """Return what the goal wants as high as possible, for each task, by the best judge."""
        if self.others:
            pairs = zip((self.alone(), *self.others), (result, *result.others), strict=True)
            scores, counted = np.array([(j.scores(x, goal), j.judged) for j, x in pairs]).swapaxes(
                0, 1
            )
            mean: Floats = (scores * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
            return mean
        tasks = np.arange(len(self.panel))
        if goal is Goal.SHARES:
            whole = self.panel / np.maximum(self.panel.sum(axis=1, keepdims=True), 1)
            apart = result.shares - (whole if self.outside is None else self.outside)
            error: Floats = np.square(apart).sum(axis=1)
            return -error
        truth = np.ceil(winners(self.panel)) if self.truth is None else self.truth
        return truth[tasks, result.chosen]

    def by_panel(self) -> Judge:
        """Return the judge that knows only the full panel."""
        return replace(
            self, truth=None, outside=None, others=tuple(x.by_panel() for x in self.others)
        )

    def quality(self, result: Result) -> Quality:
        """Sum a result up."""
        panel, right = self.by_panel(), self.scores(result)[self.judged]
        return Quality(
            float(result.votes.mean()),
            share_of(panel.scores(result)),
            mean_of(-panel.scores(result, Goal.SHARES), "no tasks", (0, 2)),
            Estimate(reason=NO_OUTSIDE) if self.truth is None else share_of(right),
        )
