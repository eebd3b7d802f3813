"""Krippendorff's alpha where doubtful tasks were given more votes.

Alpha on all such votes is too low. So each task counts as if it had only its planned votes: those
that were due whatever the others said. Where one was planned, it counts as if it had two. A second
vote that was bought says how far the first is from a colleague's. Where none was, a model says it,
corrected by its own errors on like tasks. Where a task that looks easy gets a second vote only in
the audit sample, that sample is the correction.
"""

from dataclasses import replace

import numpy as np

from dissent.coefficients.alpha import alpha, metric_of
from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import TINY, Coefficient, standard_error, with_interval
from dissent.coefficients.distances import Metric, group_sums
from dissent.domain import Floats, Ints, Scale
from dissent.domain.colleagues import Colleagues
from dissent.domain.estimate import difference

BANDS = 5
"""The model's errors are measured in so many bands of the distance that it expects."""
MODEL_ERROR = 0.3
"""Before it is measured, the model is taken to be off in a band by about this share."""
CLEAR_GAP, EXAMPLES = 0.05, 32


def corrected_alpha(known: Colleagues, scale: Scale) -> Coefficient:
    """Return what alpha would be if no task's votes had depended on what they said.

    Second votes mislead if they were chosen by something that today's model does not know. The
    planned votes cannot, so where the two clearly differ, those alone count.
    """
    found, safe = _estimate(known.in_pairs(), scale), _estimate(known.where(known.planned), scale)
    change = difference(found, safe)
    return safe if (change.low or 0) > CLEAR_GAP or (change.high or 0) < -CLEAR_GAP else found


def _estimate(known: Colleagues, scale: Scale) -> Coefficient:
    coded, planned = Coded(known.votes, scale), known.planned
    if not coded.counts.tasks or not coded.varies:
        return alpha(coded)
    task, point = coded.votes.task, coded.point
    own = coded.by_task(planned.astype(float))[task]
    weight: Ints = np.where(own > 1, 1, 2) * planned.astype(int)
    sample = np.repeat(np.arange(len(task)), weight)
    metric, nowhere = metric_of(coded, point[sample]), np.zeros_like(sample)
    to_all = metric.totals(nowhere, point[sample], point[sample])
    expected = np.bincount(task[sample], to_all) / (len(sample) - 1)
    if expected.sum() < TINY:
        return alpha(coded)

    others = group_sums(task) - 1
    seen = metric.totals(task, point, point) / np.maximum(others, 1)
    guess = known.apart
    if guess is None:
        guess = _expected_distance(metric, point, known.chosen, known.chances)
    filled, moves, doubt = _fill(seen, guess, weight * (others > 0), weight * (others == 0))
    observed = coded.by_task(weight * filled)
    ratio = observed.sum() / expected.sum()
    # A task's votes enter the expected distance from both sides of each pair.
    share = 2 * expected / expected.sum() - coded.by_task(1.0 * weight) / len(sample)
    influence = (observed + coded.by_task(moves)) / expected.sum() - ratio * share
    error = np.hypot(standard_error(influence, share), doubt / expected.sum())
    shares = np.bincount(point, weight) / len(sample)
    found = with_interval(coded.counts, 1 - ratio, error, 1 - float(shares @ shares))
    return replace(found, tasks=coded.votes.n_tasks, votes=len(task))


def _expected_distance(metric: Metric, point: Ints, chosen: Ints, chances: Floats) -> Floats:
    """Return how far each vote is expected to be from a colleague's, by examples of classes."""
    used, place = np.unique(chosen, return_inverse=True)
    rng = np.random.default_rng(0)
    examples = np.array([rng.choice(point[chosen == each], (2, EXAMPLES)) for each in used])
    first, second = np.broadcast_arrays(examples[:, None, 0], examples[None, :, 1])
    apart = metric.between(first.ravel(), second.ravel()).reshape(first.shape).mean(axis=2)
    found: Floats = np.sum(apart[place] * chances[:, used], axis=1) + TINY
    return found


def _fill(
    seen: Floats, guess: Floats, measured: Ints, missing: Ints
) -> tuple[Floats, Floats, float]:
    """Fill in the distances that are missing. The last two arguments are each vote's weight.

    Returns:
        Each vote's distance, how much its own moves the sum of those that were filled in, and the
        standard error of that sum which is left for want of measurements.
    """
    guess = guess * (measured @ seen) / (measured @ guess)
    if not missing.any() or not guess.any():
        return seen, np.zeros_like(seen), 0.0
    edges = np.quantile(guess[measured + missing > 0], np.arange(1, BANDS) / BANDS)
    band, error = np.searchsorted(edges, guess), seen - guess

    def in_band(values: Floats) -> Floats:
        return np.bincount(band, values, BANDS).astype(float)

    tested, untested = in_band(measured * guess), in_band(missing * guess)
    # Like a count's, a distance's variance grows with its mean. Each pair has a weight of 2.
    noise = 2 * (measured @ error**2) / tested.sum()
    trust = MODEL_ERROR**2 / np.maximum(MODEL_ERROR**2 * tested + noise, TINY)
    off, left = trust * in_band(measured * error), untested * (1 - trust * tested)
    leverage = (untested * trust)[band] + left.sum() / tested.sum()
    own_part = np.minimum(2 * guess * trust[band], 0.5)  # Its pair has pulled its band to itself.
    moves = measured * leverage * (error - off[band] * guess) / (1 - own_part)
    filled = np.where(missing > 0, guess * (1 + off[band]), seen)
    return filled, moves, MODEL_ERROR * float(np.linalg.norm(left))
