"""Soft labels and a consensus, from the vote model.

Unlike a majority vote, it allows for who voted: their leniency, and how often they guess.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from dissent.choices import Level
from dissent.domain import Floats, Ints, Votes
from dissent.domain.scale import Classes, Scale, members
from dissent.vote_model.chances import VoteChances
from dissent.vote_model.fitting import fit_without_text
from dissent.vote_model.model import VoteModel
from dissent.vote_model.probabilities import VoteProbabilities

MOST_MODELLED_LABELS = 30
"""Beyond this, the model's few hundred task effects no longer cover every pair of labels."""
MOST_SHARE_COLUMNS = 200
_ROUNDS = 30


@dataclass(frozen=True)
class Consensus:
    """What the whole pool of annotators would say of each task.

    Attributes:
        names: The labels, or bins, that `shares` has a column for.
        shares: The soft labels: the expected share of the pool that chooses each.
        labels: The label with the largest share. For multi-select, the likeliest set.
        confidence: The chance that this is the pool's most common answer.
    """

    names: list[str]
    shares: Floats
    labels: list[str]
    confidence: Floats


def pool_shares(model: VoteModel) -> Floats:
    """Return the share of attentive votes for each class, under each task effect."""
    weight = model.activity * (1 - model.guess_rates)
    chances = VoteChances(model.base + model.effects, model.task_effects).of_all()
    shares: Floats = np.tensordot(weight / weight.sum(), chances, 1)
    return shares


def aggregate(votes: Votes, scale: Scale, fitted: VoteModel | None = None) -> Consensus:
    """Aggregate tasks that each have a vote. `fitted` is `fit_without_text` on them, if at hand."""
    if scale.multiple:
        return _of_sets(votes, scale)
    if scale.level is Level.NOMINAL and len(scale.labels) > MOST_MODELLED_LABELS:
        names = list(scale.labels) if len(scale.labels) <= MOST_SHARE_COLUMNS else []
        shares, best, confidence = _by_accuracy(votes, len(scale.labels))
        labels = [scale.labels[i] for i in best]
        return Consensus(names, shares[:, : len(names)].toarray(), labels, confidence)
    classes = scale.classes(votes.value)
    names = scale.class_names(classes, votes.value)
    soft, best, confidence = _by_model(votes, fitted or fit_without_text(votes, classes))
    return Consensus(names, soft, [names[i] for i in best], confidence)


def _of_sets(votes: Votes, scale: Scale) -> Consensus:
    """Take each set that was chosen as one answer, since labels are seldom chosen independently."""
    values, answer = np.unique(votes.value, return_inverse=True)
    sets, numbered = (
        list(map(votes.label, values.tolist())),
        replace(votes, value=answer.astype(float)),
    )
    if len(sets) > MOST_MODELLED_LABELS:
        shares, best, confidence = _by_accuracy(numbered, len(sets))
    else:
        edges = tuple((np.arange(len(sets) - 1) + 0.5).tolist())
        shares, best, confidence = _by_model(
            numbered, fit_without_text(numbered, Classes(edges, ordered=False))
        )
    holds = np.array([np.isin(scale.labels, members(chosen)) for chosen in sets], dtype=float)
    return Consensus(list(scale.labels), shares @ holds, [sets[i] for i in best], confidence)


def _by_model(votes: Votes, model: VoteModel) -> tuple[Floats, Ints, Floats]:
    """Return each task's shares, its best class, and the chance that this is the most common."""
    text_logits = model.text_logits(model.signals(votes.n_tasks))
    posterior = VoteProbabilities.of(model, votes.annotators, text_logits).posterior(votes)
    pool = pool_shares(model)
    shares = posterior @ pool
    best = shares.argmax(axis=1)
    return shares, best, np.sum(posterior * (pool.argmax(axis=1) == best[:, None]), axis=1)


def _by_accuracy(votes: Votes, size: int) -> tuple[sparse.csr_array, Ints, Floats]:
    """Weigh each vote by its annotator's accuracy: Dawid and Skene's model with one coin each."""
    label = votes.value.astype(np.int64)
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
    support = np.bincount(cell, accuracy[votes.annotator])
    shares = support / np.bincount(task, support)[task]
    table = sparse.csr_array((shares, (task, candidate)), shape=(votes.n_tasks, size))
    return table, candidate[best], chance[best]
