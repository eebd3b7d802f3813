"""The bundled sample: made-up café reviews, with votes by simulated annotators."""

import json
from dataclasses import replace
from importlib import resources

import numpy as np

from dissent.choices import Level
from dissent.domain import Corpus, Scale, Votes
from dissent.files.dataset import DataSet

VOTED_TASKS, OPEN_TASKS, VOTES_PER_TASK = 260, 100, 3
_SCALE = Scale(Level.NOMINAL, ("Negative", "Positive"))
_WARMTH = {"glowing": 2.2, "damning": -2.2, "lukewarm": 0.0}
_LENIENCY = np.linspace(-0.9, 0.9, 7)


def simulated_people(rng: np.random.Generator) -> list[tuple[str, float]]:
    """Return the name and the leniency of each of one task's voters."""
    chosen = rng.permutation(len(_LENIENCY))[:VOTES_PER_TASK]
    return [(f"simulated-{person + 1}", float(_LENIENCY[person])) for person in chosen]


def bundled_sample() -> DataSet:
    """Return the sample. Reviews that are mixed or lukewarm divide the simulated annotators."""
    rng = np.random.default_rng(0)
    groups = json.loads(resources.files("dissent.demo").joinpath("sentences.json").read_bytes())
    sentences = [(text, _WARMTH[tone]) for tone, texts in groups.items() for text in texts]
    reviews: dict[str, float] = {}
    while len(reviews) < VOTED_TASKS + OPEN_TASKS:
        (first, one), (second, other) = (sentences[i] for i in rng.permutation(len(sentences))[:2])
        if one == other or rng.random() < 0.35:  # Most reviewers keep to one tone.
            reviews[f"{first} {second}"] = one + other + rng.normal(0, 0.5)
    votes = [
        (task, name, float(warmth + leniency > rng.logistic()))
        for task, warmth in enumerate(reviews.values())
        for name, leniency in simulated_people(rng)
    ]
    corpus = Corpus(
        task_ids=[str(task) for task in range(len(reviews))],
        fields=("text",),
        texts=[(text,) for text in reviews],
        votes=replace(Votes.from_rows(votes, len(reviews)), labels=_SCALE.names()),
        scale=_SCALE,
    )
    return DataSet(corpus, np.arange(len(reviews)) >= VOTED_TASKS, [])
