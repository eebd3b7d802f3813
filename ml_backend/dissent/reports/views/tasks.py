"""The list of tasks, and one task with its votes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from dissent.answers.kinds import KINDS
from dissent.manage.actions import obstacles
from dissent.planning.assessment import Assessment
from dissent.planning.snapshot import TaskState
from dissent.reports.views.figures import Document, Flagged
from dissent.store.home import Home
from dissent.store.listing import Search, find_tasks
from dissent.store.people import emails, name_of
from dissent.store.records import Project
from dissent.store.tasks import StoredTasks

PAGE_SIZE = 50
EXCERPT, LONGEST_SHOWN = 240, 20_000


def task_row(
    task_id: int | str, flagged: Flagged, texts: Sequence[str], split: list[Document]
) -> Document:
    """Return a row of the list. Until the text or a vote says something, `expected` is None."""
    (task, state), text = flagged, " | ".join(text[: EXCERPT + 1] for text in texts)
    return {
        "task_id": task_id,
        "text": text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…",
        "expected": task.expected if task.predicted is not None or any(task.counts) else None,
        "predicted": task.predicted,
        "observed": task.observed,
        "votes": sum(each["votes"] for each in split),
        "split": split,
        "consensus": task.consensus,
        "confidence": task.confidence,
        "flag": state.flag,
        "reason": state.reason,
    }


def _rows(stored: StoredTasks, task_ids: list[int]) -> Iterator[Document]:
    texts, votes = stored.tasks.field("texts", task_ids), stored.votes(task_ids)
    assessed, states = stored.assessments.read(task_ids), stored.states.read(task_ids)
    project, kind = stored.project, KINDS[stored.project.question.kind]
    for i in filter(texts.__contains__, task_ids):
        split = kind.show((v.label for v in votes if v.task_id == i), project.question.scale)
        flagged = assessed.get(i, Assessment([])), states.get(i, TaskState())
        link = stored.home.settings.studio_page(project.id, i)
        yield task_row(i, flagged, texts[i], split) | {"link": link}


def task_list(home: Home, project: Project, search: Search, size: int = PAGE_SIZE) -> Document:
    """Return one page of the tasks that match."""
    task_ids, total = find_tasks(home, project, search, size)
    return {
        "search": asdict(search),
        "total": total,
        "pages": max(math.ceil(total / size), 1),
        "tasks": list(_rows(StoredTasks(home, project), task_ids)),
    }


def task_details(home: Home, project: Project, task_id: int) -> Document:
    """Return a task's row with its whole texts, its votes, and what a manager can do about it."""
    barred, stored = obstacles(home, project, task_id), StoredTasks(home, project)
    [row], task, names = (
        _rows(stored, [task_id]),
        stored.tasks.read([task_id])[task_id],
        emails(home),
    )
    votes, decision = stored.votes([task_id]), stored.overrides.get(task_id)
    ruled = None
    if decision and (decision.votes is None or decision.votes > len(votes)):
        ruled = "accept" if decision.votes is None else "more"
    fields = project.question.fields
    return row | {
        "texts": [
            {"field": field, "text": text[:LONGEST_SHOWN], "cut": len(text) > LONGEST_SHOWN}
            for field, text in zip(fields, task.texts, strict=False)
        ],
        "cast": [
            {
                "annotator": name_of(vote.annotator, names),
                **{name: getattr(vote, name) for name in ("label", "cast_at", "seconds")},
                "reason": task.reasons.get(str(vote.annotator)),
            }
            for vote in sorted(votes, key=lambda vote: vote.cast_at)
        ],
        "open": not task.is_labeled,
        "decision": ruled,
        "obstacles": barred,
    }
