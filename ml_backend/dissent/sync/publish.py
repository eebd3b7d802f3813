"""Writing a plan's overlaps and columns to Label Studio: only what changed, most urgent first."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

from dissent.core.flags import PROVISIONAL
from dissent.core.names import (
    DISAGREEMENT_COLUMN,
    FLAG_COLUMN,
    FOR_COLUMN,
    REASON_COLUMN,
    VOTES_COLUMN,
    addressee,
)
from dissent.errors import NotFoundError
from dissent.store.home import CONNECTED
from dissent.store.tables import OriginalColumns, Project, Request, Task
from dissent.sync import ledger
from dissent.sync.link import Link
from dissent.sync.plan import TaskPlan

Item = TypeVar("Item")
TASKS_PER_ACTION = 1000
BREATH_SECONDS = 0.1
"""Between gentle writes, so that an annotator's request meets one of them at most."""
TOLERANCE = 0.015
"""A published number is rewritten once it is this far out."""


class Slice(Generic[Item]):
    """Yields items until its time is up, and at least one."""

    def __init__(self, link: Link, stage: str, items: Sequence[Item], *, urgent: bool) -> None:
        self._seconds = link.pace.seconds(urgent=urgent)
        self._pause = BREATH_SECONDS if link.pace.gentle else 0
        self._link, self._stage, self._items = link, stage, items
        self.finished = not items

    def __iter__(self) -> Iterator[Item]:
        deadline = time.monotonic() + self._seconds
        for done, item in enumerate(self._items, 1):
            yield item
            self._link.progress(self._stage, done, len(self._items))
            self.finished = done == len(self._items)
            if time.monotonic() > deadline:
                return
            time.sleep(self._pause)


def publish_overlaps(link: Link, plans: list[TaskPlan], requests: Mapping[int, Request]) -> bool:
    """Reopen and close tasks, and say whether that is finished."""
    changed = [plan for plan in plans if plan.changes_places]
    changed.sort(key=lambda plan: plan.extra >= plan.asked_before)  # Withdrawals go first.
    work = Slice(link, "Reopening and closing tasks", changed, urgent=True)
    for plan in work:
        task = plan.task
        key = {"project_id": link.id, "task_id": task.task_id}
        request = requests.get(task.task_id) or ledger.opened(task)
        before, after = ledger.asking(request, plan.extra, plan.overlap)
        with link.home.database.begin() as db:
            if not db.exists(Project, id=link.id, state=CONNECTED):
                return False
            db.put([before])
        with suppress(NotFoundError):  # Deleted since the pull.
            link.tasks.update(task.task_id, overlap=plan.overlap, is_labeled=plan.is_labeled)
        with link.home.database.begin() as db:
            db.put([after])
            db.update(Task, {"overlap": plan.overlap, "is_labeled": plan.is_labeled}, **key)
    return work.finished


def _text(plan: TaskPlan, column: str) -> str | None:
    provisional = f" {PROVISIONAL}" * plan.provisional
    texts = {
        FLAG_COLUMN: plan.verdict.flag,
        REASON_COLUMN: plan.verdict.reason and f"{plan.verdict.reason}{provisional}",
        FOR_COLUMN: addressee(plan.standing.person),
    }
    text = str(texts[column] or "")
    return None if plan.task.columns.get(column, "") == text else text


def _recommended(plan: TaskPlan) -> int | None:
    """It is advice for a task with no vote yet, so it stays as it was once there is one."""
    known = plan.forecast.predicted is not None and plan.verdict.flag is None
    return (
        plan.recommended
        if known and plan.task.columns.get(VOTES_COLUMN) != plan.recommended
        else None
    )


def _disagreement(plan: TaskPlan) -> float | None:
    shown, forecast = plan.task.columns.get(DISAGREEMENT_COLUMN), plan.forecast
    if shown is None and forecast.predicted is None and not any(forecast.counts):
        return None  # Nothing is known of this task, so its cell stays empty.
    if isinstance(shown, int | float) and abs(shown - forecast.expected) < TOLERANCE:
        return None
    return round(forecast.expected, 2)


def publish_column(link: Link, plans: list[TaskPlan], column: str) -> bool:
    """Write one column, with a call for each distinct value, and say whether that is finished."""
    new_value = {VOTES_COLUMN: _recommended, DISAGREEMENT_COLUMN: _disagreement}.get(
        column, partial(_text, column=column)
    )
    groups: dict[str | float, list[int]] = defaultdict(list)
    for plan in plans:
        if (value := new_value(plan)) is not None:
            groups[value].append(plan.task.task_id)
    if column == FLAG_COLUMN and not groups and not any(column in p.task.columns for p in plans):
        # The Data Manager drops a tab's filter on a column that no task has.
        groups[""] = [plan.task.task_id for plan in plans[:1]]
    calls = [
        (value, task_ids[start : start + TASKS_PER_ACTION])
        for value, task_ids in groups.items()
        for start in range(0, len(task_ids), TASKS_PER_ACTION)
    ]
    urgent = column in (FLAG_COLUMN, FOR_COLUMN)
    if link.pace.gentle and not urgent:
        calls.sort(key=lambda call: -len(call[1]))
    work = Slice(link, f"Writing {column}", calls, urgent=urgent)
    for value, task_ids in work:
        with link.home.database.begin() as db:
            tasks = db.all(Task, project_id=link.id, task_id=task_ids)
            # After a restore, columns that the store does not know of were written by Dissent too.
            [(undo,)] = db.values(Project, "undo", id=link.id)
            originals = [
                OriginalColumns(project_id=link.id, task_id=task.task_id, columns=own)
                for task in tasks
                for own in [{} if "restored" in undo else task.columns]
            ]
            db.put(originals, replace=False)
        link.tasks.set_column(task_ids, column, value)
        with link.home.database.begin() as db:
            db.put([replace(task, columns=task.columns | {column: value}) for task in tasks])
    return work.finished
