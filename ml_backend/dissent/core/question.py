"""What a project asks its annotators, and the manager's choices for it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dissent.core.audit import AUDIT_SHARE
from dissent.core.goal import Goal
from dissent.core.level import Level
from dissent.core.predictor import CONFIDENCE, USUAL_PANEL
from dissent.core.scale import Scale

DEFAULT_BUDGET = 1000


@dataclass(frozen=True)
class Question:
    """The control whose answers are votes, and the texts that they are about.

    Attributes:
        kind: The control's tag, in lower case.
        fields: The keys of the task data that hold the texts.
        aliases: The label that stands for each choice's displayed text, where they differ.
        badge_for: The object that the read-only disagreement control points at, if there is one.
        other_controls: Further controls that could be chosen.
        renamed: See `Options.label_map`.
    """

    control: str
    kind: str
    scale: Scale
    fields: tuple[str, ...]
    aliases: dict[str, str] = field(default_factory=dict)
    badge_for: str | None = None
    other_controls: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """Return the question as it comes back from JSON."""
        lists = {"fields": list(self.fields), "other_controls": list(self.other_controls)}
        return asdict(self) | lists | {"scale": self.scale.to_json()}

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Question:
        """Read what `to_json` wrote."""
        typed: dict[str, Any] = {name: tuple(stored[name]) for name in ("fields", "other_controls")}
        typed["scale"] = Scale.from_json(stored["scale"])
        return cls(**(stored | typed))


@dataclass(frozen=True)
class Options:
    """A manager's choices for one project. None stands for the default.

    Attributes:
        min_votes: By default each task's own overlap.
        budget: The most votes that Dissent may ever ask for beyond the project's own plan.
        advise_only: Flag tasks, but reopen none.
        routing: Listen for missing voices, and ask particular people for them.
        reroute_after: How long one person has to answer such a request.
        release_after: How long someone may keep a task open before others are served it too.
        idle_after: How long someone may stay away before they leave the roster.
        label_map: For labels that the config no longer has, the label that their votes count
            as. If that is empty, they count as no vote.
        hold_model: Keep the serving model, however good a later one is.
    """

    control: str | None = None
    level: Level | None = None
    min_votes: int | None = None
    max_votes: int | None = None
    budget: int | None = None
    advise_only: bool = False
    retrain_votes: int | None = None
    retrain_schedule: str | None = None
    goal: Goal = Goal.LABEL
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

    def panel(self, project_overlap: int) -> int:
        """Return the most votes that a task may get."""
        default = max(USUAL_PANEL, self.min_votes or 0)
        return max(self.max_votes or default, project_overlap)

    @property
    def limit(self) -> int:
        """The budget in force."""
        return DEFAULT_BUDGET if self.budget is None else self.budget

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Options:
        """Read what `dataclasses.asdict` wrote."""
        options = cls(**stored)
        level = Level(options.level) if options.level else None
        return replace(options, level=level, goal=Goal(options.goal))
