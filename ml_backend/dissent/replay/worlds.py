"""Imagining the votes that were not cast, and putting a range on what follows from them.

Each world has a model of its own that the real votes allow. So the worlds differ much where few
votes are known, and little where many are.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dissent.domain import Corpus, Estimate, Floats, Ints, Votes
from dissent.domain.votes import annotations_of
from dissent.replay.rules import SimpleRules
from dissent.replay.scoring import Judge, winners
from dissent.vote_model.fitting import plausible
from dissent.vote_model.panels import draw_votes
from dissent.vote_model.pool import whole_pools
from dissent.vote_model.project_model import ProjectModel

WORLDS, TASKS = 10, 200
"""Each world has a part of a large project, or a small one several times over."""
FITTED_VOTES = 4000
"""A world's model sees about so many at most. The doubt that this leaves allows for its form."""


@dataclass(frozen=True)
class Modelled:
    """One question: its tasks with the votes that they have, and the best model of it.

    Attributes:
        learnt_from: The votes behind the model, if they are not those of the `corpus`.
    """

    corpus: Corpus
    model: ProjectModel
    learnt_from: Corpus | None = None

    @property
    def known(self) -> Corpus:
        """The votes to learn from."""
        return self.learnt_from or self.corpus


@dataclass(frozen=True)
class World:
    """Some of a project's tasks, each with a full panel.

    Attributes:
        tasks: Their numbers in the project.
        corpus: Those tasks, with their real votes in the order in which they were cast.
        drawn: The votes that fill their panels, in the order in which they would come.
        others: The same tasks under any further questions, which the `judge` allows for.
    """

    tasks: Ints
    corpus: Corpus
    drawn: Votes
    model: ProjectModel
    judge: Judge
    others: tuple["World", ...] = ()

    def rules(self, paid: Ints) -> SimpleRules:
        """Return the simple rules, given how many votes on each of the project's tasks are paid."""
        votes, others = (
            self.corpus.votes.followed_by(self.drawn),
            [x.rules(paid) for x in self.others],
        )
        return SimpleRules(votes, self.model.classes, paid[self.tasks], others)


def imagine(asked: Sequence[Modelled], among: Ints, panel: int, *, is_pool: bool) -> list[World]:
    """Return the worlds. Each question's votes are drawn apart from the others'.

    Args:
        asked: The questions.
        among: The numbers of the tasks that count.
        panel: How many votes to give each.
        is_pool: A full panel is everyone whose opinion counts, so its majority is right.
    """
    rng = np.random.default_rng(0)
    first = list(_worlds(asked[0], among, panel, rng, is_pool=is_pool))
    lots, others = np.array([world.tasks for world in first]), []
    started, known = (
        annotations_of([getattr(each, name).votes for each in asked]).per_task() > 0
        for name in ("corpus", "known")
    )
    for each in asked[1:]:
        # It is taken to be answered where it has been, and on new tasks as often as on the old.
        usual = np.mean(each.known.votes.per_task()[known] > 0) if known.any() else 1
        shown = np.where(
            started, each.corpus.votes.per_task() > 0, rng.random(len(started)) < usual
        )
        others.append(list(_worlds(each, lots, panel * shown, rng, is_pool=is_pool)))
    return [
        replace(
            one, others=tuple(rest), judge=replace(one.judge, others=tuple(x.judge for x in rest))
        )
        for one, *rest in zip(first, *others, strict=True)
    ]


def _worlds(
    asked: Modelled, among: Ints, panels: int | Ints, rng: np.random.Generator, *, is_pool: bool
) -> Iterator[World]:
    """`among` holds the tasks to draw from, or else a row of tasks for each world."""
    known, model, corpus = asked.known, asked.model, asked.corpus
    real, sizes = corpus.votes.in_order_cast(), np.full(len(corpus.texts), panels)
    voted = np.flatnonzero(known.votes.per_task()) if len(known.votes) else np.zeros(1, dtype=int)
    fitted = min(len(voted), math.ceil(FITTED_VOTES * len(voted) / max(len(known.votes), 1)))
    voted = rng.permutation(voted)[: WORLDS * fitted]
    signals = model.read([known.texts[task] for task in voted]).signals
    for tasks in among if among.ndim == 2 else np.resize(rng.permutation(among), (WORLDS, TASKS)):
        lot = rng.integers(len(voted), size=fitted)
        resampled = known.votes.copied(voted[lot]), signals[lot]
        own = replace(model, fitted=plausible(model.model, *resampled, rng), by_label={})
        texts, cast = [corpus.texts[task] for task in tasks], real.copied(tasks)
        reading = own.read(texts)
        drawn = draw_votes(own.probs(reading, cast.annotators), cast, sizes[tasks], rng)
        cast = replace(cast, annotators=drawn.annotators)
        whole = cast.followed_by(drawn)
        counts, pools = (
            whole.counts(own.classes),
            whole_pools(own.probs(reading, whole.annotators), whole),
        )
        truth = pools.wins * counts.any(axis=1, keepdims=True)
        judge = Judge(counts, winners(counts)) if is_pool else Judge(counts, truth, pools.shares)
        ids = [corpus.task_ids[task] for task in tasks]
        part = replace(corpus, task_ids=ids, texts=texts, votes=cast, prelabels=None)
        yield World(tasks, part, drawn, own, judge)


def foretell(
    values: Sequence[Floats] | Sequence[Ints],
    tasks: int,
    limits: tuple[float, float],
    luck: float | None = None,
) -> Estimate:
    """Return the mean that a figure will have on a project's tasks, with its 95% range.

    Args:
        values: For each world, the figure of each of its tasks.
        tasks: How many the project has.
        limits: Those of what is possible.
        luck: The variance of one task's outcome, if the values are only chances of that.
    """
    table = np.array(values, dtype=float)
    mean, within = float(table.mean()), table.var(axis=1, ddof=1).mean()
    between = table.mean(axis=1).var(ddof=1)
    doubt = max(between - within / TASKS, 0) + between / WORLDS
    error = np.sqrt(doubt + (within if luck is None else luck) / tasks)
    ends = mean + special.stdtrit(WORLDS - 1, 0.975) * error * np.array([0, -1, 1])
    return Estimate(*np.clip(ends, *limits).tolist())


def foretell_share(chances: Sequence[Floats], tasks: int) -> Estimate:
    """Return `foretell` for the share of tasks on which something happens."""
    mean = float(np.mean(chances))
    return foretell(chances, tasks, (0, 1), mean * (1 - mean))
