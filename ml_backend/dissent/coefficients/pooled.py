"""Observed agreement, Fleiss' kappa and Gwet's AC, for any number of votes on each task.

As in Gwet's generalisation, every task counts alike, and a task with one vote counts towards how
common each label is.
"""

from dataclasses import asdict, replace
from typing import Literal

import numpy as np

from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import (
    NO_PAIRS,
    ONE_LABEL,
    Coefficient,
    standard_error,
    with_interval,
)
from dissent.coefficients.distances import Linear, Metric, Nominal, Squared
from dissent.domain import Floats, share_of

Weights = Literal["plain", "linear", "quadratic"]


def weighted(points: Floats, weights: Weights) -> Metric:
    """Return the distance for a weighting. It is 1 between the scale's two ends."""
    if weights == "plain":
        return Nominal(len(points))
    places = (points - points[0]) / (points[-1] - points[0])
    return Linear(places) if weights == "linear" else Squared(places)


def observed(coded: Coded) -> Coefficient:
    """Return the share of a task's pairs of votes that agree, averaged over tasks."""
    if not coded.counts.tasks:
        return coded.counts.undefined(NO_PAIRS)
    return replace(coded.counts, **asdict(share_of(1 - coded.differing[coded.paired])))


def _corrected(coded: Coded, apart: Floats, chance: float, slope: Floats) -> Coefficient:
    """Return 1 - observed / chance disagreement.

    Args:
        coded: The votes.
        apart: Each task's observed disagreement.
        chance: The disagreement expected by chance.
        slope: How `chance` grows with each label's prevalence.
    """
    mean = apart[coded.paired].mean()
    ratio = mean / chance
    on_mean = np.where(coded.paired, apart - mean, 0) / coded.counts.tasks
    own = coded.by_task(slope[coded.point]) / coded.size
    on_chance = (own - own.mean()) / len(own) / chance
    error = standard_error(on_mean / chance - ratio * on_chance, on_chance + 1 / len(own))
    return with_interval(coded.counts, 1 - ratio, error, 1 - float(np.sum(coded.prevalence**2)))


def fleiss_kappa(coded: Coded) -> Coefficient:
    """Return Fleiss' kappa. With two votes on each task it is Scott's pi."""
    if not coded.counts.tasks or not coded.varies:
        return coded.counts.undefined(ONE_LABEL if coded.counts.tasks else NO_PAIRS)
    shares = coded.prevalence
    return _corrected(coded, coded.differing, 1 - float(shares @ shares), -2 * shares)


def gwet(coded: Coded, weights: Weights = "plain") -> Coefficient:
    """Return Gwet's AC1, or with weights AC2. It stays high when one label is very common."""
    if not coded.counts.tasks or not coded.varies:
        return coded.counts.undefined(ONE_LABEL if coded.counts.tasks else NO_PAIRS)
    metric, shares, labels = weighted(coded.points, weights), coded.prevalence, len(coded.points)
    every = np.arange(labels)
    credit = labels**2 - metric.totals(np.zeros_like(every), every, every).sum()
    factor = credit / (labels * (labels - 1))
    apart = coded.differing if weights == "plain" else coded.apart(metric)
    return _corrected(coded, apart, 1 - factor * (1 - float(shares @ shares)), 2 * factor * shares)
