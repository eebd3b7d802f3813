"""What a full panel would say, found by simulating the votes that are still missing."""

from dataclasses import dataclass

import numpy as np

from dissent.core.arrays import Floats, Ints
from dissent.core.vote_model import VoteModel
from dissent.core.votes import Votes

PANELS = 1024
"""Simulated panels. All tasks share them, so a task's figures never depend on other tasks."""
CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Expectation:
    """For each task, what a full panel is expected to say.

    Attributes:
        disagreement: Expected 1 - majority share. From 0 (unanimous) to below 1.
        p_contested: The chance that the panel is not unanimous.
    """

    disagreement: Floats
    p_contested: Floats


def _simulated_voters(model: VoteModel, seats: int) -> tuple[Ints, Floats]:
    """Return each panel's hidden leaning, and each seat's log-odds with its luck added.

    Adding Gumbel noise makes the largest log-odds a draw from their softmax.
    """
    rng = np.random.default_rng(0)
    size = len(model.classes)
    leaning = np.arange(PANELS) % len(model.leanings)
    effects, lapses, habits = model.voters(model.annotators or ("",))
    # A panel seats nobody twice, until it has run out of people.
    luck = rng.gumbel(size=(PANELS, len(lapses)))
    order = np.argsort(-np.log(model.activity if model.annotators else 1) - luck, axis=1)
    seated = order[:, np.arange(seats) % len(lapses)]
    # Each leaning's panels draw their luck from evenly spaced strata, which lowers the error.
    repeats = PANELS // len(model.leanings)
    strata = rng.random((repeats, len(model.leanings), seats, size)).argsort(axis=0)
    uniform = (strata + rng.random(strata.shape)).reshape(PANELS, seats, size) / repeats
    gumbel = -np.log(-np.log(uniform))
    noise = effects[seated] + model.leanings[leaning, None] + gumbel
    # Whoever lapses gets odds so extreme that the text cannot change their vote.
    lapsing = rng.random((PANELS, seats)) < lapses[seated]
    by_habit = np.argmax(np.log(habits[seated]) + gumbel, axis=2)
    noise[lapsing] = 1e4 * np.eye(size)[by_habit[lapsing]]
    return leaning, noise.transpose(1, 2, 0).astype(np.float32, order="C")


def _add_votes(final: Ints, lean: Floats, voter: Floats) -> None:
    """Add one seat's vote to classes-by-tasks-by-panels counts."""
    odds = lean.T[:, :, None] + voter[:, None, :]
    final += odds == odds.max(axis=0)


def forecast_sizes(model: VoteModel, lean: Floats, sizes: Ints) -> Expectation:
    """Forecast each task from its lean alone, for a panel of its own size."""
    figures = np.zeros((2, len(sizes)))
    for size in np.unique(sizes).tolist():
        expected = forecast(model, lean[sizes == size], size)
        figures[:, sizes == size] = expected.disagreement, expected.p_contested
    return Expectation(*figures)


def forecast(model: VoteModel, lean: Floats, panel: int, votes: Votes | None = None) -> Expectation:
    """Forecast each task's panel from its lean and its votes so far.

    A task that already has `panel` votes or more gets its observed figures.
    """
    n_tasks, size = lean.shape
    leaning, voters = _simulated_voters(model, panel)
    if votes is None:
        votes = Votes.from_rows([], n_tasks)
    counts = votes.counts(model.classes)
    _, posterior = model.explain(lean, votes)
    missing = np.maximum(panel - counts.sum(axis=1), 0)

    results = np.empty((2, n_tasks))
    step = max(1, CELLS_AT_ONCE // (PANELS * size))
    for seats in np.unique(missing):
        tasks = np.flatnonzero(missing == seats)
        for rows in np.split(tasks, range(step, len(tasks), step)):
            final = np.repeat(counts[rows].T[:, :, None].astype(np.int16), PANELS, axis=2)
            for voter in voters[:seats]:
                _add_votes(final, lean[rows].astype(np.float32), voter)
            top, total = final.max(axis=0), final.sum(axis=0, dtype=np.int16)
            weight = posterior[rows][:, leaning].astype(float)
            outcomes = np.array([1 - top / total, top < total])
            results[:, rows] = (outcomes * weight).sum(axis=2) / weight.sum(axis=1)
    return Expectation(*np.clip(results, 0, 1))
