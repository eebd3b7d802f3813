"""Replaying a finished project: its votes are hidden, and a simulated project buys them back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.choices import Goal
from dissent.domain import Bools, ContentEncoder, Corpus, Floats, Ints, Votes, text_keys
from dissent.domain.votes import aligned
from dissent.errors import DissentError
from dissent.planning.audit import AUDIT_SHARE
from dissent.planning.options import Options
from dissent.planning.snapshot import TaskState
from dissent.planning.task_plan import TaskPlan
from dissent.progress import Progress, silent
from dissent.replay.project import Cast, Retraining, SimulatedProject, Strand, Voter
from dissent.replay.rules import SimpleRules
from dissent.replay.scoring import Judge, Result, winners
from dissent.training.cards import MIN_TASKS, Adaptive
from dissent.training.datasets import scoring_tasks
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
        spent_on: The questions that votes are bought for: by default all. All are judged.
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
    spent_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Conclusion:
    """What a replay bought and concluded on one question.

    Attributes:
        corpus: The replayed tasks, with every recorded vote.
        outside: How many votes were set aside from each.
        model: The last one that it planned with.
    """

    question: str
    corpus: Corpus
    bought: Votes
    outside: Ints
    consensus: Consensus
    states: list[TaskState]
    model: ProjectModel

    def expected_scores(self) -> Floats:
        """Return the model's chance that each label is the answer of as many outside votes."""
        bought, rng = self.bought, np.random.default_rng(0)
        probs = self.model.probs_of(replace(self.corpus, votes=bought))
        sizes, tasks = bought.per_task() + self.outside, np.arange(bought.n_tasks)
        drawn = (draw_votes(probs, bought, sizes, rng) for _ in range(IMAGINED_JUDGES))
        right = [
            winners(each.counts(self.model.classes))[tasks, self.consensus.chosen] for each in drawn
        ]
        found: Floats = np.mean(right, axis=0)
        return found


