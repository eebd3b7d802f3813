"""Deciding what each task should look like in Label Studio. Nothing here reads or writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dissent.core.audit import Audit
from dissent.core.budget import Claim, reserve_for, share_out
from dissent.core.flags import Flag, Reason, Rules, Verdict, judge, overrule, placeholder, priority
from dissent.core.holds import Holds
from dissent.core.outlook import Outlook
from dissent.core.question import Options
from dissent.core.roster import Roster
from dissent.store.tables import Forecast, Request, Standing, Task
from dissent.sync import ledger

SCORE_MARKS = 21
_FREE = Holds()
EVEN_AN_EASY_TASK = 0.5
"""Of an extra vote: what is set aside for a task beyond its recommended count."""


@dataclass(frozen=True)
class Circumstances:
    """What a plan depends on besides the tasks.

    Attributes:
        panel: The most votes that a task may get.
        roster: Who can vote.
        voices: For each voice that is listened for, those of its members who can be asked.
        has_model: Whether the forecasts come from a trained model.
        awaiting_model: The first model is on its way. Until then, only what the counts alone
            demand is newly asked for, so that guesses do not use up the budget.
        decisions: By task id, the `Decision.votes` of each task that a manager has ruled on.
        reserve: The last plan's, if this one is for only some of the tasks.
        holds: By task id, the locks of the tasks that have any.
        bought_before: See `Project`.
        has_cohort: See `StudioProject`. Votes that Dissent added would move the team's sample.
        awaiting_scores: Texts are being read, so tasks without a score will soon have one.
    """

    options: Options
    panel: int
    roster: Roster
    audit: Audit = field(default_factory=Audit)
    voices: Mapping[str, set[int]] = field(default_factory=dict)
    has_model: bool = False
    awaiting_model: bool = False
    decisions: Mapping[int, int | None] = field(default_factory=dict)
    reserve: int | None = None
    holds: Mapping[int, Holds] = field(default_factory=dict)
    bought_before: int = 0
    has_cohort: bool = False
    awaiting_scores: bool = False

    def rules(self, task_id: int | str, own_overlap: int, *, anyone_left: bool = True) -> Rules:
        """Return a task's limits. The team's own overlap is a minimum too."""
        options = self.options
        return Rules(
            max(options.min_votes or 0, own_overlap),
            self.panel,
            options.goal,
            options.confidence,
            self.audit.votes if self.audit.has(task_id) else 0,
            anyone_left,
        )


@dataclass(frozen=True)
class TaskPlan:
    """A task, and what it should have.

    Attributes:
        standing: What to remember of this decision.
        provisional: Its flag rests on a model that is about to be trained.
        fitting: Who could be asked for the voice that it waits for. Empty unless it is reopened.
        shown: The prediction that annotators may see.
        extra: The votes to ask for on it, where `asked_before` were open.
    """

    task: Task
    forecast: Forecast
    verdict: Verdict
    standing: Standing
    recommended: int
    score: float | None
    shown: float | None
    overlap: int
    is_labeled: bool
    provisional: bool
    fitting: set[int]
    extra: int
    asked_before: int

    @property
    def changes_places(self) -> bool:
        """Whether it has to be reopened or closed."""
        now = self.task.overlap, self.task.is_labeled, self.asked_before
        return (self.overlap, self.is_labeled, self.extra) != now


@dataclass(frozen=True)
class Plan:
    """Every task's plan, most urgent first, and the account of extra votes.

    Attributes:
        bought: Votes that Dissent asked for and got.
        open: Votes that it asks for now.
        unasked: Votes cast beyond both the team's plan and Dissent's requests.
        waiting: Tasks that want a vote which is not asked for, by cause.
        nobody_fits: Tasks that wait for a voice of which nobody can be asked, by voice.
        score_marks: Evenly spaced quantiles of the scores that the texts alone would give.
        reserve: How much of the budget is kept for tasks with no vote yet.
        in_hand: How much of it people are working on, on requests that are open or not.
        deferred: Some requests wait for the next plan, which sees if withdrawn ones were taken.
    """

    tasks: list[TaskPlan]
    bought: int
    open: int
    unasked: int
    waiting: dict[str, int]
    nobody_fits: Counter[str]
    score_marks: list[float]
    reserve: int
    in_hand: int
    deferred: bool


class _Case:
    """One task, with all that is stored about it, and its verdict."""

    def __init__(
        self,
        task: Task,
        forecast: Forecast,
        request: Request | None,
        standing: Standing | None,
        given: Circumstances,
    ) -> None:
        self.task, self.forecast, self.request, self.given = task, forecast, request, given
        self.own, self.held = ledger.own_overlap(request, task), ledger.open_votes(request, task)
        self.planned = max(0, self.own - task.taken)
        self.not_bought = task.taken - (request.bought if request else 0)
        self.holds = given.holds.get(task.task_id, _FREE)
        self.in_hand = max(0, self.holds.active - self.planned) if request else 0
        self.able = given.roster.able(task.seen_by, self.own, self.planned)
        self.hopeless = bool(task.seen_by) and not self.able
        self.rules = given.rules(task.task_id, self.own, anyone_left=not self.hopeless)
        old = standing or Standing(
            project_id=task.project_id,
            task_id=task.task_id,
            unasked_before=max(0, self.not_bought - self.own),
        )
        self.unasked = max(0, self.not_bought - self.own - old.unasked_before)

        basis = f"{forecast.counts} {[*vars(self.rules).values()]} {given.has_model}"
        basis += " overruled" * (task.task_id in given.decisions or bool(task.unknown_labels))
        before = Flag(old.flag) if old.flag and old.basis == basis else None
        unheard = {key: p for key, p in forecast.unheard.items() if key in given.voices}
        missed = forecast.missed if forecast.missed in unheard else None
        figures = forecast.doubt, forecast.error, forecast.value
        outlook = Outlook(forecast.counts, *figures, unheard, missed)
        absent = [key for key in unheard if given.voices[key].issubset(task.seen_by)]
        verdict = judge(outlook, self.rules, before, old.voice, absent)
        if task.unknown_labels:  # No vote is bought again for want of those.
            verdict = Verdict(Flag.NEEDS_MORE, Reason.UNREADABLE)
        elif self.hopeless and not verdict.flag:
            verdict = Verdict(Flag.CONTESTED, Reason.SKIPPED)
        if task.task_id in given.decisions:
            target = given.decisions[task.task_id]
            if target is None or not self.hopeless:
                verdict = overrule(verdict, sum(forecast.counts), target)
        self.lacks = verdict.voice or (missed if verdict.reason is Reason.NOBODY_LEFT else None)
        self.verdict = verdict
        self.fitting = given.voices[verdict.voice] - set(task.seen_by) if verdict.voice else set()
        if verdict.voice != old.voice:
            old = replace(old, voice=verdict.voice, person=None, passed=[])
        reason = verdict.reason and verdict.reason.name
        self.standing = old
        unchanged = (old.basis, old.flag, old.reason) == (basis, verdict.flag, reason)
        if (verdict.flag or old.flag) and not unchanged:
            self.standing = replace(old, basis=basis, flag=verdict.flag, reason=reason)

    def limits(self) -> dict[str, int]:
        """Return the most extra votes that each consideration allows."""
        verdict, given = self.verdict, self.given
        extra = verdict.wanted - self.planned
        return {
            "advise_only": 0 if given.options.advise_only else extra,
            "cohort": 0 if given.has_cohort else extra,
            "max_votes": max(given.panel, self.own) - self.task.finishers - self.planned,
            "voice": extra if self.fitting or verdict.or_anyone else 0,
            "annotators": self.able - self.planned,
            "first_model": self.held if given.awaiting_model and not verdict.by_count else extra,
        }

    @property
    def recommended(self) -> int:
        """The recommended count, within the task's limits."""
        return max(min(self.forecast.recommended, self.given.panel), self.rules.min_votes)

    @property
    def likely_extra(self) -> float:
        """The extra votes to set aside for it, judged without looking at its votes."""
        extra = self.recommended - max(self.own, self.not_bought)
        return extra + EVEN_AN_EASY_TASK if extra >= 0 else 0


