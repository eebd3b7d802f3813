"""What the whole pool would say of a task, and how much more votes would tell of that."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import special

from dissent.domain import Floats, Ints, Votes
from dissent.vote_model.panels import CELLS_AT_ONCE, WIDE_BENCH, bench_of
from dissent.vote_model.probabilities import STRANGER, VoteProbabilities

SHARPNESS = 24.0
"""Each task effect stands for those around it, so a close race under one has no sure winner. This
blurs it about as much as drawing a hundred people would."""
CLEAR_LEAD = 2.0
"""The pool is divided unless its first answer is this many times as common as its second."""
LOOK_AHEAD = 6
_IMPROVEMENTS = 4


@dataclass(frozen=True)
class Pools:
    """For each task, what everyone who might be asked is expected to say.

    Attributes:
        shares: Tasks by classes: the expected share of the pool's attentive votes.
        wins: Tasks by classes: the chance of being the pool's most common answer.
        divided: The chance that the pool has no clear favourite.
        value: The gain in the chance of naming the right answer, for each vote bought, if buying
            stops at the best moment. One vote alone often cannot change the answer, and two can.
    """

    shares: Floats
    wins: Floats
    divided: Floats
    value: Floats


def whole_pools(probs: VoteProbabilities, votes: Votes, room: int | Ints = 0) -> Pools:
    """Work out each task's pool. `room` is how many more votes it may get, for their `value`."""
    n_tasks, size = votes.n_tasks, len(probs.model.classes)
    found = Pools(*np.zeros((2, n_tasks, size)), *np.zeros((2, n_tasks)))
    bench = bench_of(probs, WIDE_BENCH)
    people, seats = np.unique(bench if len(bench) else [STRANGER], return_counts=True)
    attentive = (seats * (1 - probs.guess_rates[people]) / seats.sum()).astype(np.float32)
    guessed = (seats * probs.guess_rates[people] / seats.sum()) @ probs.habits[people]
    ahead = np.full(n_tasks, np.clip(room, 0, LOOK_AHEAD))
    step = max(1, CELLS_AT_ONCE // (len(probs.model.task_effects) * max(size, len(people))))
    for evidence in probs.weigh(votes):
        first, last = evidence.batch.tasks.start, evidence.batch.tasks.stop
        for rows in np.split(np.arange(first, last), range(step, last - first, step)):
            posterior, voters = evidence.posterior[rows - first], probs.vote(rows[:, None], people)
            chances = voters.summed(attentive)
            shares = chances / attentive.sum()
            wins = special.softmax(SHARPNESS * np.sqrt(shares), axis=2)
            found.shares[rows] = (posterior[:, None] @ shares)[:, 0]
            found.wins[rows] = (posterior[:, None] @ wins)[:, 0]
            if size < 2:
                continue
            second, top = np.moveaxis(np.sort(shares, axis=2)[..., -2:], 2, 0)
            found.divided[rows] = np.sum(posterior * (top < CLEAR_LEAD * second), axis=1)
            chances += guessed.astype(np.float32)
            for votes_left in set(ahead[rows].tolist()) - {0}:
                some = ahead[rows] == votes_left
                known = posterior[some], chances[some], wins[some]
                found.value[rows[some]] = _value(*known, votes_left)
    return found


@cache
def _lattice(kinds: int, votes: int) -> tuple[Ints, list[tuple[Ints, Ints]]]:
    """Return every count that further votes can reach, and the steps between counts.

    The steps go from the last vote to the first. Each has its counts, and where a vote leads them.
    """
    counts = sorted(
        (c for c in product(range(votes + 1), repeat=kinds) if sum(c) <= votes), key=sum
    )
    table, number = np.array(counts), {count: place for place, count in enumerate(counts)}
    steps: list[tuple[Ints, Ints]] = []
    for cast in reversed(range(votes)):
        here = np.flatnonzero(table.sum(axis=1) == cast)
        after = table[here, None] + np.eye(kinds, dtype=int)
        steps.append((here, np.array([[number[tuple(c)] for c in each] for each in after])))
    return table, steps


def _value(posterior: Floats, chances: Floats, wins: Floats, votes: int) -> Floats:
    """Return the best gain for each vote that any rule for stopping reaches: a Gittins index.

    Further votes are told apart as being for the leader, for the runner-up, or for anything else.

    Args:
        posterior: Tasks by task effects.
        chances: Of the next vote: tasks by task effects by classes.
        wins: Likewise, of being the pool's most common answer.
        votes: The most that can be bought.
    """
    leaders = np.argsort(-(posterior[:, None] @ wins), axis=2)[..., :2]
    kinds = np.take_along_axis(chances, leaders, axis=2)
    if chances.shape[2] > 2:
        kinds = np.concatenate([kinds, 1 - kinds.sum(axis=2, keepdims=True)], axis=2)
    counts, steps = _lattice(kinds.shape[2], votes)
    paths = np.exp(counts.astype(np.float32) @ np.log(np.maximum(kinds, 1e-5)).swapaxes(1, 2))
    paths *= posterior[:, None]
    # Both are joint with one order of the votes, so a count's successors simply add up.
    reached, right = paths.sum(axis=2, dtype=float).T, (paths @ wins).max(axis=2).astype(float).T
    price = np.zeros(len(posterior))
    for _ in range(_IMPROVEMENTS):  # The best rule at one price sets the next (Dinkelbach).
        gained, spent = right.copy(), np.zeros_like(right)
        for here, after in steps:
            gain, cost = gained[after].sum(axis=1), reached[here] + spent[after].sum(axis=1)
            buys = (gain - price * cost > right[here]) | (here == 0)[:, None]
            gained[here], spent[here] = np.where(buys, gain, right[here]), cost * buys
        price = np.maximum((gained[0] - right[0]) / spent[0], price)
    return price
