"""How long votes take, and when that is implausibly short."""

import numpy as np

from dissent.domain import Ints, Votes

FEWEST_TIMED = 10
FASTEST_SECONDS, FASTEST_WORDS_PER_SECOND, LONGEST_FLOOR = 1.0, 15, 5.0
FAST_SHARE_OF_OTHERS = 0.2


class Speed:
    """Times spent. A time of zero or less was not measured."""

    def __init__(self, votes: Votes, words: Ints | None) -> None:
        seconds = np.zeros(len(votes)) if votes.seconds is None else votes.seconds
        self._seconds, self._timed = seconds, seconds > 0
        logs = np.log(np.where(self._timed, seconds, 1))
        peers = np.bincount(votes.task, self._timed)[votes.task] - self._timed
        theirs = (np.bincount(votes.task, logs)[votes.task] - logs) / np.maximum(peers, 1)
        self._relative = np.where(peers > 0, np.exp(logs - theirs), np.nan)
        reading = np.zeros(votes.n_tasks) if words is None else words / FASTEST_WORDS_PER_SECOND
        self._floor = np.clip(reading, FASTEST_SECONDS, LONGEST_FLOOR)[votes.task]

    def median(self, rows: Ints) -> float | None:
        """Return the median time of some votes."""
        rows = rows[self._timed[rows]]
        return float(np.median(self._seconds[rows])) if len(rows) else None

    def too_fast(self, rows: Ints) -> str | None:
        """Return the evidence that some votes came too fast, if they did."""
        rows = rows[self._timed[rows]]
        if len(rows) < FEWEST_TIMED:
            return None
        if (hasty := np.mean(self._seconds[rows] < self._floor[rows])) > 0.5:
            return f"{hasty:.0%} of their votes came faster than the task can be read"
        relative = self._relative[rows][~np.isnan(self._relative[rows])]
        if len(relative) >= FEWEST_TIMED and np.median(relative) < FAST_SHARE_OF_OTHERS:
            return f"they take {np.median(relative):.0%} of the time that others take on a task"
        return None
