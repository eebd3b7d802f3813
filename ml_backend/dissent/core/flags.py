"""Flags: whether a task's votes have settled it, and its place in the queue."""

from dataclasses import dataclass
from enum import StrEnum

from dissent.core.predictor import CONFIDENCE

REOPENED_BELOW = 0.1
"""Tasks that need another vote score below this and all others from it, so they come first."""


class Flag(StrEnum):
    """What a task's votes say so far. A task without votes has no flag."""

    NEEDS_MORE = "needs_more"
    CONTESTED = "contested"
    SETTLED = "settled"


@dataclass(frozen=True)
class Verdict:
    """A task's flag.

    Attributes:
        wanted: How many more votes to ask for now.
        need: From 0 to 1, how much the next vote matters.
        by_count: True if the counts alone demand the votes, whatever a model says.
    """

    flag: Flag | None
    wanted: int = 0
    need: float = 0.0
    by_count: bool = False


def judge(counts: list[int], doubt: float, min_votes: int, max_votes: int) -> Verdict:
    """Flag a task from its votes for each class, and the chance that its leader will lose.

    >>> judge([1, 1], 0.02, min_votes=1, max_votes=5).flag.value
    'needs_more'
    >>> judge([3, 2], 0.0, min_votes=1, max_votes=5).flag.value
    'contested'
    """
    votes = sum(counts)
    if votes == 0:
        return Verdict(None)
    first, second, *_ = [*sorted(counts, reverse=True), 0]
    tied = first == second
    need = max(doubt, 0.5) if tied else doubt
    if votes < min_votes:
        return Verdict(Flag.NEEDS_MORE, min_votes - votes, need, by_count=True)
    if votes < max_votes:
        if need > 1 - CONFIDENCE:
            return Verdict(Flag.NEEDS_MORE, 1, need, by_count=tied)
        return Verdict(Flag.SETTLED)
    split = second > 0 and (first - second <= 1 or 2 * first <= votes)
    return Verdict(Flag.CONTESTED if split else Flag.SETTLED)


def priority(verdict: Verdict, disagreement: float | None) -> float | None:
    """Return a task's score, which Label Studio serves lowest first, or None if it has no claim.

    Before any vote it is the predicted agreement. A task that needs more ranks ahead, by need.
    """
    if verdict.flag is Flag.NEEDS_MORE:
        return round(0.99 * REOPENED_BELOW * (1 - verdict.need), 3)
    if disagreement is None:
        return None
    return round(max(1 - disagreement, REOPENED_BELOW), 4)
