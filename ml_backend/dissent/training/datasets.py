"""Training on a data set and evaluating on it, with its test texts kept out of every fit."""

from dataclasses import dataclass

import numpy as np

from dissent.core.arrays import Bools
from dissent.core.corpus import Corpus
from dissent.core.scores import Sample, measure_skill
from dissent.core.texts import HELD_OUT_ONE_IN, text_keys
from dissent.core.trained import Card, Skill, TrainedModel
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.progress import Progress, silent
from dissent.training import fast
from dissent.training.embeddings import Embedder

TEST_ONE_IN = 4
"""The share of texts that is scored on, where a data set names no test tasks."""


@dataclass(frozen=True)
class Evaluation:
    """A model's card, and its scores on tasks that it was neither fitted nor chosen on."""

    card: Card
    scores: Skill
    split: str


def scoring_tasks(corpus: Corpus, test: Bools) -> Bools:
    """Return the test tasks, or a fixed share of the texts if there are none."""
    if test.any():
        return test
    return np.equal(text_keys(corpus.texts) // HELD_OUT_ONE_IN % TEST_ONE_IN, 0)


def without_texts_of(corpus: Corpus, test: Bools) -> Corpus:
    """Return the tasks that share no text with a test task."""
    keys = text_keys(corpus.texts)
    return corpus.of_tasks(~np.isin(keys, keys[test]))


def train(data: DataSet, embedder: Embedder, progress: Progress = silent) -> TrainedModel:
    """Train on every task but the test tasks, and any others that share their text."""
    return fast.train(without_texts_of(data.corpus, data.test), embedder, progress=progress)


def evaluate(data: DataSet, embedder: Embedder, progress: Progress = silent) -> Evaluation:
    """Train as `train` does, and score what `predict` would write."""
    test = scoring_tasks(data.corpus, data.test)
    seen = without_texts_of(data.corpus, test)
    unseen = data.corpus.of_tasks(test & (data.corpus.votes.per_task() > 1))
    model = fast.train(seen, embedder, progress=progress)
    predicted = fast.predict(model, unseen.texts, embedder, progress)
    sample = Sample(unseen.votes, text_keys(unseen.texts), None)
    scores = measure_skill(predicted, sample, seen.votes, model.judged.classes)
    if scores is None:
        raise DissentError(
            "There is no disagreement to score against: both the test tasks and the others must "
            "include some with two votes or more."
        )
    split = "the test tasks" if data.test.any() else f"one text in {TEST_ONE_IN}, chosen by hash"
    return Evaluation(model.card, scores, split)
