"""Deciding what each task should look like in Label Studio. Nothing here reads or writes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from dissent.core.budget import Claim, share_out
from dissent.core.flags import Verdict, judge, priority
from dissent.core.question import Options
from dissent.store.tables import Forecast, Request, Task
from dissent.sync import ledger


@dataclass(frozen=True)
class TaskPlan:
    """A task, and what it should have.

    Attributes:
        provisional: Its flag rests on a model that is about to be trained, so is not published.
    """

    task: Task
    forecast: Forecast
    verdict: Verdict
    score: float | None
    overlap: int
    is_labeled: bool
    provisional: bool


@dataclass(frozen=True)
class Plan:
    """Every task's plan, most urgent first, and the account of extra votes.

    Attributes:
        bought: Votes that Dissent asked for and got.
        open: Votes that it asks for now.
        waiting: Tasks that want a vote which is not asked for, by cause.
    """

    tasks: list[TaskPlan]
    bought: int
    open: int
    waiting: dict[str, int]


def verdict_of(forecast: Forecast, own_overlap: int, options: Options, panel: int) -> Verdict:
    """Flag a task. The team's own overlap is a minimum too."""
    return judge(forecast.counts, forecast.doubt, max(options.min_votes or 0, own_overlap), panel)


def make_plan(
    tasks: Sequence[Task],
    forecasts: Mapping[int, Forecast],
    requests: Mapping[int, Request],
    options: Options,
    *,
    panel: int,
    members: Collection[int],
    awaiting_model: bool,
) -> Plan:
    """Flag every task, and share the budget among those that need another vote.

    Args:
        tasks: The project's tasks.
        forecasts: By task id.
        requests: The settled ledger by task id, deleted tasks included.
        options: The manager's limits.
        panel: The most votes that a task may get.
        members: Who could vote.
        awaiting_model: The first model is on its way. Until then, only what the counts alone
            demand is newly asked for, so that guesses do not use up the budget.
    """
    verdicts, claims = {}, []
    waiting: Counter[str] = Counter()
    for task in tasks:
        request, forecast = requests.get(task.task_id), forecasts[task.task_id]
        own = ledger.own_overlap(request, task)
        verdict = verdict_of(forecast, own, options, panel)
        verdicts[task.task_id] = verdict
        planned, held = max(0, own - task.taken), ledger.open_votes(request, task)
        extra = verdict.wanted - planned
        if extra <= 0:
            continue
        limits = {
            "advise_only": 0 if options.advise_only else extra,
            "max_votes": max(panel, own) - task.finishers - planned,
            "annotators": len(members) - sum(u in members for u in task.seen_by) - planned,
            "first_model": held if awaiting_model and not verdict.by_count else extra,
        }
        tightest = min(limits, key=limits.__getitem__)
        if limits[tightest] > 0:
            claims.append(Claim(task.task_id, min(extra, limits[tightest]), verdict.need, held))
        else:
            waiting[tightest] += 1

    bought = sum(request.bought for request in requests.values())
    granted = share_out(claims, options.limit - bought)
    waiting.update("budget" for claim in claims if granted[claim.task] < claim.votes)

    plans = []
    for task in tasks:
        forecast, verdict = forecasts[task.task_id], verdicts[task.task_id]
        state = ledger.wanted_state(requests.get(task.task_id), task, granted.get(task.task_id, 0))
        provisional = awaiting_model and not verdict.by_count
        score = priority(verdict, forecast.predicted)
        plans.append(TaskPlan(task, forecast, verdict, score, *state, provisional))
    plans.sort(key=lambda plan: (plan.is_labeled, 1 if plan.score is None else plan.score))
    return Plan(plans, bought, sum(granted.values()), dict(waiting))
