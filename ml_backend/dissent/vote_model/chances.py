"""The probability of a vote, and what the votes on a task say about its effect."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy import sparse

from dissent.domain import Classes, Floats, Ints, Votes, summing_matrix

MAX_LOGIT = 25.0
"""Keeps products of three exponentials inside float32."""
VOTES_AT_ONCE = 4096


def _odds(logits: Floats) -> Floats:
    top = reduce(np.maximum, np.moveaxis(logits, -1, 0))  # `max` is slow along a short last axis.
    odds: Floats = np.exp(np.maximum(logits - top[..., None], -MAX_LOGIT), dtype=np.float32)
    return odds


class VoteChances:
    """How likely each class is, for voters with given log-odds, under each task effect.

    Because the log-odds add, every softmax denominator comes from one matrix product.
    """

    def __init__(
        self, logits: Floats, task_effects: Floats, guessing: tuple[Floats, Floats] | None = None
    ) -> None:
        """`guessing` is each voter's guess rate and habits. Without it, nobody guesses."""
        self.own, self.hidden = _odds(logits), _odds(task_effects)
        self.totals = self.own @ self.hidden.T
        rate, habits = guessing or (np.zeros(logits.shape[:-1]), self.own)
        self.rate = rate.astype(np.float32)
        self._attentive = (1 - self.rate)[..., None] * self.own
        self._guessed = (rate[..., None] * habits).astype(np.float32)

    def of_all(self) -> Floats:
        """Return the voters' chances, with task effects and then classes as the last two axes."""
        chances: Floats = self._attentive[..., None, :] * self.hidden
        chances /= self.totals[..., None]
        chances += self._guessed[..., None, :]
        return chances

    def summed(self, weights: Floats) -> Floats:
        """Return a weighted sum of attentive voters' `of_all`, along the last axis of voters."""
        summed: Floats = (1 / self.totals).swapaxes(-1, -2) @ (self.own * weights[:, None])
        return summed * self.hidden

    def averaged(self, weights: Floats) -> Floats:
        """Return each voter's `of_all`, averaged by their own weight for each task effect."""
        weights = weights / weights.sum(axis=1, keepdims=True)
        found: Floats = (weights / self.totals) @ self.hidden * self._attentive + self._guessed
        return found

    def of_chosen(self, chosen: Ints) -> tuple[Floats, Floats]:
        """Return `of_all` at one class for each voter: its part that is no guess, and the whole."""
        cells = np.arange(len(chosen)) * self.own.shape[1] + chosen
        attentive = self.hidden.T.take(chosen, axis=0)
        attentive *= self._attentive.take(cells)[:, None]
        attentive /= self.totals
        return attentive, attentive + (self._guessed.take(cells)[:, None] + 1e-20)


@dataclass(frozen=True)
class Batch:
    """The votes on a run of tasks, few enough to stay in the processor's cache."""

    tasks: slice
    task: Ints
    annotator: Ints
    chosen: Ints
    by_task: sparse.csr_array


def in_batches(votes: Votes, classes: Classes) -> list[Batch]:
    """Cut the votes into one batch or more, which together cover every task."""
    votes = votes.where(np.lexsort((votes.annotator, votes.task)))
    cuts = np.unique(votes.task[VOTES_AT_ONCE::VOTES_AT_ONCE]).tolist()
    batches = []
    for start, end in pairwise([0, *cuts, votes.n_tasks]):
        rows = slice(*np.searchsorted(votes.task, [start, end]))
        task, chosen = votes.task[rows] - start, classes.of(votes.value[rows])
        by_task = summing_matrix(task, end - start)
        batches.append(Batch(slice(start, end), task, votes.annotator[rows], chosen, by_task))
    return batches


class Evidence:
    """A batch of votes, weighed under each task effect.

    Attributes:
        log_likelihood: For each task, of all its votes together.
        posterior: For each task, the probability of each task effect.
    """

    def __init__(self, batch: Batch, chances: VoteChances) -> None:
        self.batch, self._chances = batch, chances
        self._attentive, self._chance = chances.of_chosen(batch.chosen)
        joint = batch.by_task @ np.log(self._chance)
        peak = joint.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(joint - peak, -MAX_LOGIT))
        mass = weights.sum(axis=1, keepdims=True, dtype=np.float64)
        self.posterior: Floats = weights / mass.astype(np.float32)
        self.log_likelihood: Floats = (peak + np.log(mass / joint.shape[1]))[:, 0]

    def gradients(self) -> tuple[Floats, Floats, Floats]:
        """Return the gradient for each vote's logits, each task effect, and each guess's odds."""
        own, hidden = self._chances.own, self._chances.hidden
        weight = self._attentive / self._chance
        weight *= self.posterior.take(self.batch.task, axis=0)
        attended = weight @ np.ones(len(hidden), dtype=np.float32)
        chosen = np.eye(own.shape[1], dtype=np.float32).take(self.batch.chosen, axis=0)
        by_task_effect = weight.T @ chosen
        weight /= self._chances.totals
        by_vote = attended[:, None] * chosen - own * (weight @ hidden)
        by_task_effect -= hidden * (weight.T @ own)
        return by_vote, by_task_effect, 1 - attended - self._chances.rate
