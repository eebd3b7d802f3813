"""What a budget would buy: the missing votes are drawn from the model, and bought as usual."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dissent.choices import Goal
from dissent.domain import ContentEncoder, Corpus, Estimate, Ints
from dissent.domain.votes import annotations_of
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.planning import ledger
from dissent.planning.audit import Audit
from dissent.planning.options import Options
from dissent.progress import Progress, silent
from dissent.replay.project import SimulatedProject, Strand
from dissent.replay.recorded import along_with, recorded_voter
from dissent.replay.scoring import Quality, Result
from dissent.replay.worlds import TASKS, WORLDS, Modelled, World, foretell, foretell_share, imagine
from dissent.store.home import Home
from dissent.store.people import roster_of
from dissent.store.tasks import StoredTasks
from dissent.text import FEW_REPEATED_TASKS
from dissent.training import fast, profiles, registry
from dissent.training.cards import Adaptive
from dissent.training.datasets import without_texts_of
from dissent.vote_model.predictor import usual_panel
from dissent.vote_model.project_model import ProjectModel
from dissent.vote_model.trained import NOT_READ

VOTES_A_SYNC = TASKS // 4


@dataclass(frozen=True)
class Prospect:
    """What a budget is expected to bring.

    Attributes:
        budget: The most extra votes allowed, or None for no limit.
        extra_votes: How many of them would be used, and the 95% `extra_range` of that.
        fixed: The same number, spread evenly.
    """

    budget: int | None
    extra_votes: int
    extra_range: list[int]
    quality: Quality
    fixed: Quality


@dataclass(frozen=True)
class Outset:
    """Tasks as they stand, and what is known of them.

    Attributes:
        own: The votes that the team itself plans for each task, at the project's `overlap`.
        spent: Of the budget.
        salt: What draws the audit sample.
        people: The size of the team, or 0 if that is not known.
    """

    asked: Sequence[Modelled]
    options: Options
    own: Ints
    overlap: int = 1
    spent: int = 0
    salt: str = ""
    people: int = 0

    @property
    def corpus(self) -> Corpus:
        """The tasks, under the first question."""
        return self.asked[0].corpus

    @cached_property
    def cast(self) -> Ints:
        """How many people have voted on each task."""
        return annotations_of([each.corpus.votes for each in self.asked]).per_task()

    def __post_init__(self) -> None:
        self.options.check(1)
        for each in self.asked:
            each.corpus.scale.require_labels("A quote")
        if not self.corpus.texts:
            raise DissentError("There is nothing to plan: there are no tasks. Import some first.")
        if not (self.cast < self.panel).any():
            raise DissentError(
                f"There is nothing to plan: no task has fewer than {self.panel} votes. "
                "For a finished project, use `dissent replay`."
            )

    @property
    def panel(self) -> int:
        """The most votes that a task can get. A lone annotator is taken to be joined by others."""
        most = self.options.panel(self.overlap)
        return max(min(most, self.people), self.overlap) if self.people > 1 else most

    @property
    def is_pool(self) -> bool:
        """Whether the whole team fits in a full panel."""
        return 1 < self.people <= self.panel

    def worlds(self) -> list[World]:
        """Imagine the votes that are missing."""
        return imagine(self.asked, np.arange(len(self.own)), self.panel, is_pool=self.is_pool)


@dataclass(frozen=True)
class BudgetRow:
    """One budget. `votes` and `cost` are of all votes still to come, the team's own included."""

    budget: int | None
    votes: int
    cost: float | None
    prospect: Prospect
    votes_range: list[int]
    cost_range: list[float] | None


@dataclass(frozen=True)
class BudgetPlan:
    """What several budgets should bring. A team of `people`, if known, limits the panel."""

    goal: Goal
    tasks: int
    votes_cast: int
    planned_votes: int
    full_panel: int
    budget: int
    spent: int
    model: str
    warning: str | None
    rows: list[BudgetRow]
    people: int
    questions: int = 1


def of_project(home: Home, project_id: int, choices: dict[str, Any]) -> Outset:
    """Return a project as of its last sync, with some of its options changed."""
    project = home.project(project_id)
    stored, options = StoredTasks(home, project), replace(project.options, **choices)
    corpora, tasks, ledgers = stored.corpora(), stored.tasks.read(), stored.ledgers.read()
    own = [ledger.own_overlap(ledgers.get(i), tasks[i]) for i in map(int, corpora[0].task_ids)]
    served = profiles.served_each(home, project, registry.servings(home, project), corpora)
    asked = [Modelled(x, y.project_model) for x, y in zip(corpora, served, strict=True)]
    rest = stored.spent(), project.salt, roster_of(home, project, 0).known
    return Outset(asked, options, np.array(own), project.mirror.overlap, *rest)


def of_file(
    questions: Sequence[DataSet],
    embedder: ContentEncoder,
    choices: dict[str, Any],
    show: Progress,
    *,
    reads_text: bool = True,
) -> Outset:
    """Return a data set's tasks, or its test tasks without their votes if it names any."""
    options, asked = replace(Options(), **choices), list(map(_unmodelled, questions))
    panel = options.max_votes or max(usual_panel(asked[0].known.votes), options.panel(1))
    own = np.full(asked[0].corpus.votes.n_tasks, options.min_votes or 1)
    found = Outset(asked, replace(options, max_votes=panel), own)

    def trained(each: Modelled) -> Modelled:
        model = fast.train(each.known, embedder, Adaptive(panel), show, reads_text=reads_text)
        if model.card.signal:
            embedder.fill(each.corpus.texts, show)
        return replace(each, model=ProjectModel(each.model.classes, model, embedder))

    return replace(found, asked=[trained(x) if fast.can_train(x.known) else x for x in asked])


