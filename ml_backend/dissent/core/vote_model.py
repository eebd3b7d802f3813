"""The model of votes, from which disagreement, flags and priorities are all derived.

A vote's log-odds over the classes are the sum of three parts:

    the text's lean + the task's hidden leaning + the annotator's effect

The hidden leaning is what the text does not reveal. It is one of a fixed set of equally likely
points, shared by everyone who votes on the task, so each vote says something about the next.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from dissent.core.arrays import Floats, Ints
from dissent.core.scale import Classes
from dissent.core.votes import Votes

MAX_LOGIT = 25.0
"""Keeps products of three exponentials inside float32."""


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
        head: None for a model that does not read the text.
    """

    classes: Classes
    base: Floats
    leanings: Floats
    annotators: tuple[str, ...]
    effects: Floats
    activity: Floats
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

    def effects_of(self, names: tuple[str, ...]) -> Floats:
        """Return the named annotators' effects."""
        index = {name: i for i, name in enumerate(self.annotators)}
        padded = np.vstack([self.effects, np.zeros(len(self.classes))])
        return padded[[index.get(name, -1) for name in names]]

    def evidence(self, lean: Floats, votes: Votes) -> Evidence:
        """Weigh each task's votes under each hidden leaning."""
        logits = lean[votes.task] + self.effects_of(votes.annotators)[votes.annotator]
        by_task = summing_matrix(votes.task, votes.n_tasks)
        return Evidence(logits, self.leanings, self.classes.of(votes.value), by_task)


def summing_matrix(group: Ints, n_groups: int) -> sparse.csr_array:
    """Return the matrix that adds up rows by group."""
    ones = np.ones(len(group), dtype=np.float32)
    return sparse.csr_array((ones, (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def _odds(logits: Floats) -> tuple[Floats, Floats]:
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -MAX_LOGIT)
    return shifted, np.exp(shifted).astype(np.float32)


class Evidence:
    """The likelihood of votes, and what they imply about each task's hidden leaning.

    Because the log-odds add, every softmax denominator comes from one matrix product, and no
    votes-by-leanings-by-classes array is ever built.

    Attributes:
        log_likelihood: For each task, of all its votes together.
        posterior: For each task, the probability of each hidden leaning.
    """

    def __init__(
        self, logits: Floats, leanings: Floats, chosen: Ints, by_task: sparse.csr_array
    ) -> None:
        own, self._own_odds = _odds(logits)
        hidden, self._hidden_odds = _odds(leanings)
        self._by_task = by_task
        self._chosen = np.eye(logits.shape[1], dtype=np.float32)[chosen]
        self._counts = by_task @ self._chosen
        self._totals = self._own_odds @ self._hidden_odds.T
        joint = self._counts @ hidden.T.astype(np.float32) - by_task @ np.log(self._totals)
        peak = joint.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(joint - peak, -2 * MAX_LOGIT))
        mass = weights.sum(axis=1, keepdims=True, dtype=np.float64)
        self.posterior: Floats = weights / mass.astype(np.float32)
        self.log_likelihood: Floats = (
            by_task @ own[np.arange(len(chosen)), chosen]
            + (peak + np.log(mass / len(leanings)))[:, 0]
        )

    def gradients(self) -> tuple[Floats, Floats]:
        """Return the total log-likelihood's gradient for each vote's logits and each leaning."""
        share = (self._by_task.T @ self.posterior) / self._totals
        by_vote = self._chosen - self._own_odds * (share @ self._hidden_odds)
        expected = self._hidden_odds * (share.T @ self._own_odds)
        return by_vote, self.posterior.T @ self._counts - expected


def label_probabilities(logits: Floats, leanings: Floats) -> Floats:
    """Return the chance of each class for each row of log-odds, averaged over the leanings."""
    own, hidden = special.softmax(logits, axis=1), special.softmax(leanings, axis=1)
    averaged: Floats = own * ((1 / (own @ hidden.T)) @ hidden) / len(leanings)
    return averaged
