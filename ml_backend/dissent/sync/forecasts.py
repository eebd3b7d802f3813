"""Keeping each task's forecast in step with its text, its votes and the serving model."""

import hashlib
from itertools import compress

import numpy as np

from dissent.core.corpus import Corpus
from dissent.core.fitting import untrained
from dissent.core.panels import forecast
from dissent.core.vote_model import VoteModel
from dissent.store.home import Home
from dissent.store.tables import Forecast
from dissent.training.embeddings import Embedder
from dissent.training.fast import read_signals
from dissent.training.registry import Serving


def refresh(
    home: Home, project_id: int, corpus: Corpus, serving: Serving, panel: int
) -> dict[int, Forecast]:
    """Return every task's forecast, working out only those that are out of date.

    Nothing is encoded here. A text that is not cached yet is treated as an average one.
    """
    trained = serving.model
    model = (
        trained.predictor.model if trained else untrained(corpus.scale.classes(corpus.votes.value))
    )
    embedder = Embedder(home.database, trained.card.encoder) if trained and model.head else None
    with home.database.begin() as db:
        stored = {row.task_id: row for row in db.all(Forecast, project_id=project_id)}
    bases = _bases(corpus, model, serving.version, panel)
    old = [stored.get(int(task_id)) for task_id in corpus.task_ids]
    stale = np.array([f is None or f.basis != b for f, b in zip(old, bases, strict=True)], bool)
    readable = np.zeros(len(old), dtype=bool)
    if embedder:
        unread = stale | np.array([f is None or f.predicted is None for f in old], dtype=bool)
        readable[unread] = embedder.is_cached(list(compress(corpus.texts, unread)))
        stale |= readable
    if not stale.any():
        return stored

    part, readable = corpus.of_tasks(stale), readable[stale]
    signals = model.signals(len(part.task_ids))
    predicted = np.full(len(signals), np.nan)
    if trained and embedder and readable.any():
        signals[readable] = read_signals(model, list(compress(part.texts, readable)), embedder)
        predicted[readable] = trained.predictor.predict(signals[readable]).disagreement
    counts = part.votes.tallies(model.classes)
    voted = part.votes.per_task() > 0
    average = forecast(model, model.lean(model.signals(1)), panel).disagreement
    expected, doubt = np.where(readable, predicted, average), np.zeros(len(signals))
    outlook = forecast(model, model.lean(signals[voted]), panel, part.votes.of_tasks(voted))
    expected[voted], doubt[voted] = outlook.disagreement, outlook.doubt

    fresh = [
        Forecast(
            project_id=project_id,
            task_id=int(task_id),
            basis=basis,
            counts=counts[i],
            predicted=float(predicted[i]) if readable[i] else None,
            expected=float(expected[i]),
            doubt=float(doubt[i]),
        )
        for i, (task_id, basis) in enumerate(
            zip(part.task_ids, compress(bases, stale), strict=True)
        )
    ]
    with home.database.begin() as db:
        db.put(fresh)
    return stored | {row.task_id: row for row in fresh}


def _bases(corpus: Corpus, model: VoteModel, version: int, panel: int) -> list[str]:
    votes = corpus.votes
    cast: list[list[tuple[str, float]]] = [[] for _ in corpus.task_ids]
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.value.tolist(), strict=True)
    for task, annotator, value in rows:
        cast[task].append((votes.annotators[annotator], value))
    shared = repr((version, panel, model.classes))
    return [
        hashlib.blake2b(ascii((shared, *task)).encode(), digest_size=12).hexdigest()
        for task in zip(corpus.texts, cast, strict=True)
    ]