@dataclass(frozen=True)
class Outcome:
    """A replay. Its votes are annotations, each of which answers all `questions`.

    Attributes:
        recorded: How many votes each task has, of which so many were set `outside`.
        states: Each task's own flag.
        audited: Which tasks are in the audit sample.
        tasks_in_all: How many of the data set's tasks have a vote.
    """

    options: ReplayOptions
    questions: list[Conclusion]
    recorded: Ints
    outside: Ints
    result: Result
    states: list[TaskState]
    audited: Bools
    rules: SimpleRules
    judge: Judge
    tasks_in_all: int

    @property
    def first(self) -> Conclusion:
        """The first question's."""
        return self.questions[0]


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
    """A data set's questions, by name. Its `test` tasks are replayed; the others came earlier."""

    corpora: Mapping[str, Corpus]
    test: Bools
    profiles: Profiles
    embedder: ContentEncoder
    progress: Progress = silent
    reads_text: bool = True

    def __post_init__(self) -> None:
        for corpus in self.corpora.values():
            corpus.scale.require_labels("A replay")

    @cached_property
    def _aligned(self) -> list[Corpus]:
        pairs = zip(
            self.corpora.values(), aligned([x.votes for x in self.corpora.values()]), strict=True
        )
        return [replace(corpus, votes=votes) for corpus, votes in pairs]

    def _parts(self, keep: Bools) -> list[Corpus]:
        keep = keep & (self._aligned[0].votes.per_task() > 0)
        return [replace(x.of_tasks(keep), votes=x.votes.on_tasks(keep)) for x in self._aligned]

    def _earlier(self) -> list[Corpus]:
        corpus = self._aligned[0]
        keys = text_keys(corpus.texts)
        earlier = self._parts(~(np.isin(keys, keys[self.test]) if corpus.fields else self.test))
        if len(earlier[0].texts) < MIN_TASKS:
            raise DissentError(
                f"Training needs votes on {MIN_TASKS} tasks besides the replayed ones, and "
                f"{len(earlier[0].texts)} have any. Use --cold-start."
            )
        return [replace(each, votes=each.votes.known()) for each in earlier]

    def _strands(
        self, parts: list[Corpus], hidden: list[Votes], adaptive: Adaptive, how: ReplayOptions
    ) -> list[Strand]:
        if stray := set(how.spent_on) - self.corpora.keys():
            raise DissentError(
                f"{min(stray)!r} is not among the questions: {', '.join(self.corpora)}."
            )
        strands, before = [], [None] * len(parts) if how.cold_start else self._earlier()
        for name, tasks, votes, earlier in zip(self.corpora, parts, hidden, before, strict=True):
            # The bins of an open scale are all that is taken from hidden votes, as a config's are.
            observed = (earlier.votes if earlier else votes.known()).value
            classes = tasks.scale.classes(observed)
            known = self.profiles, earlier, self.reads_text, self.progress
            retraining = Retraining(self.embedder, replace(adaptive, classes=classes), *known)
            unvoted, answers = (
                replace(tasks, votes=votes.where(votes.task < 0)),
                along_with(hidden[0], votes),
            )
            is_spent_on = name in how.spent_on or not how.spent_on
            strands.append(
                Strand(
                    name,
                    unvoted,
                    ProjectModel(classes, observed=observed),
                    answers,
                    retraining,
                    is_spent_on,
                )
            )
        return strands

    def run(self, how: ReplayOptions) -> Outcome:
        """Buy votes, and return what came of it."""
        parts = self._parts(self.test)
        shuffled, recorded = (
            [_shuffled(x.votes, how.seed) for x in parts],
            parts[0].votes.per_task(),
        )
        if not (recorded > 1).any():
            raise DissentError(
                "There is nothing to replay: none of the replayed tasks has two votes or more."
            )
        sizes = buyable(recorded, how)
        if not how.max_votes and sizes.max() < 2:  # Setting votes aside would leave no choice.
            sizes = recorded
        for_sale = shuffled[0].turns() < sizes[shuffled[0].task]
        hidden, outside = (
            [x.where(for_sale) for x in shuffled],
            [x.where(~for_sale).known() for x in shuffled],
        )
        allowed = math.inf if how.budget is None else how.budget * len(sizes) + 1e-6
        total, panel = math.floor(min(allowed, sizes.sum())), int(sizes.max())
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
        audit = options.audit(str(how.seed), len(sizes), 1).unless_tiny(parts[0].task_ids)
        strands = self._strands(parts, hidden, Adaptive(panel, audit, shown=False), how)
        priors = [each.model for each in strands]
        # A budget is to be spent where it does most, which can be on a task that is fairly sure.
        spends_all = how.budget is not None and how.goal is Goal.CONSENSUS
        buying = replace(options, confidence=SUREST) if spends_all else options
        project = SimulatedProject(strands, buying, sizes, 1, audit)
        self._buy(project, recorded_voter(hidden[0], project if how.picks else None), total, how)
        project.change(options)
        for strand, prior in zip(strands, priors, strict=True):
            strand.model.observed = prior.observed
        concluded = project.conclude()
        questions = [
            Conclusion(
                x.name,
                replace(part, votes=part.votes.known()),
                x.corpus.votes,
                aside.per_task(),
                best,
                project.states(x.name),
                x.model,
            )
            for x, part, aside, best in zip(strands, parts, outside, concluded, strict=True)
        ]
        each = list(zip(hidden, outside, (prior.classes for prior in priors), strict=True))
        judge, *judges = (Judge.by_votes(x.known().counts(c), y.counts(c)) for x, y, c in each)
        rules = [SimpleRules(votes, classes) for votes, _, classes in each[1:]]
        return Outcome(
            how,
            questions,
            recorded,
            recorded - sizes,
            project.result(concluded),
            project.states(),
            audit.among(parts[0].task_ids),
            SimpleRules(hidden[0], priors[0].classes, others=rules),
            replace(judge, others=tuple(judges)),
            int(np.count_nonzero(self._aligned[0].votes.per_task())),
        )

    def _buy(self, project: SimulatedProject, voter: Voter, total: int, how: ReplayOptions) -> None:
        step = max(1, len(project.most_votes) // SYNCS_A_ROUND)
        while (left := min(total - (spent := int(project.cast.sum())), step)) > 0:
            self.progress("Buying votes", spent, total)
            if not project.work(voter, left):
                if how.budget is not None:  # All of it is to be spent.
                    project.ask_for_more(left)
                if not project.work(voter, left):
                    return


def along_with(first: Votes, other: Votes) -> dict[tuple[int, int], Cast]:
    """Pair each task's votes on two questions, in their order. See `Strand.answers`."""

    def by_turn(votes: Votes) -> dict[tuple[int, int], Cast]:
        turns = zip(votes.task.tolist(), votes.turns().tolist(), strict=True)
        return dict(
            zip(
                turns, zip(votes.annotator.tolist(), votes.value.tolist(), strict=True), strict=True
            )
        )

    theirs = by_turn(other)
    return {(at[0], who): theirs[at] for at, (who, _) in by_turn(first).items() if at in theirs}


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
