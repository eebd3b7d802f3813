"""What a budget would buy: the missing votes are drawn from the model, and bought as usual."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dissent.choices import Goal
from dissent.domain import ContentEncoder, Corpus, Ints, Votes
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.planning import ledger
from dissent.planning.options import Options
from dissent.progress import Progress
from dissent.replay.project import SimulatedProject
from dissent.replay.recorded import recorded_voter
from dissent.replay.scoring import FixedOverlap, Quality, quality
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks
from dissent.text import FEW_REPEATED_TASKS
from dissent.training import fast, profiles, registry
from dissent.training.datasets import without_texts_of
from dissent.vote_model.panels import draw_votes
from dissent.vote_model.predictor import usual_panel
from dissent.vote_model.project_model import ProjectModel

SIMULATED_TASKS, VOTES_A_SYNC = 3000, 200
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


@dataclass(frozen=True)
class Outset:
    """Tasks as they stand, and what is known of them.

    Attributes:
        own: The votes that the team itself plans for each task, at the project's `overlap`.
        spent: Of the budget.
        salt: What draws the audit sample.
    """

    corpus: Corpus
    model: ProjectModel
    options: Options
    own: Ints
    overlap: int = 1
    spent: int = 0
    salt: str = ""


@dataclass(frozen=True)
class BudgetRow:
    """One budget. `votes` and `cost` are of all votes still to come, the team's own included."""

    budget: int | None
    votes: int
    cost: float | None
    prospect: Prospect


@dataclass(frozen=True)
class BudgetPlan:
    """What several budgets are expected to bring."""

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


def of_project(home: Home, project_id: int, choices: dict[str, Any]) -> Outset:
    """Return a project as of its last sync, with some of its options changed."""
    project = home.project(project_id)
    stored, options = StoredTasks(home, project), replace(project.options, **choices)
    corpus, tasks, ledgers = stored.corpus(), stored.tasks.read(), stored.ledgers.read()
    own = np.array(
        [ledger.own_overlap(ledgers.get(i), tasks[i]) for i in map(int, corpus.task_ids)]
    )
    model = profiles.served(home, project, registry.serving(home, project), corpus).project_model
    _check(corpus, options, project.mirror.overlap)
    return Outset(corpus, model, options, own, project.mirror.overlap, stored.spent(), project.salt)


def of_file(
    data: DataSet, embedder: ContentEncoder, choices: dict[str, Any], show: Progress
) -> Outset:
    """Return a data set's tasks, or its test tasks without their votes if it names any."""
    corpus, options = data.corpus, replace(Options(), **choices)
    seen = without_texts_of(corpus, data.test)
    if data.test.any():
        corpus = corpus.of_tasks(data.test)
        corpus = replace(corpus, votes=corpus.votes.where(np.zeros(0, dtype=np.int64)))
    panel = options.max_votes or max(usual_panel(seen.votes), options.panel(1))
    options, trained = replace(options, max_votes=panel), None
    _check(corpus, options, 1)
    if (seen.votes.per_task() > 0).sum() >= fast.MIN_TASKS:
        trained = fast.train(seen, embedder, fast.Adaptive(panel), show)
        if trained.card.signal:
            embedder.fill(corpus.texts, show)
    model = ProjectModel(seen.scale.classes(seen.votes.value), trained, embedder)
    return Outset(corpus, model, options, np.full(corpus.votes.n_tasks, options.min_votes or 1))


def _check(corpus: Corpus, options: Options, overlap: int) -> None:
    options.check(1)
    if not (corpus.votes.per_task() < (panel := options.panel(overlap))).any():
        raise DissentError(
            f"There is nothing to plan: no task has fewer than {panel} votes. "
            "For a finished project, use `dissent replay`."
        )


def plan_budget(now: Outset, price: float | None) -> BudgetPlan:
    """Estimate the budget in the options, beside none, half, double, and no limit."""
    cast, options, trained = now.corpus.votes.per_task(), now.options, now.model.trained
    left, planned = max(options.limit - now.spent, 0), int(np.maximum(now.own - cast, 0).sum())
    rows = []
    for found in _prospects(now, [*sorted({0, left // 2, left, 2 * left}), None]):
        budget = None if found.budget is None else found.budget + now.spent
        votes = planned + found.extra_votes
        rows.append(BudgetRow(budget, votes, None if price is None else votes * price, found))
    guessed = trained is None or trained.card.repeated_tasks < FEW_REPEATED_TASKS
    warning = (
        f"Fewer than {FEW_REPEATED_TASKS} tasks have two votes, so how much people disagree is "
        "mostly an assumption, and these figures are rough."
    )
    return BudgetPlan(
        options.goal,
        len(cast),
        int(cast.sum()),
        planned,
        options.panel(now.overlap),
        options.limit,
        now.spent,
        trained.card.verdict() if trained else "none yet",
        warning if guessed else None,
        rows,
    )


def _prospects(now: Outset, budgets: list[int | None]) -> Iterator[Prospect]:
    rng, real, panel = np.random.default_rng(0), now.corpus, now.options.panel(now.overlap)
    copied = np.resize(rng.permutation(len(real.texts)), SIMULATED_TASKS)
    texts, cast = [real.texts[task] for task in copied], _copies(real.votes, copied)
    drawn = draw_votes(now.model.probs(now.model.read(texts), cast.annotators), cast, panel, rng)
    drawn, own = drawn.where(np.argsort(drawn.task, kind="stable")), now.own[copied]
    cast = replace(cast, annotators=drawn.annotators)
    corpus = replace(real, task_ids=[real.task_ids[i] for i in copied], texts=texts, votes=cast)
    turn = (
        np.arange(len(drawn))
        - np.searchsorted(drawn.task, drawn.task)
        + cast.per_task()[drawn.task]
    )
    turns = np.append(np.full(len(cast), -1), np.where(turn < own[drawn.task], -1, turn))
    fixed, scale = (
        FixedOverlap(cast.followed_by(drawn), turns, now.model.classes),
        len(texts) / len(real.texts),
    )
    audit = now.options.audit(now.salt, len(real.texts), now.overlap, now.spent)
    for budget in budgets:
        limit = len(drawn) if budget is None else round(budget * scale)
        options, voter = (
            replace(now.options, budget=limit, advise_only=False),
            recorded_voter(drawn),
        )
        project = SimulatedProject(
            corpus, now.model, options, panel, own, audit.unless_tiny(real.task_ids)
        )
        while project.work(voter, VOTES_A_SYNC if limit else len(drawn)):
            pass
        used, votes = round(project.plan.bought / scale), len(project.corpus.votes)
        reached = quality(project.estimate().shares, fixed.panel, votes)
        yield Prospect(
            budget, used if budget is None else min(used, budget), reached, fixed.at(votes)
        )


def _copies(votes: Votes, copied: Ints) -> Votes:
    """Return votes in which task `i` has those of task `copied[i]`."""
    votes = votes.where(np.argsort(votes.task, kind="stable"))
    sizes = votes.per_task()
    starts = np.cumsum(sizes) - sizes
    rows = np.concatenate([np.arange(starts[task], starts[task] + sizes[task]) for task in copied])
    task = np.repeat(np.arange(len(copied)), sizes[copied])
    return Votes(task, votes.annotator[rows], votes.value[rows], votes.annotators, len(copied))
