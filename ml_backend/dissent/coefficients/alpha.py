"""Krippendorff's alpha."""

import numpy as np

from dissent.choices import Level
from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import (
    NO_PAIRS,
    ONE_LABEL,
    Coefficient,
    standard_error,
    with_interval,
)
from dissent.coefficients.distances import Metric, Nominal, Ratio, Sampled, Squared, between_sets
from dissent.domain import Ints
from dissent.domain.scale import members


def metric_of(coded: Coded, ranked: Ints | None = None, *, masi: bool = True) -> Metric:
    """Return the distance that suits the scale. Ranks are among the points `ranked`, or all."""
    level = coded.scale.level
    if coded.scale.structure:
        return Sampled(len(coded.points), coded.answers.distance)
    if coded.scale.multiple:
        return between_sets(
            [members(coded.votes.labels[value]) for value in coded.points], masi=masi
        )
    if level is Level.ORDINAL:
        totals = np.bincount(coded.point if ranked is None else ranked, minlength=len(coded.points))
        return Squared(np.cumsum(totals) - totals / 2)
    if level is Level.NOMINAL:
        return Nominal(len(coded.points))
    return Ratio(coded.points) if level is Level.RATIO else Squared(coded.points)


def alpha(coded: Coded, *, masi: bool = True) -> Coefficient:
    """Return alpha at the scale's level. For multi-select it uses MASI, or else Jaccard.

    Tasks with one vote are left out.
    """
    if not coded.counts.tasks:
        return coded.counts.undefined(NO_PAIRS)
    coded = coded.repeated
    if not coded.varies:
        return coded.counts.undefined(ONE_LABEL)
    if coded.scale.level is Level.RATIO and coded.points[0] < 0:
        return coded.counts.undefined("the ratio level does not allow negative values")
    metric, size, total = metric_of(coded, masi=masi), coded.size, len(coded.votes)
    observed = size * coded.apart(metric)
    expected = coded.to_all(metric) / (total - 1)
    if not expected.any():  # Answers can be spelt differently, and yet lie at no distance.
        return coded.counts.undefined(ONE_LABEL)
    ratio = observed.sum() / expected.sum()
    # A task's votes enter the expected distance from both sides of each pair.
    weight = 2 * expected - size * expected.sum() / total
    error = standard_error((observed - ratio * weight) / expected.sum(), weight / expected.sum())
    shares = np.bincount(coded.point) / total
    return with_interval(coded.counts, 1 - ratio, error, 1 - float(shares @ shares))
