"""Showing the planner a stored project, and storing what it decided."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from dissent.annotators.roster import Roster
from dissent.answers.kinds import kind_of
from dissent.domain import Corpus, Ints
from dissent.domain.votes import annotations_of
from dissent.planning import ledger
from dissent.planning.assessment import Assessment
from dissent.planning.locks import NO_LOCKS, Locks
from dissent.planning.planner import Plan
from dissent.planning.questions import note_which_apply, together
from dissent.planning.routing import available_viewpoints, worth_of_each
from dissent.planning.snapshot import NO_REVIEW, QuestionSnapshot, Review, Snapshot, TaskSnapshot
from dissent.store.records import PartialPlan, Task
from dissent.store.tasks import Ids, StoredTasks
from dissent.training.profiles import Served
from dissent.vote_model.project_model import ProjectModel


@dataclass(frozen=True)
class Assessed:
    """One question: its votes, its model, and what that says of each task, by id."""

    corpus: Corpus
    model: ProjectModel
    tasks: Mapping[int, Assessment]


def room_for_each(corpora: Sequence[Corpus], most_votes: int) -> list[Ints]:
    """Return the most votes that each question can reach, given the annotations that lack it."""
    answers = annotations_of([corpus.votes for corpus in corpora]).per_task()
    return [np.maximum(most_votes - answers + each.votes.per_task(), 1) for each in corpora]


def assess_all(
    stored: StoredTasks,
    corpora: Sequence[Corpus],
    served: Sequence[Served],
    roster: Roster,
    task_ids: Ids = None,
) -> list[Assessed]:
    """Assess each question, working out only what is out of date.

    Give `task_ids` if the corpora are only a part of the project.
    """
    rooms = room_for_each(corpora, stored.project.most_votes)
    return [
        Assessed(
            corpus, each.project_model, _assessments(own, corpus, each, roster, most, task_ids)
        )
        for own, corpus, each, most in zip(stored.each(), corpora, served, rooms, strict=True)
    ]


def _assessments(
    stored: StoredTasks, corpus: Corpus, served: Served, roster: Roster, most: Ints, task_ids: Ids
) -> dict[int, Assessment]:
    known, model, project = stored.assessments.read(task_ids), served.project_model, stored.project
    goal = project.options.goal_for(roster.known, project.most_votes)
    names = model.class_names(corpus) if model.classes.common is None else None
    bases = _bases(corpus, most, f"{served.basis} {project.most_votes} {goal} {names}")
    old = [known.get(int(task_id)) for task_id in corpus.task_ids]
    stale = np.array([a is None or a.basis != b for a, b in zip(old, bases, strict=True)], bool)
    unread = ~stale & np.array([a is not None and a.foreseen is None for a in old], dtype=bool)
    waiting = list(compress(corpus.texts, unread))
    stale[unread] = model.readable(waiting)
    if not stale.any():
        return known
    part = corpus.of_tasks(stale)
    found = kind_of(corpus.scale).assess(part, model, goal, most[stale])
    rows = zip(part.task_ids, found, compress(bases, stale), strict=True)
    fresh = {int(task_id): replace(each, basis=basis) for task_id, each, basis in rows}
    stored.assessments.write(fresh)
    return known | fresh


def _bases(corpus: Corpus, most: Ints, shared: str) -> list[str]:
    cast: list[list[tuple[str, float]]] = [[] for _ in corpus.task_ids]
    for votes in (corpus.votes, *([corpus.prelabels.unseen()] if corpus.prelabels else [])):
        rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.value.tolist(), strict=True)
        for task, annotator, value in rows:
            cast[task].append((votes.annotators[annotator], value))
    return [
        hashlib.blake2b(ascii((shared, *task)).encode(), digest_size=12).hexdigest()
        for task in zip(corpus.texts, cast, most.tolist(), strict=True)
    ]


def take_snapshot(
    stored: StoredTasks,
    tasks: Mapping[int, Task],
    assessed: Sequence[Assessed],
    roster: Roster,
    locks: Mapping[int, Locks],
    part: PartialPlan | None = None,
    reviews: Mapping[int, Review] | None = None,
) -> Snapshot:
    """Return the given tasks, which are all or those of the `part`, as the planner sees them."""
    project, audit, ledgers = stored.project, stored.audit(), stored.ledgers.read()
    task_ids, first = part.tasks if part else None, assessed[0]
    states, overrides = stored.task_states.read(task_ids), stored.overrides.read()
    others = [each for task_id, each in ledgers.items() if task_id not in tasks]
    names = {str(person): person for person in roster.people}

    def worth(asked: Mapping[int, list[int]]) -> dict[int, list[float]]:
        number = {int(task_id): place for place, task_id in enumerate(first.corpus.task_ids)}
        people = {number[i]: list(map(str, asked[i])) for i in asked}
        found = [worth_of_each(each.corpus, each.model, people) for each in assessed]
        return {i: np.sum([each[number[i]] for each in found], axis=0).tolist() for i in asked}

    def seen(i: int, task: Task, most: int = project.most_votes) -> TaskSnapshot:
        kept = states.get(i), ledgers.get(i), overrides.get(i), locks.get(i, NO_LOCKS)
        rest = bool(task.unknown_labels), (reviews or {}).get(i, NO_REVIEW)
        return TaskSnapshot(i, task, first.tasks[i], most, audit.has(i), *kept, *rest)

    snapshots = [seen(*pair) for pair in tasks.items()]
    if project.has_several:
        _add_questions(stored, snapshots, tasks, assessed, task_ids)
    viewpoints = {
        question.control: available_viewpoints(each.model, names) if project.options.routing else {}
        for question, each in zip(project.questions, assessed, strict=True)
    }
    return Snapshot(
        snapshots,
        project.options,
        roster,
        audit,
        viewpoints.pop(project.questions[0].control),
        worth,
        now=time.time(),
        has_model=any(each.model.trained for each in assessed),
        has_cohort=project.mirror.has_cohort,
        bought_elsewhere=project.bought_before + sum(each.bought for each in others),
        open_elsewhere=sum(map(ledger.last_open, others)),
        reserve=part.reserve if part else None,
        more_viewpoints=viewpoints,
    )


def _add_questions(
    stored: StoredTasks,
    snapshots: list[TaskSnapshot],
    tasks: Mapping[int, Task],
    assessed: Sequence[Assessed],
    task_ids: Ids,
) -> None:
    questions, corpus = stored.project.questions, assessed[0].corpus
    sizes = annotations_of([each.corpus.votes for each in assessed]).per_task().tolist()
    answers = dict(zip(map(int, corpus.task_ids), sizes, strict=True))
    states = [each.states.read(task_ids) for each in stored.each()]
    for task in snapshots:
        i, reviews = task.id, task.review.questions
        task.questions = [
            QuestionSnapshot(
                question.control,
                each.tasks[i],
                kept.get(i),
                reviews.get(question.control, NO_REVIEW),
                question.control in tasks[i].unknown_labels,
            )
            for question, each, kept in zip(questions, assessed, states, strict=True)
        ]
        note_which_apply(questions, task.questions, answers[i])
        task.assessment = together(task.questions, answers[i])


def remember(stored: StoredTasks, plan: Plan, task_ids: Ids = None) -> None:
    """Store the ledgers and states that a plan, of all tasks or of some, has changed."""
    settled = {p.task.id: p.ledger for p in plan.tasks if p.ledger and p.ledger != p.task.ledger}
    stored.ledgers.write(settled)
    stored.task_states.write(
        {p.task.id: p.state for p in plan.tasks if p.state is not p.task.state}
    )
    if not stored.project.has_several:
        return
    for place, each in enumerate(stored.each()):
        states = ((p.task, p.question_states[each.project.question.control]) for p in plan.tasks)
        each.states.write({t.id: new for t, new in states if new is not t.questions[place].state})
    old, tasks = stored.task_assessments.read(task_ids), (p.task for p in plan.tasks)
    stored.task_assessments.write(
        {t.id: t.assessment for t in tasks if t.assessment != old.get(t.id)}
    )
