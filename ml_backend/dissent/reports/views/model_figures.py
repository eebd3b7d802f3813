"""A live model's calibration and simulation, from cached embeddings alone."""

from dataclasses import asdict

import numpy as np

from dissent.annotators.population import MOST_ANNOTATORS, Population, pool_of
from dissent.domain import Bools, Corpus, share_of, text_keys
from dissent.planning.audit import is_complete
from dissent.reports.source import Source
from dissent.reports.views.figures import Document
from dissent.vote_model.panels import without_votes
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.project_model import ProjectModel
from dissent.vote_model.scores import observed_in
from dissent.vote_model.simulation import simulate_votes

CALIBRATED, SIMULATED, SIMULATED_PEOPLE = 5000, 400, 50
"""Of a large project, so many tasks and people stand for all."""
MOST_BINS, SMALLEST_BIN = 5, 10
NO_TEXT_MODEL = "there is no model that reads the text yet"


def _sample(eligible: Bools, most: int) -> Bools:
    keep = np.zeros(len(eligible), dtype=bool)
    keep[np.random.default_rng(0).permutation(np.flatnonzero(eligible))[:most]] = True
    return keep


def calibration(source: Source, project_model: ProjectModel) -> Document:
    """Compare predictions with what was observed, for each task's real number of votes.

    A prediction owes nothing to its own text's votes. Once Dissent has chosen which tasks get more
    votes, only the audit sample is a fair test.
    """
    model, votes = project_model.model, source.audited if source.adaptive else source.corpus.votes
    if model.head is None or project_model.embedder is None:
        return {"bins": [], "reason": NO_TEXT_MODEL}
    if votes is None or (source.adaptive and not is_complete(votes)):
        return {"bins": [], "reason": "extra votes bias it, and there is no finished audit sample"}
    keep = _sample(votes.per_task() > 1, CALIBRATED)
    texts, votes = source.corpus.of_tasks(keep).texts, votes.of_tasks(keep)
    reading = project_model.read(texts)
    fair = reading.read & ~np.isin(text_keys(texts), project_model.embedder.tuned_on())
    if fair.sum() < 2 * SMALLEST_BIN:
        return {"bins": [], "reason": f"it needs {2 * SMALLEST_BIN} tasks with two votes or more"}
    votes = votes.of_tasks(fair)
    if (structure := source.corpus.scale.structure) and project_model.trained:
        predicted = project_model.trained.predictor.predict(reading.signals[fair]).disagreement
    else:
        predicted = without_votes(model, reading.signals[fair], votes.per_task()).disagreement
    observed = observed_in(votes, model.classes, structure)
    groups = np.array_split(np.argsort(predicted), min(MOST_BINS, len(observed) // SMALLEST_BIN))
    bins = [
        {
            "tasks": len(rows),
            "predicted": float(predicted[rows].mean()),
            "observed": asdict(share_of(observed[rows])),
        }
        for rows in groups
    ]
    return {"bins": bins, "on": "audit sample" if source.adaptive else "all votes", "reason": None}


def simulation(corpus: Corpus, project_model: ProjectModel, smallest_group: int) -> Document:
    """Predict tasks for artificial annotators if profiles help, and else for the real ones."""
    if corpus.scale.structure:
        return {"tasks": [], "reason": "only answers that are labels can be simulated"}
    model, by_profile = project_model.model, project_model.by_profile
    part = corpus.of_tasks(_sample(np.ones(len(corpus.texts), dtype=bool), SIMULATED))
    reading = project_model.read(part.texts)
    if not reading.read.any():
        return {"tasks": [], "reason": NO_TEXT_MODEL}
    used = {attribute for attribute, _ in project_model.groups}
    pool = pool_of(project_model.profiles, corpus.votes.annotators, smallest_group)
    attributes = sorted(used & pool.keys())
    while np.prod([len(pool[name]) for name in attributes], dtype=float) > MOST_ANNOTATORS:
        attributes.pop()
    text_logits, tilts = (
        model.text_logits(reading.signals[reading.read]),
        reading.tilts[reading.read],
    )
    if attributes:
        population = Population.of(pool, attributes)
        people, weights = tuple(population.profiles), population.weights
        probs = VoteProbabilities.of(
            model, people, text_logits, population.profiles, by_profile, tilts
        )
    else:
        busiest = np.argsort(-model.activity, kind="stable")[:SIMULATED_PEOPLE]
        people = tuple(model.annotators[person] for person in busiest)
        probs, weights = (
            VoteProbabilities.of(model, people, text_logits),
            np.full(len(people), 1 / len(people)),
        )
    found = simulate_votes(probs, weights, real=not attributes)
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
