"""What a sensible team would do without Dissent, given the same votes in the same order."""

import numpy as np

from dissent.domain import Classes, Ints, Votes
from dissent.replay.scoring import Result

COMMONEST = "always the commonest label"
TIE_BREAK = "two votes and a tie-break"
LEAD_OF_TWO = "until a lead of two"


def fixed_name(overlap: int) -> str:
    """Return the name of a fixed overlap. That of 0 buys nothing."""
    return f"a fixed overlap of {overlap}" if overlap else COMMONEST


class SimpleRules:
    """Each takes the majority, and gives a tie to the label that is commoner among first votes."""

    def __init__(self, votes: Votes, classes: Classes, paid: int | Ints = 0) -> None:
        """Take each task's votes in order, of which the first are `paid` for under every rule."""
        self._votes, self._classes, self._turn = votes, classes, votes.turns()
        self._sizes = votes.per_task()
        self._paid = np.minimum(paid, self._sizes)
        first = votes.where(self._turn == 0).counts(classes).sum(axis=0)
        self._usual = first / first.sum()

    def bought(self, taken: Ints) -> Votes:
        """Return so many of each task's votes."""
        return self._votes.where(self._turn < taken[self._votes.task])

    def _result(self, taken: int | Ints) -> Result:
        taken = np.clip(taken, self._paid, self._sizes)
        counts = self.bought(taken).counts(self._classes) + 1e-9 * self._usual
        return Result(taken, counts.argmax(axis=1), counts / counts.sum(axis=1, keepdims=True))

    def fixed(self, overlap: int) -> Result:
        """Give every task so many votes."""
        return self._result(overlap)

    def evenly(self, total: int) -> Result:
        """Spread so many votes in all as evenly as they go."""
        task, lot = self._votes.task, np.random.default_rng(0).random(len(self._sizes))
        order = np.where(self._turn < self._paid[task], -1, self._turn + lot[task]).argsort()
        return self._result(np.bincount(task[order[:total]], minlength=len(lot)))

    def until_lead(self, lead: int) -> Result:
        """Buy two votes, and then more until one label leads by so many."""
        found = self._result(2)
        while True:
            ranked = np.sort(np.pad(found.shares, ((0, 0), (1, 0))), axis=1)
            ahead = np.round((ranked[:, -1] - ranked[:, -2]) * found.votes)
            more = (ahead < lead) & (found.votes < self._sizes)
            if not more.any():
                return found
            found = self._result(found.votes + more)

    def overlaps(self) -> dict[str, Result]:
        """Return every fixed overlap, from none to the full panel, by name."""
        return {fixed_name(size): self.fixed(size) for size in range(self._sizes.max() + 1)}

    def all(self) -> dict[str, Result]:
        """Return every rule, by name."""
        return self.overlaps() | {TIE_BREAK: self.until_lead(1), LEAD_OF_TWO: self.until_lead(2)}
