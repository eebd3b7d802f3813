"""What the votes so far say of each task's full panel, and what one more vote is worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # It loads scipy.stats on first use, which spares most commands half a second.

from dissent.core.arrays import Floats, Ints
from dissent.core.goal import Goal
from dissent.core.scene import STRANGER, Scene
from dissent.core.votes import disagreement

PANELS = 1024
"""Simulated endings for each task. All tasks share their luck, so none depends on another."""
CELLS_AT_ONCE = 500_000
LARGEST_BENCH = 12
TIE_BREAK = 1e-3
"""Among votes that cannot change a label, those that say more about the shares come first."""


@dataclass(frozen=True)
class Appraisal:
    """For each task, what its full panel is expected to say.

    Attributes:
        shares: Tasks by classes: the votes seen, plus the expected votes of the rest.
        wins: Tasks by classes: the chance of being the majority. A tie is shared out.
        error: The expected squared error of `shares`, summed over the classes.
        disagreement: The expected 1 - majority share.
        label_value: The chance that the estimated label is wrong, divided by the votes that it
            would take on average to decide the task. Looking only one vote ahead would give 0
            wherever it takes two to overturn the label.
        shares_value: How much the next vote is expected to lower `error`.
    """

    shares: Floats
    wins: Floats
    error: Floats
    disagreement: Floats
    label_value: Floats
    shares_value: Floats

    def value(self, goal: Goal) -> Floats:
        """Return the value of one more vote, from 0 to 1."""
        if goal is Goal.SHARES:
            return self.shares_value
        return self.label_value + TIE_BREAK * self.shares_value

    def leader(self, counts: Ints) -> Ints:
        """Return the class that leads in the votes. The estimate breaks a tie."""
        leader: Ints = np.argmax(counts + self.shares / 2, axis=1)
        return leader

    def doubt(self, counts: Ints) -> Floats:
        """Return the chance that the full panel's majority is not the `leader`."""
        doubt: Floats = 1 - self.wins[np.arange(len(counts)), self.leader(counts)]
        return doubt


def usual_bench(scene: Scene) -> Ints:
    """Return who stands for the people that may vote next, where that is not known.

    A small team stands for itself. A large one is sampled evenly by activity and leniency.
    """
    known = np.flatnonzero(scene.activity > 0)
    if len(known) <= LARGEST_BENCH:
        return known
    effects = scene.effects[known] - scene.effects[known].mean(axis=1, keepdims=True)
    known = known[np.argsort(effects @ np.linalg.eigh(effects.T @ effects)[1][:, -1])]
    reach = np.cumsum(scene.activity[known]) / scene.activity[known].sum()
    bench: Ints = known[np.searchsorted(reach, (np.arange(LARGEST_BENCH) + 0.5) / LARGEST_BENCH)]
    return bench


def bench_without(bench: Ints, voters: Sequence[int], seats: int) -> Ints:
    """Return who could fill a task's seats: the bench less its voters, then strangers."""
    left = [person for person in bench.tolist() if person not in voters]
    return np.array(left + [STRANGER] * (seats - len(left)), dtype=np.int64)


