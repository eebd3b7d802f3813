"""Planning just the tasks in play, while people vote in a large project.

A plan of every task takes seconds there. Between two of those, a pass follows the tasks that have
changed since, and those that were next in line for a vote. All others keep what they hold.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from dissent.core.roster import Roster
from dissent.store.tables import Project
from dissent.sync.plan import Plan

LARGE = 2000
TASKS_A_SECOND, SHORTEST_SECONDS, LONGEST_SECONDS = 400, 30, 300
"""Every task is planned again after a second for each so many tasks."""
NEXT_IN_LINE, MOST_TASKS = 200, 2000


@dataclass(frozen=True)
class Focus:
    """What a plan of every task leaves to the passes after it. It is kept in the project's report.

    Attributes:
        until: When the next plan of every task is due.
        options: Those that it was made under, and likewise the `roster`.
        reserve: See `Plan`.
    """

    tasks: list[int]
    until: float
    options: dict[str, Any]
    reserve: int
    roster: list[int] = field(default_factory=list)

    @classmethod
    def after(cls, plan: Plan, project: Project, roster: Roster, now: float) -> Focus | None:
        """Return the focus that follows a plan of every task, or None in a small project."""
        if len(plan.tasks) < LARGE:
            return None
        unmet = [
            (not p.changes_places, -p.verdict.need, p.task.task_id)
            for p in plan.tasks
            if p.changes_places or (p.verdict.wanted and p.is_labeled)
        ]
        until = now + min(max(len(plan.tasks) / TASKS_A_SECOND, SHORTEST_SECONDS), LONGEST_SECONDS)
        tasks = [task_id for *_, task_id in sorted(unmet)[:NEXT_IN_LINE]]
        return cls(tasks, until, project.options, plan.reserve, sorted(roster.people))

    @classmethod
    def widened(
        cls, project: Project, roster: Roster, changed: Collection[int], now: float
    ) -> Focus | None:
        """Return the project's focus with the changed tasks in it, or None if that will not do."""
        if not project.report.get("focus") or project.training_asked:
            return None
        focus = cls(**project.report["focus"])
        tasks = sorted({*focus.tasks, *changed})
        same = (focus.options, focus.roster) == (project.options, sorted(roster.people))
        stands = same and now < focus.until
        return replace(focus, tasks=tasks) if stands and len(tasks) <= MOST_TASKS else None
