"""The audit sample: random tasks that get a fixed number of votes, whatever those say.

Doubtful tasks get more votes, so figures over all votes overstate disagreement. These do not.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from dissent.domain import Bools, Votes

AUDIT_SHARE, AUDIT_VOTES = 0.1, 3
FEWEST_TASKS = 10
"""A smaller sample would cost votes and show nothing."""
MOST_OF_BUDGET = 0.5
COMPLETE_FROM = 0.9
"""Until this share of its started tasks have a second vote, those that do may not be random."""
BIASING_SHARE = 0.02
"""Fewer extra votes than this share of the comparable ones move a figure less than luck moves a
small sample's."""


@dataclass(frozen=True)
class Audit:
    """Which tasks are in the sample. Each is drawn by a hash, so raising `share` only adds some."""

    salt: str = ""
    share: float = 0.0
    votes: int = AUDIT_VOTES

    def _draw(self, task_id: object, purpose: bytes) -> float:
        data = f"{self.salt} {task_id}".encode(errors="replace")
        return int.from_bytes(hashlib.blake2b(data, digest_size=6, person=purpose).digest()) / 2**48

    def has(self, task_id: object) -> bool:
        """Say whether a task is in the sample."""
        return self.share > 0 and self._draw(task_id, b"audit") < self.share

    def among(self, task_ids: Sequence[object]) -> Bools:
        """Return which of the tasks are in the sample."""
        return np.array([self.has(task_id) for task_id in task_ids], dtype=bool)

    def unless_tiny(self, task_ids: Sequence[object]) -> Audit:
        """Return the sample, or none if luck has drawn fewer than `FEWEST_TASKS` of the tasks."""
        drawn = islice(filter(self.has, task_ids), FEWEST_TASKS)
        return self if len(list(drawn)) == FEWEST_TASKS else replace(self, share=0.0)

    def place(self, task_id: object, scores: Sequence[float]) -> float:
        """Return a score at a random place among the sorted scores of other tasks."""
        at = self._draw(task_id, b"place") * (len(scores) - 1)
        return round(float(np.interp(at, np.arange(len(scores)), scores)), 4)

    def first_votes(self, votes: Votes, sampled: Bools) -> Votes:
        """Return the sampled tasks' first votes: those that were due whatever they said."""
        votes = votes.in_order_cast()
        return votes.where(sampled[votes.task] & (votes.turns() < self.votes))


def plan_audit(
    salt: str, share: float, tasks: int, min_votes: int, max_votes: int, budget: float
) -> Audit:
    """Return the sample, cut down to cost at most `MOST_OF_BUDGET`, or empty if too small.

    >>> plan_audit("", 0.1, tasks=10_000, min_votes=1, max_votes=5, budget=1000).share
    0.025
    """
    votes = min(AUDIT_VOTES, max_votes)
    if cost := max(votes - min_votes, 0) * tasks:
        share = min(share, MOST_OF_BUDGET * budget / cost)
    return Audit(salt, share if votes > 1 and share * tasks >= FEWEST_TASKS else 0.0, votes)


def is_complete(first_votes: Votes) -> bool:
    """Say whether the sample's tasks that have two votes or more can stand for all tasks."""
    sizes = first_votes.per_task()
    return bool((sizes > 1).sum() >= max(COMPLETE_FROM * (sizes > 0).sum(), 1))


def is_biased(votes: Votes, extra: int) -> bool:
    """Say whether so many of the votes are extra ones that figures on all of them mislead."""
    sizes = votes.per_task()
    return bool(extra >= max(BIASING_SHARE * sizes[sizes > 1].sum(), 1))
