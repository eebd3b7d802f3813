"""A project without Label Studio, which drives the planner as the live sync does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress, islice, takewhile

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.annotators.roster import Roster
from dissent.answers.kinds import KINDS
from dissent.domain import ContentEncoder, Corpus, Ints, Votes
from dissent.limits import MOST_VOTES
from dissent.planning.assessment import Assessment
from dissent.planning.audit import Audit
from dissent.planning.flags import Override
from dissent.planning.ledger import Places
from dissent.planning.options import Options
from dissent.planning.planner import make_plan
from dissent.planning.routing import available_viewpoints, worth_of_each
from dissent.planning.snapshot import Snapshot, TaskSnapshot, TaskState
from dissent.planning.task_plan import TaskPlan
from dissent.progress import Progress, silent
from dissent.replay.scoring import Result
from dissent.training.fast import MIN_TASKS, Adaptive
from dissent.training.promotion import train_next
from dissent.training.registry import Serving
from dissent.training.triggers import votes_per_retrain
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.project_model import ProjectModel, from_votes_alone, learn_profiles

Voter = Callable[[TaskPlan], tuple[int, float]]
"""Given the task that is served, returns who turns out to take it, and their vote."""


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
        if not due or (whole.votes.per_task() > 0).sum() < MIN_TASKS:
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


class SimulatedProject:
    """People come one by one, and each is served the first task in the queue.

    Tasks and people are known by their numbers in the corpus.

    Attributes:
        corpus: The tasks with the votes that they began with, and then the others in order.
        plan: The last one.
    """

    def __init__(
        self,
        corpus: Corpus,
        model: ProjectModel,
        options: Options,
        most_votes: int | Ints,
        overlap: int | Ints = 1,
        audit: Audit | None = None,
        retraining: Retraining | None = None,
    ) -> None:
        """Connect a project whose tasks have the team's own `overlap`, and sync it once."""
        self.corpus, self.model, self._retraining = corpus, model, retraining
        self.most_votes, audit = np.full(len(corpus.texts), most_votes), audit or Audit()
        own, most = np.full(len(corpus.texts), overlap).tolist(), self.most_votes.tolist()
        self._tasks = [
            TaskSnapshot(i, _places(own[i], voters), Assessment([]), most[i], audit.has(task_id))
            for i, (task_id, voters) in enumerate(
                zip(corpus.task_ids, corpus.votes.voters(), strict=True)
            )
        ]
        self._people = {name: i for i, name in enumerate(corpus.votes.annotators)}
        anyone = Roster(frozenset(self._people.values()), newcomers=MOST_VOTES)
        self._snapshot = Snapshot(self._tasks, options, anyone, audit, worth=self.worth)
        self._new: list[tuple[int, int, float]] = []
        self._unchanged: dict[int, TaskPlan] = {}
        self._stale = np.ones(len(self._tasks), dtype=bool)
        self.sync()

    def worth(self, asked: Mapping[int, list[int]]) -> dict[int, list[float]]:
        """See `Worth`."""
        names = self.corpus.votes.annotators
        named = {task: [names[person] for person in people] for task, people in asked.items()}
        return worth_of_each(self.corpus, self.model, named)

    def vote(self, task: int, person: int, value: float) -> None:
        """Submit a vote. The planner learns of it at the next sync."""
        old = self._tasks[task].places
        self._tasks[task].places = _places(old.overlap, [*old.seen_by, person])
        self._new.append((task, person, value))
        self._stale[task] = True

    def sync(self) -> None:
        """Plan with the new votes, and again if a new model takes over."""
        if self._new:
            task, person, value = map(np.array, zip(*self._new, strict=True))
            new = Votes(task, person, value, self.corpus.votes.annotators, len(self._tasks))
            self.corpus, self._new = (
                replace(self.corpus, votes=self.corpus.votes.followed_by(new)),
                [],
            )
        model = self._retraining and self._retraining.if_due(self.corpus, self._snapshot.options)
        awaiting_model = bool(model) and self.model.trained is None
        self._stale |= awaiting_model
        self._plan(awaiting_model=awaiting_model)
        if model:
            self.model, self._stale[:] = model, True
            self._plan()
        while self.plan.deferred:
            self._plan()

    def _plan(self, *, awaiting_model: bool = False) -> None:
        stale, model, options = self._stale, self.model, self._snapshot.options
        if stale.any():
            part, most = self.corpus.of_tasks(stale), self.most_votes[stale]
            found = KINDS[part.kind].assess(
                part, model, options.goal, most, shown=options.advise_only
            )
            for task, assessment in zip(compress(self._tasks, stale), found, strict=True):
                task.assessment = assessment
                self._unchanged.pop(task.id, None)
            stale[:] = False
        viewpoints = available_viewpoints(model, self._people) if options.routing else {}
        now = replace(self._snapshot, viewpoints=viewpoints, has_model=model.trained is not None)
        self.plan = make_plan(replace(now, awaiting_model=awaiting_model), self._unchanged)
        for plan in self.plan.tasks:
            task = plan.task
            if task.id in self._unchanged and not plan.decision.wanted:
                continue
            task.state, task.ledger, self._unchanged[task.id] = plan.state, plan.ledger, plan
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

    def states(self) -> list[TaskState]:
        """Return each task's flag and reason."""
        return [task.state or TaskState() for task in self._tasks]

    def assessments(self) -> list[Assessment]:
        """Return what the model says of each task."""
        return [task.assessment for task in self._tasks]

    def conclude(self) -> tuple[Consensus, Result]:
        """Return each task's consensus, and that in the form in which it is judged."""
        corpus, goal = self.corpus, self._snapshot.options.goal
        found = KINDS[corpus.kind].merge(corpus, self.model, goal, self.most_votes)
        return found, Result(corpus.votes.per_task(), found.chosen, found.shares)


def _places(overlap: int, voters: list[int]) -> Places:
    return Places(overlap, len(voters) >= overlap, len(voters), len(voters), len(voters), voters)


def as_it_stands(corpus: Corpus, most_votes: int) -> SimulatedProject:
    """Return a file's tasks, which must each have a vote, flagged without the text or routing."""
    options = Options(advise_only=True, routing=False)
    return SimulatedProject(corpus, from_votes_alone(corpus), options, most_votes)
