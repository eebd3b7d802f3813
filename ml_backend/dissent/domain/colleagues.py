"""Votes, each beside what a colleague would be expected to answer in its place."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dissent.domain.arrays import Bools, Floats, Ints
from dissent.domain.votes import Votes


@dataclass(frozen=True)
class Colleagues:
    """Each array has a row for each vote.

    Attributes:
        turn: 0 for a task's first vote, 1 for its second, and so on.
        planned: The vote was due whatever the others said: the team's own, or the audit sample's.
        chosen: Its class.
        chances: Of a colleague choosing each class, given the text and this vote alone.
        apart: For answers with a structure, how far a colleague's is expected to be, likewise.
    """

    votes: Votes
    turn: Ints
    planned: Bools
    chosen: Ints
    chances: Floats
    apart: Floats | None = None

    def where(self, rows: Bools) -> Colleagues:
        """Return some of the votes."""
        each = self.turn[rows], self.planned[rows], self.chosen[rows], self.chances[rows]
        return Colleagues(
            self.votes.where(rows), *each, None if self.apart is None else self.apart[rows]
        )

    def in_pairs(self) -> Colleagues:
        """Return the planned votes and, where the first is alone, the second.

        Whether that one is bought depends only on what came before it, so it is as good as planned.
        """
        task = self.votes.task
        started = np.bincount(task[self.turn == 0], minlength=self.votes.n_tasks) > 0
        return self.where(self.planned | ((self.turn == 1) & started[task]))
