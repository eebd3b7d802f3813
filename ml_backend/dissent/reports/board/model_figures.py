"""A live model's calibration and simulation, from cached embeddings alone."""

from dataclasses import asdict

import numpy as np

from dissent.core.arrays import Bools
from dissent.core.audit import is_complete
from dissent.core.corpus import Corpus
from dissent.core.estimate import share_of
from dissent.core.panels import forecast_sizes
from dissent.core.population import MOST_ANNOTATORS, Population, pool_of
from dissent.core.scene import Scene
from dissent.core.simulation import simulate_votes
from dissent.core.texts import text_keys
from dissent.core.votes import disagreement
from dissent.reports.board.figures import Document
from dissent.reports.source import Source
from dissent.training.knowledge import Knowledge

CALIBRATED, SIMULATED, SIMULATED_PEOPLE = 5000, 400, 50
"""Of a large project, so many tasks and people stand for all."""
MOST_BINS, SMALLEST_BIN = 5, 10
NO_TEXT_MODEL = "there is no model that reads the text yet"


def _sample(eligible: Bools, most: int) -> Bools:
    keep = np.zeros(len(eligible), dtype=bool)
    keep[np.random.default_rng(0).permutation(np.flatnonzero(eligible))[:most]] = True
    return keep


def calibration(source: Source, knowledge: Knowledge) -> Document:
    """Compare predictions with what was observed, for each task's real number of votes.

    A prediction owes nothing to its own text's votes. Once Dissent has chosen which tasks get more
    votes, only the audit sample is a fair test.
    """
    model, votes = knowledge.model, source.audited if source.adaptive else source.corpus.votes
    if model.head is None or knowledge.embedder is None:
        return {"bins": [], "reason": NO_TEXT_MODEL}
    if votes is None or (source.adaptive and not is_complete(votes)):
        return {"bins": [], "reason": "extra votes bias it, and there is no finished audit sample"}
    keep = _sample(votes.per_task() > 1, CALIBRATED)
    texts, votes = source.corpus.of_tasks(keep).texts, votes.of_tasks(keep)
    reading = knowledge.read(texts)
    fair = reading.read & ~np.isin(text_keys(texts), knowledge.embedder.tuned_on())
    if fair.sum() < 2 * SMALLEST_BIN:
        return {"bins": [], "reason": f"it needs {2 * SMALLEST_BIN} tasks with two votes or more"}
    votes, lean = votes.of_tasks(fair), model.lean(reading.signals[fair])
    predicted = forecast_sizes(model, lean, votes.per_task()).disagreement
    observed = disagreement(votes.counts(model.classes))
    groups = np.array_split(np.argsort(predicted), min(MOST_BINS, len(lean) // SMALLEST_BIN))
    bins = [
        {
            "tasks": len(rows),
            "predicted": float(predicted[rows].mean()),
            "observed": asdict(share_of(observed[rows])),
        }
        for rows in groups
    ]
    return {"bins": bins, "on": "audit sample" if source.adaptive else "all votes", "reason": None}


def simulation(corpus: Corpus, knowledge: Knowledge, smallest_group: int) -> Document:
    """Predict tasks for artificial annotators if profiles help, and else for the real ones."""
    model, by_profile = knowledge.model, knowledge.by_profile
    part = corpus.of_tasks(_sample(np.ones(len(corpus.texts), dtype=bool), SIMULATED))
    reading = knowledge.read(part.texts)
    if not reading.read.any():
        return {"tasks": [], "reason": NO_TEXT_MODEL}
    used = {attribute for attribute, _ in by_profile.groups} if by_profile else set()
    pool = pool_of(knowledge.profiles, corpus.votes.annotators, smallest_group)
    attributes = sorted(used & pool.keys())
    while np.prod([len(pool[name]) for name in attributes], dtype=float) > MOST_ANNOTATORS:
        attributes.pop()
    lean, tilts = model.lean(reading.signals[reading.read]), reading.tilts[reading.read]
    if attributes:
        population = Population.of(pool, attributes)
        people, weights = tuple(population.profiles), population.weights
        scene = Scene.of(model, people, lean, population.profiles, by_profile, tilts)
    else:
        busiest = np.argsort(-model.activity, kind="stable")[:SIMULATED_PEOPLE]
        people = tuple(model.annotators[person] for person in busiest)
        scene, weights = Scene.of(model, people, lean), np.full(len(people), 1 / len(people))
    found = simulate_votes(scene, weights, real=not attributes)
    ids = part.of_tasks(reading.read).task_ids
    points = zip(ids, found.mean.tolist(), found.variance.tolist(), found.causes(), strict=True)
    return {
        "attributes": attributes,
        "people": len(people),
        "tasks": [
            {"task_id": int(i), "mean": round(m, 4), "variance": round(v, 5), "cause": cause}
            for i, m, v, cause in points
        ],
        "reason": None,
    }
