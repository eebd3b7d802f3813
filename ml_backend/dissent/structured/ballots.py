"""Small votes inside an answer: on a region's label or ends, on a word, or on two items' order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dissent.domain import Floats, Ints, Votes
from dissent.structured.merging import ANYONE, ByPerson, Merged, firsts, of_each

USUAL_ERROR, PRIOR_BALLOTS = 0.15, 20
CORRELATION = 0.3
"""Between two people's errors on one point, which makes each further vote count for less."""
SETTLED_BY_A_VOTE = 1 / 3
"""The share of the doubt on a point that another vote is taken to remove."""


@dataclass(frozen=True)
class Ballots:
    """Each row is one person's option on one point. Points are numbered from 0, with no gap.

    Attributes:
        likely: How many options a point is taken to have.
    """

    point: Ints
    option: Ints
    person: Ints
    people: Sequence[str]
    likely: int

    @cached_property
    def _cell(self) -> Ints:
        cells = self.point * (self.option.max(initial=0) + 1) + self.option
        return np.unique(cells, return_inverse=True)[1]

    @cached_property
    def support(self) -> Ints:
        """For each row, the votes for its option."""
        return np.bincount(self._cell)[self._cell]

    def error_rates(self) -> ByPerson:
        """Return how often each person is wrong, judged by how often others choose as they do."""
        others = np.bincount(self.point)[self.point] - 1
        match, person = (
            ((self.support - 1) / np.maximum(others, 1))[others > 0],
            self.person[others > 0],
        )
        usual = (match.sum() + PRIOR_BALLOTS * (1 - USUAL_ERROR) ** 2) / (
            len(match) + PRIOR_BALLOTS
        )
        matched, cast = (np.bincount(person, each, len(self.people)) for each in (match, None))
        own = np.append((matched + PRIOR_BALLOTS * usual) / (cast + PRIOR_BALLOTS), usual)
        rates = np.clip(1 - own / np.sqrt(usual), 0.005, 0.95).round(4)
        return dict(zip([*self.people, ANYONE], rates.tolist(), strict=True))

    def chances(self, errors: ByPerson) -> Floats:
        """Return, for each row, the chance that its option is right."""
        error = of_each(errors, self.people, USUAL_ERROR)[self.person]
        worth = np.maximum(np.log((1 - error) / error * max(self.likely - 1, 1)), 0.01)
        worth /= 1 + CORRELATION * (np.bincount(self.point)[self.point] - 1)
        odds = np.exp(np.bincount(self._cell, worth))[self._cell]
        unvoted = np.maximum(self.likely - np.bincount(self.point, 1 / self.support), 0)
        found: Floats = odds / (np.bincount(self.point, odds / self.support) + unvoted)[self.point]
        return found


def merged_by_points(
    votes: Votes, labels: list[str | None], task: Ints, chance: Floats, support: Ints
) -> Merged:
    """Sum up answers that consist of points, given each point's task and what was chosen there."""
    points = np.maximum(np.bincount(task, minlength=votes.n_tasks), 1)
    doubt, backing = np.bincount(task, 1 - chance, votes.n_tasks) / points, votes.per_task()
    weakest = firsts(task, -chance)
    backing[task[weakest]] = support[weakest]
    return Merged(labels, doubt, SETTLED_BY_A_VOTE * doubt, backing)
