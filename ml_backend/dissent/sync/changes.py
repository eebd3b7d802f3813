"""What a plan calls for in Label Studio: only what differs, most urgent first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dissent import names
from dissent.domain import Question
from dissent.planning.flags import PROVISIONAL
from dissent.planning.queue import LAST_PLACE, REOPENED_BELOW
from dissent.planning.task_plan import TaskPlan
from dissent.store.records import Prediction, Task
from dissent.studio.preannotation import badge_value
from dissent.text import two_places

TASKS_PER_ACTION = 1000
HIDDEN = "(hidden)"
TOLERANCE, URGENT_TOLERANCE = 0.015, 0.005
"""A published number is rewritten once it is this far out. Reopened tasks' scores lie closer."""
GUESS_TOLERANCE = 0.05
"""A first guess moves with every retrain, and mostly by chance."""


def places(plans: Sequence[TaskPlan]) -> list[TaskPlan]:
    """Return the tasks to reopen or close. Withdrawals go first."""
    return sorted((p for p in plans if p.changes_places), key=lambda p: p.extra >= p.asked_before)


def _of_question(plan: TaskPlan, column: str, place: int | None) -> str:
    """Return a question's consensus or final label. With no `place`, it is no longer asked."""
    task = plan.task
    if place is None:
        return ""
    asked = task.questions[place] if task.questions else task
    if column.startswith(names.FINAL_COLUMN):
        return HIDDEN if asked.review.final and task.review.is_known else asked.review.final
    # Whoever may still vote on the task must not read it.
    is_over = plan.is_labeled and not plan.decision.wanted and not task.review.is_known
    applies = not task.questions or task.questions[place].applies
    return asked.assessment.consensus or "" if is_over and applies else ""


def _cell(plan: TaskPlan, column: str, shown: object, place: int | None) -> str | float | None:
    """Return what a task should show in a column, or None if what it shows will do."""
    flag, reason, seen = (
        plan.decision.flag,
        plan.decision.reason and plan.state.why,
        plan.task.assessment,
    )
    if column == names.VOTES_COLUMN:  # It is advice for a task with no vote yet, and then stays.
        due = seen.predicted is not None and flag is None and shown != plan.recommended
        return plan.recommended if due else None
    if column == names.DISAGREEMENT_COLUMN:
        unknown = shown is None and seen.predicted is None and not any(seen.counts)
        near = isinstance(shown, int | float) and abs(shown - seen.expected) < TOLERANCE
        return None if unknown or near else round(seen.expected, 2)
    if column == names.CONFIDENCE_COLUMN:
        sure = two_places(seen.confidence or 0)
        return None if sure == (shown or 0) else sure
    if column.startswith((names.CONSENSUS_COLUMN, names.FINAL_COLUMN)):
        text = _of_question(plan, column, place)
    elif column == names.REASON_COLUMN:
        text = f"{reason} {PROVISIONAL}" if reason and plan.provisional else str(reason or "")
    elif column == names.FOR_COLUMN:
        text = names.addressees(plan.state.meant_for)
    else:
        text = str(flag or "")
    return None if text == ("" if shown is None else shown) else text


def cells(
    plans: Sequence[TaskPlan], tasks: Mapping[int, Task], column: str, place: int | None = 0
) -> list[tuple[str | float, list[int]]]:
    """Return the calls that bring a column up to date: a value, and the tasks that get it.

    `place` is that of the question which the column is about, if it is about one.
    """
    groups: dict[str | float, list[int]] = defaultdict(list)
    for plan in plans:
        if (
            value := _cell(plan, column, tasks[plan.task.id].columns.get(column), place)
        ) is not None:
            groups[value].append(plan.task.id)
    if (
        column == names.FLAG_COLUMN
        and not groups
        and all(column not in t.columns for t in tasks.values())
    ):
        # The Data Manager drops a tab's filter on a column that no task has.
        groups[""] = list(tasks)[:1]
    calls = [
        (value, task_ids[start : start + TASKS_PER_ACTION])
        for value, task_ids in groups.items()
        for start in range(0, len(task_ids), TASKS_PER_ACTION)
    ]
    return calls if column == names.FLAG_COLUMN else sorted(calls, key=lambda call: -len(call[1]))


def _prediction(
    plan: TaskPlan, old: Prediction | None, question: Question, version: str
) -> Prediction | None:
    if plan.provisional or (plan.is_labeled if old else plan.score is None):
        return None
    score = LAST_PLACE if plan.score is None else plan.score
    badge = None if plan.task.audited else badge_value(question, plan.task.assessment.predicted)
    if old and old.version == version and (old.badge is None) == (badge is None):
        urgent = min(score, old.score) < REOPENED_BELOW or LAST_PLACE in (score, old.score)
        usual = TOLERANCE if plan.task.assessment.guess is None else GUESS_TOLERANCE
        near = abs(old.score - score) < (URGENT_TOLERANCE if urgent else usual)
        if near and abs((old.badge or 0) - (badge or 0)) < TOLERANCE:
            return None
    return Prediction(version, score, badge)


def scores(
    plans: Sequence[TaskPlan], published: Mapping[int, Prediction], question: Question, version: str
) -> dict[int, Prediction]:
    """Return the predictions to write under a version. A finished task keeps the one it had."""
    found = (
        (p.task.id, _prediction(p, published.get(p.task.id), question, version)) for p in plans
    )
    return {task_id: new for task_id, new in found if new}


def is_a_move(old: Prediction | None, new: Prediction) -> bool:
    """Say whether a prediction takes its task to the front of the queue, or out of it."""
    if old is None or old.version != new.version:
        return True
    return (new.score < REOPENED_BELOW) != (old.score < REOPENED_BELOW)
