"""A project without Label Studio, which drives the planner as the live sync does."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice, takewhile

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.annotators.roster import Roster
from dissent.answers.kinds import kind_of
from dissent.domain import Bools, ContentEncoder, Corpus, Ints, Votes
from dissent.domain.votes import annotations_of
from dissent.limits import MOST_VOTES
from dissent.planning.assessment import Assessment
from dissent.planning.audit import Audit
from dissent.planning.flags import Override
from dissent.planning.ledger import Places
from dissent.planning.options import Options
from dissent.planning.planner import make_plan
from dissent.planning.questions import together
from dissent.planning.routing import available_viewpoints, worth_of_each
from dissent.planning.snapshot import QuestionSnapshot, Snapshot, TaskSnapshot, TaskState
from dissent.planning.task_plan import TaskPlan
from dissent.progress import Progress, silent
from dissent.replay.scoring import Result
from dissent.training.cards import Adaptive
from dissent.training.fast import can_train
from dissent.training.promotion import train_next
from dissent.training.registry import Serving
from dissent.training.triggers import votes_per_retrain
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.project_model import ProjectModel, from_votes_alone, learn_profiles

Cast = tuple[int, float]
"""A person's number, and their vote. That is NaN if they leave the question unanswered."""

Voter = Callable[[TaskPlan], Cast]
"""Given the task that is served, returns who turns out to take it, and their first answer."""


@dataclass
class Retraining:
    """Trains by the live rules. The `earlier` tasks' votes count as the project's own."""

    embedder: ContentEncoder
    adaptive: Adaptive
    profiles: Profiles = field(default_factory=dict)
    earlier: Corpus | None = None
    reads_text: bool = True
    progress: Progress = silent
    serving: Serving = field(default_factory=Serving)
    trained_on: int = 0

    def if_due(self, corpus: Corpus, options: Options) -> ProjectModel | None:
        """Return the model that takes over, if one does."""
        whole = self.earlier.followed_by(corpus) if self.earlier else corpus
        votes, embedder, first = len(whole.votes), self.embedder, self.serving.model is None
        due = first or votes - self.trained_on >= votes_per_retrain(votes, options.retrain_votes)
        if not due or not can_train(whole):
            return None
        given = whole, self.serving, embedder, lambda _: embedder, self.adaptive
        show = self.progress if first else silent
        trained, promote, _ = train_next(*given, show, reads_text=self.reads_text)
        self.trained_on = votes
        if not promote:
            return None
        self.serving = Serving(self.serving.version + 1, trained)
        if trained.card.signal:
            embedder.fill(corpus.texts, self.progress)
        by_profile, _ = learn_profiles(trained, whole, embedder, self.profiles)
        return ProjectModel(trained.judged.classes, trained, embedder, self.profiles, by_profile)


@dataclass
class Strand:
    """One question of a simulated project.

    Attributes:
        corpus: The tasks with the votes that they began with, and then the others in order.
        answers: The vote that comes along with each one on the first question, by task and person.
        is_spent_on: If not, it only gets the votes that other questions buy.
    """

    name: str
    corpus: Corpus
    model: ProjectModel
    answers: Mapping[tuple[int, int], Cast] = field(default_factory=dict)
    retraining: Retraining | None = None
    is_spent_on: bool = True

    def add(self, cast: list[tuple[int, int, float]]) -> None:
        """Take in votes, each a task, a person and a value."""
        if known := [vote for vote in cast if not math.isnan(vote[2])]:
            (task, person, value), old = map(np.array, zip(*known, strict=True)), self.corpus.votes
            new = Votes(task, person, value, old.annotators, old.n_tasks)
            self.corpus = replace(self.corpus, votes=old.followed_by(new))


