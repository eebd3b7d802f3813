"""What a sensible team would do without Dissent, given the same votes in the same order."""

from collections.abc import Sequence

import numpy as np

from dissent.domain import Bools, Classes, Ints, Votes
from dissent.replay.scoring import Result

COMMONEST = "always the commonest label"
TIE_BREAK = "two votes and a tie-break"
LEAD_OF_TWO = "until a lead of two"


def fixed_name(overlap: int) -> str:
    """Return the name of a fixed overlap. That of 0 buys nothing."""
    return f"a fixed overlap of {overlap}" if overlap else COMMONEST


class SimpleRules:
    """Each takes the majority, and gives a tie to the label that is commoner among first votes."""

    def __init__(
        self,
        votes: Votes,
        classes: Classes,
        paid: int | Ints = 0,
        others: Sequence["SimpleRules"] = (),
    ) -> None:
        """Take each task's votes in order, of which the first are `paid` for under every rule.

        The same votes answer any `others`, which are further questions. See `aligned`.
        """
        self._votes, self._classes, self._turn = votes, classes, votes.turns()
        self._sizes, self._others = votes.per_task(), others
        self._paid = np.minimum(paid, self._sizes)
        first = votes.where(self._turn == 0).known().counts(classes).sum(axis=0) + 1e-9
        self._usual = first / first.sum()

    def bought(self, taken: Ints) -> Votes:
        """Return so many of each task's votes."""
        return self._votes.where(self._turn < taken[self._votes.task]).known()

    def _result(self, taken: int | Ints) -> Result:
        taken = np.clip(taken, self._paid, self._sizes)
        counts = self.bought(taken).counts(self._classes) + 1e-9 * self._usual
        others = tuple(each._result(taken) for each in self._others)
        return Result(
            taken, counts.argmax(axis=1), counts / counts.sum(axis=1, keepdims=True), others
        )

    def _lacks_lead(self, taken: Ints, lead: int) -> Bools:
        ranked = np.sort(np.pad(self.bought(taken).counts(self._classes), ((0, 0), (1, 0))), axis=1)
        found: Bools = (ranked[:, -1] - ranked[:, -2] < lead) & (ranked[:, -1] > 0)
        return found

    def fixed(self, overlap: int) -> Result:
        """Give every task so many votes."""
        return self._result(overlap)

    def evenly(self, total: int) -> Result:
        """Spread so many votes in all as evenly as they go."""
        task, lot = self._votes.task, np.random.default_rng(0).random(len(self._sizes))
        order = np.where(self._turn < self._paid[task], -1, self._turn + lot[task]).argsort()
        return self._result(np.bincount(task[order[:total]], minlength=len(lot)))

    def until_lead(self, lead: int) -> Result:
        """Buy two votes, and then more until one label leads by so many, on every question."""
        found = self._result(2)
        while True:
            short = [each._lacks_lead(found.votes, lead) for each in (self, *self._others)]
            more = np.any(short, axis=0) & (found.votes < self._sizes)
            if not more.any():
                return found
            found = self._result(found.votes + more)

    def overlaps(self) -> dict[str, Result]:
        """Return every fixed overlap, from none to the full panel, by name."""
        return {fixed_name(size): self.fixed(size) for size in range(self._sizes.max() + 1)}

    def all(self) -> dict[str, Result]:
        """Return every rule, by name."""
        return self.overlaps() | {TIE_BREAK: self.until_lead(1), LEAD_OF_TWO: self.until_lead(2)}
