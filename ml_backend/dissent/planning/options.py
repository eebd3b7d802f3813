"""A manager's choices for a project."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dissent.annotators.known import PASS_MARK
from dissent.choices import Goal, GroundTruth, Level
from dissent.errors import DissentError, Option
from dissent.planning.audit import AUDIT_SHARE, Audit, plan_audit
from dissent.schedule import next_time, seconds_in
from dissent.vote_model.predictor import CONFIDENCE, USUAL_PANEL

DEFAULT_BUDGET = 1000
DEFAULT_TARGET = 0.6
CHECK_SHARE = 0.05


@dataclass(frozen=True)
class Options:
    """A manager's choices for one project. None stands for the default.

    Attributes:
        control: The first question, and `level` its level. The next are `more_controls`.
        min_votes: By default each task's own overlap.
        budget: The most votes that Dissent may ever ask for beyond the project's own plan.
        advise_only: Flag tasks, but reopen none.
        routing: Listen for missing viewpoints, and ask particular people for them.
        reroute_after: How long one person has to answer such a request.
        release_after: How long someone may keep a task open before others are served it too.
        idle_after: How long someone may stay away before they leave the roster.
        label_map: For labels that the config no longer has, the label that their votes count
            as. If that is empty, they count as no vote.
        hold_model: Keep the serving model, however good a later one is.
        usual_overlap: What the team would have used without Dissent. By default the project's own.
        price: Of one vote.
        target: The alpha that the team wants to reach.
        answer_key: The data key that holds known answers. By default one with a name like `gold`.
        qualify_tasks: How many known answers a newcomer is tested on.
        pass_mark: The share of those that they must get right.
        check_share: The share of later work that is checks. By default there are some only if
            newcomers are tested.
        levels: Of any question, by its control.
        blank_is_no_vote: The multi-selects in which ticking nothing is not an answer.
        zero_shot: Ask an instruction-tuned model each question. The next two reword the first's.
        start_from: The project or model folder whose models were copied to start from.
    """

    control: str | None = None
    level: Level | None = None
    min_votes: int | None = None
    max_votes: int | None = None
    budget: int | None = None
    advise_only: bool = False
    retrain_votes: int | None = None
    retrain_schedule: str | None = None
    goal: Goal = Goal.CONSENSUS
    confidence: float = CONFIDENCE
    audit_share: float = AUDIT_SHARE
    routing: bool = True
    reroute_after: str = "1d"
    finetune_schedule: str = "off"
    finetune_minutes: int | None = None
    release_after: str = "30m"
    idle_after: str = "14d"
    label_map: dict[str, str] = field(default_factory=dict)
    hold_model: bool = False
    usual_overlap: int | None = None
    price: float | None = None
    target: float = DEFAULT_TARGET
    ground_truth: GroundTruth = GroundTruth.REVIEWED
    answer_key: str | None = None
    qualify_tasks: int | None = None
    pass_mark: float = PASS_MARK
    check_share: float | None = None
    more_controls: list[str] = field(default_factory=list)
    levels: dict[str, Level] = field(default_factory=dict)
    blank_is_no_vote: list[str] = field(default_factory=list)
    zero_shot: bool = False
    zero_shot_question: str | None = None
    zero_shot_labels: str | None = None
    start_from: str | None = None

    @property
    def controls(self) -> list[str]:
        """The questions that the manager chose, if they did."""
        return [self.control, *self.more_controls] if self.control else []

    @property
    def start(self) -> tuple[object, ...]:
        """All that its models begin with. A change calls for a retrain."""
        return self.zero_shot, self.zero_shot_question, self.zero_shot_labels, self.start_from

    @property
    def checked_share(self) -> float:
        """The `check_share` in force."""
        usual = CHECK_SHARE if self.qualify_tasks else 0.0
        return usual if self.check_share is None else self.check_share

    def panel(self, project_overlap: int) -> int:
        """Return the most votes that a task may get."""
        default = max(USUAL_PANEL, self.min_votes or 0)
        return max(self.max_votes or default, project_overlap)

    def goal_for(self, people: int, panel: int) -> Goal:
        """Return the goal in force. A team that fits in the full panel is its own pool."""
        return Goal.LABEL if self.goal is Goal.CONSENSUS and 0 < people <= panel else self.goal

    @property
    def limit(self) -> int:
        """The budget in force."""
        return DEFAULT_BUDGET if self.budget is None else self.budget

    def audit(self, salt: str, tasks: int, project_overlap: int, spent: int = 0) -> Audit:
        """Return the audit sample. Lowering the budget keeps what has been paid for."""
        fewest, most = max(self.min_votes or 1, project_overlap), self.panel(project_overlap)
        return plan_audit(salt, self.audit_share, tasks, fewest, most, max(self.limit, spent))

    def check(self, project_overlap: int) -> None:
        """Refuse options that contradict each other, or the project's own overlap."""
        for schedule in (self.retrain_schedule, self.finetune_schedule):
            next_time("off" if schedule is None else schedule, 0)
        for interval in (self.reroute_after, self.release_after, self.idle_after):
            seconds_in(interval)
        too_low = Option("max_votes"), f" ({self.max_votes}) is below "
        if self.max_votes and self.max_votes < (self.min_votes or 0):
            raise DissentError(*too_low, Option("min_votes"), f" ({self.min_votes}).")
        if self.max_votes and self.max_votes < project_overlap:
            own = f"the project's own overlap ({project_overlap}), which Dissent never lowers."
            raise DissentError(*too_low, own)


def choice_of_controls(names: Sequence[str] | None) -> dict[str, Any]:
    """Return the options that make some controls the questions. With none, nothing changes."""
    return {"control": names[0], "more_controls": list(names[1:])} if names else {}
