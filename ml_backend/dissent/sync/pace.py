"""How much one pass asks of Label Studio.

Every request of ours competes with the annotators'. So while votes keep coming, a pass writes flags
and reopens tasks, and of everything else takes one short turn. The rest waits for a lull.
"""

from dataclasses import dataclass
from typing import Any, Literal

Chore = Literal["reasons", "disagreement", "predictions", "recommended", "drafts"]
_TURNS: tuple[Chore, ...] = (
    "reasons",
    "disagreement",
    "predictions",
    "reasons",
    "disagreement",
    "recommended",
    "drafts",
)
LULL_SECONDS, LONGEST_LULL_SECONDS, TASKS_A_SECOND = 6, 60, 100
"""A lull is a time with no new vote. A large project, whose writes are long, needs a long one."""
OVERDUE_SECONDS = 3600
"""If there has been no lull for this long, one pass does everything anyway."""


@dataclass(frozen=True)
class Pace:
    """A pass's allowance. By default it does everything.

    Attributes:
        turn: While people vote, how many passes have been gentle so far.
        rare: Passes like this one are far apart, so it gives every chore a turn.
    """

    turn: int | None = None
    rare: bool = False

    @classmethod
    def after(cls, report: dict[str, Any], now: float) -> "Pace":
        """Return the pace for a worker's pass, given the last pass's report."""
        lull = min(max(report.get("tasks", 0) / TASKS_A_SECOND, LULL_SECONDS), LONGEST_LULL_SECONDS)
        voting = now - report.get("voted_at", 0) < lull
        overdue = now - report.get("full_at", 0) > OVERDUE_SECONDS
        turn = report.get("turn", 0) + 1 if voting and not overdue else None
        return cls(turn, rare=bool(report.get("focus")))

    @property
    def gentle(self) -> bool:
        """Whether people are voting."""
        return self.turn is not None

    def allows(self, chore: Chore) -> bool:
        """Say whether this pass gets to something that is not urgent."""
        return self.turn is None or self.rare or _TURNS[self.turn % len(_TURNS)] == chore

    def seconds(self, *, urgent: bool) -> float:
        """Return how long one kind of write may go on. The rest waits for a fresh pull."""
        if self.gentle:
            return 0.5 if urgent else 0.25
        return 8
