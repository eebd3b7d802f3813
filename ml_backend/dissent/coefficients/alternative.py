"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025).

Each person is left out in turn. On each of their tasks, they and the model are scored by how well
they match the other people. The model wins against them if it is clearly no more than `epsilon`
behind, which is the allowance for its being cheaper.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from dissent.domain import Floats, Votes

EPSILON, FALSE_DISCOVERY_RATE, FEWEST_TASKS, FEWEST_PEOPLE = 0.1, 0.05, 30, 3


@dataclass(frozen=True)
class AlternativeTest:
    """The result for one model. It `passes` if it wins against half of the people or more.

    Attributes:
        people: How many were compared with it.
        winning_rate: The share of them against whom it wins.
        advantage_probability: The chance that it matches the others at least as well as one of
            them does.
        reason: Why there is no result.
    """

    people: int
    winning_rate: float | None = None
    advantage_probability: float | None = None
    passes: bool | None = None
    reason: str | None = None


def _distances(votes: Votes, answer: Floats, *, ordered: bool) -> Floats:
    """Return how far an answer in each vote's place lies from the task's other votes, in all."""
    task, own = votes.task, votes.value
    if ordered:  # Less the part that is the same for every answer.
        others, rest = votes.per_task()[task] - 1, np.bincount(task, own)[task] - own
        squares: Floats = others * answer**2 - 2 * answer * rest
        return squares.round(9)
    labels = np.unique(np.append(own, answer), return_inverse=True)[1].reshape(2, -1)
    cells = task * (labels.max() + 1) + labels
    cast = np.sort(cells[0])
    alike = np.searchsorted(cast, cells[1], side="right") - np.searchsorted(cast, cells[1])
    differing: Floats = -(alike - 1.0 * (own == answer))
    return differing


def alternative_test(
    votes: Votes, answers: Floats, *, ordered: bool, epsilon: float = EPSILON
) -> AlternativeTest:
    """Test a model, given its answer or NaN for each task. Ordered scales are scored by RMSE."""
    votes = votes.where(((votes.per_task() > 1) & ~np.isnan(answers))[votes.task])
    people = np.flatnonzero(votes.per_annotator() >= FEWEST_TASKS)
    if len(people) < FEWEST_PEOPLE or votes.anonymous:
        needs = f"{FEWEST_PEOPLE} named people who each share {FEWEST_TASKS} tasks"
        return AlternativeTest(
            len(people), reason=f"it needs {needs} with the model and a colleague"
        )
    model, person = (
        _distances(votes, x, ordered=ordered) for x in (answers[votes.task], votes.value)
    )
    as_good, behind = model <= person, np.sign(model - person)
    chances = []
    for each in (behind[votes.annotator == who] for who in people):
        error = max(each.std(ddof=1) / np.sqrt(len(each)), 1e-12)
        chances.append(scipy.stats.t.cdf((each.mean() - epsilon) / error, len(each) - 1))
    won = float(
        np.mean(scipy.stats.false_discovery_control(chances, method="by") <= FALSE_DISCOVERY_RATE)
    )
    advantage = float(np.mean([as_good[votes.annotator == who].mean() for who in people]))
    return AlternativeTest(len(people), won, advantage, won >= 0.5)
