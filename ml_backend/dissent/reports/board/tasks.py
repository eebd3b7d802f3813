"""The list of tasks, and one task with its votes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from dissent.core.flags import Reason
from dissent.core.question import Question
from dissent.core.scale import Scale
from dissent.reports.board.figures import Document, Judged
from dissent.reports.source import emails
from dissent.store.home import Home
from dissent.store.listing import Search, find_tasks
from dissent.store.tables import Decision, Forecast, Project, Standing, Task, Vote
from dissent.sync.steering import obstacles

PAGE_SIZE = 50
EXCERPT, LONGEST_SHOWN = 240, 20_000


def task_row(task: Judged, texts: Sequence[str], labels: Iterable[str], scale: Scale) -> Document:
    """Return a row of the list. Until the text or a vote says something, `expected` is None."""
    tally, text = Counter(labels), " | ".join(text[: EXCERPT + 1] for text in texts)
    known = task.predicted is not None or bool(tally)
    return {
        "task_id": task.task_id,
        "text": text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…",
        "expected": task.expected if known else None,
        "predicted": task.predicted,
        "observed": task.observed,
        "votes": tally.total(),
        "split": [
            {"label": label, "votes": tally[label]}
            for label in sorted(tally, key=lambda label: scale.value(label) or 0)
        ],
        "flag": task.flag,
        "reason": task.reason,
    }


def _rows(home: Home, project: Project, task_ids: list[int]) -> list[tuple[Document, Task]]:
    these = {"project_id": project.id, "task_id": task_ids}
    with home.database.begin() as db:
        tasks = {row.task_id: row for row in db.all(Task, **these)}
        forecasts = {row.task_id: row for row in db.all(Forecast, **these)}
        standings = {row.task_id: row for row in db.all(Standing, **these)}
        votes = db.values(Vote, "task_id", "label", **these)
    scale, rows = Question.read(project.question).scale, []
    for task_id in filter(tasks.__contains__, task_ids):
        known, standing = forecasts.get(task_id), standings.get(task_id)
        judged = Judged(
            task_id,
            [],
            known.predicted if known else None,
            known.expected if known else 0.0,
            known.observed if known else None,
            0.0,
            standing.flag if standing else None,
            str(Reason[standing.reason]) if standing and standing.reason else None,
        )
        labels = (vote.label for vote in votes if vote.task_id == task_id)
        row = task_row(judged, tasks[task_id].texts, labels, scale)
        row["link"] = home.settings.studio_page(project.id, task_id)
        rows.append((row if known else row | {"expected": None}, tasks[task_id]))
    return rows


def task_list(home: Home, project: Project, search: Search, size: int = PAGE_SIZE) -> Document:
    """Return one page of the tasks that match."""
    task_ids, total = find_tasks(home, project.id, search, size)
    return {
        "search": asdict(search),
        "total": total,
        "pages": max(math.ceil(total / size), 1),
        "tasks": [row for row, _ in _rows(home, project, task_ids)],
    }


def task_details(home: Home, project: Project, task_id: int) -> Document:
    """Return a task's row with its whole texts, its votes, and what a manager can do about it."""
    barred, key = obstacles(home, project, task_id), {"project_id": project.id, "task_id": task_id}
    [(row, task)], names = _rows(home, project, [task_id]), emails(home)
    with home.database.begin() as db:
        votes, decision = (
            db.all(Vote, **key),
            db.one(Decision, question=project.question["control"], **key),
        )
    ruled = None
    if decision and (decision.votes is None or decision.votes > len(votes)):
        ruled = "accept" if decision.votes is None else "more"
    fields = Question.read(project.question).fields
    return row | {
        "texts": [
            {"field": field, "text": text[:LONGEST_SHOWN], "cut": len(text) > LONGEST_SHOWN}
            for field, text in zip(fields, task.texts, strict=False)
        ],
        "cast": [
            {
                "annotator": names.get(str(vote.annotator)) or f"user {vote.annotator}",
                **{name: getattr(vote, name) for name in ("label", "cast_at", "seconds")},
                "reason": task.reasons.get(str(vote.annotator)),
            }
            for vote in sorted(votes, key=lambda vote: vote.cast_at)
        ],
        "open": not task.is_labeled,
        "decision": ruled,
        "obstacles": barred,
    }
