"""Soft labels and a consensus, from the vote model.

Unlike a majority vote, it allows for who voted: their leniency, and how often they lapse.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dissent.core.arrays import Floats
from dissent.core.fitting import fit_without_text
from dissent.core.level import Level
from dissent.core.scale import Classes, Scale, members, set_label
from dissent.core.vote_model import VoteModel
from dissent.core.votes import Votes

YES_OR_NO = Classes((0.5,), ordered=False)
MOST_MODELLED_LABELS = 30
"""Beyond this, the model's few hundred leanings no longer cover every pair of labels."""
MOST_SHARE_COLUMNS = 200
_ROUNDS = 30


@dataclass(frozen=True)
class Consensus:
    """What the whole pool of annotators would say of each task.

    Attributes:
        names: The labels, or bins, that `shares` has a column for.
        shares: The soft labels: the expected share of the pool that chooses each.
        labels: The label with the largest share. For multi-select, all with more than half.
        confidence: The chance that this is the pool's most common answer.
    """

    names: list[str]
    shares: Floats
    labels: list[str]
    confidence: Floats


def pool_shares(model: VoteModel) -> Floats:
    """Return the share of attentive votes for each class, under each hidden leaning."""
    weight = model.activity * (1 - model.lapses)
    own = special.softmax(model.base + model.effects, axis=1)
    hidden = special.softmax(model.leanings, axis=1)
    shares: Floats = hidden * ((weight / weight.sum() / (hidden @ own.T)) @ own)
    return shares


def _soft_labels(votes: Votes, classes: Classes) -> tuple[Floats, Floats]:
    """Return each task's shares, and each class's chance of being the most common."""
    model = fit_without_text(votes, classes)
    _, posterior = model.explain(model.lean(model.signals(votes.n_tasks)), votes)
    shares = pool_shares(model)
    return posterior @ shares, posterior @ np.eye(len(classes))[shares.argmax(axis=1)]


def aggregate(votes: Votes, scale: Scale) -> Consensus:
    """Aggregate tasks that each have a vote."""
    if scale.multiple:
        return _label_by_label(votes, scale)
    classes = scale.classes(votes.value)
    if scale.level is Level.NOMINAL and len(scale.labels) > MOST_MODELLED_LABELS:
        return _by_accuracy(votes, scale)
    shares, wins = _soft_labels(votes, classes)
    names, best = scale.class_names(classes, votes.value), shares.argmax(axis=1)
    return Consensus(names, shares, [names[i] for i in best], wins[np.arange(len(best)), best])


def _label_by_label(votes: Votes, scale: Scale) -> Consensus:
    shares, confidence = np.zeros((votes.n_tasks, len(scale.labels))), np.ones(votes.n_tasks)
    sets = {value: members(label) for value, label in votes.labels.items()}
    for column, label in enumerate(scale.labels):
        chosen = np.isin(votes.value, [value for value in sets if label in sets[value]])
        if chosen.any():
            both, wins = _soft_labels(replace(votes, value=chosen.astype(float)), YES_OR_NO)
            shares[:, column] = both[:, 1]
            confidence *= np.where(both[:, 1] > 0.5, wins[:, 1], wins[:, 0])
    labels = [set_label(scale.labels[i] for i in np.flatnonzero(row > 0.5)) for row in shares]
    return Consensus(list(scale.labels), shares, labels, confidence)


def _by_accuracy(votes: Votes, scale: Scale) -> Consensus:
    """Weigh each vote by its annotator's accuracy: Dawid and Skene's model with one coin each."""
    size, label = len(scale.labels), votes.value.astype(np.int64)
    cells, cell = np.unique(votes.task * size + label, return_inverse=True)
    task, candidate = np.divmod(cells, size)
    prior = (np.bincount(label, minlength=size) + 1) / (len(label) + size)
    unvoted = np.maximum(1 - np.bincount(task, prior[candidate]), 1e-12)
    accuracy = np.full(len(votes.annotators), 0.7)
    for _ in range(_ROUNDS):
        weight = np.log(accuracy * (size - 1) / (1 - accuracy))[votes.annotator]
        odds = np.bincount(cell, weight) + np.log(prior[candidate])
        peak = np.log(unvoted)
        np.maximum.at(peak, task, odds)
        chance = np.exp(odds - peak[task])
        chance /= (np.bincount(task, chance) + unvoted * np.exp(-peak))[task]
        accuracy = (np.bincount(votes.annotator, chance[cell]) + 2) / (votes.per_annotator() + 3)
    best = np.lexsort((chance, task))[np.cumsum(np.bincount(task)) - 1]
    names = list(scale.labels) if size <= MOST_SHARE_COLUMNS else []
    shares = np.zeros((votes.n_tasks, len(names)))
    if names:
        shares[task, candidate] = np.bincount(cell, accuracy[votes.annotator])
        shares /= shares.sum(axis=1, keepdims=True)
    return Consensus(names, shares, [scale.labels[i] for i in candidate[best]], chance[best])