def appraise(
    scene: Scene, counts: Ints, posterior: Floats, benches: Sequence[Ints], seats: Ints
) -> Appraisal:
    """Appraise every task of a scene.

    Args:
        scene: The tasks and people.
        counts: The votes so far, tasks by classes.
        posterior: `Scene.posterior` of those votes.
        benches: For each task, who could still vote on it: at least as many as its seats.
        seats: How many votes each task lacks of a full panel. They are drawn from its bench.
    """
    top = counts == counts.max(axis=1, keepdims=True)
    found = Appraisal(
        counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        top / top.sum(axis=1, keepdims=True),
        np.zeros(len(counts)),
        disagreement(counts),
        *np.zeros((2, len(counts))),
    )
    shapes = np.column_stack([[len(bench) for bench in benches], seats]).astype(int)
    for people, missing in np.unique(shapes[seats > 0], axis=0).tolist():
        tasks = np.flatnonzero((shapes == (people, missing)).all(axis=1))
        cells = counts.shape[1] * max(PANELS, people * posterior.shape[1])
        step = max(1, CELLS_AT_ONCE // cells)
        for rows in np.split(tasks, range(step, len(tasks), step)):
            chances = scene.chances(rows[:, None], np.array([benches[row] for row in rows]))
            part = _appraise(counts[rows], posterior[rows], chances, missing)
            for name, figures in vars(part).items():
                getattr(found, name)[rows] = figures
    return found


def worth(chances: Floats, posterior: Floats, seats: int) -> Floats:
    """Return how much each person's vote would lower the squared error of the missing counts.

    Args:
        chances: Tasks by people by leanings by classes.
        posterior: Tasks by leanings.
        seats: How many of these people will have voted in the end.
    """
    people, size = chances.shape[1], chances.shape[3]
    weighted = chances * posterior[:, None, :, None]
    given = np.maximum(weighted.sum(axis=2), 1e-9)[..., None]
    others = (chances.sum(axis=1, keepdims=True) - chances) * ((seats - 1) / max(people - 1, 1))
    expected = np.eye(size) + weighted.swapaxes(2, 3) @ others / given
    moved = expected - np.sum(given * expected, axis=2, keepdims=True)
    gain: Floats = np.sum(given * np.square(moved), axis=(2, 3))
    return gain


def _appraise(counts: Ints, posterior: Floats, chances: Floats, seats: int) -> Appraisal:
    people, panel = chances.shape[1], counts.sum(axis=1) + seats
    together = chances.sum(axis=1)
    rest = seats / people * np.einsum("tl,tlk->tk", posterior, together)
    alike = np.square(together).sum(axis=2) - np.square(chances).sum(axis=(1, 3))
    pairs = seats * (seats - 1) / max(people * (people - 1), 1)
    variance = seats + pairs * np.sum(posterior * alike, axis=1) - np.square(rest).sum(axis=1)
    shares = (counts + rest) / (counts + rest).sum(axis=1, keepdims=True)

    final, needed = _endings(counts, posterior, chances, seats)
    top = final.max(axis=0)
    winners = final == top
    right = winners[shares.argmax(axis=1), np.arange(len(counts))].mean(axis=1)
    return Appraisal(
        shares=shares,
        wins=(winners / winners.sum(axis=0, dtype=np.float32)).mean(axis=2).T,
        error=np.maximum(variance, 0) / panel**2,
        disagreement=1 - top.mean(axis=1) / panel,
        label_value=(1 - right) / needed,
        shares_value=worth(chances, posterior, seats).mean(axis=1) / panel**2,
    )


@lru_cache(maxsize=64)
def _luck(people: int, seats: int) -> tuple[Floats, Ints]:
    """Return evenly spread draws for the leaning and each seat, and who takes each seat."""
    draws = scipy.stats.qmc.Sobol(1 + seats, rng=0).random(PANELS).T.astype(np.float32)
    order = np.random.default_rng(0).random((people, PANELS)).argsort(axis=0)
    return draws, order[:seats]


def _endings(counts: Ints, posterior: Floats, chances: Floats, seats: int) -> tuple[Ints, Floats]:
    """Return classes-by-tasks-by-panels final counts, and the mean votes until they are decided."""
    n_tasks, people, leanings, size = chances.shape
    draws, seated = _luck(people, seats)
    task = np.arange(n_tasks)[:, None]
    # Shifting each task's cumulative chances by its number lets one search serve them all.
    reach = np.minimum(np.cumsum(posterior, axis=1, dtype=float), 1) + task
    leaning = np.searchsorted(reach.ravel(), draws[0] + task) - task * leanings
    row = task * people * leanings + np.clip(leaning, 0, leanings - 1)
    bounds = np.cumsum(chances, axis=3).reshape(-1, size).T[:-1].copy()
    final = np.repeat(counts.T[:, :, None].astype(np.int16), PANELS, axis=2)
    needed = np.ones(n_tasks)
    for seat in range(seats):
        beyond = bounds.take(row + seated[seat] * leanings, axis=1) < draws[1 + seat]
        final[0] += 1
        final[1:] += beyond
        final[:-1] -= beyond
        if left := seats - 1 - seat:
            within_reach = final > final.max(axis=0) - left
            needed += (within_reach.sum(axis=0, dtype=np.int16) > 1).mean(axis=1)
    return final, needed
