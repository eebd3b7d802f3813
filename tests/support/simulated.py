"""Simulated votes with a known cause."""

from dataclasses import replace

import numpy as np

from dissent.choices import Level
from dissent.domain.corpus import Corpus
from dissent.domain.encoding import Encoding
from dissent.domain.scale import Scale
from dissent.domain.votes import Votes


def votes_of(table, scale):
    """Return the votes in a tasks-by-annotators table of labels, where None is no vote."""
    cells = [
        (t, f"p{a}", str(x))
        for t, row in enumerate(table)
        for a, x in enumerate(row)
        if x is not None
    ]
    votes = Votes.from_rows([(t, a, scale.value(x)) for t, a, x in cells], len(table))
    return replace(votes, labels=scale.names(x for _, _, x in cells))


def crowd(rng, tasks, people, sizes, labels=0, spread=1.5, shift=0.0, fixed=True):
    """Return ragged votes: task + leniency + noise, cut into labels unless that is 0."""
    size = rng.integers(sizes[0], sizes[1] + 1, tasks)
    task = np.repeat(np.arange(tasks), size)
    who = rng.random((tasks, people)).argsort(axis=1)[np.arange(people) < size[:, None]]
    leniency = np.linspace(-0.4, 0.4, people) if fixed else rng.normal(0, 0.4, people)
    value = rng.normal(shift, spread, tasks)[task] + leniency[who] + rng.normal(size=len(task))
    if labels:
        value = np.searchsorted(np.linspace(-3, 3, labels + 1)[1:-1], value).astype(float)
    return Votes(task, who, value, tuple(f"p{n}" for n in range(people)), tasks)


def simulate(tasks=400, panel=5, classes=2, signal=1.5, leniency=(0.0,) * 8, seed=0):
    """Return votes, embeddings whose first column causes them, and text keys."""
    rng = np.random.default_rng(seed)
    embeddings = rng.normal(size=(tasks, 12))
    leaning = signal * embeddings[:, 0] + rng.normal(size=tasks)
    cuts = np.linspace(-2, 2, classes + 1)[1:-1]
    rows = [
        (task, f"p{person}", float(np.searchsorted(cuts, lean + leniency[person] + rng.logistic())))
        for task, lean in enumerate(leaning)
        for person in rng.permutation(len(leniency))[:panel]
    ]
    return Votes.from_rows(rows, tasks), embeddings, np.arange(tasks)


def two_camps(tasks=600, people=12, panel=4, shift=0.0, topic=0.0, seed=0):
    """Return binary votes, embeddings and profiles.

    The camp "east" leans by `shift` against "west", and by `topic` more where the embedding's
    second column is above 0.5. The attribute "shoe" means nothing.
    """
    rng = np.random.default_rng(seed)
    embeddings = rng.normal(size=(tasks, 12))
    leaning = 1.5 * embeddings[:, 0] + rng.normal(size=tasks)
    apart = shift + topic * (embeddings[:, 1] > 0.5)
    own, rows = rng.normal(0, 0.3, people), []
    for task in range(tasks):
        for p in rng.permutation(people)[:panel]:
            odds = leaning[task] + own[p] + apart[task] * (p % 2 - 0.5) + rng.logistic()
            rows.append((task, str(p), float(odds > 0)))
    profiles = {
        str(p): {"camp": ("west", "east")[p % 2], "shoe": ("left", "right")[p // 2 % 2]}
        for p in range(people)
    }
    return Votes.from_rows(rows, tasks), embeddings, profiles


class GivenEmbeddings:
    """Stands in for an `Embedder`: the text "7" has the embedding in row 7."""

    encoding = Encoding("given")

    def __init__(self, embeddings):
        self._embeddings = embeddings

    def is_cached(self, tasks):
        return np.ones(len(tasks), dtype=bool)

    def tuned_on(self):
        return np.zeros(0, dtype=int)

    def fill(self, *_):
        pass

    def read(self, tasks, *_):
        return self._embeddings[[int(text) for (text,) in tasks]]

    embed = read


def corpus_of(votes, labels=("0", "1")):
    """Return votes as a corpus whose texts suit `GivenEmbeddings`."""
    ids = [str(task) for task in range(votes.n_tasks)]
    return Corpus(ids, ("text",), [(i,) for i in ids], votes, Scale(Level.ORDINAL, labels))
