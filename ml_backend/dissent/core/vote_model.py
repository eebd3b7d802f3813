"""The model of votes, from which disagreement, flags and priorities are all derived.

A vote's log-odds over the classes are the sum of three parts:

    the text's lean + the task's hidden leaning + the annotator's effect

The hidden leaning is what the text does not reveal. It is one of a fixed set of equally likely
points, shared by everyone who votes on the task, so each vote says something about the next.

Each annotator also has a chance of lapsing: of voting by habit, whatever the task.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse, special

from dissent.core.arrays import Floats, Ints
from dissent.core.scale import Classes
from dissent.core.votes import Votes

MAX_LOGIT = 25.0
"""Keeps products of three exponentials inside float32."""
USUAL_LAPSE = 0.02
VOTES_AT_ONCE = 4096


@dataclass(frozen=True)
class TextHead:
    """Turns embeddings into a lean for each class, by way of a few linear signals.

    Attributes:
        projection: Embedding to signals: one for each class, then one for disagreement.
        limits: The lowest and highest signals met in fitting. Odd texts are clipped to them.
        loadings: From `expand(signals)` to log-odds.
    """

    projection: Floats
    offset: Floats
    limits: Floats
    loadings: Floats

    def signals(self, embeddings: Floats) -> Floats:
        """Return one row of signals for each task."""
        signals = embeddings @ self.projection.astype(np.float32) + self.offset
        return np.clip(signals, self.limits[0], self.limits[1])


def expand(signals: Floats) -> Floats:
    """Add products of signals, so that a divisive text can flatten or bend the label odds."""
    labels, divisive = signals[:, :-1], signals[:, -1:]
    return np.hstack([signals, 4 * labels * divisive, 2 * labels * np.abs(labels)])


@dataclass(frozen=True)
class VoteModel:
    """P(label | task, annotator).

    Attributes:
        base: Log-odds of each class for an average text.
        leanings: The points that a task's hidden leaning may take, one in each row.
        effects: Each annotator's log-odds. A stranger's are zero.
        activity: How many votes each annotator cast, which sets how often panels include them.
        lapses: Each annotator's chance of lapsing. A stranger's is `USUAL_LAPSE`.
        habits: The chance of each class when they lapse.
        head: None for a model that does not read the text.
    """

    classes: Classes
    base: Floats
    leanings: Floats
    annotators: tuple[str, ...]
    effects: Floats
    activity: Floats
    lapses: Floats
    habits: Floats
    head: TextHead | None = None

    def signals(self, n_tasks: int, embeddings: Floats | None = None) -> Floats:
        """Return what each text says. Without embeddings or a head, all texts are average."""
        if self.head is None or embeddings is None:
            return np.zeros((n_tasks, len(self.classes) + 1))
        return self.head.signals(embeddings)

    def lean(self, signals: Floats) -> Floats:
        """Return each task's log-odds before any vote."""
        if self.head is None:
            return np.tile(self.base, (len(signals), 1))
        return self.base + expand(signals) @ self.head.loadings

    def voters(self, names: tuple[str, ...]) -> tuple[Floats, Floats, Floats]:
        """Return the named annotators' effects, lapses and habits."""
        index, size = {name: i for i, name in enumerate(self.annotators)}, len(self.classes)
        rows = [index.get(name, -1) for name in names]
        usual = self.habits.mean(axis=0) if self.annotators else np.full(size, 1 / size)
        return (
            np.vstack([self.effects, np.zeros(size)])[rows],
            np.append(self.lapses, USUAL_LAPSE)[rows],
            np.vstack([self.habits, usual])[rows],
        )

    def weigh(self, lean: Floats, batches: list[Batch]) -> Iterator[tuple[Batch, Evidence]]:
        """Weigh each task's votes under each hidden leaning, a batch of tasks at a time."""
        effects, lapses, habits = self.voters(batches[0].annotators)
        for batch in batches:
            logits = lean[batch.tasks][batch.task] + effects[batch.annotator]
            lapse, habit = lapses[batch.annotator], habits[batch.annotator, batch.chosen]
            yield batch, Evidence(batch, logits, self.leanings, lapse, habit)

    def explain(self, lean: Floats, votes: Votes) -> tuple[Floats, Floats]:
        """Return each task's `log_likelihood` and `posterior`. See `Evidence`."""
        weighed = self.weigh(lean, in_batches(votes, self.classes))
        parts = [(evidence.log_likelihood, evidence.posterior) for _, evidence in weighed]
        return np.concatenate([a for a, _ in parts]), np.concatenate([b for _, b in parts])


