"""Tasks that someone has open, and when such a task counts as abandoned.

Label Studio locks a task for whoever it is served to, until they submit or the lock expires. It
says how many locks a task has, but not whose they are or how old, and it lists expired ones too.
So their ages are worked out by watching.
"""

from collections.abc import Sequence
from typing import NamedTuple

EXPIRY_MARGIN = 0.02
"""A lock is taken for expired this share of its life early, so that no task has a place twice."""


class Lock(NamedTuple):
    """A lock that was taken between two Unix times."""

    earliest: float
    latest: float


class Locks(NamedTuple):
    """A task's locks: those of people at work, and those that only stand in others' way."""

    active: int = 0
    abandoned: int = 0


NO_LOCKS = Locks()


def follow(known: Sequence[Lock], count: int, submitted: int, new: Lock) -> list[Lock]:
    """Return a task's locks, oldest first. Those that have gone are taken to be the newest.

    Args:
        known: Its locks at the last look.
        count: How many it has now.
        submitted: How many people have submitted on it since.
        new: What is known of the age of a lock that was not there at the last look.

    >>> [lock.latest for lock in follow([Lock(0, 1), Lock(4, 5)], 2, 1, Lock(8, 9))]
    [1, 9]
    """
    kept = list(known[: max(0, min(count, len(known) - max(submitted, 0)))])
    return kept + [new] * (count - len(kept))


def holds_of(locks: Sequence[Lock], now: float, patience: float, lifetime: float) -> Locks:
    """Sort the locks that have not expired by whether they are older than `patience` seconds.

    >>> holds_of([Lock(0, 1), Lock(60, 61), Lock(99, 100)], 100, patience=30, lifetime=90)
    Locks(active=1, abandoned=1)
    """
    live = [lock for lock in locks if now - lock.earliest < lifetime * (1 - EXPIRY_MARGIN)]
    abandoned = sum(now - lock.latest >= patience for lock in live)
    return Locks(len(live) - abandoned, abandoned)
