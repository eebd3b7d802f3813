"""Planning a budget: the votes that are missing are drawn from the model, then bought as usual."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dissent.core.appraisal import bench_without, usual_bench
from dissent.core.arrays import Ints
from dissent.core.buying import Box, Buyer
from dissent.core.corpus import Corpus
from dissent.core.flags import Rules
from dissent.core.scene import Scene
from dissent.core.votes import Votes
from dissent.replay.scoring import FixedOverlap, Quality, quality
from dissent.training.knowledge import Knowledge

SIMULATED_TASKS = 4000
"""A small project is simulated several times over, and of a large one a random part."""


@dataclass(frozen=True)
class Prospect:
    """What a budget is expected to bring.

    Attributes:
        budget: The most extra votes allowed, or None for no limit.
        extra_votes: How many of them would be used.
        fixed: The same number, spread evenly.
    """

    budget: int | None
    extra_votes: int
    quality: Quality
    fixed: Quality


def prospects(
    corpus: Corpus,
    knowledge: Knowledge,
    rules: Sequence[Rules],
    own: Ints,
    budgets: Collection[int],
) -> list[Prospect]:
    """Return the prospect of each budget, in rising order, and last that of no limit.

    Args:
        corpus: Every task, with its votes so far.
        knowledge: The model to simulate with.
        rules: Each task's limits.
        own: The votes that the team itself plans for each task. No budget pays for these.
        budgets: Extra votes.
    """
    rng, n_tasks = np.random.default_rng(0), corpus.votes.n_tasks
    copied = np.resize(rng.permutation(n_tasks), SIMULATED_TASKS)
    reading = knowledge.read([corpus.texts[task] for task in copied])
    scene, panel = (
        knowledge.scene(reading, corpus.votes.annotators),
        max(r.max_votes for r in rules),
    )
    cast = _copies(corpus.votes, copied)
    drawn, turn = _draw_missing(scene, cast, panel, rng)
    planned = turn < own[copied][drawn.task]
    start, hidden = cast.followed_by(drawn.where(planned)), drawn.where(~planned)

    queues = [iter(v.tolist()) for v in np.split(hidden.value, np.cumsum(hidden.per_task())[:-1])]
    rosters = [np.array(people, dtype=np.int64) for people in hidden.voters()]
    box = Box(rosters, lambda task, _: next(queues[task]), panel)
    buyer = Buyer(box, start, [rules[task] for task in copied.tolist()])
    buyer.adopt(scene)
    turns = np.append(np.full(len(start), -1), turn[~planned])
    fixed = FixedOverlap(start.followed_by(hidden), turns, knowledge.classes)

    found, scale = [], SIMULATED_TASKS / n_tasks
    for budget in [*sorted(budgets), None]:
        buyer.buy(np.inf if budget is None else round(budget * scale))
        used = min(round(buyer.spent / scale), np.inf if budget is None else budget)
        reached = quality(buyer.shares, fixed.panel, len(buyer.votes))
        found.append(Prospect(budget, int(used), reached, fixed.at(len(buyer.votes))))
    return found


def _copies(votes: Votes, copied: Ints) -> Votes:
    """Return votes in which task `i` has those of task `copied[i]`."""
    votes = votes.where(np.argsort(votes.task, kind="stable"))
    sizes = votes.per_task()
    starts = np.cumsum(sizes) - sizes
    rows = np.concatenate([np.arange(starts[task], starts[task] + sizes[task]) for task in copied])
    task = np.repeat(np.arange(len(copied)), sizes[copied])
    return Votes(task, votes.annotator[rows], votes.value[rows], votes.annotators, len(copied))


def _draw_missing(
    scene: Scene, cast: Votes, panel: int, rng: np.random.Generator
) -> tuple[Votes, Ints]:
    """Return votes that fill every panel, by task, and each one's turn on its task."""
    posterior, bench = scene.posterior(cast).astype(float), usual_bench(scene)
    rows: list[tuple[int, int, int, int]] = []
    for task, voters in enumerate(cast.voters()):
        seats = max(panel - len(voters), 0)
        people = rng.permutation(bench_without(bench, voters, seats))[:seats]
        leaning = rng.choice(len(posterior[task]), p=posterior[task] / posterior[task].sum())
        bounds = scene.chances(np.array(task), people)[:, leaning, :-1].cumsum(axis=1)
        chosen = (bounds < rng.random((seats, 1))).sum(axis=1)
        rows += [(task, people[i], chosen[i], len(voters) + i) for i in range(seats)]
    tasks, who, labels, turn = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    value = scene.model.classes.examples()[labels]
    return Votes(tasks, who, value, cast.annotators, cast.n_tasks), turn
