"""A plan summed up, for the pages and `status`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from dissent.domain import Votes
from dissent.planning.flags import Flag, Reason
from dissent.planning.planner import Plan
from dissent.planning.snapshot import Snapshot
from dissent.planning.viewpoints import on_question
from dissent.schedule import seconds_in

SHOWN_LABELS = 20


@dataclass(frozen=True)
class Tally:
    """Counts of tasks, unless said otherwise. See `Plan` and `TaskPlan` for those that they have.

    Attributes:
        open_to: For each person on the roster, the open tasks that they have not seen.
        for_newcomers: Open ones that all of them have seen.
        held: Open ones that someone is working on.
        nobody_left: Those that are settled only because nobody else can vote.
        unknown_labels: Votes for each label that the config lacks.
        routed: For each person, those that wait for them.
        recruit: For each viewpoint, those that wait for it in vain.
        kept: For each person, those that only their link serves.
        votes: One annotation is one vote, however many questions it answers.
        question_flags: The `flags` of each of several questions, by control.
        checks: Answers to checks.
        team_warnings: What the manager should know of the annotators, in sentences.
    """

    tasks: int = 0
    voted_tasks: int = 0
    votes: int = 0
    annotators: int = 0
    open_tasks: int = 0
    open_to: dict[int, int] = field(default_factory=dict)
    for_newcomers: int = 0
    held: int = 0
    nobody_left: int = 0
    unknown_labels: dict[str, int] = field(default_factory=dict)
    provisional: bool = False
    flags: dict[Flag, int] = field(default_factory=dict)
    bought: int = 0
    open: int = 0
    in_hand: int = 0
    unasked: int = 0
    waiting: dict[str, int] = field(default_factory=dict)
    score_marks: list[float] = field(default_factory=list)
    routed: dict[int, int] = field(default_factory=dict)
    recruit: dict[str, int] = field(default_factory=dict)
    kept: dict[int, int] = field(default_factory=dict)
    kept_tasks: int = 0
    checks: int = 0
    team_warnings: list[str] = field(default_factory=list)
    question_flags: dict[str, dict[Flag, int]] = field(default_factory=dict)


def tally_of(plan: Plan, project: Snapshot, votes: Votes, unknown_labels: Counter[str]) -> Tally:
    """Sum up a plan of every task."""
    opened = [p.task for p in plan.tasks if not (p.is_labeled or p.is_kept)]
    people, kept = project.roster.people, [p.state for p in plan.tasks if p.is_kept]
    theirs = Counter(person for state in kept for person in state.meant_for)
    seen = Counter(person for task in opened for person in task.places.seen_by)
    stranded = [p.task.assessment for p in plan.tasks if p.decision.reason is Reason.NOBODY_LEFT]
    recruit = [each.missed for each in stranded if each.missed in project.viewpoints]
    late = project.now - seconds_in(project.options.reroute_after)
    for p in (p for p in plan.tasks if p.state.viewpoint):
        if not p.fitting or (p.state.person is not None and p.state.asked_at <= late):
            recruit.append(on_question(str(p.state.viewpoint), p.state.about))
    by_question: dict[str, Counter[Flag]] = defaultdict(Counter)
    for control, state in (pair for p in plan.tasks for pair in p.question_states.items()):
        by_question[control].update([state.flag] if state.flag else [])
    return Tally(
        question_flags={control: dict(flags) for control, flags in by_question.items()},
        tasks=len(plan.tasks),
        voted_tasks=int((votes.per_task() > 0).sum()),
        votes=len(votes),
        annotators=len(votes.annotators),
        open_tasks=len(opened) + len(kept),
        open_to={person: len(opened) - seen[person] + theirs[person] for person in people},
        for_newcomers=sum(people.issubset(task.places.seen_by) for task in opened),
        held=sum(bool(task.locks.active) for task in opened),
        nobody_left=len(stranded),
        unknown_labels=dict(unknown_labels.most_common(SHOWN_LABELS)),
        provisional=project.awaiting_model,
        flags=dict(Counter(p.state.flag for p in plan.tasks if p.state.flag)),
        bought=plan.bought,
        open=plan.open,
        in_hand=sum(p.in_hand for p in plan.tasks),
        unasked=sum(p.unasked for p in plan.tasks),
        waiting=plan.waiting,
        score_marks=plan.score_marks,
        routed=dict(Counter(p.state.person for p in plan.tasks if p.state.person is not None)),
        recruit=dict(Counter(filter(None, recruit))),
        kept=dict(theirs),
        kept_tasks=len(kept),
    )
