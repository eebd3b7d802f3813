"""The tables and the summary of a replay."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dissent.choices import Goal
from dissent.domain import Estimate, Floats, share_of
from dissent.files.output import Columns, stacked
from dissent.planning.flags import Flag, Reason
from dissent.replay.comparison import Match, Point, curve, match
from dissent.replay.recorded import Conclusion, Outcome
from dissent.replay.scoring import NO_OUTSIDE, Quality, Result
from dissent.replay.survival import Survival, survival
from dissent.reports.saving import saving_rows
from dissent.text import Row, brief, count, grid, grid_of_columns, table

FEW_TASKS, FEW_OUTSIDE = 200, 15
RIGHT = "A label is right if it is the most common answer of the votes that were set aside."
FLATTERS = "The full panel includes the votes that were bought, so it flatters every policy."


@dataclass(frozen=True)
class Settled:
    """The tasks that ended `settled`: their mean `confidence`, and the share that is `right`.

    Attributes:
        expected: The share that the model expects so few outside votes to call right.
    """

    tasks: int
    confidence: float | None
    right: Estimate
    expected: float | None = None


@dataclass(frozen=True)
class Summary:
    """What a replay spent and reached.

    Attributes:
        fixed: A fixed overlap with as many votes, where a tie goes to the commoner label.
        fixed_votes_needed: What that would have to spend to do as well on the goal.
        fixed_votes_range: Its 95% interval.
        below_minimum: Tasks that the budget left short of the minimum.
        settled_early: Tasks that were settled before all their votes were bought.
        settled_match: The share of those whose label is the full panel's majority.
        outside_votes: Those that were set aside. With none, the full panel is the only judge.
        rules: Each simple rule, by name.
        best_rule: What the best of them takes to do as well. None if Dissent chose the votes.
        tasks_in_all: With those that were not replayed.
        budget_is_capped: The budget was more than the votes that could be bought.
        questions: `dissent` and `fixed` for each. All other figures are the mean over them.
        live_saving: If the votes are a connected project's: what its Overview shows.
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
    outside_votes: int
    settled: Settled
    rules: dict[str, Quality]
    best_rule: Match | None
    curve: list[Point]
    tasks_in_all: int
    budget_is_capped: bool
    questions: dict[str, dict[str, Quality]]
    live_saving: dict[str, Any] | None = None


def summarise(outcome: Outcome, smallest_group: int, others: Sequence[Result] = ()) -> Summary:
    """Judge a replay. The `others` are Dissent's results at other budgets, for the curve."""
    ours, judge, goal = outcome.result, outcome.judge, outcome.options.goal
    rules, spent, trained = (
        outcome.rules.all(),
        int(ours.votes.sum()),
        outcome.first.model.trained,
    )
    even = outcome.rules.evenly(spent)
    each = zip(
        outcome.questions,
        (judge.alone(), *judge.others),
        (ours, *ours.others),
        (even, *even.others),
        strict=True,
    )
    early = np.array([state.reason is Reason.CLEAR for state in outcome.states])
    flags = Counter(state.flag for state in outcome.states)
    fixed = match(ours, outcome.rules.overlaps(), judge, goal)
    return Summary(
        goal=goal,
        tasks=len(early),
        recorded_votes=int(outcome.recorded.sum()),
        bought_votes=spent,
        tasks_without_votes=flags[None],
        audit_tasks=int(outcome.audited.sum()),
        model=trained.card.verdict() if trained else "none: there were too few votes to train one",
        dissent=judge.quality(ours),
        fixed=judge.quality(even),
        fixed_votes_needed=fixed.votes,
        fixed_votes_range=fixed.votes_range,
        below_minimum=sum(state.reason is Reason.MINIMUM for state in outcome.states),
        flags={str(flag): flags[flag] for flag in Flag},
        confidence=outcome.options.confidence,
        settled_early=int(early.sum()),
        settled_match=share_of(judge.by_panel().scores(ours)[early]),
        groups=[found for found in survival(outcome) if found.people >= smallest_group],
        outside_votes=0 if judge.truth is None else int(outcome.outside.sum()),
        settled=_settled(outcome),
        rules={name: judge.quality(result) for name, result in rules.items()},
        best_rule=match(ours, rules, judge, goal),
        curve=curve(sorted([ours, *others], key=lambda x: x.votes.sum()), rules, judge, goal),
        tasks_in_all=outcome.tasks_in_all,
        budget_is_capped=(outcome.options.budget or 0) * len(early) >= spent + 1,
        questions={
            q.question: {"dissent": j.quality(x), "fixed": j.quality(y)} for q, j, x, y in each
        },
    )


