"""Sharing a limited number of extra votes among the tasks that want them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """A task's wish for extra votes, of which `held` have been asked for already."""

    task: int
    votes: int
    need: float
    held: int = 0


def share_out(claims: Iterable[Claim], available: int) -> dict[int, int]:
    """Return how many votes each task gets. Together they never exceed `available`.

    Requests already open are kept first, so that a task does not leave the queue while someone
    may be working on it. The rest goes to the greatest need.

    >>> share_out([Claim(1, 1, need=0.2, held=1), Claim(2, 2, need=0.5), Claim(3, 1, 0.3)], 2)
    {2: 1, 3: 0, 1: 1}
    """
    ranked = sorted(claims, key=lambda claim: (-claim.need, claim.task))
    granted = {claim.task: 0 for claim in ranked}
    left = max(available, 0)
    for held_only in (True, False):
        for claim in ranked:
            wish = min(claim.votes, claim.held) if held_only else claim.votes
            more = min(wish - granted[claim.task], left)
            granted[claim.task] += more
            left -= more
    return granted
