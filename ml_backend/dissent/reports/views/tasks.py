"""The list of tasks, and one task with its votes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from dissent.answers.kinds import KINDS
from dissent.answers.labels import as_label
from dissent.domain import Scale
from dissent.manage.actions import obstacles
from dissent.planning.assessment import Assessment
from dissent.planning.flags import RULED, Flag
from dissent.planning.snapshot import TaskState
from dissent.reports import verdicts
from dissent.reports.verdicts import CONSENSUS, Verdict
from dissent.reports.views.figures import Document, Flagged
from dissent.store.home import Home
from dissent.store.listing import Search, find_tasks
from dissent.store.people import emails, name_of
from dissent.store.records import Project, Vote
from dissent.store.review import final_labels, known_answers
from dissent.store.tasks import StoredTasks

PAGE_SIZE = 50
EXCERPT, LONGEST_SHOWN = 240, 20_000


def task_row(
    task_id: int | str,
    flagged: Flagged,
    texts: Mapping[str, str],
    split: list[Document],
    verdict: Verdict | None,
    scale: Scale,
) -> Document:
    """Return a row of the list. Until the text or a vote says something, `expected` is None."""
    (task, state), each = flagged, EXCERPT // max(len(texts), 1)
    cut = {name: text if len(text) <= each else f"{text[:each]}…" for name, text in texts.items()}
    text = " | ".join(f"{name}: {x}" if len(cut) > 1 else x for name, x in cut.items())
    if verdict and verdict.reason:
        state = TaskState(flag=Flag.SETTLED, reason=verdict.reason)
    elif state.reason in RULED.values():  # That was undone since the last sync.
        state = replace(state, reason=None)
    cast = (each["label"] for each in split for _ in range(each["votes"]))
    suggested = as_label(task.consensus, cast, scale)
    return {
        "task_id": task_id,
        "text": text,
        "expected": task.expected if task.predicted is not None or any(task.counts) else None,
        "predicted": task.predicted,
        "observed": task.observed,
        "votes": sum(each["votes"] for each in split),
        "split": split,
        "consensus": task.consensus,
        "confidence": task.confidence,
        "flag": state.flag,
        "reason": state.reason,
        "label": verdict.label if verdict else suggested,
        "suggested": suggested,
        "label_source": verdict.source if verdict else task.consensus and CONSENSUS,
    }


def task_rows(stored: StoredTasks, task_ids: list[int]) -> Iterator[Document]:
    """Yield the rows of those of some tasks that exist."""
    decided = verdicts.of_project(stored, task_ids)
    texts, votes = stored.tasks.field("texts", task_ids), defaultdict(list)
    for vote in stored.votes(task_ids):
        votes[vote.task_id].append(vote.label)
    assessed, states = stored.assessments.read(task_ids), stored.states.read(task_ids)
    project, kind = stored.project, KINDS[stored.project.question.kind]
    for i in filter(texts.__contains__, task_ids):
        split = kind.show(votes[i], project.question.scale)
        flagged = assessed.get(i, Assessment([])), states.get(i, TaskState())
        link = stored.home.settings.studio_page(project.id, i)
        named = dict(zip(project.question.fields, texts[i], strict=False))
        yield task_row(i, flagged, named, split, decided.get(str(i)), project.question.scale) | {
            "link": link
        }


def task_list(home: Home, project: Project, search: Search, size: int = PAGE_SIZE) -> Document:
    """Return one page of the tasks that match."""
    task_ids, total = find_tasks(home, project, search, size)
    return {
        "search": asdict(search),
        "total": total,
        "pages": max(math.ceil(total / size), 1),
        "tasks": list(task_rows(StoredTasks(home, project), task_ids)),
    }


def task_details(home: Home, project: Project, task_id: int) -> Document:
    """Return a task's row with its whole texts, its votes, and what a manager can do about it."""
    barred, stored = obstacles(home, project, task_id), StoredTasks(home, project)
    [row], task, names = (
        task_rows(stored, [task_id]),
        stored.tasks.read([task_id])[task_id],
        emails(home),
    )
    votes, decision = stored.votes([task_id]), stored.overrides.get(task_id)
    ruled = None
    if decision and (decision.votes is None or decision.votes > len(votes)):
        ruled = "accept" if decision.votes is None else "more"
    fields, final = project.question.fields, final_labels(stored, [task_id]).get(task_id)
    known, takers = known_answers(stored, [task_id]), stored.checks.field("takers", [task_id])

    def shown(vote: Vote) -> Document:
        return {
            "annotator": name_of(vote.annotator, names),
            "annotator_id": vote.annotator,
            **{name: getattr(vote, name) for name in ("label", "cast_at", "seconds")},
            "reason": task.reasons.get(str(vote.annotator)),
        }

    answers = sorted(stored.answers([task_id]), key=lambda vote: vote.cast_at)
    return row | {
        "texts": [
            {"field": field, "text": text[:LONGEST_SHOWN], "cut": len(text) > LONGEST_SHOWN}
            for field, text in zip(fields, task.texts, strict=False)
        ],
        "cast": [shown(vote) for vote in answers if vote in votes],
        "not_votes": [
            shown(vote)
            | {"why": "a check" if vote.annotator in takers.get(task_id, ()) else "excluded"}
            for vote in answers
            if vote not in votes
        ],
        "overwritten": [
            {"author": name_of(author, names), "by": name_of(colleague, names), "at": at}
            for author, colleague, at in task.overwritten
        ],
        "final": final and {k: v for k, v in asdict(final).items() if k != "before"},
        "is_known": task_id in known,
        "open": not task.is_labeled,
        "decision": ruled,
        "obstacles": barred,
    }
