"""One task's part of a plan."""

from dataclasses import replace
from functools import cached_property, lru_cache

from dissent.planning import ledger
from dissent.planning.flags import (
    UNFLAGGED,
    Flag,
    FlagDecision,
    Override,
    Reason,
    Rules,
    decide_flag,
)
from dissent.planning.ledger import Ledger
from dissent.planning.questions import most_pressing, rules_of
from dissent.planning.snapshot import (
    QuestionSnapshot,
    Snapshot,
    TaskSnapshot,
    TaskState,
    Viewpoints,
)

EVEN_AN_EASY_TASK = 0.5
"""Of an extra vote: what is set aside for a task beyond its recommended count."""


@lru_cache(maxsize=1024)
def _in_words(rules: Rules) -> str:
    return str(list(rules))


def _noted(old: TaskState, decision: FlagDecision, basis: str, about: str = "") -> TaskState:
    """Return a state with a decision in it: the very same one, if that changes nothing."""
    flag, reason, *_, viewpoint, _ = decision
    if viewpoint != old.viewpoint:
        old = replace(old, viewpoint=viewpoint, person=None, passed=[])
    is_same = (old.basis, old.flag, old.reason, old.about) == (basis, flag, reason, about)
    if is_same or not (flag or old.flag):
        return old
    return replace(old, basis=basis, flag=flag, reason=reason, about=about)


