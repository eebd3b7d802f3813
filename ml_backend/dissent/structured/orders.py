"""Rankings. A label is a JSON list of the items' ids, with the best first."""

import json
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dissent.domain import Floats, Ints, Votes
from dissent.domain.content import as_text
from dissent.domain.scale import members
from dissent.structured.ballots import USUAL_ERROR, Ballots, merged_by_points
from dissent.structured.merging import Habits, Merged, firsts, of_each

NEIGHBOURS = 10
"""Each item's place is voted on against so many of the next ones."""
_PAIR = "pair"


def spell_order(items: Any) -> str:
    """Return the label of a ranking, or raise a ValueError."""
    ids = [as_text(item).strip() for item in items] if isinstance(items, list) else []
    if not ids or not all(ids) or len(set(ids)) < len(ids):
        raise ValueError("it is no list of different items")
    return json.dumps(ids, ensure_ascii=False)


class OrderAnswers:
    """See `Answers`. Two rankings are compared on the items that both have."""

    figures = ("kendall_tau", "spearman_rho")

    def __init__(self, labels: Sequence[str]) -> None:
        self._places = [{item: n for n, item in enumerate(members(x))} for x in labels]
        self.size = np.array(list(map(len, self._places)), dtype=np.int64)

    def counted(self, figure: str, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        measure, found = _tau if figure == "kendall_tau" else _rho, np.zeros((2, len(first)))
        for pair, (one, other) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
            theirs = self._places[other]
            if len(places := [theirs[item] for item in self._places[one] if item in theirs]) > 1:
                found[:, pair] = measure(places), 1
        return found[0], found[1]

    def distance(self, first: Ints, second: Ints) -> Floats:
        """Return the share of pairs of items that are the other way round. With none, a half."""
        found: Floats = (1 - self.counted("kendall_tau", first, second)[0]) / 2 * (first != second)
        return found

    errors = distance


def _tau(places: list[int]) -> float:
    earlier, turned = list[int](), 0
    for place in places:
        turned += len(earlier) - bisect(earlier, place)
        insort(earlier, place)
    return 1 - 4 * turned / (len(places) * (len(places) - 1))


def _rho(places: list[int]) -> float:
    n, ranked = len(places), sorted(range(len(places)), key=places.__getitem__)
    return 1 - 6 * sum((rank - place) ** 2 for rank, place in enumerate(ranked)) / (n**3 - n)


def _merged(votes: Votes, weights: list[float]) -> tuple[list[str | None], Ballots, Ints]:
    """Rank by weighted mean place. Return that, the ballots for and against it, and their tasks."""
    rankings: list[list[tuple[int, dict[str, int]]]] = [[] for _ in range(votes.n_tasks)]
    for task, person, value in zip(
        votes.task, votes.annotator.tolist(), votes.value.tolist(), strict=True
    ):
        rankings[task].append((person, {x: n for n, x in enumerate(members(votes.label(value)))}))
    labels: list[str | None] = []
    rows, tasks = list[tuple[int, bool, int]](), list[int]()
    for task, cast in enumerate(rankings):
        score: dict[str, float] = defaultdict(float)
        for person, places in cast:
            for item, place in places.items():
                score[item] += weights[person] * ((place + 0.5) / len(places) - 0.5)
        order = sorted(score, key=lambda item: (round(score[item], 9), item))
        labels.append(spell_order(order) if order else None)
        for above, below in _close_pairs(order):
            said = [
                (len(tasks), x[above] > x[below], who)
                for who, x in cast
                if above in x and below in x
            ]
            rows += said
            tasks += [task] * bool(said)
    point, against, person = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    return labels, Ballots(point, against, person, votes.annotators, 2), np.array(tasks, np.int64)


def _close_pairs(order: list[str]) -> Iterator[tuple[str, str]]:
    for place, above in enumerate(order, 1):
        yield from ((above, below) for below in order[place : place + NEIGHBOURS])


def learn_orders(votes: Votes) -> Habits:
    """Learn how often each person turns two items round."""
    return Habits(errors={_PAIR: _merged(votes, [1.0] * len(votes.annotators))[1].error_rates()})


def merge_orders(votes: Votes, habits: Habits) -> Merged:
    """Return each task's ranking. Its doubt is the share of pairs expected to be the wrong way."""
    errors = habits.errors.get(_PAIR, {})
    rates = of_each(errors, votes.annotators, USUAL_ERROR)
    labels, ballots, task = _merged(votes, np.maximum(np.log((1 - rates) / rates), 0.01).tolist())
    row = firsts(ballots.point, -ballots.option.astype(float))
    chance, is_for = ballots.chances(errors)[row], ballots.option[row] == 0
    chance = np.where(is_for, chance, 1 - chance)
    return merged_by_points(votes, labels, task, chance, ballots.support[row] * is_for)
