"""Replaying a finished project: its votes are hidden, and a simulated project buys them back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.choices import Goal
from dissent.domain import Bools, ContentEncoder, Corpus, Floats, Ints, Votes, text_keys
from dissent.errors import DissentError
from dissent.planning.audit import AUDIT_SHARE
from dissent.planning.options import Options
from dissent.planning.snapshot import TaskState
from dissent.planning.task_plan import TaskPlan
from dissent.progress import Progress, silent
from dissent.replay.project import Retraining, SimulatedProject, Voter
from dissent.replay.rules import SimpleRules
from dissent.replay.scoring import Judge, Result, winners
from dissent.training.datasets import scoring_tasks
from dissent.training.fast import MIN_TASKS, Adaptive
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.panels import draw_votes
from dissent.vote_model.predictor import CONFIDENCE
from dissent.vote_model.project_model import ProjectModel

SYNCS_A_ROUND = 50
"""The project is synced this often while each task gets, on average, one more vote."""
SUREST, IMAGINED_JUDGES = 0.999, 8
MOST_BUYABLE, OUTSIDE_SHARE = 7, 1 / 3


@dataclass(frozen=True)
class ReplayOptions:
    """How to buy.

    Attributes:
        budget: Votes for each task, on average. Without it, buying stops when no task wants more.
        cold_start: Begin with no model and no earlier votes.
        picks: Choose who votes too. Otherwise a task's votes come in a random order.
        max_votes: How many of a task's votes can be bought. The others are outside votes.
        audit_share: By default there is an audit sample in a cold start only.
    """

    budget: float | None = None
    goal: Goal = Goal.CONSENSUS
    seed: int = 0
    cold_start: bool = False
    picks: bool = False
    min_votes: int = 1
    max_votes: int | None = None
    confidence: float = CONFIDENCE
    audit_share: float | None = None
    routing: bool = True


@dataclass(frozen=True)
class Outcome:
    """What a replay bought and concluded.

    Attributes:
        corpus: The replayed tasks, with every recorded vote.
        outside: How many votes were set aside from each.
        audited: Which of them are in the audit sample.
        model: The last one that it planned with.
        tasks_in_all: How many of the data set's tasks have a vote.
    """

    options: ReplayOptions
    corpus: Corpus
    bought: Votes
    outside: Ints
    consensus: Consensus
    result: Result
    states: list[TaskState]
    audited: Bools
    model: ProjectModel
    rules: SimpleRules
    judge: Judge
    tasks_in_all: int

    def expected_scores(self) -> Floats:
        """Return the model's chance that each label is the answer of as many outside votes."""
        bought, rng = self.bought, np.random.default_rng(0)
        probs = self.model.probs(self.model.read(self.corpus.texts), bought.annotators)
        sizes, tasks = bought.per_task() + self.outside, np.arange(bought.n_tasks)
        drawn = (draw_votes(probs, bought, sizes, rng) for _ in range(IMAGINED_JUDGES))
        right = [
            winners(each.counts(self.model.classes))[tasks, self.result.chosen] for each in drawn
        ]
        found: Floats = np.mean(right, axis=0)
        return found


def buyable(recorded: Ints, how: ReplayOptions) -> Ints:
    """Return how many of each task's votes can be bought.

    The goals that aim at the full panel take all the recorded votes for that, by default.

    >>> buyable(np.array([1, 2, 3, 5, 9, 100]), ReplayOptions()).tolist()
    [1, 1, 2, 3, 6, 7]
    """
    if how.max_votes or how.goal is not Goal.CONSENSUS:
        return np.minimum(recorded, how.max_votes or recorded)
    most = np.minimum(recorded - np.round(OUTSIDE_SHARE * recorded).astype(int), MOST_BUYABLE)
    found: Ints = np.minimum(np.maximum(most, how.min_votes), recorded)
    return found


def replayed_tasks(corpus: Corpus, test: Bools, *, cold_start: bool) -> Bools:
    """Return the test tasks. If there are none: all in a cold start, or else one in four."""
    if cold_start and not test.any():
        return ~test
    if not corpus.fields:
        corpus = replace(corpus, texts=[(task_id,) for task_id in corpus.task_ids])
    return scoring_tasks(corpus, test)


