"""Showing the planner a stored project, and storing what it decided."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from dissent.annotators.roster import Roster
from dissent.answers.kinds import KINDS
from dissent.domain import Corpus
from dissent.planning import ledger
from dissent.planning.assessment import Assessment
from dissent.planning.locks import NO_LOCKS, Locks
from dissent.planning.planner import Plan
from dissent.planning.routing import available_viewpoints, worth_of_each
from dissent.planning.snapshot import NO_REVIEW, Review, Snapshot, TaskSnapshot
from dissent.store.records import PartialPlan, Task
from dissent.store.tasks import Ids, StoredTasks
from dissent.training.profiles import Served
from dissent.vote_model.project_model import ProjectModel


def assessments(
    stored: StoredTasks, corpus: Corpus, served: Served, roster: Roster, task_ids: Ids = None
) -> dict[int, Assessment]:
    """Return the corpus's assessments, working out only those that are out of date.

    Give `task_ids` if the corpus is only a part of the project.
    """
    known, model = stored.assessments.read(task_ids), served.project_model
    most = stored.project.most_votes
    goal = stored.project.options.goal_for(roster.known, most)
    names = model.class_names(corpus) if model.classes.common is None else None
    bases = _bases(corpus, f"{served.basis} {most} {goal} {names}")
    old = [known.get(int(task_id)) for task_id in corpus.task_ids]
    stale = np.array([a is None or a.basis != b for a, b in zip(old, bases, strict=True)], bool)
    unread = ~stale & np.array([a is not None and a.predicted is None for a in old], dtype=bool)
    stale[unread] = model.readable(list(compress(corpus.texts, unread)))
    if not stale.any():
        return known
    part = corpus.of_tasks(stale)
    found = KINDS[corpus.kind].assess(part, model, goal, np.full(len(part.texts), most))
    rows = zip(part.task_ids, found, compress(bases, stale), strict=True)
    fresh = {int(task_id): replace(each, basis=basis) for task_id, each, basis in rows}
    stored.assessments.write(fresh)
    return known | fresh


def _bases(corpus: Corpus, shared: str) -> list[str]:
    votes = corpus.votes
    cast: list[list[tuple[str, float]]] = [[] for _ in corpus.task_ids]
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.value.tolist(), strict=True)
    for task, annotator, value in rows:
        cast[task].append((votes.annotators[annotator], value))
    return [
        hashlib.blake2b(ascii((shared, *task)).encode(), digest_size=12).hexdigest()
        for task in zip(corpus.texts, cast, strict=True)
    ]


def take_snapshot(
    stored: StoredTasks,
    tasks: Mapping[int, Task],
    assessed: Mapping[int, Assessment],
    corpus: Corpus,
    model: ProjectModel,
    roster: Roster,
    locks: Mapping[int, Locks],
    part: PartialPlan | None = None,
    reviews: Mapping[int, Review] | None = None,
) -> Snapshot:
    """Return the given tasks, which are all or those of the `part`, as the planner sees them."""
    project, audit, ledgers = stored.project, stored.audit(), stored.ledgers.read()
    states, overrides = stored.states.read(part.tasks if part else None), stored.overrides.read()
    others = [each for task_id, each in ledgers.items() if task_id not in tasks]
    names = {str(person): person for person in roster.people}

    def worth(asked: Mapping[int, list[int]]) -> dict[int, list[float]]:
        number = {int(task_id): place for place, task_id in enumerate(corpus.task_ids)}
        found = worth_of_each(corpus, model, {number[i]: list(map(str, asked[i])) for i in asked})
        return {task_id: found[number[task_id]] for task_id in asked}

    def seen(i: int, task: Task, most: int = project.most_votes) -> TaskSnapshot:
        kept = states.get(i), ledgers.get(i), overrides.get(i), locks.get(i, NO_LOCKS)
        rest = bool(task.unknown_labels), (reviews or {}).get(i, NO_REVIEW)
        return TaskSnapshot(i, task, assessed[i], most, audit.has(i), *kept, *rest)

    return Snapshot(
        [seen(*pair) for pair in tasks.items()],
        project.options,
        roster,
        audit,
        available_viewpoints(model, names) if project.options.routing else {},
        worth,
        now=time.time(),
        has_model=model.trained is not None,
        has_cohort=project.mirror.has_cohort,
        bought_elsewhere=project.bought_before + sum(each.bought for each in others),
        open_elsewhere=sum(map(ledger.last_open, others)),
        reserve=part.reserve if part else None,
    )


def remember(stored: StoredTasks, plan: Plan) -> None:
    """Store the ledgers and states that a plan has changed."""
    settled = {p.task.id: p.ledger for p in plan.tasks if p.ledger and p.ledger != p.task.ledger}
    stored.ledgers.write(settled)
    stored.states.write({p.task.id: p.state for p in plan.tasks if p.state is not p.task.state})
