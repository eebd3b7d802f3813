"""A figure with its uncertainty, or the reason why there is none."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from dissent.domain.arrays import Bools, Floats

FEWEST_FOR_INTERVAL = 3
TOO_FEW = f"it rests on fewer than {FEWEST_FOR_INTERVAL} tasks"
UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. What is undefined is None, and `reason` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def describe(self, style: str = "z.3f") -> str:
        """Return the figure as people read it."""
        if self.value is None:
            return f"undefined ({self.reason})"
        if self.low is None or self.high is None:
            return f"{self.value:{style}} (no interval: {self.reason})"
        return f"{self.value:{style}} (95% interval {self.low:{style}} to {self.high:{style}})"


def mean_of(values: Floats, if_none: str, limits: tuple[float, float] = UNLIMITED) -> Estimate:
    """Return a mean with its t interval, which stays within the limits of what is possible."""
    if not len(values):
        return Estimate(reason=if_none)
    mean = float(values.mean())
    if len(values) < FEWEST_FOR_INTERVAL or np.ptp(values) == 0:
        return Estimate(mean, reason="too few values, or all alike")
    margin = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(
        mean, max(mean - float(margin), limits[0]), min(mean + float(margin), limits[1])
    )


def share_of(values: Floats | Bools, if_none: str = "there is none to count") -> Estimate:
    """Return the mean of values from 0 to 1, with an interval that stays in that range.

    It is Wilson's, for as many coin tosses as would give the values' variance.
    """
    if not len(values):
        return Estimate(reason=if_none)
    mean, n = float(values.mean()), len(values)
    if n < FEWEST_FOR_INTERVAL:
        return Estimate(mean, reason=TOO_FEW)
    variance = values.var(ddof=1)
    tosses = n * mean * (1 - mean) / variance if variance > 1e-12 else n
    pull = special.stdtrit(n - 1, 0.975) ** 2 / tosses
    margin = np.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    low, high = (mean + pull / 2 + np.array([-margin, margin])) / (1 + pull)
    return Estimate(mean, float(np.clip(low, 0, mean)), float(np.clip(high, mean, 1)))


def difference(after: Estimate, before: Estimate) -> Estimate:
    """Return after - before, combining two independent intervals (Zou's method)."""
    if after.value is None or before.value is None:
        return Estimate(reason="one of the two is undefined")
    change = after.value - before.value
    if after.low is None or after.high is None or before.low is None or before.high is None:
        return Estimate(change, reason="one of the two has no interval")
    down = math.hypot(after.value - after.low, before.high - before.value)
    up = math.hypot(after.high - after.value, before.value - before.low)
    return Estimate(change, change - down, change + up)
