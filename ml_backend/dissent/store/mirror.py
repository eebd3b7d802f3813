"""Reading a project's mirrored tasks and votes in the core's terms."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from dissent.core.audit import Audit, plan_audit
from dissent.core.corpus import Corpus
from dissent.core.question import Options, Question
from dissent.core.votes import Votes
from dissent.store.home import Home
from dissent.store.tables import Project, Task, Vote

_VOTE_COLUMNS = ("annotator", "label", "cast_at", "seconds", "ground_truth")


def of_tasks(project_id: int, task_ids: Collection[int] | None) -> dict[str, Any]:
    """Return the condition for the rows of some of a project's tasks, or of all."""
    return {"project_id": project_id} | ({} if task_ids is None else {"task_id": task_ids})


def load_corpus(home: Home, project: Project, task_ids: Collection[int] | None = None) -> Corpus:
    """Return the project's tasks, or some of them, in id order and with their votes."""
    question, these = Question.read(project.question), of_tasks(project.id, task_ids)
    with home.database.begin() as db:
        tasks = db.values(Task, "task_id", "texts", **these)
        votes = db.values(Vote, "task_id", *_VOTE_COLUMNS, **these)
    # While a pull under a new label config is running, some rows still follow the old one.
    tasks = [task for task in tasks if len(task.texts) == len(question.fields)]
    number = {task.task_id: i for i, task in enumerate(tasks)}
    values = {label: question.scale.value(label) for label in {vote.label for vote in votes}}
    valid = {label: value for label, value in values.items() if value is not None}
    votes = [vote for vote in votes if vote.task_id in number and vote.label in valid]
    rows = ((number[vote.task_id], str(vote.annotator), valid[vote.label]) for vote in votes)
    table = replace(
        Votes.from_rows(rows, len(tasks)),
        labels=question.scale.names(valid),
        cast_at=np.array([vote.cast_at for vote in votes], dtype=float),
        seconds=np.array([vote.seconds for vote in votes], dtype=float),
        truth=np.array([vote.ground_truth for vote in votes], dtype=bool),
    )
    return Corpus(
        task_ids=[str(task.task_id) for task in tasks],
        fields=question.fields,
        texts=[tuple(task.texts) for task in tasks],
        votes=table,
        scale=question.scale,
    )


def full_panel(project: Project) -> int:
    """Return the most votes that a task may get, given the project's overlap at the last pull."""
    return Options.read(project.options).panel(project.mirror.get("overlap", 1))


def has_cohort(project: Project) -> bool:
    """Return `StudioProject.has_cohort` as of the last pull."""
    return bool(project.mirror.get("overlap", 1) > 1 and project.mirror.get("cohort", 100) < 100)


def audit_salt(project: Project) -> str:
    """Return what draws the project's audit sample. It never changes."""
    return f"{project.id} {project.created_at}"


def audit_of(home: Home, project: Project) -> Audit:
    """Return the project's audit sample. Lowering the budget keeps what has been paid for."""
    options = Options.read(project.options)
    with home.database.begin() as db:
        tasks = [row.task_id for row in db.values(Task, "task_id", project_id=project.id)]
    return plan_audit(
        audit_salt(project),
        options.audit_share,
        len(tasks),
        max(options.min_votes or 1, project.mirror.get("overlap", 1)),
        full_panel(project),
        max(options.limit, project.report.get("bought", 0)),
    ).unless_tiny(tasks)
