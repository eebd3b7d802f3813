"""Telling whether someone's votes follow the tasks at all.

Each vote is set beside what a careful person would have answered there, by the text and the other
votes. The tests are likelihood ratios, which hold however the tasks with more votes were chosen:
a vote on a doubtful task simply counts for less.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from dissent.choices import Structure
from dissent.domain import Floats, Ints, Votes
from dissent.domain.arrays import runs
from dissent.domain.scale import NOTHING
from dissent.structured.structures import answers_of

CARE, SOME_CARE = 0.8, 0.25
"""How much of the time a sound person follows the task, and one who does so only a little."""
CLEARED_AT = np.log(100)
FALSE_ALARMS = 0.005
"""The most teams in which luck makes some sound person seem to guess, or to give one answer."""
CONSTANT_FROM = 0.95
MOST_TESTED = 300


@dataclass(frozen=True)
class Careful:
    """For each vote: its class, and the chance of each class for a careful person in its place."""

    chosen: Ints
    chances: Floats


@dataclass(frozen=True)
class Signs:
    """What one person's votes show.

    Attributes:
        follows: They follow the tasks in some way, if only a little or by being contrary.
        guesses: They do not, and guessing explains them far better than care.
        constant: They do not, and nearly all are the class `top`.
        share: Of that class among them, and what is `expected` of a careful person.
    """

    follows: bool
    guesses: bool
    constant: bool
    top: int
    share: float
    expected: float


def _leaning(odds: Floats, habit: Floats) -> Floats:
    """Return chances that keep these odds between tasks, and average to a person's own habit."""
    for _ in range(8):
        odds = odds * habit / np.maximum(odds.mean(axis=0), 1e-12)
        odds = odds / odds.sum(axis=1, keepdims=True)
    return odds


def signs(careful: Careful, rows: Ints, people: int) -> Signs:
    """Test the votes in some rows, as one of so many people who are tested."""
    used, chosen, cast = np.unique(careful.chosen[rows], return_inverse=True, return_counts=True)
    habit, chances = cast / len(rows), careful.chances[rows][:, used].astype(float) + 1e-6
    own = _leaning(chances, habit)
    sound, little = (habit + care * (own - habit) for care in (CARE, SOME_CARE))
    ways = np.array([sound, little, _leaning(1 / sound, habit)])
    evidence = np.log(ways[:, np.arange(len(rows)), chosen] / habit[chosen]).sum(axis=1)
    follows = bool(special.logsumexp(evidence, b=1 / len(ways)) > CLEARED_AT)
    top, level = int(cast.argmax()), FALSE_ALARMS / people
    expected = min(float(chances[:, top].mean()), 1.0)
    is_constant = habit[top] >= CONSTANT_FROM
    too_even = special.bdtr(len(rows) - cast[top], len(rows), CARE * (1 - expected)) < level
    return Signs(
        follows,
        bool(not follows and not is_constant and evidence[0] < np.log(level)),
        bool(not follows and is_constant and too_even),
        int(used[top]),
        float(habit[top]),
        expected,
    )


def structured_signs(
    votes: Votes, structure: Structure, rows: Ints, people: int
) -> tuple[bool, dict[str, str]]:
    """Test one person's answers on shared tasks. Return whether they tell enough, and any warning.

    An answer follows its task as far as it is closer to a colleague's there than the person's
    answer to another task is. That is set beside the same figure for two of their colleagues.
    """
    rng = np.random.default_rng(0)
    rows, order = rng.permutation(rows)[:MOST_TESTED], np.argsort(votes.task, kind="stable")
    sizes, task = votes.per_task(), votes.task[rows]
    near, owner = runs((np.cumsum(sizes) - sizes)[task], sizes[task])
    near, owner = (each[order[near] != rows[owner]] for each in (order[near], owner))
    colleague = near[np.searchsorted(owner, np.arange(len(rows)))]
    labels, answer = votes.where(np.append(rows, colleague)).distinct()
    answers, (own, theirs) = answers_of(labels, structure), np.split(answer, 2)
    level, usual = FALSE_ALARMS / people, np.bincount(own).argmax()
    share, expected = np.mean(own == usual), np.mean(theirs == usual)
    if share >= CONSTANT_FROM:
        if special.bdtr(np.sum(own != usual), len(own), CARE * (1 - expected)) >= level:
            return False, {}
        what = "empty" if labels[usual] == NOTHING else "the same"
        others = f"and {expected:.0%} of colleagues' are"
        return True, {"constant": f"{share:.0%} of their answers are {what}, {others}"}
    gain = answers.distance(np.roll(own, 1), theirs) - answers.distance(own, theirs)
    margin = -special.stdtrit(len(gain) - 1, level) * gain.std(ddof=1) / np.sqrt(len(gain))
    if gain.mean() > margin:
        return True, {}
    if gain.mean() + margin < SOME_CARE * _usual_gain(votes, structure, votes.annotator[rows[0]]):
        return True, {
            "random": f"their {len(rows):,} answers go with nobody else's, as if by chance"
        }
    return False, {}


def _usual_gain(votes: Votes, structure: Structure, without: int) -> float:
    others = votes.where(votes.annotator != without)
    pairs = np.random.default_rng(0).permutation(np.column_stack(others.pairs()))[:MOST_TESTED]
    labels, answer = others.where(pairs.T.ravel()).distinct()
    answers, (one, other) = answers_of(labels, structure), np.split(answer, 2)
    gain = answers.distance(np.roll(one, 1), other) - answers.distance(one, other)
    return float(gain.mean()) if len(gain) else 0.0
