"""Publishing scores as predictions, which is how Label Studio orders its queue.

The project points at a stored version, not at the backend, so the next task never waits for us.
Each task holds at most one of our predictions. A finished task keeps the one that it had.

Label Studio ranks by one version, so a new name means rewriting every open task. The name therefore
follows the model only when most scores must be rewritten anyway.
"""

from collections import Counter
from contextlib import suppress
from typing import Any

from dissent.core.flags import LAST_PLACE, REOPENED_BELOW
from dissent.core.names import is_ours
from dissent.core.preannotation import badge_value, preannotation
from dissent.core.question import Question
from dissent.errors import NotFoundError
from dissent.store import jobs
from dissent.store.tables import Prediction
from dissent.studio.predictions import CLEARED_AT_ONCE
from dissent.sync.link import Link
from dissent.sync.plan import TaskPlan
from dissent.sync.publish import TOLERANCE, Slice
from dissent.sync.ranking import Ranking

URGENT_TOLERANCE = 0.005
"""For the scores of reopened tasks, which all lie in a narrow range."""
TASKS_PER_SINGLE_WRITE = 300
"""An import recounts the whole project: for each this many tasks, it costs one single write."""
REPLACED_AT_ONCE, MOST_ROUNDS, ADDED_AT_ONCE = 2000, 4, 100_000
"""For the same reason there are few imports, however large the project."""


def publish_predictions(
    link: Link,
    plans: list[TaskPlan],
    ranking: Ranking,
    question: Question,
    standing: str | None,
    version: str,
    counts: dict[str, int],
    *,
    more_coming: bool = False,
) -> tuple[bool, str]:
    """Write the predictions that changed. Return whether that is finished, and their version.

    Args:
        link: The project.
        plans: Most urgent first.
        ranking: Told before predictions are taken away.
        question: Says whether there is a read-only control to fill.
        standing: The version that the predictions so far stand under, if there are any.
        version: The serving model's name.
        counts: How many predictions Label Studio has of each version.
        more_coming: Texts are being encoded. An import then waits until it doubles what is there.
    """
    published = _published(link, counts)

    def changes(name: str) -> list[Prediction]:
        pairs = ((plan, published.get(plan.task.task_id)) for plan in plans)
        return [new for plan, old in pairs if (new := _update(plan, old, question, name))]

    changed = changes(version)
    if standing and standing != version:
        as_it_stands = changes(standing)
        if 2 * len(as_it_stands) < len(changed) or not changed or link.pace.gentle:
            changed, version = as_it_stands, standing

    # An import takes seconds of Label Studio's time. While people vote, only new tasks get one.
    bulk = [row for row in changed if not link.pace.gentle or row.task_id not in published]
    if len(bulk) <= 2 + len(plans) // TASKS_PER_SINGLE_WRITE:
        finished = _write_singly(link, changed, question, urgent=False)
    elif more_coming and len(bulk) < len(published) and standing:
        publish_reopened(link, plans, question, standing)
        return True, standing  # The end of the encoding brings another pass.
    else:
        most = max(REPLACED_AT_ONCE, len(plans) // MOST_ROUNDS)
        replacing = sum(row.task_id in published for row in bulk[:ADDED_AT_ONCE])
        batch = bulk[: most if replacing > most else ADDED_AT_ONCE]
        link.progress("Writing priorities", 0, len(changed))
        replaced = [row.task_id for row in batch if row.task_id in published]
        ranking.guard(without=set(replaced))
        _remove(link, replaced)
        link.predictions.add_all({row.task_id: _wire(row, question) for row in batch}, len(plans))
        with link.home.database.begin() as db:
            db.put(batch)
        link.progress("Writing priorities", len(batch), len(changed))
        finished = len(batch) == len(changed)
    return finished, version


def publish_reopened(link: Link, plans: list[TaskPlan], question: Question, version: str) -> None:
    """Write just the predictions that move a task to the front of the queue, or out of it."""
    wanting = [plan for plan in plans if plan.verdict.wanted and not plan.is_labeled]
    with link.home.database.begin() as db:
        rows = db.all(Prediction, project_id=link.id, task_id=[p.task.task_id for p in wanting])
    published, changed = {row.task_id: row for row in rows}, []
    for plan in wanting:
        old = published.get(plan.task.task_id)
        new = _update(plan, old, question, version)
        moves = new and old and (new.score < REOPENED_BELOW) != (old.score < REOPENED_BELOW)
        if new and (old is None or moves or old.version != version):
            changed.append(new)
    _write_singly(link, changed, question, urgent=True)


def _wire(row: Prediction, question: Question) -> dict[str, Any]:
    return preannotation(question, row.version, row.score, row.badge)


def _write_singly(link: Link, rows: list[Prediction], question: Question, *, urgent: bool) -> bool:
    work = Slice(link, "Writing priorities", rows, urgent=urgent)
    for row in work:
        with suppress(NotFoundError):
            link.predictions.put(row.task_id, _wire(row, question))
        with link.home.database.begin() as db:
            db.put([row])
    return work.finished


def _remove(link: Link, task_ids: list[int]) -> None:
    # Forgotten first: if a later step fails, the counts differ and the next pass looks again.
    with link.home.database.begin() as db:
        db.delete(Prediction, project_id=link.id, task_id=task_ids)
    link.predictions.clear(task_ids)


def _update(
    plan: TaskPlan, old: Prediction | None, question: Question, version: str
) -> Prediction | None:
    """Return the prediction that a task should get, or None if what it has will do."""
    if plan.provisional or (plan.is_labeled if old else plan.score is None):
        return None
    score = LAST_PLACE if plan.score is None else plan.score
    badge = badge_value(question, plan.shown)
    if old and old.version == version and (old.badge is None) == (badge is None):
        urgent = min(score, old.score) < REOPENED_BELOW or LAST_PLACE in (score, old.score)
        near = abs(old.score - score) < (URGENT_TOLERANCE if urgent else TOLERANCE)
        if near and abs((old.badge or 0) - (badge or 0)) < TOLERANCE:
            return None
    task = {"project_id": plan.task.project_id, "task_id": plan.task.task_id}
    return Prediction(version=version, score=score, badge=badge, **task)


def prune_predictions(link: Link) -> int:
    """Remove the predictions of versions that are out of use, and return how many.

    They are on finished tasks. The next sync gives those a current one.
    """
    removed = 0
    while True:  # The lock is let go between batches, so that votes are still followed.
        with link.home.lock(jobs.lock_name(jobs.Kind.SYNC, link.id)):
            project = link.home.project(link.id)
            link.read_project(project)
            current = project.report.get("label")
            published = _published(link, link.predictions.counts()).values()
            old = [row.task_id for row in published if is_ours(current) and row.version != current]
            batch = old[: 5 * CLEARED_AT_ONCE]
            _remove(link, batch)
        jobs.request(link.home, jobs.Kind.SYNC, link.id)
        removed += len(batch)
        if len(batch) == len(old):
            return removed
        link.progress("Removing old predictions", removed, removed + len(old) - len(batch))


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
