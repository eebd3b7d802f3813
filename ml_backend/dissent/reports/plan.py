"""What `dissent plan` prints, and the Connect page shows."""

from collections.abc import Iterator, Sequence

from dissent.choices import Goal
from dissent.replay.budgets import BudgetPlan
from dissent.text import Row, brief, count, grid_of_columns, table

HOW = (
    "In brackets: 95% ranges. The votes are simulated from what the real ones show so far. "
    "All votes to come are the extra votes and those in your own plan. "
    "A fixed overlap spreads as many votes evenly."
)


def plan_rows(plan: BudgetPlan) -> list[Row]:
    """Return what a plan starts from."""
    team = f", as the team has {plan.people} people" * (plan.people == plan.full_panel)
    return [
        ("Votes", f"{plan.votes_cast:,} cast, and {plan.planned_votes:,} more in your own plan"),
        ("Budget", count(plan.budget, "extra vote") + f", {plan.spent:,} spent" * bool(plan.spent)),
        ("Full panel", count(plan.full_panel, "vote") + team),
        ("Model", plan.model),
        *[("Questions", f"{plan.questions}, bought together; quality is their mean")]
        * (plan.questions > 1),
    ]


def _ranged(value: float | None, ends: Sequence[float] | None, style: str) -> str:
    if value is None or ends is None:
        return ""
    low, high = ends
    return f"{value:{style}}" + f" ({low:{style}} to {high:{style}})" * (low < high)


def plan_columns(plan: BudgetPlan) -> dict[str, list[str]]:
    """Return a row for each budget, by column. The manager's own has a star."""
    rows, prospects = plan.rows, [row.prospect for row in plan.rows]
    name, style = ("share_error", ".3f") if plan.goal is Goal.SHARES else ("right", ".0%")
    return {
        "budget": [
            "no limit" if r.budget is None else f"{r.budget:,}{' *' * (r.budget == plan.budget)}"
            for r in rows
        ],
        "extra votes used": [f"{p.extra_votes:,}" for p in prospects],
        "all votes to come": [_ranged(r.votes, r.votes_range, ",") for r in rows],
        "cost": [_ranged(r.cost, r.cost_range, ",.2f") for r in rows],
        "error of shares" if plan.goal is Goal.SHARES else "labels right": [
            brief(getattr(p.quality, name), style) for p in prospects
        ],
        "with a fixed overlap": [brief(getattr(p.fixed, name), style) for p in prospects],
    }


def plan_notes(plan: BudgetPlan) -> list[str]:
    """Return how to read the table."""
    right = "A label is right if it is the most common answer of everyone who might be asked."
    return [
        f"* Your budget. {HOW}",
        *filter(None, [right * (plan.goal is not Goal.SHARES), plan.warning]),
    ]


def plan_lines(plan: BudgetPlan) -> Iterator[str]:
    """Return a plan for people."""
    yield f"A plan for {count(plan.tasks, 'task')} and the goal {plan.goal}"
    yield from (*table(plan_rows(plan)), "", *grid_of_columns(plan_columns(plan)), "")
    yield from (f"  {note}" for note in plan_notes(plan))
