"""The tables and the summary of a replay."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dissent.choices import Goal
from dissent.domain import Estimate, share_of
from dissent.files.output import Columns
from dissent.planning.flags import Flag, Reason
from dissent.replay.recorded import Outcome
from dissent.replay.scoring import Quality, matches, quality
from dissent.replay.survival import Survival, survival
from dissent.text import Row, brief, count, grid, table

FEW_TASKS = 200


@dataclass(frozen=True)
class Summary:
    """What a replay spent and reached.

    Attributes:
        fixed: A fixed overlap with as many votes, and a plain majority.
        fixed_votes_needed: What that would have to spend to do as well on the goal.
        fixed_votes_range: The same for the two ends of the goal's interval.
        below_minimum: Tasks that the budget left short of the minimum.
        settled_early: Tasks that were settled before all their votes were bought.
        settled_match: The share of those whose label is the full panel's majority.
    """

    goal: Goal
    tasks: int
    recorded_votes: int
    bought_votes: int
    tasks_without_votes: int
    audit_tasks: int
    model: str
    dissent: Quality
    fixed: Quality
    fixed_votes_needed: int
    fixed_votes_range: list[int]
    below_minimum: int
    flags: dict[str, int]
    confidence: float
    settled_early: int
    settled_match: Estimate
    groups: list[Survival]


def summarise(outcome: Outcome, smallest_group: int) -> Summary:
    """Score a replay against the votes that it could have bought."""
    fixed, spent, trained = outcome.fixed, len(outcome.bought), outcome.model.trained
    reached = quality(outcome.estimate.shares, fixed.panel, spent)
    early = np.array([state.reason is Reason.CLEAR for state in outcome.states])
    needed, *ends = fixed.needed(reached, outcome.options.goal)
    flags = Counter(state.flag for state in outcome.states)
    return Summary(
        goal=outcome.options.goal,
        tasks=len(early),
        recorded_votes=len(outcome.corpus.votes),
        bought_votes=spent,
        tasks_without_votes=flags[None],
        audit_tasks=int(outcome.audited.sum()),
        model=trained.card.verdict() if trained else "none: there were too few votes to train one",
        dissent=reached,
        fixed=fixed.at(spent),
        fixed_votes_needed=needed,
        fixed_votes_range=ends,
        below_minimum=sum(state.reason is Reason.MINIMUM for state in outcome.states),
        flags={str(flag): flags[flag] for flag in Flag},
        confidence=outcome.options.confidence,
        settled_early=int(early.sum()),
        settled_match=share_of(matches(outcome.estimate.shares, fixed.panel)[early]),
        groups=[found for found in survival(outcome) if found.people >= smallest_group],
    )


def replay_tables(outcome: Outcome) -> dict[str, Columns]:
    """Return each file that a replay writes, by name."""
    ids, bought, names = outcome.corpus.task_ids, outcome.bought, outcome.names
    best = outcome.estimate.shares.argmax(axis=1)
    return {
        "bought.csv": {
            "task_id": [ids[task] for task in bought.task],
            "annotator": [bought.annotators[person] for person in bought.annotator],
        },
        "estimates.csv": {
            "task_id": [task_id for task_id in ids for _ in names],
            "label": names * len(ids),
            "share": outcome.estimate.shares.round(8).ravel().tolist(),
        },
        "labels.csv": {
            "task_id": ids,
            "votes": bought.per_task().tolist(),
            "label": [names[place] for place in best],
            "confidence": outcome.estimate.wins[np.arange(len(ids)), best].round(4).tolist(),
            "flag": [state.flag for state in outcome.states],
            "reason": [state.reason for state in outcome.states],
        },
    }


def summary_lines(found: Summary, price: float | None) -> Iterator[str]:
    """Return the summary for people."""
    yield f"Replayed {count(found.tasks, 'task')} for the goal {found.goal}"
    yield from table(list(_rows(found, price)))
    rows = [
        [
            name,
            f"{q.votes_per_task:.2f}",
            brief(q.majority_found, ".1%"),
            brief(q.share_error, "z.3f"),
        ]
        for name, q in (("Dissent", found.dissent), ("Fixed overlap", found.fixed))
    ]
    header = ["", "votes a task", "full panel's majority found", "squared error of shares"]
    yield from ("", *grid(header, rows), "  In brackets: 95% intervals.")
    if found.groups:
        rows = [
            [
                f"{group.attribute}: {group.value}",
                f"{group.tasks:,}",
                *(brief(e, ".0%") for e in (group.kept, group.kept_by_fixed, group.kept_by_all)),
            ]
            for group in found.groups
        ]
        yield from (
            "",
            "Where a group's view differs from the rest, how often it is the final label",
        )
        yield from grid(["group", "tasks", "Dissent", "fixed overlap", "every vote"], rows)


def _rows(found: Summary, price: float | None) -> Iterator[Row]:
    def votes(number: int) -> str:
        return count(number, "vote") + (
            "" if price is None else f" (costing {number * price:,.2f})"
        )

    spent, needed = found.bought_votes, found.fixed_votes_needed
    yield "Model", found.model
    yield "Bought", f"{votes(spent)} of the {found.recorded_votes:,} recorded"
    if found.audit_tasks:
        yield "", f"That includes an audit sample of {count(found.audit_tasks, 'task')}."
    if found.tasks_without_votes:
        yield "", f"{count(found.tasks_without_votes, 'task')} got no vote, and only an estimate."
    if found.below_minimum:
        yield "", f"The budget left {count(found.below_minimum, 'task')} below --min-votes."
    low, high = found.fixed_votes_range
    rival = (
        f"a fixed overlap takes {needed:,} to do as well ({low:,} to {high:,}, allowing for luck)"
    )
    if low > spent:
        yield "Saved", f"about {votes(needed - spent)}, or {1 - spent / needed:.0%}: {rival}"
    else:
        yield "Saved", f"nothing for certain: {rival}"
    if found.tasks < FEW_TASKS:
        yield "", f"With only {count(found.tasks, 'task')}, another --seed can change much."
    yield "Flags", ", ".join(f"{flag} {n:,}" for flag, n in found.flags.items())
    if found.settled_early:
        settled = f"{count(found.settled_early, 'task')} at {found.confidence:.0%} confidence"
        yield (
            "Settled early",
            f"{settled}; {brief(found.settled_match, '.1%')} match the full panel",
        )
