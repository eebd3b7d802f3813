"""What `dissent plan` plans for, and how it reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dissent.core.arrays import Ints
from dissent.core.audit import plan_audit
from dissent.core.corpus import Corpus
from dissent.core.goal import Goal
from dissent.core.predictor import usual_panel
from dissent.core.question import Options
from dissent.core.roster import Roster
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.progress import Progress
from dissent.replay.simulated import Prospect, prospects
from dissent.reports.text import FEW_REPEATED_TASKS, count, grid_of_columns, table
from dissent.store.home import Home
from dissent.store.mirror import audit_salt, load_corpus
from dissent.store.tables import Request, Task
from dissent.sync import ledger
from dissent.sync.plan import Circumstances
from dissent.training import fast, profiles, registry
from dissent.training.datasets import without_texts_of
from dissent.training.embeddings import Embedder
from dissent.training.knowledge import Knowledge


@dataclass(frozen=True)
class Situation:
    """Tasks as they stand, and what is known of them.

    Attributes:
        own: The votes that the team itself plans for each task.
        spent: Of the budget.
        salt: What draws the audit sample.
    """

    corpus: Corpus
    knowledge: Knowledge
    options: Options
    own: Ints
    panel: int
    spent: int = 0
    salt: str = ""


@dataclass(frozen=True)
class Row:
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
    rows: list[Row]


def of_project(home: Home, project_id: int, choices: dict[str, Any]) -> Situation:
    """Return a project as of its last sync, with some of its options changed."""
    project = home.project(project_id)
    corpus, options = load_corpus(home, project), replace(Options.read(project.options), **choices)
    with home.database.begin() as db:
        tasks = {str(row.task_id): row for row in db.all(Task, project_id=project_id)}
        requests = {str(row.task_id): row for row in db.all(Request, project_id=project_id)}
    own = np.array([ledger.own_overlap(requests.get(i), tasks[i]) for i in corpus.task_ids])
    return Situation(
        corpus,
        profiles.served(home, project_id, registry.serving(home, project), corpus).knowledge,
        options,
        own,
        options.panel(project.mirror.get("overlap", 1)),
        project.bought_before + sum(request.bought for request in requests.values()),
        audit_salt(project),
    )


def of_file(
    data: DataSet, embedder: Embedder, choices: dict[str, Any], show: Progress
) -> Situation:
    """Return a data set's tasks, or its test tasks without their votes if it names any."""
    corpus, options = data.corpus, replace(Options(), **choices)
    seen = without_texts_of(corpus, data.test)
    if data.test.any():
        corpus = corpus.of_tasks(data.test)
        corpus = replace(corpus, votes=corpus.votes.where(np.zeros(0, dtype=np.int64)))
    panel = options.max_votes or max(usual_panel(seen.votes), options.panel(1))
    _check(corpus, options, panel)
    trained = None
    if (seen.votes.per_task() > 0).sum() >= fast.MIN_TASKS:
        trained = fast.train(seen, embedder, fast.Adaptive(panel), show)
        if trained.card.signal:
            embedder.fill(corpus.texts, show)
    knowledge = Knowledge(seen.scale.classes(seen.votes.value), trained, embedder)
    own = np.full(corpus.votes.n_tasks, options.min_votes or 1)
    return Situation(corpus, knowledge, options, own, panel)


def _check(corpus: Corpus, options: Options, panel: int) -> None:
    if (options.min_votes or 0) > panel:
        raise DissentError(f"--min-votes ({options.min_votes}) is above --max-votes ({panel}).")
    if not (corpus.votes.per_task() < panel).any():
        raise DissentError(
            f"There is nothing to plan: no task has fewer than {panel} votes. "
            "For a finished project, use `dissent replay`."
        )


def plan_budget(now: Situation, price: float | None) -> BudgetPlan:
    """Estimate the budget in the options, beside none, half, double, and no limit."""
    cast, options, trained = now.corpus.votes.per_task(), now.options, now.knowledge.trained
    _check(now.corpus, options, now.panel)
    least = max(options.min_votes or 1, int(now.own.min()))
    audit = plan_audit(
        now.salt, options.audit_share, len(cast), least, now.panel, max(options.limit, now.spent)
    )
    given = Circumstances(
        options, now.panel, Roster(frozenset()), audit.unless_tiny(now.corpus.task_ids)
    )
    rules = [given.rules(i, n) for i, n in zip(now.corpus.task_ids, now.own.tolist(), strict=True)]
    left = max(options.limit - now.spent, 0)
    planned = int(np.maximum(now.own - cast, 0).sum())
    rows = []
    for found in prospects(
        now.corpus, now.knowledge, rules, now.own, {0, left // 2, left, 2 * left}
    ):
        budget = None if found.budget is None else found.budget + now.spent
        votes = planned + found.extra_votes
        rows.append(Row(budget, votes, None if price is None else votes * price, found))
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
        now.panel,
        options.limit,
        now.spent,
        trained.card.verdict() if trained else "none yet",
        warning if guessed else None,
        rows,
    )


def plan_lines(plan: BudgetPlan) -> Iterator[str]:
    """Return a plan for people."""
    yield f"A plan for {count(plan.tasks, 'task')} and the goal {plan.goal}"
    yield from table(
        [
            (
                "Votes",
                f"{plan.votes_cast:,} cast, and {plan.planned_votes:,} more in your own plan",
            ),
            ("Budget", f"{count(plan.budget, 'extra vote')}, and {plan.spent:,} are cast already"),
            ("Full panel", count(plan.full_panel, "vote")),
            ("Model", plan.model),
        ]
    )
    columns = {
        "budget": [
            "no limit" if r.budget is None else f"{r.budget:,}{' *' * (r.budget == plan.budget)}"
            for r in plan.rows
        ],
        "more extra votes": [f"{r.prospect.extra_votes:,}" for r in plan.rows],
        "votes to come": [f"{r.votes:,}" for r in plan.rows],
        "cost": ["" if r.cost is None else f"{r.cost:,.2f}" for r in plan.rows],
        "majority found": [
            f"{p.quality.majority_found.value:.0%} ({p.fixed.majority_found.value:.0%})"
            for p in (r.prospect for r in plan.rows)
        ],
        "error of shares": [
            f"{p.quality.share_error.value:.3f} ({p.fixed.share_error.value:.3f})"
            for p in (r.prospect for r in plan.rows)
        ],
    }
    yield from ("", *grid_of_columns(columns), "")
    yield "  * Your budget. In brackets: a fixed overlap with as many votes."
    yield "  Quality is against a full panel, on votes simulated from the model: often optimistic."
    yield "  Votes for a missing voice are not counted. They come from the same budget."
    if plan.warning:
        yield f"  {plan.warning}"
