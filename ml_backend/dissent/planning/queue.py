"""The order of the queue. Label Studio serves the task with the lowest score first."""

import math
import zlib

REOPENED_BELOW = 0.1
"""Tasks that need another vote score below this and all others from it, so they come first."""
LAST_PLACE = 1.0
"""The score of an open task that waits for someone, or no longer has a reason to come early."""
UNRANKED = 0.9
"""Open tasks of which nothing is known score from this to a hundredth more."""


def placeholder(task_id: int) -> float:
    """Return the score of an open task of which nothing is known: a random place, but a fixed one.

    Label Studio looks only at tasks with a score while there are any, so every open one needs one.
    """
    return round(UNRANKED + zlib.crc32(str(task_id).encode()) / 2**32 / 100, 6)


def unvoted_score(disagreement: float | None) -> float | None:
    """Return the score of a task that wants no extra vote: its predicted agreement, if any."""
    return None if disagreement is None else round(max(1 - disagreement, REOPENED_BELOW), 4)


def reopened_score(need: float) -> float:
    """Return the score of a task that needs another vote. It ranks ahead of all others."""
    return round(0.99 * REOPENED_BELOW * (1 - math.sqrt(min(need, 1))), 4)
