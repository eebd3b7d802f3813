"""What a task's full panel would say, found by drawing the votes that it still lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from dissent.domain import Bools, Floats, Ints, Votes, disagreement, summing_matrix
from dissent.vote_model.model import VoteModel
from dissent.vote_model.probabilities import STRANGER, VoteProbabilities

PANELS = 1024
"""Simulated panels for each task. All tasks share their luck, so none depends on another."""
CELLS_AT_ONCE = 250_000
SMALL_TEAM, WIDE_BENCH = 12, 48
"""A larger team is stood for by so many people. The fewer are enough to rank votes by worth."""
OFTEN_GUESSES = 0.15


@dataclass(frozen=True)
class Panels:
    """For each task, what its full panel is expected to say.

    Attributes:
        disagreement: The expected 1 - majority share.
        p_contested: The chance that it is not unanimous.
        shares: Tasks by classes: the votes seen, plus the expected votes of the rest.
        wins: Tasks by classes: the chance of being the majority. A tie is shared out.
        error: The expected squared error of `shares`, summed over the classes.
        label_value: The chance that the estimated label is wrong, divided by the votes that it
            would take on average to decide the task. Looking only one vote ahead would give 0
            wherever it takes two to overturn the label.
        shares_value: How much the next vote is expected to lower `error`.
    """

    disagreement: Floats
    p_contested: Floats
    shares: Floats
    wins: Floats
    error: Floats
    label_value: Floats
    shares_value: Floats


def full_panels(
    probs: VoteProbabilities, votes: Votes, sizes: int | Ints, *, only_disagreement: bool = False
) -> Panels:
    """Fill each task's panel up to its size. One that is full gets its observed figures."""
    counts = votes.counts(probs.model.classes)
    top, split = counts == counts.max(axis=1, keepdims=True), disagreement(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    wins, blank = top / top.sum(axis=1, keepdims=True), np.zeros((3, len(counts)))
    width = WIDE_BENCH if only_disagreement else SMALL_TEAM
    found = Panels(split, np.sign(split), shares, wins, *blank)
    for rows, bench, posterior, chances, seats in _unfilled(probs, votes, sizes, width):
        final = np.repeat(counts[rows].T[:, :, None].astype(np.int16), PANELS, axis=2)
        size, needed = counts[rows].sum(axis=1) + seats, np.ones(len(rows))
        for seat, beyond in enumerate(_draw(posterior, chances, *_luck(bench.shape[1], seats)), 1):
            final[0] += 1
            final[1:] += beyond
            final[:-1] -= beyond
            if seat < seats and not only_disagreement:
                within_reach = final > final.max(axis=0) - (seats - seat)
                needed += (within_reach.sum(axis=0, dtype=np.int16) > 1).mean(axis=1)
        most = final.max(axis=0)
        found.disagreement[rows] = 1 - most.mean(axis=1) / size
        found.p_contested[rows] = (most < size[:, None].astype(np.int16)).mean(axis=1)
        if not only_disagreement:
            rest, variance = _moments(chances, posterior, seats)
            found.shares[rows] = (counts[rows] + rest) / (counts[rows] + rest).sum(axis=1)[:, None]
            winners = final == most
            right = winners[found.shares[rows].argmax(axis=1), np.arange(len(rows))].mean(axis=1)
            found.wins[rows] = (winners / winners.sum(axis=0, dtype=np.float32)).mean(axis=2).T
            found.error[rows], found.label_value[rows] = variance / size**2, (1 - right) / needed
            found.shares_value[rows] = worth(chances, posterior, seats).mean(axis=1) / size**2
    return found


def without_votes(model: VoteModel, signals: Floats, sizes: int | Ints) -> Panels:
    """Return the two figures of disagreement, from the texts' signals alone."""
    probs = VoteProbabilities.of(model, (), model.text_logits(signals))
    return full_panels(probs, Votes.from_rows([], len(signals)), sizes, only_disagreement=True)


def draw_votes(
    probs: VoteProbabilities, votes: Votes, size: int | Ints, rng: np.random.Generator
) -> Votes:
    """Return votes that fill each panel once, in the order in which they would come."""
    known, drawn = len(probs.people), [np.zeros((3, 0), dtype=np.int64)]
    for rows, bench, posterior, chances, seats in _unfilled(probs, votes, size, WIDE_BENCH):
        seated = rng.random(bench.T.shape).argsort(axis=0)[:seats, :, None]
        luck = rng.random((1 + seats, len(rows), 1))
        for seat, beyond in enumerate(_draw(posterior, chances, luck, seated)):
            person = np.take_along_axis(bench, seated[seat], axis=1)[:, 0]
            person[person == STRANGER] = known + seat
            drawn.append(np.array([rows, person, beyond.sum(axis=0)[:, 0]]))
    task, person, chosen = np.hstack(drawn)
    names = (*probs.people, *(f"\0stranger {seat}" for seat in range(np.max(size))))
    return Votes(task, person, probs.model.classes.examples()[chosen], names, votes.n_tasks)


def worth(chances: Floats, posterior: Floats, seats: int) -> Floats:
    """Return how much each person's vote would lower the squared error of the missing counts.

    Args:
        chances: Tasks by people by task effects by classes.
        posterior: Tasks by task effects.
        seats: How many of these people will have voted in the end.
    """
    people, size = chances.shape[1], chances.shape[3]
    weighted = (chances * posterior[:, None, :, None]).swapaxes(2, 3)
    given = np.maximum(weighted @ np.ones((posterior.shape[1], 1), np.float32), 1e-9)
    others = (chances.sum(axis=1, keepdims=True) - chances) * ((seats - 1) / max(people - 1, 1))
    expected = np.eye(size) + weighted @ others / given
    moved = expected - np.sum(given * expected, axis=2, keepdims=True)
    gain: Floats = np.sum(given * np.square(moved), axis=(2, 3))
    return gain


def bench_of(probs: VoteProbabilities, width: int) -> Ints:
    """Return who stands for the people that may vote next.

    A small team stands for itself. A large one is sampled by activity, guessing and leniency.
    """
    known = np.array(sorted(np.flatnonzero(probs.activity), key=probs.people.__getitem__), int)
    if len(known) <= SMALL_TEAM:
        return known
    effects = probs.effects[known] - probs.effects[known].mean(axis=1, keepdims=True)
    leniency = effects @ np.linalg.eigh(effects.T @ effects)[1][:, -1]
    known = known[np.lexsort((leniency, probs.guess_rates[known] > OFTEN_GUESSES))]
    reach = np.cumsum(probs.activity[known]) / probs.activity[known].sum()
    bench: Ints = known[np.searchsorted(reach, (np.arange(width) + 0.5) / width)]
    return bench


def _unfilled(
    probs: VoteProbabilities, votes: Votes, sizes: int | Ints, most: int
) -> Iterator[tuple[Ints, Ints, Floats, Floats, int]]:
    """Yield tasks that lack as many votes: who could give them, and how those would vote.

    That is the bench less a task's own voters, and strangers if those are too few.
    """
    seats, usual = np.maximum(sizes - votes.per_task(), 0), bench_of(probs, most)
    if not seats.any():
        return
    posterior = probs.posterior(votes)
    voted = summing_matrix(votes.task, votes.n_tasks) @ (votes.annotator[:, None] == usual) > 0
    free_first = np.take_along_axis(np.where(voted, STRANGER, usual), voted.argsort(stable=True), 1)
    benches = np.pad(free_first, ((0, 0), (0, seats.max())), constant_values=STRANGER)
    widths = np.maximum((~voted).sum(axis=1), seats)
    for width, missing in set(zip(widths.tolist(), seats.tolist(), strict=True)):
        tasks = np.flatnonzero((widths == width) & (seats == missing) & (seats > 0))
        cells = len(probs.model.classes) * max(PANELS, width * posterior.shape[1])
        for start in range(0, len(tasks), step := max(1, CELLS_AT_ONCE // cells)):
            rows = tasks[start : start + step]
            bench = benches[rows, :width]
            yield rows, bench, posterior[rows], probs.vote(rows[:, None], bench).of_all(), missing


def _moments(chances: Floats, posterior: Floats, seats: int) -> tuple[Floats, Floats]:
    """Return the missing votes' expected counts, and their variance summed over the classes."""
    people, together = chances.shape[1], chances.sum(axis=1)
    rest = seats / people * np.einsum("tl,tlk->tk", posterior, together)
    alike = np.square(together) - np.square(chances).sum(axis=1)
    pairs = seats * (seats - 1) / max(people * (people - 1), 1)
    variance = (
        seats + pairs * np.einsum("tl,tlk->t", posterior, alike) - np.square(rest).sum(axis=1)
    )
    return rest, np.maximum(variance, 0)


@lru_cache(maxsize=64)
def _luck(people: int, seats: int) -> tuple[Floats, Ints]:
    """Return evenly spread draws for the task effect and each seat, and who takes each seat."""
    draws = scipy.stats.qmc.Sobol(1 + seats, rng=0).random(PANELS).T.astype(np.float32)
    order = np.random.default_rng(0).random((people, PANELS)).argsort(axis=0)
    sort = draws[0].argsort()  # Sorted keys make the search in `_draw` several times faster.
    return draws[:, sort], order[:seats, sort]


def _draw(posterior: Floats, chances: Floats, luck: Floats, seated: Ints) -> Iterator[Bools]:
    """Yield each seat's votes, as whether each is beyond a class: classes by tasks by panels."""
    n_tasks, people, effects, size = chances.shape
    task = np.arange(n_tasks)[:, None]
    # Shifting each task's cumulative chances by its number lets one search serve them all.
    reach = np.minimum(np.cumsum(posterior, axis=1, dtype=float), 1) + task
    effect = np.searchsorted(reach.ravel(), luck[0] + task) - task * effects
    row = task * people * effects + np.clip(effect, 0, effects - 1)
    bounds = np.tri(size - 1, size, dtype=chances.dtype) @ chances.reshape(-1, size).T
    for seat, person in enumerate(seated, 1):
        yield bounds.take(row + person * effects, axis=1) < luck[seat]
