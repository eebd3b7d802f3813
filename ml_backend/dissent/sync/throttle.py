"""When a pass writes what it has to, and how much it plans.

Every request of ours competes with the annotators'. So while votes keep coming, a pass writes flags
and reopens tasks, and now and then gives something else a short turn. The rest waits for a lull.

A plan of every task takes seconds in a large project. Between two of those, a pass plans the tasks
that have changed and those that are next in line for a vote. All others keep what they hold.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from dissent.annotators.roster import Roster
from dissent.planning.planner import Plan
from dissent.planning.snapshot import Snapshot
from dissent.store.records import PartialPlan, Project, SyncState

Item = TypeVar("Item")
Chore = Literal[
    "reasons",
    "disagreement",
    "consensus",
    "confidence",
    "final",
    "predictions",
    "recommended",
    "drafts",
    "slow work",
]
"""Slow work has no turn: comparing every task, and rewriting or renaming predictions in bulk."""
_OFTEN = ("reasons", "disagreement")
_TURNS = (
    *_OFTEN,
    "predictions",
    "final",
    *_OFTEN,
    "recommended",
    "drafts",
    "consensus",
    "confidence",
)
PASSES_A_TURN, OPEN_FOR_EACH = 2, 3
LULL_SECONDS, LONGEST_LULL_SECONDS, LULL_TASKS_A_SECOND = 6, 60, 100
"""A lull is a time with no new vote. A large project, whose writes are long, needs a long one."""
OVERDUE_SECONDS = 3600
"""If there has been no lull for this long, one pass does everything anyway."""
BREATH_SECONDS = 0.1
"""Between throttled writes, so that an annotator's request meets one of them at most."""
LARGE, NEXT_IN_LINE, MOST_IN_PART = 2000, 200, 2000
TASKS_A_SECOND, SHORTEST_SECONDS, LONGEST_SECONDS = 400, 30, 300
"""Every task is planned again after a second for each so many tasks."""


@dataclass
class Turn(Generic[Item]):
    """Yields writes until its time is up, and at least one. The rest wait for a fresh pull."""

    writes: Sequence[Item]
    progress: Callable[[int, int], None]
    seconds: float
    pause: float
    done: int = 0

    def __iter__(self) -> Iterator[Item]:
        deadline = time.monotonic() + self.seconds
        for write in self.writes:
            yield write
            self.done += 1
            self.progress(self.done, len(self.writes))
            if self.finished or time.monotonic() > deadline:
                return
            time.sleep(self.pause)

    @property
    def finished(self) -> bool:
        """Whether none is left."""
        return self.done == len(self.writes)


@dataclass(frozen=True)
class Throttle:
    """A pass's allowance. By default it does everything.

    Attributes:
        turn: While people vote, how many passes have been throttled so far.
        rare: Passes like this one are far apart, so it gives every chore a turn.
        in_worker: Nobody waits for it to do everything.
        running_dry: Few tasks are open, so slow reopening would keep people waiting.
    """

    turn: int | None = None
    rare: bool = False
    in_worker: bool = False
    running_dry: bool = False

    @classmethod
    def for_worker(cls, project: Project, now: float) -> Throttle:
        """Return the allowance that follows the project's last pass."""
        last, tasks = project.sync, project.tally.tasks
        lull = min(max(tasks / LULL_TASKS_A_SECOND, LULL_SECONDS), LONGEST_LULL_SECONDS)
        voting = now - last.voted_at < lull and now - last.full_at <= OVERDUE_SECONDS
        return cls(last.turn + 1 if voting else None, last.partial is not None, in_worker=True)

    @property
    def members_patience(self) -> int:
        """One part in so many of Label Studio's time goes on listing its users. 0 always lists."""
        return self.in_worker * (20 if self.turn is None else 120)

    def allows(self, chore: Chore) -> bool:
        """Say whether this pass gets to something that is not urgent."""
        if self.turn is None:
            return True
        turn, resting = divmod(self.turn, PASSES_A_TURN)
        return chore in _TURNS if self.rare else not resting and _TURNS[turn % len(_TURNS)] == chore

    def turn_for(
        self, writes: Sequence[Item], progress: Callable[[int, int], None], *, urgent: bool
    ) -> Turn[Item]:
        """Return one kind of write, with the time that it may take."""
        if self.turn is None or (urgent and self.running_dry):
            return Turn(writes, progress, 8, 0)
        return Turn(writes, progress, 0.5 if urgent else 0.25, BREATH_SECONDS)

    def with_queue(self, open_tasks: int, roster: Roster) -> Throttle:
        """Return the allowance, given how many tasks are open in Label Studio."""
        return replace(self, running_dry=open_tasks < OPEN_FOR_EACH * len(roster.people))

    def part(
        self,
        project: Project,
        roster: Roster,
        changed: Collection[int],
        *,
        voted: bool,
        review: str = "",
    ) -> PartialPlan | None:
        """Return the tasks to plan, with those that have changed, or None if all must be."""
        last, is_busy = project.sync.partial, voted or self.turn is not None
        if not (last and self.in_worker and is_busy) or project.training_asked:
            return None
        tasks = sorted({*last.tasks, *changed})
        same = (last.options, last.roster) == (project.options, sorted(roster.people))
        stands = (
            same
            and last.review == review
            and time.time() < last.until
            and len(tasks) <= MOST_IN_PART
        )
        return replace(last, tasks=tasks) if stands else None

    def after(self, state: SyncState) -> SyncState:
        """Return a project's state with this pass noted in it."""
        if self.turn is None:
            return replace(state, put_off=False, full_at=time.time())
        return replace(state, put_off=True, turn=self.turn)


def next_part(plan: Plan, project: Snapshot, review: str = "") -> PartialPlan | None:
    """Return the part to follow after a plan of every task, or None in a small project."""
    if len(plan.tasks) < LARGE:
        return None
    unmet = [
        (not p.changes_places, -p.decision.need, p.task.id)
        for p in plan.tasks
        if p.changes_places or (p.decision.wanted and p.is_labeled)
    ]
    wait = min(max(len(plan.tasks) / TASKS_A_SECOND, SHORTEST_SECONDS), LONGEST_SECONDS)
    tasks, people = [i for *_, i in sorted(unmet)[:NEXT_IN_LINE]], sorted(project.roster.people)
    if project.workers and project.workers.by_link:  # Their hands are filled from these.
        ahead = [p.task.id for p in plan.tasks if not p.is_labeled][: 2 * NEXT_IN_LINE]
        tasks = sorted({*tasks, *ahead, *(p.task.id for p in plan.tasks if p.state.dealt)})
    return PartialPlan(tasks, time.time() + wait, project.options, people, plan.reserve, review)