def _settled(outcome: Outcome) -> Settled:
    judge = outcome.judge
    tasks = np.array([state.flag is Flag.SETTLED for state in outcome.states]) & judge.judged
    right = share_of(judge.scores(outcome.result)[tasks])
    if not tasks.any():
        return Settled(0, None, right)
    counted = np.array([each.judged for each in (judge.alone(), *judge.others)])[:, tasks]

    def mean(each: list[Floats]) -> float:
        return float(np.average(np.array(each)[:, tasks], axis=0, weights=counted).mean())

    claimed = mean([each.consensus.confidence for each in outcome.questions])
    if judge.truth is None:
        return Settled(int(tasks.sum()), claimed, Estimate(reason=NO_OUTSIDE))
    few = outcome.outside.mean() < FEW_OUTSIDE
    expected = mean([each.expected_scores() for each in outcome.questions]) if few else None
    return Settled(int(tasks.sum()), claimed, right, expected)


def replay_tables(outcome: Outcome) -> dict[str, Columns]:
    """Return each table that a replay writes, by name."""
    tables = {each.question: _tables(each) for each in outcome.questions}
    first, *others = tables.values()
    return (
        {name: stacked({q: x[name] for q, x in tables.items()}) for name in first}
        if others
        else first
    )


def _tables(outcome: Conclusion) -> dict[str, Columns]:
    ids, bought, best = outcome.corpus.task_ids, outcome.bought, outcome.consensus
    names = outcome.model.class_names(outcome.corpus)
    labels = [outcome.corpus.votes.label(value) for value in bought.value.tolist()]
    return {
        "bought.csv": {
            "task_id": [ids[task] for task in bought.task],
            "annotator": [bought.annotators[person] for person in bought.annotator],
            **({"label": labels} if bought.anonymous else {}),
        },
        "estimates.csv": {
            "task_id": [task_id for task_id in ids for _ in names],
            "label": names * len(ids),
            "share": best.shares.round(8).ravel().tolist(),
        },
        "labels.csv": {
            "task_id": ids,
            "votes": bought.per_task().tolist(),
            "label": best.labels,
            "confidence": best.confidence.round(4).tolist(),
            "flag": [state.flag for state in outcome.states],
            "reason": [state.why for state in outcome.states],
        },
    }


def policy_columns(found: Summary) -> dict[str, list[str]]:
    """Return a row for Dissent and for each rule, by column."""
    policies = {"Dissent": found.dissent, "the same votes, spread evenly": found.fixed}
    each = (policies | found.rules).values()
    return {
        "policy": [*policies, *found.rules],
        "votes a task": [f"{q.votes_per_task:.2f}" for q in each],
        "right": [brief(q.right, ".1%") for q in each],
        "full panel's majority found": [brief(q.majority_found, ".1%") for q in each],
        "squared error of its shares": [
            "" if found.goal is Goal.CONSENSUS else f"{q.share_error.value:z.3f}" for q in each
        ],
    }


def policy_notes(found: Summary) -> list[str]:
    """Return how to read that table."""
    ties = "In brackets: 95% intervals. The rules give a tie to the commoner label."
    several = ["Each figure is the mean over the questions."] * (len(found.questions) > 1)
    return [*several, *[RIGHT] * bool(found.outside_votes), FLATTERS, ties]


def summary_lines(found: Summary, price: float | None) -> Iterator[str]:
    """Return the summary for people."""
    yield f"Replayed {count(found.tasks, 'task')} for the goal {found.goal}"
    yield from (*table(list(summary_rows(found, price))), "")
    yield from grid_of_columns(policy_columns(found))
    yield from (f"  {note}" for note in policy_notes(found))
    if found.groups:
        rows = [
            [
                f"{group.attribute}: {group.value}",
                f"{group.tasks:,}",
                *(brief(e, ".0%") for e in (group.kept, group.kept_by_fixed, group.kept_by_all)),
            ]
            for group in found.groups
        ]
        yield ""
        yield "Where a group's view differs from the rest, how often it is the consensus"
        yield from grid(["group", "tasks", "Dissent", "fixed overlap", "every vote"], rows)


