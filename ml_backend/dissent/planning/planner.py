"""The planner. The live service, `replay`, `plan` and the flags of files all call it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dissent.choices import Goal
from dissent.planning import dealing, ledger, routing
from dissent.planning.budget import VoteRequest, reserve_for, share_out
from dissent.planning.options import Options
from dissent.planning.queue import LAST_PLACE, placeholder, reopened_score, unvoted_score
from dissent.planning.snapshot import Snapshot
from dissent.planning.task_plan import TaskPlan

SCORE_MARKS = 21


@dataclass(frozen=True)
class Plan:
    """Every task's plan, most urgent first, and the account of extra votes.

    Attributes:
        bought: Votes that Dissent asked for and got.
        open: Votes that it asks for now.
        waiting: Tasks that want a vote which is not asked for, by cause.
        score_marks: Evenly spaced quantiles of the scores that the texts alone would give.
        reserve: How much of the budget is kept for tasks with no vote yet.
        deferred: Some requests wait for the next plan, which sees if withdrawn ones were taken.
    """

    tasks: list[TaskPlan]
    bought: int
    open: int
    waiting: dict[str, int]
    score_marks: list[float]
    reserve: int
    deferred: bool


def make_plan(project: Snapshot, unchanged: Mapping[int, TaskPlan] | None = None) -> Plan:
    """Flag the tasks, share the budget among those that need a vote, route them, and order all.

    To save time, give the last plans of tasks that are `unchanged`, if nothing else has changed.
    """
    known = unchanged or {}
    plans = [known.get(task.id) or TaskPlan(task, project) for task in project.tasks]
    requests, waiting = [], Counter[str]()
    for plan in (plan for plan in plans if plan.decision.wanted > plan.planned):
        limits, decision = plan.limits(project), plan.decision
        tightest = min(limits, key=limits.__getitem__)
        if limits[tightest] > 0:
            wish = plan.task.id, limits[tightest], decision.need, plan.asked_before
            # A tie leaves the full panel's majority open, but need not say much of the pool.
            pressing = decision.by_count and plan.rules.goal is not Goal.CONSENSUS
            requests.append(VoteRequest(*wish, decision.owed, pressing, plan.in_hand))
        else:
            waiting[tightest] += 1

    bought = project.bought_elsewhere + sum(plan.ledger.bought for plan in plans if plan.ledger)
    reserve = _reserve(plans, project.options) if project.reserve is None else project.reserve
    left = project.options.limit - bought - project.open_elsewhere
    granted, short, deferred = _grant(plans, requests, left, reserve)
    waiting.update(short)

    predicted = [p for task in project.tasks if (p := task.assessment.foreseen) is not None]
    quantiles = np.quantile(predicted, np.linspace(1, 0, SCORE_MARKS)).tolist() if predicted else []
    marks = [unvoted_score(quantile) or 0.0 for quantile in quantiles]
    for plan in plans:
        if plan.task.id not in known or plan.decision.wanted:
            _give(plan, granted.get(plan.task.id, 0), marks, project)
    plans.sort(key=lambda plan: (plan.is_labeled, 1 if plan.score is None else plan.score))
    routing.name_people(plans, project)
    if project.workers:
        deferred |= dealing.deal(plans, project, project.workers)
    asked = sum(granted.values()) + project.open_elsewhere
    return Plan(plans, bought, asked, dict(waiting), marks, reserve, deferred)


def _grant(
    plans: list[TaskPlan], requests: list[VoteRequest], left: int, reserve: int
) -> tuple[dict[int, int], list[str], bool]:
    """Return each task's votes, a cause for each request that goes short, and `Plan.deferred`.

    Whoever holds a task can submit it, whatever becomes of its place, so that vote is set aside.
    And someone may take a task just as its place is withdrawn. So new requests are paid from what
    is free now, and not from what this plan frees.
    """
    wished = {request.task: request.votes for request in requests}
    promised = {p.task.id: max(p.asked_before, p.in_hand) for p in plans if p.ledger}
    unwished = sum(max(0, p.in_hand - wished.get(p.task.id, 0)) for p in plans if p.in_hand)
    # Those who left a task may come back to it. A vote is kept for that, if any is free.
    free = left - sum(promised.values())
    kept = sum(p.task.locks.abandoned for p in plans if not p.task.places.is_labeled)
    kept = max(0, min(kept, free))
    available, free = left - unwished - kept, max(0, free - kept)
    granted = share_out(requests, available, reserve)
    cause = "reserve" if sum(granted.values()) < available else "budget"
    short, deferred = [cause for each in requests if granted[each.task] < each.votes], False
    # Locks are read before votes, so a new vote's own lock may still show. That is no open place.
    promised |= {p.task.id: p.asked_before for p in plans if p.was_just_filled}
    for request in sorted(requests, key=lambda request: (not request.owed, -request.need)):
        if (more := granted[request.task] - promised.get(request.task, 0)) > 0:
            granted[request.task] -= max(0, more - free)
            free, deferred = max(0, free - more), deferred or more > free
    return granted, short, deferred


def _reserve(plans: list[TaskPlan], options: Options) -> int:
    later = [p for p in plans if not p.decision.flag and not p.task.places.is_labeled]
    if not later:
        return 0
    started = [plan for plan in plans if plan.decision.flag]
    foreseen = sum(plan.likely_extra for plan in started)
    used = sum(p.decision.wanted + (p.ledger.bought if p.ledger else 0) for p in started)
    # If the started tasks have wanted more than was foreseen, so will the others.
    more = max(used - foreseen, 0) / max(len(started), 1)
    return reserve_for(
        options.limit,
        sum(plan.likely_extra + more for plan in later),
        max(used, foreseen),
        sum(max(plan.rules.min_votes, plan.rules.audit_votes) - plan.own for plan in later),
    )


def _give(plan: TaskPlan, extra: int, marks: list[float], project: Snapshot) -> None:
    """Set a task's places and its score."""
    task, hopeless = plan.task, not plan.rules.anyone_left or bool(plan.task.review.closed)
    plan.extra = extra
    plan.overlap, plan.is_labeled = ledger.wanted_state(
        plan.ledger, task.places, extra, task.locks.abandoned, task.most_votes, hopeless=hopeless
    )
    if extra and plan.fitting:  # It waits for someone, and others should not take it first.
        plan.score = LAST_PLACE
    elif plan.decision.wanted:
        plan.score = reopened_score(plan.decision.need)
    elif task.audited and not plan.decision.flag and marks:
        plan.score = project.audit.place(task.id, marks)
    else:
        plan.score = unvoted_score(task.assessment.foreseen)
    if plan.score is None and not plan.is_labeled and not project.awaiting_scores:
        plan.score = placeholder(task.id)
