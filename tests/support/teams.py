"""Simulated teams that label through the real planner, and the truth about them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dissent.choices import Level
from dissent.coefficients.measures import ALPHA, Measures
from dissent.domain import Corpus, Scale, Votes
from dissent.planning.options import Options
from dissent.replay.project import Retraining, SimulatedProject, Strand
from dissent.replay.recorded import recorded_voter
from dissent.replay.rules import SimpleRules
from dissent.replay.scoring import Judge, winners
from dissent.reports.source import Source
from dissent.training.cards import Adaptive
from dissent.vote_model.project_model import ProjectModel
from tests.support.simulated import GivenEmbeddings


@dataclass(frozen=True)
class Team:
    """People differ in leniency and in care. A task's leaning is partly in its text, if it has one.

    The noise is normal and the tasks' spread has heavy tails, which the vote model does not assume.
    """

    seed: int = 0
    tasks: int = 400
    people: int = 8
    labels: int = 2
    level: Level = Level.NOMINAL
    spread: float = 1.2
    skew: float = 0.5
    text: float = 0.0
    budget: int = 400
    panel: int = 5
    guesser: bool = False

    @classmethod
    def drawn(cls, seed, *, with_text=True):
        rng = np.random.default_rng(seed)
        tasks, labels = int(rng.choice([300, 500])), int(rng.choice([2, 2, 3, 5]))
        level = Level.ORDINAL if labels == 5 else Level.NOMINAL
        text, budget = rng.choice([0, 0.7]) * with_text, int(tasks * rng.choice([0.7, 1, 2]))
        shape = rng.uniform(0.7, 2), rng.uniform(0, 1), text, budget
        return cls(seed, tasks, int(rng.integers(6, 13)), labels, level, *shape)

    def with_guesser(self):
        return replace(self, guesser=True)

    def _draw(self, tasks, stream, repeats=1):
        """Return embeddings, and everyone's answers: repeats by tasks by people."""
        rng, ways = np.random.default_rng([self.seed, 1]), 1 if self.labels != 3 else 3
        leniency, noise = (
            rng.normal(0, 0.3, (self.people, ways)),
            rng.uniform(0.8, 1.3, self.people),
        )
        rng = np.random.default_rng([self.seed, stream])
        embeddings = rng.normal(size=(tasks, 12))
        hidden = np.sqrt(1 - self.text**2) * rng.standard_t(6, (tasks, ways)) / np.sqrt(1.5)
        leaning = self.spread * (self.text * embeddings[:, :ways] + hidden)
        leaning[:, 0] += self.skew
        felt = noise[:, None] * rng.normal(size=(repeats, tasks, self.people, ways))
        felt += leaning[:, None] + leniency
        cuts = np.linspace(-2.5, 2.5, self.labels + 1)[1:-1]
        answers = felt.argmax(axis=3) if ways > 1 else np.searchsorted(cuts, felt[..., 0])
        if self.guesser:
            answers[..., 0] = rng.integers(self.labels, size=(repeats, tasks))
        return embeddings, answers

    def _corpus(self, answers):
        tasks = len(answers)
        who = (
            np.random.default_rng([self.seed, 2]).random(answers.shape).argsort(1)[:, : self.panel]
        )
        values = np.take_along_axis(answers, who, 1).ravel().astype(float)
        names, ids = tuple(f"p{n}" for n in range(self.people)), list(map(str, range(tasks)))
        votes = Votes(np.repeat(np.arange(tasks), self.panel), who.ravel(), values, names, tasks)
        scale = Scale(self.level, tuple(map(str, range(self.labels))))
        return Corpus(ids, ("text",), [(i,) for i in ids], votes, scale)

    @cached_property
    def _own(self):
        return self._draw(self.tasks, 3, repeats=30)

    @cached_property
    def corpus(self):
        """Every vote that could be bought, in the order in which it would come."""
        return self._corpus(self._own[1][0])

    @property
    def classes(self):
        return self.corpus.scale.classes(self.corpus.votes.value)

    @property
    def judge(self):
        outside = np.eye(self.labels)[self._own[1][1:]].sum(axis=(0, 2))
        return Judge(self.corpus.votes.counts(self.classes), winners(outside))

    def rules(self, paid=0):
        return SimpleRules(self.corpus.votes, self.classes, paid)

    def true_alpha(self):
        many = self._corpus(self._draw(40_000, 4)[1][0])
        return Measures(many.votes, many.scale).one(ALPHA).value

    def options(self, budget):
        return Options(budget=budget, max_votes=self.panel, retrain_votes=self.tasks // 3)

    def label(self, budget, start=None):
        """Return the project once nobody finds a task, and its votes as a source for reports."""
        whole, options = self.corpus.votes, self.options(budget)
        start = start or replace(self.corpus, votes=whole.where(whole.task < 0))
        earlier, audit = start.votes.per_task(), options.audit(str(self.seed), self.tasks, 1)
        adaptive = Adaptive(self.panel, audit, self.classes, shown=False)
        learner = Retraining(GivenEmbeddings(self._own[0]), adaptive, reads_text=self.text > 0)
        only = Strand("label", start, ProjectModel(self.classes), retraining=learner)
        project = SimulatedProject([only], options, self.panel, 1, audit)
        voter = recorded_voter(whole.where(whole.turns() >= earlier[whole.task]))
        while project.work(voter, self.tasks // 10):
            pass
        votes, sampled = only.corpus.votes, audit.among(start.task_ids)
        timed = replace(only.corpus, votes=replace(votes, cast_at=10.0 * np.arange(len(votes))))
        return project, Source(
            timed,
            None,
            None,
            dict,
            adaptive=True,
            audited=audit.first_votes(votes, sampled),
            planned=np.maximum(earlier, np.where(sampled, audit.votes, 1)),
            trained=lambda: only.model,
        )
