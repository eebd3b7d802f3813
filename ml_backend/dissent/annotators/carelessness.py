"""Telling whether someone's votes follow the tasks at all.

Each vote is set beside what a careful person would have answered there, by the text and the other
votes. The tests are likelihood ratios, which hold however the tasks with more votes were chosen:
a vote on a doubtful task simply counts for less.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from dissent.domain import Floats, Ints

CARE, SOME_CARE = 0.8, 0.25
"""How much of the time a sound person follows the task, and one who does so only a little."""
CLEARED_AT = np.log(100)
FALSE_ALARMS = 0.005
"""The most teams in which luck makes some sound person seem to guess, or to give one answer."""
CONSTANT_FROM = 0.95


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
