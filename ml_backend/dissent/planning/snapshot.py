"""All that the planner is told of a project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dissent.annotators.roster import Roster
from dissent.planning.assessment import Assessment
from dissent.planning.audit import Audit
from dissent.planning.flags import Flag, Override, Reason
from dissent.planning.ledger import Ledger, Places
from dissent.planning.locks import NO_LOCKS, Locks
from dissent.planning.options import Options


@dataclass(frozen=True)
class TaskState:
    """What was last decided about a task, so that the next decision can keep to it.

    Attributes:
        unasked_before: Votes beyond any plan that it already had when Dissent first saw it.
        basis: The votes and rules behind `flag`.
        viewpoint: The one that it waits for.
        person: Who was asked for that at `asked_at`, after those in `passed` did not answer.
        dealt: Whose personal queues it is in, besides.
        about: Which of several questions give it its flag.
    """

    unasked_before: int = 0
    basis: str = ""
    flag: Flag | None = None
    reason: Reason | None = None
    viewpoint: str | None = None
    person: int | None = None
    asked_at: float = 0.0
    passed: list[int] = field(default_factory=list)
    dealt: list[int] = field(default_factory=list)
    about: str = ""

    @property
    def why(self) -> str | None:
        """Its reason, after the questions that it is about."""
        return self.reason and f"{self.about}{': ' * bool(self.about)}{self.reason}"

    @property
    def meant_for(self) -> set[int]:
        """Everyone whose link serves it."""
        return {*self.dealt, *([] if self.person is None else [self.person])}


@dataclass(frozen=True)
class Review:
    """What is known of a task apart from its votes.

    Attributes:
        closed: Why it gets no more votes, whatever they say.
        final: What a reviewer made of it, in words.
        is_known: It has a known answer, which annotators must not be able to read.
        is_check: It is served to test people, which the budget does not pay for.
        set_aside: How many of its places hold answers that are not votes.
        questions: The same for those of several questions that have any of this, by control.
    """

    closed: Reason | None = None
    final: str = ""
    is_known: bool = False
    is_check: bool = False
    set_aside: int = 0
    questions: Mapping[str, "Review"] = field(default_factory=dict)


NO_REVIEW = Review()


@dataclass(frozen=True)
class Workers:
    """How people get their tasks.

    Attributes:
        linked: Those who have ever opened their personal link.
        by_link: Those on the roster who are at work through it now.
        by_queue: Those who are at work through Label Studio's own queue.
        checks: How many checks to serve to each person by their link.
        queue_check: Whether one is due in Label Studio's own queue.
    """

    linked: frozenset[int] = frozenset()
    by_link: frozenset[int] = frozenset()
    by_queue: frozenset[int] = frozenset()
    checks: Mapping[int, int] = field(default_factory=dict)
    queue_check: bool = False


Viewpoints = Mapping[str, set[int]]
"""For each viewpoint that is listened for, those of its members who are on the roster."""


@dataclass(slots=True)
class QuestionSnapshot:
    """One of a task's several questions. See `TaskSnapshot`.

    Attributes:
        applies: The task's other answers call for it.
    """

    control: str
    assessment: Assessment
    state: TaskState | None = None
    review: Review = NO_REVIEW
    unreadable: bool = False
    applies: bool = True


@dataclass(slots=True)
class TaskSnapshot:
    """One task.

    Attributes:
        assessment: Of its one question, or of all its `questions` together if it has several.
        audited: It is in the audit sample.
        unreadable: Some of its votes have a label that the config lacks.
    """

    id: int
    places: Places
    assessment: Assessment
    most_votes: int
    audited: bool = False
    state: TaskState | None = None
    ledger: Ledger | None = None
    override: Override | None = None
    locks: Locks = NO_LOCKS
    unreadable: bool = False
    review: Review = NO_REVIEW
    questions: Sequence[QuestionSnapshot] = ()


Worth = Callable[[Mapping[int, list[int]]], Mapping[int, list[float]]]
"""Given some people for each of some tasks, returns how much each one's vote would tell."""


@dataclass(frozen=True)
class Snapshot:
    """A project at one moment: all its tasks, or some of them.

    Attributes:
        viewpoints: Those on the first question. The others' are `more_viewpoints`, by control.
        has_model: Whether the assessments come from a trained model.
        awaiting_model: The first model is on its way. Until then, only what the counts alone
            demand is newly asked for, so that guesses do not use up the budget.
        awaiting_scores: Texts are being read, so tasks without a score will soon have one.
        has_cohort: See `StudioProject`. Votes that Dissent added would move the team's sample.
        bought_elsewhere: Extra votes on tasks that are left out or deleted; likewise those `open`.
        reserve: The last whole plan's, if tasks are left out.
        workers: None where whoever is next takes any task, as in a replay.
    """

    tasks: Sequence[TaskSnapshot]
    options: Options
    roster: Roster
    audit: Audit = field(default_factory=Audit)
    viewpoints: Viewpoints = field(default_factory=dict)
    worth: Worth = field(default=lambda asked: {t: [1.0] * len(p) for t, p in asked.items()})
    now: float = 0.0
    has_model: bool = False
    awaiting_model: bool = False
    awaiting_scores: bool = False
    has_cohort: bool = False
    bought_elsewhere: int = 0
    open_elsewhere: int = 0
    reserve: int | None = None
    workers: Workers | None = None
    more_viewpoints: Mapping[str, Viewpoints] = field(default_factory=dict)