class TaskPlan:
    """A task's flag, which is decided on making it, and the places that the planner then gives it.

    Attributes:
        ledger: Its own, settled.
        own: The team's overlap, of which `planned` votes are still to come.
        was_just_filled: One of its extra places was, since the last plan.
        asked_before: Extra votes that were open, of which people are working on `in_hand`.
        unasked: Votes cast beyond both the team's plan and Dissent's requests.
        able: How many people could still vote on it.
        state: What to remember of this plan, and in `question_states` of each of several questions.
        provisional: Its flag rests on a model that is about to be trained.
        fitting: Who could be asked for the viewpoint that it waits for.
        extra: The votes to ask for on it now.
        score: Its place in the queue.
        is_kept: It is open only to those whom it is meant for.
    """

    def __init__(self, task: TaskSnapshot, project: Snapshot) -> None:
        places, options, seen = task.places, project.options, task.assessment
        self.task, self.ledger = task, ledger.current(task.ledger, places)
        review = task.review
        if review.is_check and self.ledger and task.ledger:
            self.ledger = replace(self.ledger, bought=task.ledger.bought)
        self.own = ledger.own_overlap(self.ledger, places)
        self.asked_before = ledger.open_votes(self.ledger, places)
        self.planned = 0 if review.closed else max(0, self.own - places.taken)
        is_charged = self.ledger and not review.is_check
        self.in_hand = max(0, task.locks.active - self.planned) if is_charged else 0
        self.was_just_filled = bool(task.ledger and places.taken > task.ledger.counted)
        self._not_bought = places.taken - review.set_aside
        self._not_bought -= self.ledger.bought if self.ledger else 0
        old = task.state or TaskState(unasked_before=max(0, self._not_bought - self.own))
        self.unasked = max(0, self._not_bought - self.own - old.unasked_before)
        self.able = project.roster.able(places.seen_by, self.own, self.planned)
        self.rules = Rules(
            max(min(options.min_votes or 0, task.most_votes), self.own),
            task.most_votes,
            options.goal_for(project.roster.known, task.most_votes),
            options.confidence,
            min(project.audit.votes, task.most_votes) if task.audited else 0,
            bool(self.able or not places.seen_by),
        )

        self.question_states: dict[str, TaskState] = {}
        if task.questions:
            self.decision, self.state, people = self._flag_each(old, project)
        else:
            only = QuestionSnapshot("", seen, old, review, task.unreadable)
            people = project.viewpoints
            self.decision, self.state = self._flag(only, self.rules, people, project)
        self.provisional = project.awaiting_model and not self.decision.by_count
        viewpoint = self.decision.viewpoint
        self.fitting = sorted(people[viewpoint].difference(places.seen_by)) if viewpoint else []
        self.extra, self.overlap, self.is_labeled = 0, places.overlap, places.is_labeled
        self.score: float | None = None
        self.is_kept = False

    def _flag(
        self, asked: QuestionSnapshot, rules: Rules, people: Viewpoints, project: Snapshot
    ) -> tuple[FlagDecision, TaskState]:
        """Flag one question."""
        task, seen, closed = self.task, asked.assessment, asked.review.closed
        old = asked.state or TaskState()
        override, missing = task.override, sum(task.assessment.counts) - sum(seen.counts)
        basis = f"{seen.counts} {_in_words(rules)} {project.has_model}"
        basis += " overruled" * bool(override or asked.unreadable or closed or not asked.applies)
        before = old.flag if old.basis == basis else None
        by_votes = old.flag is Flag.SETTLED and not old.basis.endswith("overruled")
        if by_votes and not rules.anyone_left:  # Leaving unsettles nothing.
            before = old.flag if old.basis.startswith(f"{seen.counts} ") else None
        if closed is Reason.DECIDED and not asked.applies:
            decision = FlagDecision(Flag.SETTLED, Reason.NOT_APPLICABLE)
        elif closed:
            decision = FlagDecision(Flag.SETTLED, closed)
        elif missing and not any(seen.counts) and not asked.unreadable:
            decision = UNFLAGGED
        elif not asked.applies and any(seen.counts):
            decision = FlagDecision(Flag.SETTLED, Reason.NOT_APPLICABLE)
        else:
            seen_by = task.places.seen_by
            decision = decide_flag(
                seen,
                rules_of(rules, missing),
                before,
                old.viewpoint,
                {k: not people[k].issubset(seen_by) for k in seen.unheard if k in people},
                Override(override.votes - missing) if override and override.votes else override,
                unreadable=asked.unreadable,
                emptied=task.review.set_aside > 0,
            )
        return decision, _noted(old, decision, basis)

    def _flag_each(
        self, old: TaskState, project: Snapshot
    ) -> tuple[FlagDecision, TaskState, Viewpoints]:
        """Flag several questions, and by them the task."""
        closed, decisions = self.task.review.closed, {}
        rules = self.rules._replace(anyone_left=self.rules.anyone_left and not closed)
        for each in self.task.questions:
            people = project.more_viewpoints.get(each.control, project.viewpoints)
            known = each if each.state else replace(each, state=TaskState(old.unasked_before))
            decisions[each.control], state = self._flag(known, rules, people, project)
            self.question_states[each.control] = state
        decision, control, about = most_pressing(decisions, self.task.assessment.value)
        if closed:
            decision, about = FlagDecision(Flag.SETTLED, closed), ""
        state = _noted(old, decision, "", about)
        return decision, state, project.more_viewpoints.get(control, project.viewpoints)

    def limits(self, project: Snapshot) -> dict[str, int]:
        """Return the most extra votes that each consideration allows."""
        task, extra = self.task, self.decision.wanted - self.planned
        voters = task.places.finishers - task.review.set_aside
        return {
            "advise_only": 0 if project.options.advise_only else extra,
            "cohort": 0 if project.has_cohort else extra,
            "max_votes": max(task.most_votes, self.own) - voters - self.planned,
            "voice": extra if self.fitting or self.decision.or_anyone else 0,
            "annotators": self.able - self.planned,
            "first_model": self.asked_before if self.provisional else extra,
        }

    @property
    def recommended(self) -> int:
        """The recommended count, within the task's limits."""
        task = self.task
        return max(min(task.assessment.recommended, task.most_votes), self.rules.min_votes)

    @cached_property
    def likely_extra(self) -> float:
        """The extra votes to set aside for it, judged without looking at its votes."""
        extra = self.recommended - max(self.own, self._not_bought)
        return extra + EVEN_AN_EASY_TASK if extra >= 0 else 0

    @property
    def changes_places(self) -> bool:
        """Whether it has to be reopened or closed."""
        now = self.task.places.overlap, self.task.places.is_labeled, self.asked_before
        return (self.overlap, self.is_labeled, self.extra) != now

    def ledgers(self) -> tuple[Ledger, Ledger]:
        """Return its ledger for while its places are being changed, and for afterwards."""
        known = self.ledger or ledger.opened(self.task.places)
        return ledger.asking(known, self.extra, self.overlap)
