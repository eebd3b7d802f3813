"""Telling a controversial text from a divided pool, by predicting it for artificial annotators."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dissent.domain import Bools, Floats
from dissent.vote_model.probabilities import VoteProbabilities

DIVISIVE_FROM = 0.2
POOL_SHARE, POOL_VARIANCE = 0.3, 0.005
"""Profiles are the cause if they explain this share of the variance of dissent, and this much."""
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Simulation:
    """For each task, the disagreement that is predicted for artificial annotators.

    Attributes:
        each: Tasks by annotators.
        by_pool: Whether who votes decides the task.
    """

    each: Floats
    mean: Floats
    variance: Floats
    by_pool: Bools

    @classmethod
    def of(cls, each: Floats, weights: Floats) -> Simulation:
        """Summarise one prediction for each task and annotator."""
        mean = each @ weights
        variance = np.square(each - mean[:, None]) @ weights
        return cls(each, mean, variance, variance >= POOL_VARIANCE)

    def causes(self) -> list[str]:
        """Return `pool` if who votes decides, `text` if any people would differ, or `none`."""
        tests = [self.by_pool, self.mean >= DIVISIVE_FROM]
        causes: list[str] = np.select(tests, ["pool", "text"], "none").tolist()
        return causes


def simulate_votes(probs: VoteProbabilities, weights: Floats, *, real: bool = False) -> Simulation:
    """Predict each person's chance of differing from the majority of them all.

    The variance is taken under each task effect and then averaged. Two even camps would
    otherwise look alike, as each is the minority half of the time. `real` people are known by their
    own votes, and not just by their groups.
    """
    n_tasks, people = len(probs.text_logits), np.arange(len(weights))
    each, variance = np.empty((n_tasks, len(people))), np.empty(n_tasks)
    step = max(1, CELLS_AT_ONCE // (len(people) * probs.model.task_effects.size))
    for tasks in np.split(np.arange(n_tasks), range(step, n_tasks, step)):
        chances = probs.vote(tasks[:, None], people[None]).of_all()
        majority = np.einsum("tplk,p->tlk", chances, weights).argmax(axis=2)
        differs = 1 - np.take_along_axis(chances, majority[:, None, :, None], axis=3)[..., 0]
        spread = np.square(differs - (weights @ differs)[:, None])
        each[tasks], variance[tasks] = differs.mean(axis=2), spread.mean(axis=2) @ weights
    # Annotators of unknown groups pass for average, and must not water the others' variance down.
    mean, known = each @ weights, weights @ (probs.membership[people].any(axis=1) | real)
    least = np.maximum(known * POOL_SHARE * mean * (1 - mean), POOL_VARIANCE)
    return Simulation(each, mean, variance, variance >= least)
