"""Cohen's kappa, for each pair of annotators and averaged over pairs (Light's kappa)."""

from dataclasses import dataclass, replace

import numpy as np

from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import (
    NO_PAIRS,
    ONE_LABEL,
    TINY,
    Coefficient,
    standard_error,
    with_interval,
)
from dissent.coefficients.distances import group_sums
from dissent.coefficients.pooled import Weights, weighted
from dissent.domain import Floats, Ints
from dissent.domain.arrays import pairs_within

ENOUGH_SHARED = 10
"""Kappa on fewer shared tasks is biased towards 0, so such pairs stay out of the average."""
MOST_ROWS = 2_500_000
"""With more pairs of votes, annotators are dealt into groups and compared only within those."""


@dataclass(frozen=True)
class _Fit:
    """Each pair's kappa (NaN if undefined), and how much leaving out each row lowers it."""

    kappa: Floats
    chance: Floats
    raised: Floats


class Pairs:
    """One row for each two annotators and each task that both voted on.

    Attributes:
        people: Each pair's two annotators.
        shared: Each pair's number of tasks.
        complete: False if there were too many pairs, and these are a random part of them.
    """

    def __init__(self, coded: Coded, *, keep_all: bool = False) -> None:
        self._coded, votes = coded, coded.votes
        everyone = len(votes.annotators)
        self._groups = int(np.ceil(np.sum(coded.size * (coded.size - 1) / 2) / MOST_ROWS)) or 1
        self.complete = self._groups == 1
        dealt = np.random.default_rng(0).permutation(everyone) % self._groups
        unit = votes.task * self._groups + dealt[votes.annotator]
        order = np.argsort(unit * everyone + votes.annotator, kind="stable")
        first, second = (order[i] for i in pairs_within(np.unique(unit, return_counts=True)[1]))
        key = votes.annotator[first] * everyone + votes.annotator[second]
        by_pair = np.argsort(key)
        keys, shared = np.unique(key, return_counts=True)
        self._fewest = min(ENOUGH_SHARED, -(-int(shared.max(initial=0)) // 2))
        kept = shared >= (1 if keep_all else self._fewest)
        rows = by_pair[np.repeat(kept, shared)]
        self._left_out = int((~kept).sum())
        self.people: Ints = np.column_stack(np.divmod(keys[kept], max(everyone, 1)))
        self.shared: Ints = shared[kept]
        self._pair = np.repeat(np.arange(len(self.shared)), self.shared)
        self._first, self._second = first[rows], second[rows]

    def _fit(self, weights: Weights) -> _Fit:
        pair, metric = self._pair, weighted(self._coded.points, weights)
        x, y = self._coded.point[self._first], self._coded.point[self._second]
        n, apart = self.shared[pair], metric.between(x, y)
        touching = metric.totals(pair, x, y)
        crossed, total = group_sums(pair, touching), group_sums(pair, apart)
        touching += metric.totals(pair, y, x)
        crossed[crossed < TINY * n] = np.nan
        ratio, rest = n * total / crossed, crossed - touching + apart
        without = np.divide((n - 1) * (total - apart), rest, out=ratio.copy(), where=rest > 1e-9)
        starts = np.cumsum(self.shared) - self.shared
        return _Fit(1 - ratio[starts], crossed[starts] / self.shared**2, without - ratio)

    def observed(self) -> Floats:
        """Return the share of each pair's tasks on which they agree."""
        same = self._coded.point[self._first] == self._coded.point[self._second]
        return np.bincount(self._pair, same, len(self.shared)) / self.shared

    def each(self, weights: Weights, wanted: Ints) -> list[Coefficient]:
        """Return the kappa of some pairs."""
        counts = [Coefficient(tasks=n, votes=2 * n) for n in self.shared[wanted].tolist()]
        if not counts or not self._coded.varies:
            return [each.undefined(ONE_LABEL) for each in counts]
        fit, ends, found = self._fit(weights), np.cumsum(self.shared), []
        for pair, each in zip(wanted, counts, strict=True):
            rows = slice(ends[pair] - each.tasks, ends[pair])
            if np.isnan(fit.kappa[pair]) or each.tasks < 2:
                found.append(each.undefined(ONE_LABEL if each.tasks > 1 else "one shared task"))
            else:
                error = standard_error(fit.raised[rows])
                found.append(with_interval(each, fit.kappa[pair], error, fit.chance[pair]))
        return found

    def average(self, weights: Weights) -> Coefficient:
        """Return the mean kappa of the pairs that share enough tasks."""
        coded = self._coded
        if not len(self.shared) or not coded.varies:
            return coded.counts.undefined(ONE_LABEL if len(self.shared) else NO_PAIRS)
        if self.shared.max() < 2:
            return coded.counts.undefined("no two annotators share more than one task")
        fit = self._fit(weights)
        used = ~np.isnan(fit.kappa) & (self.shared > 1)
        if not used.any():
            return coded.counts.undefined("every pair that shares tasks gave them all one label")
        rows, kappa, shared = used[self._pair], fit.kappa[used], self.shared[used]
        tasks, task = np.unique(coded.votes.task[self._first[rows]], return_inverse=True)
        voted = np.zeros(len(coded.votes), dtype=bool)
        voted[self._first[rows]] = voted[self._second[rows]] = True
        counts = Coefficient(tasks=len(tasks), votes=int(voted.sum()), note=self._note(shared))
        n, raised = self.shared[self._pair], np.nan_to_num(fit.raised)
        mean_raised = group_sums(self._pair, raised) / n
        moved = ((raised - mean_raised) * np.sqrt((n - 1) / n))[rows]
        error = float(np.linalg.norm(np.bincount(task, moved))) / len(kappa)
        value, chance = float(kappa.mean()), fit.chance[used].mean()
        if len(kappa) == 1 or value > 1 - TINY:
            return with_interval(counts, value, error, chance)
        # Averaging many pairs shrinks the error but not each pair's bias, so the interval is
        # centred on the jackknife's unbiased value.
        bias = float(np.sum((raised * (n - 1) / n)[rows])) / len(kappa)
        found = with_interval(counts, min(max(value + bias, -1), (1 + value) / 2), error, chance)
        if found.low is None or found.high is None:
            return replace(found, value=value)
        return replace(found, value=value, low=min(found.low, value), high=max(found.high, value))

    def _note(self, shared: Ints) -> str | None:
        if len(self._coded.votes.annotators) == 2:
            return None
        note = f"Mean of {len(shared):,} pairs of annotators"
        if self._left_out:
            note += f" that share {self._fewest} tasks or more"
        if self._groups > 1:
            note += f", from a random 1 in {self._groups} of all pairs"
        if np.median(shared) < 2 * ENOUGH_SHARED:
            note += f"; with about {np.median(shared):.0f} tasks a pair, kappa is likely too low"
        return f"{note}."