def make_plan(
    tasks: Sequence[Task],
    forecasts: Mapping[int, Forecast],
    requests: Mapping[int, Request],
    standings: Mapping[int, Standing],
    given: Circumstances,
) -> Plan:
    """Flag the tasks, and share the budget among those that need another vote.

    The mappings are by task id. `requests` is the whole ledger, deleted tasks included, and settled
    for the given tasks. If those are only some of the project's, the others keep what they hold.
    """
    cases = [
        _Case(t, forecasts[t.task_id], requests.get(t.task_id), standings.get(t.task_id), given)
        for t in tasks
    ]
    claims, waiting = [], Counter[str]()
    for case in (case for case in cases if case.verdict.wanted > case.planned):
        limits, verdict = case.limits(), case.verdict
        tightest = min(limits, key=limits.__getitem__)
        if limits[tightest] > 0:
            wish = case.task.task_id, limits[tightest], verdict.need, case.held
            claims.append(Claim(*wish, verdict.owed, verdict.by_count, case.in_hand))
        else:
            waiting[tightest] += 1

    bought = given.bought_before + sum(request.bought for request in requests.values())
    if given.reserve is None:
        reserve, elsewhere = _reserve(cases, given), 0
    else:
        others = requests.keys() - {task.task_id for task in tasks}
        reserve, elsewhere = given.reserve, sum(ledger.last_open(requests[i]) for i in others)
    granted, short, deferred = _grant(
        cases, claims, given.options.limit - bought - elsewhere, reserve
    )
    waiting.update(short)

    predicted = [case.forecast.predicted for case in cases if case.forecast.predicted is not None]
    quantiles = np.quantile(predicted, np.linspace(1, 0, SCORE_MARKS)).tolist() if predicted else []
    marks = [priority(Verdict(None), quantile) or 0.0 for quantile in quantiles]
    plans = [_task_plan(case, granted.get(case.task.task_id, 0), marks) for case in cases]
    plans.sort(key=lambda plan: (plan.is_labeled, 1 if plan.score is None else plan.score))
    return Plan(
        plans,
        bought,
        sum(granted.values()) + elsewhere,
        sum(case.unasked for case in cases),
        dict(waiting),
        Counter(case.lacks for case in cases if case.lacks and not case.fitting),
        marks,
        reserve,
        sum(case.in_hand for case in cases),
        deferred,
    )


