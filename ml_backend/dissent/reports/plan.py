"""What `dissent plan` prints."""

from collections.abc import Iterator

from dissent.replay.budgets import BudgetPlan
from dissent.text import count, grid_of_columns, table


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
    if plan.warning:
        yield f"  {plan.warning}"