@dataclass(frozen=True)
class Replay:
    """A data set. Its `test` tasks are replayed, and the others were finished earlier."""

    corpus: Corpus
    test: Bools
    profiles: Profiles
    embedder: ContentEncoder
    progress: Progress = silent
    reads_text: bool = True

    def _part(self, keep: Bools) -> Corpus:
        keep = keep & (self.corpus.votes.per_task() > 0)
        return replace(self.corpus.of_tasks(keep), votes=self.corpus.votes.on_tasks(keep))

    def _earlier(self) -> Corpus:
        keys = text_keys(self.corpus.texts)
        earlier = self._part(~(np.isin(keys, keys[self.test]) if self.corpus.fields else self.test))
        if len(earlier.texts) < MIN_TASKS:
            raise DissentError(
                f"Training needs votes on {MIN_TASKS} tasks besides the replayed ones, and "
                f"{len(earlier.texts)} have any. Use --cold-start."
            )
        return earlier

    def run(self, how: ReplayOptions) -> Outcome:
        """Buy votes, and return what came of it."""
        tasks = self._part(self.test)
        shuffled, recorded = _shuffled(tasks.votes, how.seed), tasks.votes.per_task()
        if not (recorded > 1).any():
            raise DissentError(
                "There is nothing to replay: none of the replayed tasks has two votes or more."
            )
        sizes = buyable(recorded, how)
        if not how.max_votes and sizes.max() < 2:  # Setting votes aside would leave no choice.
            sizes = recorded
        for_sale = shuffled.turns() < sizes[shuffled.task]
        hidden, outside = shuffled.where(for_sale), shuffled.where(~for_sale)
        allowed = math.inf if how.budget is None else how.budget * len(sizes) + 1e-6
        total, panel = math.floor(min(allowed, len(hidden))), int(sizes.max())
        options = Options(
            min_votes=how.min_votes,
            max_votes=panel,
            budget=max(total - len(sizes), 0),
            goal=how.goal,
            routing=how.routing,
            confidence=how.confidence,
            audit_share=AUDIT_SHARE * how.cold_start
            if how.audit_share is None
            else how.audit_share,
        )
        audit = options.audit(str(how.seed), len(sizes), 1).unless_tiny(tasks.task_ids)
        earlier = None if how.cold_start else self._earlier()
        # The bins of an open scale are the one thing taken from hidden votes, as a config's are.
        observed = (earlier.votes if earlier else hidden).value
        classes = tasks.scale.classes(observed)
        known = self.profiles, earlier, self.reads_text, self.progress
        retraining = Retraining(self.embedder, Adaptive(panel, audit, classes, shown=False), *known)
        unvoted = replace(tasks, votes=hidden.where(hidden.task < 0))
        # A budget is to be spent where it does most, which can be on a task that is fairly sure.
        spends_all = how.budget is not None and how.goal is Goal.CONSENSUS
        buying = replace(options, confidence=SUREST) if spends_all else options
        project = SimulatedProject(
            unvoted, ProjectModel(classes), buying, sizes, 1, audit, retraining
        )
        self._buy(project, recorded_voter(hidden, project if how.picks else None), total, how)
        project.change(options)
        project.model.observed = observed
        return Outcome(
            how,
            tasks,
            project.corpus.votes,
            outside.per_task(),
            *project.conclude(),
            project.states(),
            audit.among(tasks.task_ids),
            project.model,
            SimpleRules(hidden, classes),
            Judge.by_votes(hidden.counts(classes), outside.counts(classes)),
            int(np.count_nonzero(self.corpus.votes.per_task())),
        )

    def _buy(self, project: SimulatedProject, voter: Voter, total: int, how: ReplayOptions) -> None:
        step = max(1, len(project.most_votes) // SYNCS_A_ROUND)
        while (left := min(total - len(project.corpus.votes), step)) > 0:
            self.progress("Buying votes", len(project.corpus.votes), total)
            if not project.work(voter, left):
                if how.budget is not None:  # All of it is to be spent.
                    project.ask_for_more(left)
                if not project.work(voter, left):
                    return


def recorded_voter(hidden: Votes, picker: SimulatedProject | None = None) -> Voter:
    """Return a voter that gives each task's votes in their order, unless a project picks them.

    It picks someone of the viewpoint that a task waits for, or else whoever would tell most.
    """
    left: list[list[tuple[int, float]]] = [[] for _ in range(hidden.n_tasks)]
    cast = zip(hidden.annotator.tolist(), hidden.value.tolist(), strict=True)
    for task, each in zip(hidden.task.tolist(), cast, strict=True):
        left[task].append(each)

    def vote(plan: TaskPlan) -> tuple[int, float]:
        task, votes = plan.task.id, left[plan.task.id]
        if picker and plan.task.places.taken >= plan.rules.audit_votes:
            people = [person for person, _ in votes]
            worths = dict(zip(people, picker.worth({task: people})[task], strict=True))
            votes.sort(key=lambda each: (each[0] not in plan.fitting, -worths[each[0]]))
        return votes.pop(0)

    return vote


def _shuffled(votes: Votes, seed: int) -> Votes:
    """Return the votes by task, and within a task by a lot, whatever the file's order."""
    names = np.array(votes.annotators, dtype=object).argsort().argsort()
    by_name = np.lexsort((names[votes.annotator], votes.task))
    lot = np.random.default_rng(seed).random(len(votes))
    return votes.where(by_name[np.lexsort((lot, votes.task[by_name]))])
