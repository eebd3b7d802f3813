"""A coefficient, and its interval from each task's influence on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dissent.domain import Floats
from dissent.domain.estimate import FEWEST_FOR_INTERVAL, TOO_FEW, Estimate

NO_PAIRS = "no task has two votes"
ONE_LABEL = "every vote is the same label, so chance agreement is already perfect"
TINY = 1e-12
PRIOR_TASKS = 4


@dataclass(frozen=True)
class Coefficient(Estimate):
    """An agreement figure, and the tasks and votes that it rests on.

    1 is perfect agreement. For all but observed agreement, 0 is chance and below 0 is worse.
    """

    tasks: int = 0
    votes: int = 0
    note: str | None = None

    def undefined(self, reason: str) -> Coefficient:
        """Return the same counts with no value."""
        return replace(self, value=None, low=None, high=None, reason=reason)


def standard_error(influence: Floats, share: Floats | float = 0.0) -> float:
    """Return the jackknife error of a ratio.

    Args:
        influence: How far each task moves the ratio, to first order.
        share: Each task's share of the denominator, which leaving the task out removes.
    """
    n = len(influence)
    moved = influence / np.maximum(1 - share, 0.25)
    return float(np.sqrt(np.sum(np.square(moved - moved.mean())) * (n - 1) / n))


def with_interval(
    counts: Coefficient, value: float, error: float, chance: float = 0.5
) -> Coefficient:
    """Return a chance-corrected value with its 95% interval.

    The interval is symmetric on Fisher's z scale for an intraclass correlation, which follows the
    skew of these coefficients near both ends.

    Args:
        counts: What the value rests on.
        value: The coefficient.
        error: Its standard error.
        chance: The chance that two votes differ by luck. It bounds a perfect value.
    """
    found = replace(counts, value=float(value))
    if counts.tasks < FEWEST_FOR_INTERVAL:
        return replace(found, reason=TOO_FEW)
    if value > 1 - TINY:
        unseen = 1 - 0.025 ** (1 / counts.tasks)  # The most split tasks that luck could hide.
        return replace(found, value=1.0, low=max(1 - unseen / max(chance, TINY), -1.0), high=1.0)
    if error < 1e-9:
        return replace(found, reason="the tasks vary too little to tell its error")
    others = max(counts.votes / counts.tasks - 1, 1)
    room = 1 + others * value
    # A few tasks can look alike by luck, so the error is pooled with that of normal ratings.
    usual = 2 * ((1 - value) * room) ** 2 / (others * (others + 1) * (counts.tasks - 1))
    pooled = error**2 + max(usual - error**2, 0) * PRIOR_TASKS / (PRIOR_TASKS + counts.tasks - 1)
    margin = special.stdtrit(counts.tasks - 1, 0.975) * np.sqrt(pooled)
    if room < others * margin:  # Too near the floor for the z scale.
        low, high = max(value - margin, min(value, -1.0)), min(value + margin, 1.0)
    else:
        step = min(margin * (others + 1) / (room * (1 - value)), 30)
        odds = room / (1 - value) * np.exp([-step, step])
        low, high = (odds - 1) / (odds + others)
    return replace(found, low=float(low), high=float(high))
