"""The tables that `dissent export` writes."""

import hashlib
import hmac
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from dissent.answers.kinds import KINDS
from dissent.choices import Goal, Level
from dissent.domain import Corpus, Floats
from dissent.names import FLAG_COLUMN
from dissent.planning.snapshot import TaskState
from dissent.replay.project import as_it_stands
from dissent.store.home import Home
from dissent.store.people import goal_of
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.profiles import served
from dissent.vote_model.consensus import soft_labels
from dissent.vote_model.project_model import ProjectModel

Columns = dict[str, Sequence[Any]]
Flags = Mapping[str, tuple[str | None, str | None]]
"""Each task's flag and its reason, by task id."""


def _texts(corpus: Corpus, tasks: Sequence[int], taken: Columns) -> Columns:
    """Return the tasks' texts, under names that no other column has."""
    names = [f"text_{name}" if name in taken else name for name in corpus.fields]
    return {name: [corpus.texts[task][i] for task in tasks] for i, name in enumerate(names)}


def _known(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def vote_table(corpus: Corpus, pseudonym_key: bytes | None) -> Columns:
    """Return one row for each vote. With a key, annotators get names that only it can trace."""
    votes, names = corpus.votes, list(corpus.votes.annotators)
    if pseudonym_key:
        digests = (
            hmac.new(pseudonym_key, n.encode(errors="replace"), hashlib.sha256) for n in names
        )
        names = [f"annotator-{digest.hexdigest()[:10]}" for digest in digests]
        # Rows in the order of the real names would give those away.
        votes = votes.where(np.lexsort((np.array(names, dtype=str)[votes.annotator], votes.task)))
    tasks = votes.task.tolist()
    table: Columns = {
        "task_id": [corpus.task_ids[task] for task in tasks],
        "annotator": [names[person] for person in votes.annotator.tolist()],
        "label": [votes.label(value) for value in votes.value.tolist()],
    }
    if votes.cast_at is not None:
        moments = (
            t if t is None else datetime.fromtimestamp(t, UTC) for t in _known(votes.cast_at)
        )
        table["timestamp"] = [moment and moment.isoformat() for moment in moments]
    if votes.seconds is not None:
        table["seconds"] = _known(votes.seconds)
    if votes.truth is not None:
        table["ground_truth"] = votes.truth.tolist()
    return table | _texts(corpus, tasks, table)


def _majorities(corpus: Corpus, model: ProjectModel) -> list[str | None]:
    """Return each task's most common label, or bin, or None on a tie."""
    votes = corpus.votes
    if corpus.scale.level is Level.NOMINAL:
        given = list(map(votes.label, votes.value.tolist()))
    else:
        names = model.class_names(corpus)
        given = [names[place] for place in model.classes.of(votes.value)]
    tallies: list[Counter[str]] = [Counter() for _ in range(votes.n_tasks)]
    for task, label in zip(votes.task.tolist(), given, strict=True):
        tallies[task][label] += 1
    tops = (tally.most_common(2) for tally in tallies)
    return [None if len(top) > 1 and top[0][1] == top[1][1] else top[0][0] for top in tops]


def _label_table(
    corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int, flags: Flags
) -> Columns:
    consensus = KINDS[corpus.kind].merge(corpus, model, goal, most_votes)
    table: Columns = {
        "task_id": corpus.task_ids,
        "votes": corpus.votes.per_task().tolist(),
        "consensus": consensus.labels,
        "confidence": consensus.confidence.astype(float).round(4).tolist(),
        "majority": _majorities(corpus, model),
        "flag": [flags.get(task_id, (None, None))[0] for task_id in corpus.task_ids],
    }
    if corpus.scale.level in (Level.INTERVAL, Level.RATIO):
        totals = np.bincount(corpus.votes.task, corpus.votes.value)
        table["mean"] = (totals / corpus.votes.per_task()).tolist()
    for name, shares in soft_labels(corpus, model, consensus.pools.shares).items():
        table[f"share_{name}"] = shares.astype(float).round(6).tolist()
    table |= _texts(corpus, range(len(corpus.task_ids)), table)
    reasons = [flags.get(task_id, (None, None))[1] for task_id in corpus.task_ids]
    return table | {"flag_reason": reasons}


def project_labels(home: Home, project_id: int) -> Columns:
    """Return a row for each task with a vote, from the model that the project plans with."""
    project = home.project(project_id)
    stored = StoredTasks(home, project)
    corpus = stored.corpus()
    model = served(home, project, registry.serving(home, project), corpus).project_model
    voted = corpus.of_tasks(corpus.votes.per_task() > 0)
    return _label_table(
        voted, model, goal_of(home, project), project.most_votes, project_flags(stored)
    )


def project_flags(stored: StoredTasks) -> Flags:
    """Return each task's flag and reason: the planner's, or else what Label Studio shows."""
    shown = {i: (each.get(FLAG_COLUMN), None) for i, each in stored.tasks.field("columns").items()}
    decided = {i: _as_text(state) for i, state in stored.states.read().items()}
    return {str(task_id): flag for task_id, flag in (shown | decided).items()}


def _as_text(state: TaskState) -> tuple[str | None, str | None]:
    return state.flag and state.flag.value, state.reason and state.reason.value


def file_labels(corpus: Corpus, max_votes: int) -> Columns:
    """Return a row for each task with a vote, and the flag that a project would give it."""
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    project = as_it_stands(corpus, max_votes)
    flags = dict(zip(corpus.task_ids, map(_as_text, project.states()), strict=True))
    return _label_table(corpus, project.model, Goal.CONSENSUS, max_votes, flags)
