"""One thing that a project asks its annotators."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dissent.choices import GroundTruth
from dissent.domain.content import Medium, as_text, look_up
from dissent.domain.scale import Scale

MOST_PLACES = 200


@dataclass(frozen=True)
class Condition:
    """A question is shown if a `control`, or with None any, has one of some `labels`, or any."""

    control: str | None = None
    labels: tuple[str, ...] = ()
    negated: bool = False

    def holds(self, chosen: Collection[str]) -> bool:
        """Say whether it is met, given what was chosen in its control."""
        is_met = any(label in chosen for label in self.labels) if self.labels else bool(chosen)
        return is_met != self.negated

    def describe(self) -> str:
        """Return it in words."""
        answer = " or ".join(map(repr, self.labels)) or "answered"
        return f"{self.control or 'any question'} is {'not ' * self.negated}{answer}"


@dataclass(frozen=True)
class Question:
    """A control whose answers are votes, and the content that they are about.

    Attributes:
        kind: The control's tag, in lower case.
        fields: The keys of the task data that hold the content, each of one of the `media`.
        aliases: The label that stands for each choice's displayed text, where they differ.
        badge_for: The object that the read-only disagreement control points at, if there is one.
        renamed: See `Options.label_map`. The next two are `Options` too.
        prompt: The heading above the control.
        shown_when: All of these must hold for annotators to see it.
        counts_blank: In this multi-select, ticking nothing is an answer.
        options: The data keys that hold its choices, if each task has its own. The labels are then
            their places: 1, 2, 3.
        buckets: A ranker's. Each label is then a bucket and a place. Without, it gives an order.
        sides: The data keys that a pairwise control compares.
    """

    control: str
    kind: str
    scale: Scale
    fields: tuple[str, ...]
    aliases: dict[str, str] = field(default_factory=dict)
    badge_for: str | None = None
    renamed: dict[str, str] = field(default_factory=dict)
    ground_truth: GroundTruth = GroundTruth.REVIEWED
    answer_key: str | None = None
    prompt: str = field(default="", compare=False)
    media: tuple[Medium, ...] = ()
    shown_when: tuple[Condition, ...] = ()
    counts_blank: bool = False
    options: tuple[str, ...] = ()
    buckets: tuple[str, ...] = ()
    sides: tuple[str, ...] = ()

    def options_of(self, data: Mapping[str, Any]) -> list[str]:
        """Return a task's own choices, as Label Studio stores them once they are chosen."""
        values = (look_up(data, key) for key in self.options)
        items = [x for value in values for x in (value if isinstance(value, list) else [value])]
        keys = ("id",) if self.kind == "ranker" else ("alias", "value")
        return [
            as_text(next((x[k] for k in keys if k in x), None) if isinstance(x, dict) else x)
            for x in items[:MOST_PLACES]
        ]

    @property
    def places(self) -> int:
        """How many of a task's own choices it has labels for."""
        return len(self.scale.labels) // max(len(self.buckets), 1) if self.options else 0

    def with_places(self, places: int) -> "Question":
        """Return the question with labels for at least so many of a task's own choices."""
        if not self.options or places <= self.places:
            return self
        names = [f"{bucket}: " for bucket in self.buckets] or [""]
        labels = tuple(f"{name}{place + 1}" for name in names for place in range(places))
        return replace(self, scale=replace(self.scale, labels=labels))
