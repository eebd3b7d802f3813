"""Publishing scores as predictions, which is how Label Studio orders its queue.

The project points at a stored version, not at the backend, so the next task never waits for us.
Each task holds at most one of our predictions. A finished task keeps the one that it had.
"""

from collections import Counter
from contextlib import suppress
from typing import Any

from dissent.core.flags import LAST_PLACE
from dissent.core.names import is_ours
from dissent.core.preannotation import badge_value, preannotation
from dissent.core.question import Question
from dissent.errors import NotFoundError
from dissent.store.tables import Prediction
from dissent.studio.project import StudioProject
from dissent.sync.link import Link
from dissent.sync.plan import TaskPlan
from dissent.sync.publish import Slice

TOLERANCE = 0.005
TASKS_PER_SINGLE_WRITE = 300
"""An import recounts the whole project: for each this many tasks, it costs one single write."""
REPLACED_AT_ONCE, ADDED_AT_ONCE = 2000, 10_000


def publish_predictions(
    link: Link,
    plans: list[TaskPlan],
    remote: StudioProject,
    question: Question,
    version: str,
    counts: dict[str, int],
) -> bool:
    """Write the predictions that changed, and say whether that is finished.

    Args:
        link: The project.
        plans: Most urgent first.
        remote: The project's settings.
        question: Says whether there is a read-only control to fill.
        version: The serving model's name.
        counts: How many predictions Label Studio has of each version.
    """
    published = _published(link, counts)
    changed = [
        new
        for plan in plans
        if (new := _update(link.id, plan, published.get(plan.task.task_id), question, version))
    ]

    def wire(row: Prediction) -> dict[str, Any]:
        return preannotation(question, row.version, row.score, row.badge)

    if len(changed) <= 2 + len(plans) // TASKS_PER_SINGLE_WRITE:
        work = Slice(link, "Writing priorities", changed)
        for row in work:
            with suppress(NotFoundError):
                link.predictions.put(row.task_id, wire(row))
            with link.home.database.begin() as db:
                db.put([row])
        finished = work.finished
    else:
        batch = changed[: REPLACED_AT_ONCE if published else ADDED_AT_ONCE]
        link.progress("Writing priorities", 0, len(changed))
        replaced = [row.task_id for row in batch if row.task_id in published]
        # Forgotten first: if a step below fails, the counts differ and the next pass looks again.
        with link.home.database.begin() as db:
            db.delete(Prediction, project_id=link.id, task_id=replaced)
        link.predictions.clear(replaced)
        link.predictions.add_all({row.task_id: wire(row) for row in batch})
        with link.home.database.begin() as db:
            db.put(batch)
        link.progress("Writing priorities", len(batch), len(changed))
        finished = len(batch) == len(changed)

    # Label Studio accepts only a version that has predictions.
    if remote.model_version != version and version in link.predictions.counts():
        link.project.update(model_version=version)
    return finished


def _update(
    project_id: int, plan: TaskPlan, old: Prediction | None, question: Question, version: str
) -> Prediction | None:
    """Return the prediction that a task should get, or None if what it has will do."""
    if plan.provisional or (old is None and plan.score is None):
        return None
    new = Prediction(
        project_id=project_id,
        task_id=plan.task.task_id,
        version=version,
        score=LAST_PLACE if plan.score is None else plan.score,
        badge=badge_value(question, plan.shown),
    )
    if old is None:
        return new
    same = (old.version, old.badge) == (version, new.badge) and abs(
        old.score - new.score
    ) < TOLERANCE
    return None if same or plan.is_labeled else new


def _published(link: Link, counts: dict[str, int]) -> dict[int, Prediction]:
    """Return our predictions by task. If the record does not add up, it is read afresh.

    That happens when Label Studio stored a reply of `/predict`, when someone deleted predictions,
    or after a crash.
    """
    with link.home.database.begin() as db:
        recorded = {row.task_id: row for row in db.all(Prediction, project_id=link.id)}
    ours = {version: count for version, count in counts.items() if is_ours(version)}
    if Counter(row.version for row in recorded.values()) == ours:
        return recorded
    recorded = {}
    for found in reversed(link.predictions.ours()):
        if found.task_id in recorded:
            with suppress(NotFoundError):
                link.predictions.delete(found.id)
            continue
        recorded[found.task_id] = Prediction(
            project_id=link.id,
            task_id=found.task_id,
            version=found.version,
            score=found.score,
            badge=found.result[0].get("value", {}).get("number") if found.result else None,
        )
    with link.home.database.begin() as db:
        db.delete(Prediction, project_id=link.id)
        db.put(list(recorded.values()))
    return recorded