def _grant(
    cases: list[_Case], claims: list[Claim], left: int, reserve: int
) -> tuple[dict[int, int], list[str], bool]:
    """Return each task's votes, a cause for each claim that goes short, and `Plan.deferred`.

    Whoever holds a task can submit it, whatever becomes of its place, so that vote is set aside.
    And someone may take a task just as its place is withdrawn. So new requests are paid from what
    is free now, and not from what this plan frees.
    """
    wished = {claim.task: claim.votes for claim in claims}
    promised = {c.task.task_id: max(c.held, c.in_hand) for c in cases if c.held or c.in_hand}
    unwished = sum(max(0, c.in_hand - wished.get(c.task.task_id, 0)) for c in cases if c.in_hand)
    # Those who left a task may come back to it. A vote is kept for that, if any is free.
    free = left - sum(promised.values())
    kept = sum(c.holds.abandoned for c in cases if not c.task.is_labeled)
    kept = max(0, min(kept, free))
    available, free = left - unwished - kept, max(0, free - kept)
    granted = share_out(claims, available, reserve)
    cause = "reserve" if sum(granted.values()) < available else "budget"
    short, deferred = [cause for claim in claims if granted[claim.task] < claim.votes], False
    for claim in sorted(claims, key=lambda claim: (not claim.owed, -claim.need)):
        if (more := granted[claim.task] - promised.get(claim.task, 0)) > 0:
            granted[claim.task] -= max(0, more - free)
            free, deferred = max(0, free - more), deferred or more > free
    return granted, short, deferred


def _reserve(cases: list[_Case], given: Circumstances) -> int:
    later = [case for case in cases if not case.verdict.flag and not case.task.is_labeled]
    return reserve_for(
        given.options.limit,
        sum(case.likely_extra for case in later),
        sum(max(c.likely_extra, c.verdict.wanted) for c in cases if c.verdict.flag),
        sum(max(case.rules.min_votes, case.rules.audit_votes) - case.own for case in later),
    )


def _task_plan(case: _Case, granted: int, marks: list[float]) -> TaskPlan:
    verdict, predicted, given = case.verdict, case.forecast.predicted, case.given
    fitting = case.fitting if granted else set()
    score = priority(verdict, predicted, routed=bool(fitting))
    if case.rules.audit_votes and not verdict.flag and marks:
        score = given.audit.place(case.task.task_id, marks)
    overlap, is_labeled = ledger.wanted_state(
        case.request, case.task, granted, case.holds.abandoned, given.panel, hopeless=case.hopeless
    )
    if score is None and not is_labeled and not given.awaiting_scores:
        score = placeholder(case.task.task_id)
    return TaskPlan(
        case.task,
        case.forecast,
        verdict,
        case.standing,
        case.recommended,
        score,
        None if case.rules.audit_votes else predicted,
        overlap,
        is_labeled,
        provisional=given.awaiting_model and not verdict.by_count,
        fitting=fitting,
        extra=granted,
        asked_before=case.held,
    )