class SimulatedProject:
    """People come one by one, and each is served the first task in the queue.

    Tasks and people are known by their numbers in the first question's corpus.

    Attributes:
        plan: The last one.
    """

    def __init__(
        self,
        strands: Sequence[Strand],
        options: Options,
        most_votes: int | Ints,
        overlap: int | Ints = 1,
        audit: Audit | None = None,
    ) -> None:
        """Connect a project whose tasks have the team's own `overlap`, and sync it once."""
        self.strands, corpus = strands, strands[0].corpus
        self._spent_on = [each for each in strands if each.is_spent_on]
        self.most_votes, audit = np.full(len(corpus.texts), most_votes), audit or Audit()
        own, most = np.full(len(corpus.texts), overlap).tolist(), self.most_votes.tolist()
        self._people = {name: i for i, name in enumerate(corpus.votes.annotators)}
        every = annotations_of([each.corpus.votes for each in strands])
        number = [self._people.get(name, -1 - i) for i, name in enumerate(every.annotators)]
        voters = ([number[person] for person in each] for each in every.voters())
        self._tasks = [
            TaskSnapshot(i, _places(own[i], people), Assessment([]), most[i], audit.has(task_id))
            for i, (task_id, people) in enumerate(zip(corpus.task_ids, voters, strict=True))
        ]
        for task in self._tasks if len(strands) > 1 else ():
            task.questions = [QuestionSnapshot(x.name, Assessment([])) for x in self._spent_on]
        anyone = Roster(frozenset(self._people.values()), newcomers=MOST_VOTES)
        self._snapshot = Snapshot(self._tasks, options, anyone, audit, worth=self.worth)
        self._new: list[tuple[int, int, float]] = []
        self._unchanged: dict[int, TaskPlan] = {}
        self._stale = np.ones(len(self._tasks), dtype=bool)
        self.sync()

    @property
    def cast(self) -> Ints:
        """How many people have voted on each task."""
        return np.array([task.places.taken for task in self._tasks], dtype=np.int64)

    def worth(self, asked: Mapping[int, list[int]]) -> dict[int, list[float]]:
        """See `Worth`."""
        names = self.strands[0].corpus.votes.annotators
        named = {task: [names[person] for person in people] for task, people in asked.items()}
        found = [worth_of_each(each.corpus, each.model, named) for each in self._spent_on]
        return {task: np.sum([each[task] for each in found], axis=0).tolist() for task in asked}

    def vote(self, task: int, person: int, value: float) -> None:
        """Submit an annotation. The planner learns of it at the next sync."""
        old = self._tasks[task].places
        self._tasks[task].places = _places(old.overlap, [*old.seen_by, person])
        self._new.append((task, person, value))
        self._stale[task] = True

    def sync(self) -> None:
        """Plan with the new votes, and again if a new model takes over."""
        new, self._new, options = self._new, [], self._snapshot.options
        self.strands[0].add(new)
        for each in self.strands[1:]:
            each.add([(t, *each.answers[t, p]) for t, p, _ in new if (t, p) in each.answers])
        trained = (
            (x, x.retraining and x.retraining.if_due(x.corpus, options)) for x in self.strands
        )
        models = [(each, model) for each, model in trained if model]
        awaiting_model = any(each.model.trained is None for each, _ in models)
        self._stale |= awaiting_model
        self._plan(awaiting_model=awaiting_model)
        for each, model in models:
            each.model, self._stale[:] = model, True
        if models:
            self._plan()
        while self.plan.deferred:
            self._plan()

    def _room(self, strand: Strand) -> Ints:
        """Return the most votes that a question can reach, given the annotations that lack it."""
        room: Ints = np.maximum(self.most_votes - self.cast + strand.corpus.votes.per_task(), 1)
        return room

    def _assess(self, stale: Bools) -> None:
        goal, shown, found = self._snapshot.options.goal, self._snapshot.options.advise_only, []
        for each in self._spent_on:
            part, most = each.corpus.of_tasks(stale), self._room(each)[stale]
            found.append(kind_of(part.scale).assess(part, each.model, goal, most, shown=shown))
        for task, *assessments in zip(compress(self._tasks, stale), *found, strict=True):
            for asked, assessment in zip(task.questions, assessments, strict=False):
                asked.assessment = assessment
            whole = task.questions and together(task.questions, task.places.taken)
            task.assessment = whole or assessments[0]
            self._unchanged.pop(task.id, None)

    def _plan(self, *, awaiting_model: bool = False) -> None:
        if self._stale.any():
            self._assess(self._stale)
            self._stale[:] = False
        routed = self._spent_on * self._snapshot.options.routing
        viewpoints = {each.name: available_viewpoints(each.model, self._people) for each in routed}
        now = replace(
            self._snapshot,
            viewpoints=viewpoints.pop(self._spent_on[0].name, {}),
            more_viewpoints=viewpoints,
            has_model=any(each.model.trained for each in self._spent_on),
            awaiting_model=awaiting_model,
        )
        self.plan = make_plan(now, self._unchanged)
        for plan in self.plan.tasks:
            task = plan.task
            if task.id in self._unchanged and not plan.decision.wanted:
                continue
            task.state, task.ledger, self._unchanged[task.id] = plan.state, plan.ledger, plan
            for asked in task.questions:
                asked.state = plan.question_states[asked.control]
            if plan.changes_places:
                task.ledger = self._unchanged.pop(task.id).ledgers()[1]
                task.places = replace(task.places, overlap=plan.overlap, is_labeled=plan.is_labeled)

    def work(self, voter: Voter, votes: int) -> int:
        """Let up to so many people vote, and sync. Return how many found a task."""
        opened = takewhile(lambda plan: not plan.is_labeled, self.plan.tasks)
        queue = (plan for plan in opened for _ in range(plan.overlap - plan.task.places.taken))
        served = list(islice(queue, votes))
        for plan in served:
            self.vote(plan.task.id, *voter(plan))
        if served:
            self.sync()
        return len(served)

    def ask_for_more(self, votes: int) -> None:
        """Ask as a manager can for another vote, on those tasks where one is worth most."""
        with_room = [task for task in self._tasks if task.places.taken < task.most_votes]
        for task in sorted(with_room, key=lambda task: -task.assessment.value)[:votes]:
            task.override, self._stale[task.id] = Override(task.places.taken + 1), True
        self.sync()

    def change(self, options: Options) -> None:
        """Plan with other options, for the same goal."""
        self._snapshot, self._unchanged = replace(self._snapshot, options=options), {}
        self._plan()

    def states(self, question: str | None = None) -> list[TaskState]:
        """Return each task's flag and reason: its own, or that of a question that is spent on."""
        asked = ([x for x in task.questions if x.control == question] for task in self._tasks)
        return [
            (x[0] if x else t).state or TaskState() for x, t in zip(asked, self._tasks, strict=True)
        ]

    def assessments(self) -> list[Assessment]:
        """Return what the model says of each task."""
        return [task.assessment for task in self._tasks]

    def conclude(self) -> list[Consensus]:
        """Return each task's consensus, for each question."""
        goal = self._snapshot.options.goal
        return [
            kind_of(x.corpus.scale).merge(x.corpus, x.model, goal, self._room(x))
            for x in self.strands
        ]

    def result(self, concluded: Sequence[Consensus] = ()) -> Result:
        """Return what it has concluded, in the form in which that is judged."""
        first, *others = (
            Result(self.cast, x.chosen, x.shares) for x in concluded or self.conclude()
        )
        return replace(first, others=tuple(others))


def _places(overlap: int, voters: list[int]) -> Places:
    return Places(overlap, len(voters) >= overlap, len(voters), len(voters), len(voters), voters)


def as_it_stands(corpus: Corpus, most_votes: int) -> SimulatedProject:
    """Return a file's tasks, which must each have a vote, flagged without the text or routing."""
    options = Options(advise_only=True, routing=False)
    return SimulatedProject([Strand("", corpus, from_votes_alone(corpus))], options, most_votes)
