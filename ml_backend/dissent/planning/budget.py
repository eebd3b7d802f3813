"""Sharing a limited number of extra votes among the tasks that want them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

HOLDING = 2.0
"""An open request gives way only to one that is worth this many times as much."""
EARLY_SHARE = 0.25
"""Of a tight budget, started tasks get this much of their share at once. The rest waits until few
tasks lack a first vote, when the model is at its best and can choose among them all."""


class VoteRequest(NamedTuple):
    """A task's wish for extra votes, of which `held` have been asked for already.

    Attributes:
        owed: They are due whatever the votes so far say, and so come before all others.
        pressing: They may be paid for from the reserve.
        in_hand: So many of them someone is working on. They never give way to a better request.
    """

    task: int
    votes: int
    need: float
    held: int = 0
    owed: bool = False
    pressing: bool = False
    in_hand: int = 0


def share_out(requests: Iterable[VoteRequest], available: int, reserve: int = 0) -> dict[int, int]:
    """Return how many votes each task gets. Together they never exceed `available`.

    Args:
        requests: The wishes.
        available: What is left of the budget.
        reserve: How much of that only open requests, and owed or pressing requests, may use.

    >>> share_out([VoteRequest(1, 1, 0.2, held=1), VoteRequest(2, 2, 0.3)], 2)
    {2: 1, 1: 1}
    """
    ranked = sorted(requests, key=lambda request: (-request.need, request.task))
    granted = {request.task: 0 for request in ranked}
    parts, committed = [], 0
    for request in ranked:
        in_hand = min(request.votes, request.in_hand)
        held = max(in_hand, min(request.votes, request.held))
        committed += request.votes if request.owed or request.pressing else held
        parts.append((0, -request.need, request.task, in_hand))
        parts.append(
            (1 if request.owed else 3, -request.need * HOLDING, request.task, held - in_hand)
        )
        parts.append((2 if request.owed else 3, -request.need, request.task, request.votes - held))
    left = max(0, min(available, max(available - reserve, committed)))
    for _, _, task, votes in sorted(parts):
        more = min(votes, left)
        granted[task] += more
        left -= more
    return granted


def reserve_for(budget: int, later: float, so_far: float, later_owed: int = 0) -> int:
    """Return how much of a budget to keep for tasks that have no vote yet.

    That is all but the `EARLY_SHARE`, and no more than those tasks are likely to need.

    Args:
        budget: The whole of it.
        later: The extra votes recommended for those tasks.
        so_far: The same for the tasks that have been started.
        later_owed: Extra votes that the tasks without a vote will be due in any case.

    >>> reserve_for(100, later=300, so_far=100), reserve_for(1000, later=300, so_far=100)
    (93, 300)
    """
    share = math.floor(budget * (1 - EARLY_SHARE * so_far / (later + so_far))) if later else 0
    return max(later_owed, min(share, math.ceil(later)))