def _votes(number: int, price: float | None) -> str:
    return count(number, "vote") + ("" if price is None else f" (costing {number * price:,.2f})")


def summary_rows(found: Summary, price: float | None) -> Iterator[Row]:
    """Return what was bought, who judged it, what that saved, and how the tasks ended."""
    yield "Model", found.model
    yield "Bought", f"{_votes(found.bought_votes, price)} of the {found.recorded_votes:,} recorded"
    if found.budget_is_capped:
        yield "", "That is all there was to buy. --budget is in votes a task, not in all."
    if found.tasks < found.tasks_in_all:
        others = count(found.tasks_in_all - found.tasks, "other task")
        yield "", f"The {others} were not replayed. See --cold-start."
    if found.audit_tasks:
        yield "", f"That includes an audit sample of {count(found.audit_tasks, 'task')}."
    if found.tasks_without_votes:
        yield "", f"{count(found.tasks_without_votes, 'task')} got no vote, and only an estimate."
    if found.below_minimum:
        yield "", f"The budget left {count(found.below_minimum, 'task')} below --min-votes."
    yield from _judge_rows(found)
    if found.live_saving:
        yield from saving_rows(found.live_saving)
    if found.goal is Goal.CONSENSUS and not found.outside_votes:
        yield "", "Without outside votes, the replay cannot tell what was saved."
    elif found.best_rule:
        yield "Saved", _saved(found.best_rule, found.bought_votes, price)
        if found.tasks < FEW_TASKS:
            yield "", f"With only {count(found.tasks, 'task')}, another --seed can change much."
    else:
        yield "", "Dissent chose these votes, and left few to save. The replay quotes no saving."
    for name, each in found.questions.items() if len(found.questions) > 1 else ():
        ours, fixed = (
            brief(x.right if found.outside_votes else x.majority_found, ".1%")
            for x in each.values()
        )
        yield name, f"{ours} right, against {fixed} with the same votes spread evenly"
    yield "Flags", ", ".join(f"{flag} {n:,}" for flag, n in found.flags.items())
    if (settled := found.settled).confidence is not None:
        claim = (
            f"{count(settled.tasks, 'task')}, with a mean confidence of {settled.confidence:.1%}"
        )
        right = brief(settled.right, ".1%")
        yield "Settled", claim + f"; {right} are right" * bool(right)
        if (expected := settled.expected) is not None:
            yield "", f"Allowing for the judges' own errors, {expected:.0%} should be right."
        if settled.right.high is not None and settled.right.high < (expected or settled.confidence):
            yield "", "So the confidence is too high on this data. Raise --confidence."


def _judge_rows(found: Summary) -> Iterator[Row]:
    each = found.outside_votes / found.tasks
    if not each:
        yield "Judged by", "the full panel alone. A lower --max-votes sets votes aside to judge by."
        return
    yield (
        "Judged by",
        (
            f"{count(found.outside_votes, 'outside vote')}, or {each:.1f} a task, which "
            "were set aside and could not be bought"
        ),
    )
    if each < FEW_OUTSIDE:
        yield "", "So few judges often err, so every policy is better than it looks here."


def _saved(best: Match, spent: int, price: float | None) -> str:
    low, high = best.votes_range
    rival = f"the best simple rule, {best.rule}, takes {count(best.votes, 'vote')} to do as well"
    if not best.reached:
        closest = f"the closest is {best.rule}, with {count(best.votes, 'vote')}"
        rival = f"no simple rule does as well, and {closest}"
    rival += f" ({low:,} to {high:,}, allowing for luck)" * (low < high)
    if best.reached and high < spent:
        return f"nothing, and Dissent spent {_votes(spent - best.votes, price)} more: {rival}"
    if low <= spent:
        return f"no votes beyond luck: {rival}" if best.reached else f"no votes, but {rival}"
    return f"about {_votes(best.votes - spent, price)}, or {1 - spent / best.votes:.0%}: {rival}"