def _unmodelled(data: DataSet) -> Modelled:
    corpus, seen = data.corpus, without_texts_of(data.corpus, data.test)
    seen = seen if seen.texts else replace(corpus, votes=corpus.votes.where(corpus.votes.task < 0))
    if data.test.any():
        corpus = corpus.of_tasks(data.test)
        corpus = replace(corpus, votes=corpus.votes.where(np.zeros(0, dtype=np.int64)))
    return Modelled(corpus, ProjectModel(seen.scale.classes(seen.votes.value)), seen)


def plan_budget(now: Outset, price: float | None, progress: Progress = silent) -> BudgetPlan:
    """Estimate the budget in the options, beside none, half, double, and no limit."""
    cast, options, model = now.cast, now.options, now.asked[0].model
    left, planned = max(options.limit - now.spent, 0), int(np.maximum(now.own - cast, 0).sum())
    budgets, known = [*sorted({0, left // 2, left, 2 * left}), None], now.asked[0].known
    worlds, rows = now.worlds(), list[BudgetRow]()
    for number, more in enumerate(budgets):
        progress("Simulating votes", number, len(budgets))
        last = rows[-1].prospect if rows else None
        if last and last.budget and last.extra_range[1] < last.budget:  # More would go unused.
            found = replace(last, budget=more)
        else:
            found = prospect(now, worlds, more)
        votes, *ends = (planned + extra for extra in (found.extra_votes, *found.extra_range))
        cost = None if price is None else price * votes
        costs = None if price is None else [price * end for end in ends]
        budget = None if more is None else more + now.spent
        rows.append(BudgetRow(budget, votes, cost, found, ends, costs))
    warning = (
        f"Fewer than {FEW_REPEATED_TASKS} tasks have two votes, so how much people disagree is "
        "mostly an assumption, and the ranges are wide."
    )
    return BudgetPlan(
        options.goal,
        len(cast),
        int(cast.sum()),
        planned,
        now.panel,
        options.limit,
        now.spent,
        model.trained.card.verdict() if model.trained else NOT_READ if model.fitted else "none yet",
        warning if (known.votes.per_task() > 1).sum() < FEW_REPEATED_TASKS else None,
        rows,
        now.people,
        len(now.asked),
    )


def prospect(now: Outset, worlds: Sequence[World], budget: int | None) -> Prospect:
    """Spend so many more extra votes in each world, as the planner would."""
    tasks, cast = len(now.own), now.cast
    audit = now.options.audit(now.salt, tasks, now.overlap, now.spent)
    audit, paid = audit.unless_tiny(now.corpus.task_ids), np.maximum(now.own, cast)
    ours, fixed, extra = [], [], []
    for number, world in enumerate(worlds):
        # Rounded so that the worlds' parts of the budget add up.
        ends = np.round(np.array([number, number + 1]) * (budget or 0) * TASKS / tasks)
        limit = len(world.drawn) if budget is None else int(ends[1] - ends[0])
        ours.append(_buy(now, world, limit, audit))
        fixed.append(world.rules(paid).evenly(int(ours[-1].votes.sum())))
        extra.append(np.maximum(ours[-1].votes - paid[world.tasks], 0))
    room = int(np.maximum(now.panel - paid, 0).sum())
    most = room if budget is None else min(budget, room)
    used = foretell(extra, tasks, (0, most / tasks))
    if budget is not None and all(each.sum() >= budget * TASKS / tasks - 1 for each in extra):
        used = Estimate(most / tasks, most / tasks, most / tasks)  # Every world wants more.
    votes_used, *ends = (round(tasks * (x or 0)) for x in (used.value, used.low, used.high))
    return Prospect(budget, votes_used, ends, *(_quality(x, worlds, tasks) for x in (ours, fixed)))


def _buy(now: Outset, world: World, budget: int, audit: Audit) -> Result:
    goal = now.options.goal_for(now.people * now.is_pool, now.panel)
    options = replace(now.options, budget=budget, goal=goal, advise_only=False)
    own, voter = now.own[world.tasks], recorded_voter(world.drawn)
    others = [
        Strand(str(place), each.corpus, each.model, along_with(world.drawn, each.drawn))
        for place, each in enumerate(world.others)
    ]
    first = Strand("", world.corpus, world.model)
    project = SimulatedProject([first, *others], options, now.panel, own, audit)
    while project.work(voter, VOTES_A_SYNC if budget else len(world.drawn)):
        pass
    return project.result()


def _quality(results: Sequence[Result], worlds: Sequence[World], tasks: int) -> Quality:
    judged = [(world.judge, result) for world, result in zip(worlds, results, strict=True)]
    return Quality(
        sum(result.votes.mean() for result in results) / WORLDS,
        foretell_share([judge.by_panel().scores(x) for judge, x in judged], tasks),
        foretell([-judge.by_panel().scores(x, Goal.SHARES) for judge, x in judged], tasks, (0, 2)),
        foretell_share([judge.scores(x) for judge, x in judged], tasks),
    )
