"""Dissent beside the simple rules: quality against votes spent, and what the best rule needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dissent.choices import Goal
from dissent.domain import Estimate, Floats, mean_of, share_of
from dissent.replay.scoring import Judge, Result

DISSENT = "Dissent"
DRAWS = 1000


@dataclass(frozen=True)
class Point:
    """A policy's `quality`: the share of labels that are right, or the error of the shares."""

    policy: str
    votes_per_task: float
    quality: Estimate


@dataclass(frozen=True)
class Match:
    """What it takes the best of some rules to do as well as Dissent.

    A team can use one rule on some tasks and another on the rest, so such mixes count too.

    Attributes:
        rule: That rule, or the two of the mix.
        votes_range: The 95% interval of `votes`, for the luck of which tasks there are.
        reached: If not, no rule does as well, and `votes` is what the closest one spends.
    """

    rule: str
    votes: int
    votes_range: list[int]
    reached: bool


def point(policy: str, result: Result, judge: Judge, goal: Goal) -> Point:
    """Return a result's place on the chart."""
    scores = judge.scores(result, goal)[judge.judged]
    quality = mean_of(-scores, "no tasks", (0, 2)) if goal is Goal.SHARES else share_of(scores)
    return Point(policy, float(result.votes.mean()), quality)


def curve(
    ours: Sequence[Result], rules: Mapping[str, Result], judge: Judge, goal: Goal
) -> list[Point]:
    """Return the points of Dissent and of each rule."""
    named = [*((DISSENT, result) for result in ours), *rules.items()]
    return [point(policy, result, judge, goal) for policy, result in named]


def cheapest(
    votes: Floats, scores: Floats, target: float, *, unvoted: bool = False
) -> tuple[float, list[int]]:
    """Return the fewest votes at which a mix of two rules reaches a score, and those rules.

    A mix may leave some tasks `unvoted` only if Dissent did too.

    >>> cheapest(np.array([1.0, 2.0, 3.0]), np.array([0.5, 0.5, 1.0]), 0.75)
    (2.0, [0, 2])
    """
    target = min(target, scores.max())
    above = np.flatnonzero(scores >= target - 1e-12)
    rise = np.maximum(scores[above, None] - scores, 1e-12)
    mixes = (scores < target - 1e-12) & ((votes > 0) | unvoted)
    weight = np.where(mixes, (target - scores) / rise, 1.0)
    costs = weight * votes[above, None] + (1 - weight) * votes
    dear, cheap = divmod(int(costs.argmin()), len(votes))
    return float(costs.min()), [cheap] * bool(weight[dear, cheap] < 1 - 1e-9) + [int(above[dear])]


def match(ours: Result, rules: Mapping[str, Result], judge: Judge, goal: Goal) -> Match:
    """Compare on the same tasks, so that their luck is shared."""
    results, judged = [ours, *rules.values()], judge.judged
    scores = np.array([judge.scores(result, goal)[judged] for result in results])
    votes = np.array([result.votes.sum() for result in rules.values()], dtype=float)
    means, spread = scores.mean(axis=1), np.cov(scores, ddof=0) / judged.sum()
    drawn = np.random.default_rng(0).multivariate_normal(means, spread, DRAWS, method="eigh")
    reach = partial(cheapest, votes, unvoted=not ours.votes.all())
    needed, best = reach(means[1:], means[0])
    low, high = np.quantile([reach(x[1:], x[0])[0] for x in drawn], [0.025, 0.975])
    ends = [round(min(low, needed)), round(max(high, needed))]
    name = " mixed with ".join(list(rules)[place] for place in reversed(best))
    return Match(name, round(needed), ends, bool(means[0] <= means[1:].max() + 1e-12))
