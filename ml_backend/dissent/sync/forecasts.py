"""Keeping each task's forecast in step with its text, its votes and the serving model."""

import hashlib
from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np

from dissent.core.corpus import Corpus
from dissent.core.goal import Goal
from dissent.core.outlook import Outlook, look_ahead
from dissent.core.panels import forecast
from dissent.core.predictor import recommended_votes
from dissent.core.votes import observed_disagreement
from dissent.store.home import Home
from dissent.store.mirror import of_tasks
from dissent.store.tables import Forecast
from dissent.training.knowledge import Knowledge
from dissent.training.profiles import Served


def refresh(
    home: Home,
    project_id: int,
    corpus: Corpus,
    served: Served,
    panel: int,
    goal: Goal,
    task_ids: Collection[int] | None = None,
) -> dict[int, Forecast]:
    """Return the forecasts of the corpus's tasks, working out only those that are out of date.

    Nothing is encoded here. A text that is not cached yet is treated as an average one. Give
    `task_ids` if the corpus is only a part of the project.
    """
    with home.database.begin() as db:
        stored = {row.task_id: row for row in db.all(Forecast, **of_tasks(project_id, task_ids))}
    bases = _bases(corpus, f"{served.basis} {panel} {goal}")
    old = [stored.get(int(task_id)) for task_id in corpus.task_ids]
    stale = np.array([f is None or f.basis != b for f, b in zip(old, bases, strict=True)], bool)
    unread = ~stale & np.array([f is not None and f.predicted is None for f in old], dtype=bool)
    stale[unread] = served.knowledge.readable(list(compress(corpus.texts, unread)))
    if not stale.any():
        return stored
    part = corpus.of_tasks(stale)
    rows = zip(part.task_ids, compress(bases, stale), strict=True)
    fresh = [
        Forecast(project_id=project_id, task_id=int(task_id), basis=basis, **figures)
        for (task_id, basis), figures in zip(
            rows, _figures(part, served.knowledge, panel, goal), strict=True
        )
    ]
    with home.database.begin() as db:
        db.put(fresh)
    return stored | {row.task_id: row for row in fresh}


def _figures(corpus: Corpus, knowledge: Knowledge, panel: int, goal: Goal) -> list[dict[str, Any]]:
    model, reading = knowledge.model, knowledge.read(corpus.texts)
    average = forecast(model, model.lean(model.signals(1)), panel).disagreement
    before = np.repeat(average, len(corpus.texts))
    if knowledge.trained and reading.read.any():
        predictor = knowledge.trained.predictor
        before[reading.read] = predictor.predict(reading.signals[reading.read]).disagreement

    voted, expected = corpus.votes.per_task() > 0, before.copy()
    scene = knowledge.scene(reading, corpus.votes.annotators).of_tasks(voted)
    found, appraisal = look_ahead(
        scene, corpus.votes.on_tasks(voted), goal, panel, knowledge.voices(scene)
    )
    expected[voted], outlooks = appraisal.disagreement, iter(found)
    every = [next(outlooks) if has_votes else Outlook([], 0.0) for has_votes in voted]
    return [
        vars(every[task])
        | {
            "predicted": float(before[task]) if reading.read[task] else None,
            "expected": float(expected[task]),
            "observed": observed_disagreement(every[task].counts),
            "recommended": recommended,
        }
        for task, recommended in enumerate(recommended_votes(before, panel).tolist())
    ]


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
