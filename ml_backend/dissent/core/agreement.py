"""Krippendorff's alpha, for any number of votes on each task."""

import numpy as np
from scipy import sparse

from dissent.core.arrays import Floats
from dissent.core.estimate import Estimate
from dissent.core.level import Level
from dissent.core.votes import Votes

MIN_TASKS_FOR_INTERVAL = 5
Z_95 = 1.96


def _distances(
    level: Level, points: Floats, totals: Floats, counts: sparse.csr_array
) -> tuple[Floats, Floats]:
    """Return each task's sum of distances between its votes, and each point's to all votes."""
    size = counts.sum(axis=1)
    if level is Level.NOMINAL:
        return size**2 - counts.power(2).sum(axis=1), totals.sum() - totals
    if level is Level.RATIO:
        sums = points[:, None] + points
        table = np.square((points[:, None] - points) / np.where(sums == 0, 1, sums))
        return (counts * (counts @ table)).sum(axis=1), table @ totals
    place = np.cumsum(totals) - totals / 2 if level is Level.ORDINAL else points
    place = place - np.average(place, weights=totals)
    within = 2 * (size * (counts @ place**2) - (counts @ place) ** 2)
    return within, totals.sum() * place**2 + totals @ place**2


def krippendorff_alpha(votes: Votes, level: Level) -> Estimate:
    """Return alpha: 1 is perfect agreement, 0 is chance, and below 0 is worse than chance.

    Tasks with one vote are left out. The interval treats tasks as a random sample.

    >>> votes = Votes.from_rows([(0, "a", 0), (0, "b", 0), (1, "a", 1), (1, "b", 1)], 2)
    >>> krippendorff_alpha(votes, Level.NOMINAL).value
    1.0
    """
    votes = votes.of_tasks(votes.per_task() > 1)
    if not len(votes):
        return Estimate(reason="no task has two votes")
    points, point = np.unique(votes.value, return_inverse=True)
    if len(points) == 1:
        return Estimate(reason="every vote is the same label")
    counts = sparse.csr_array((np.ones(len(votes)), (votes.task, point)))
    size, total = votes.per_task(), len(votes)
    within, to_all = _distances(level, points, counts.sum(axis=0), counts)
    observed, expected = within / (size - 1), counts @ to_all / (total - 1)
    ratio = observed.sum() / expected.sum()
    if votes.n_tasks < MIN_TASKS_FOR_INTERVAL or ratio == 0:
        return Estimate(float(1 - ratio), reason="too few tasks, or no disagreement at all")
    influence = observed - ratio * (2 * expected - size * expected.sum() / total)
    margin = Z_95 * influence.std(ddof=1) * np.sqrt(votes.n_tasks) / expected.sum()
    return Estimate(float(1 - ratio), float(1 - ratio - margin), float(min(1 - ratio + margin, 1)))