@dataclass(frozen=True)
class Batch:
    """The votes on a run of tasks, few enough to stay in the processor's cache."""

    tasks: slice
    task: Ints
    annotator: Ints
    chosen: Ints
    by_task: sparse.csr_array
    annotators: tuple[str, ...]


def in_batches(votes: Votes, classes: Classes) -> list[Batch]:
    """Cut the votes into one batch or more, which together cover every task."""
    votes = votes.where(np.argsort(votes.task, kind="stable"))
    cuts = np.unique(votes.task[VOTES_AT_ONCE::VOTES_AT_ONCE]).tolist()
    batches = []
    for start, end in pairwise([0, *cuts, votes.n_tasks]):
        rows = slice(*np.searchsorted(votes.task, [start, end]))
        task, chosen = votes.task[rows] - start, classes.of(votes.value[rows])
        by_task = summing_matrix(task, end - start)
        batches.append(
            Batch(slice(start, end), task, votes.annotator[rows], chosen, by_task, votes.annotators)
        )
    return batches


def summing_matrix(group: Ints, n_groups: int) -> sparse.csr_array:
    """Return the matrix that adds up rows by group."""
    ones = np.ones(len(group), dtype=np.float32)
    return sparse.csr_array((ones, (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def _odds(logits: Floats) -> Floats:
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -MAX_LOGIT)
    odds: Floats = np.exp(shifted).astype(np.float32)
    return odds


class Evidence:
    """The likelihood of votes, and what they imply about each task's hidden leaning.

    Because the log-odds add, every softmax denominator comes from one matrix product, and no
    votes-by-leanings-by-classes array is ever built.

    Attributes:
        log_likelihood: For each task, of all its votes together.
        posterior: For each task, the probability of each hidden leaning.
    """

    def __init__(
        self, batch: Batch, logits: Floats, leanings: Floats, lapse: Floats, habit: Floats
    ) -> None:
        self._batch, self._lapse = batch, lapse
        self._own, self._hidden = _odds(logits), _odds(leanings)
        self._totals = self._own @ self._hidden.T
        mine = (1 - lapse) * self._own[np.arange(len(lapse)), batch.chosen]
        self._heeded = self._hidden.T[batch.chosen] * mine[:, None].astype(np.float32)
        self._heeded /= self._totals
        self._chance = self._heeded + (lapse * habit + 1e-20)[:, None].astype(np.float32)
        joint = batch.by_task @ np.log(self._chance)
        peak = joint.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(joint - peak, -MAX_LOGIT))
        mass = weights.sum(axis=1, keepdims=True, dtype=np.float64)
        self.posterior: Floats = weights / mass.astype(np.float32)
        self.log_likelihood: Floats = (peak + np.log(mass / len(leanings)))[:, 0]

    def gradients(self) -> tuple[Floats, Floats, Floats]:
        """Return the gradient for each vote's logits, each leaning, and each vote's lapse odds."""
        weight = self._heeded / self._chance
        weight *= self.posterior[self._batch.task]
        heeded = weight.sum(axis=1, keepdims=True)
        chosen = np.eye(self._own.shape[1], dtype=np.float32)[self._batch.chosen]
        by_leaning = weight.T @ chosen
        weight /= self._totals
        by_vote = heeded * chosen - self._own * (weight @ self._hidden)
        by_leaning -= self._hidden * (weight.T @ self._own)
        return by_vote, by_leaning, 1 - heeded[:, 0] - self._lapse


def label_probabilities(logits: Floats, leanings: Floats) -> Floats:
    """Return the chance of each class for each row of log-odds, averaged over the leanings."""
    own, hidden = special.softmax(logits, axis=1), special.softmax(leanings, axis=1)
    averaged: Floats = own * ((1 / (own @ hidden.T)) @ hidden) / len(leanings)
    return averaged
