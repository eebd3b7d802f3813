"""Replaying a finished project: its votes are hidden, then bought back by the live loop's rules."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.audit import AUDIT_SHARE, Audit, plan_audit
from dissent.core.buying import Box, Buyer
from dissent.core.corpus import Corpus
from dissent.core.flags import Rules, Verdict
from dissent.core.goal import Goal
from dissent.core.predictor import CONFIDENCE
from dissent.core.profiles import Profiles
from dissent.core.scale import Classes
from dissent.core.votes import Votes
from dissent.errors import DissentError
from dissent.progress import Progress, silent
from dissent.replay.scoring import FixedOverlap
from dissent.training import fast
from dissent.training.datasets import scoring_tasks, without_texts_of
from dissent.training.embeddings import Embedder
from dissent.training.knowledge import Knowledge, learn_profiles
from dissent.training.triggers import FEWEST_NEW_VOTES

GROWTH = 1.15
"""A cold start retrains each time that its votes have grown by this factor."""


@dataclass(frozen=True)
class Terms:
    """How to buy.

    Attributes:
        budget: Votes for each task, on average. Without it, buying stops when no task wants more.
        cold_start: Begin with no model, and train on the votes as they are bought.
        picks: Choose who votes too. Otherwise a task's votes come in a random order.
        audit_share: By default there is an audit sample in a cold start only.
    """

    budget: float | None = None
    goal: Goal = Goal.LABEL
    seed: int = 0
    cold_start: bool = False
    picks: bool = False
    min_votes: int = 1
    max_votes: int | None = None
    confidence: float = CONFIDENCE
    audit_share: float | None = None


@dataclass(frozen=True)
class Outcome:
    """What a replay bought and concluded. See `Buyer` for the estimates.

    Attributes:
        corpus: The replayed tasks, with every recorded vote.
        audited: Which of them are in the audit sample.
        knowledge: The last model that it planned with.
        names: Of that model's classes.
    """

    terms: Terms
    corpus: Corpus
    bought: Votes
    shares: Floats
    wins: Floats
    verdicts: list[Verdict]
    audited: Bools
    knowledge: Knowledge
    fixed: FixedOverlap
    names: list[str]


def replayed_tasks(corpus: Corpus, test: Bools, *, cold_start: bool) -> Bools:
    """Return the test tasks. If there are none: all in a cold start, or else one in four."""
    if cold_start and not test.any():
        return ~test
    if not corpus.fields:
        corpus = replace(corpus, texts=[(task_id,) for task_id in corpus.task_ids])
    return scoring_tasks(corpus, test)


class Replay:
    """One data set, which can be replayed on several terms."""

    def __init__(
        self,
        corpus: Corpus,
        test: Bools,
        profiles: Profiles,
        embedder: Embedder,
        progress: Progress = silent,
        *,
        reads_text: bool = True,
    ) -> None:
        """The `test` tasks are replayed. The others train the model, unless the start is cold."""
        self._embedder, self._profiles = embedder, profiles
        self._progress, self._reads_text = progress, reads_text
        self._training = without_texts_of(corpus, test) if corpus.fields else corpus.of_tasks(~test)
        self._tasks = corpus.of_tasks(test & (corpus.votes.per_task() > 0))
        if not (self._tasks.votes.per_task() > 1).any():
            raise DissentError(
                "There is nothing to replay: none of the replayed tasks has two votes or more."
            )

    def run(self, terms: Terms) -> Outcome:
        """Buy votes, and return what came of it."""
        hidden, sizes = self._tasks.votes, self._tasks.votes.per_task()
        order = _random_order(hidden, terms.seed)
        box = _seal(hidden.where(order))
        allowed = math.inf if terms.budget is None else terms.budget * len(sizes) + 1e-6
        total = math.floor(min(allowed, len(hidden)))
        panel = min(terms.max_votes or int(sizes.max()), int(sizes.max()))
        share = AUDIT_SHARE * terms.cold_start if terms.audit_share is None else terms.audit_share
        spare = max(total - terms.min_votes * len(sizes), 0)
        audit = plan_audit(str(terms.seed), share, len(sizes), terms.min_votes, panel, spare)
        audit = audit.unless_tiny(self._tasks.task_ids)
        audited = audit.among(self._tasks.task_ids)
        rules = [
            Rules(min(terms.min_votes, n), n, terms.goal, terms.confidence, min(due, n))
            for n, due in zip(
                np.minimum(sizes, panel).tolist(), (audit.votes * audited).tolist(), strict=True
            )
        ]
        none = replace(Votes.from_rows([], len(sizes)), annotators=hidden.annotators)
        buyer = Buyer(box, none, rules, picks=terms.picks)
        if terms.cold_start:
            knowledge = self._buy_from_cold(buyer, total, terms, audit, panel)
        else:
            knowledge = self._warm
            self._adopt(buyer, knowledge)
            self._buy(buyer, total, total, terms)

        turn = np.arange(len(hidden)) - np.searchsorted(hidden.task[order], hidden.task[order])
        fixed = FixedOverlap(hidden.where(order), turn, knowledge.classes)
        estimates = buyer.shares, buyer.wins, buyer.verdicts
        names = (self._tasks if terms.cold_start else self._training).class_names(knowledge.classes)
        return Outcome(
            terms, self._tasks, buyer.votes, *estimates, audited, knowledge, fixed, names
        )

    def _buy(self, buyer: Buyer, until: int, total: int, terms: Terms) -> None:
        step = max(1, buyer.votes.n_tasks // 10)
        while (before := buyer.spent) < until:
            buyer.buy(min(until, before + step), spend_all=terms.budget is not None)
            self._progress("Buying votes", buyer.spent, total)
            if buyer.spent == before:
                return

    def _buy_from_cold(
        self, buyer: Buyer, total: int, terms: Terms, audit: Audit, panel: int
    ) -> Knowledge:
        # The bins of an open scale are the one thing taken from hidden votes, as a config's are.
        classes: Classes = self._tasks.scale.classes(self._tasks.votes.value)
        knowledge = Knowledge(classes)
        self._adopt(buyer, knowledge)
        until = max(buyer.votes.n_tasks * terms.min_votes, FEWEST_NEW_VOTES)
        while buyer.spent < total:
            before = buyer.spent
            self._buy(buyer, min(until, total), total, terms)
            if buyer.spent == before:
                break
            if (buyer.votes.per_task() > 0).sum() >= fast.MIN_TASKS:
                known = replace(self._tasks, votes=buyer.votes)
                adaptive = fast.Adaptive(panel, audit, classes, knowledge.model.head is not None)
                knowledge = self._learn(known, adaptive, silent)
                self._adopt(buyer, knowledge)
            until = max(round(GROWTH * buyer.spent), buyer.spent + FEWEST_NEW_VOTES)
        return knowledge

    @cached_property
    def _warm(self) -> Knowledge:
        voted = int((self._training.votes.per_task() > 0).sum())
        if voted < fast.MIN_TASKS:
            raise DissentError(
                f"Training needs votes on {fast.MIN_TASKS} tasks besides the replayed ones, and "
                f"{voted} have any. Use --cold-start."
            )
        return self._learn(self._training, None, self._progress)

    def _learn(self, corpus: Corpus, adaptive: fast.Adaptive | None, show: Progress) -> Knowledge:
        embedder, reads = self._embedder, self._reads_text
        if reads and adaptive:
            embedder.fill(corpus.texts, self._progress)
        trained = fast.train(corpus, embedder, adaptive, show, reads_text=reads)
        if trained.card.signal:
            embedder.fill(self._tasks.texts, self._progress)
        by_profile, _ = learn_profiles(trained, corpus, embedder, self._profiles)
        return Knowledge(trained.judged.classes, trained, embedder, self._profiles, by_profile)

    def _adopt(self, buyer: Buyer, knowledge: Knowledge) -> None:
        scene = knowledge.scene(knowledge.read(self._tasks.texts), self._tasks.votes.annotators)
        buyer.adopt(scene, knowledge.voices(scene))


def _random_order(votes: Votes, seed: int) -> Ints:
    """Return the rows by task, and within a task by a lot that owes nothing to the file's order."""
    names = np.array(votes.annotators, dtype=object).argsort().argsort()
    by_name = np.lexsort((names[votes.annotator], votes.task))
    lot = np.random.default_rng(seed).random(len(votes))
    order: Ints = by_name[np.lexsort((lot, votes.task[by_name]))]
    return order


def _seal(votes: Votes) -> Box:
    """Return a box that shows who voted, and a vote's value only when it is bought."""
    cells = zip(votes.task.tolist(), votes.annotator.tolist(), strict=True)
    values = dict(zip(cells, votes.value.tolist(), strict=True))
    rosters = [np.array(people, dtype=np.int64) for people in votes.voters()]
    return Box(rosters, lambda task, person: values[task, person])
