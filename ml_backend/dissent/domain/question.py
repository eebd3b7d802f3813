"""What a project asks its annotators."""

from dataclasses import dataclass, field

from dissent.choices import GroundTruth
from dissent.domain.scale import Scale


@dataclass(frozen=True)
class Question:
    """The control whose answers are votes, and the texts that they are about.

    Attributes:
        kind: The control's tag, in lower case.
        fields: The keys of the task data that hold the texts.
        aliases: The label that stands for each choice's displayed text, where they differ.
        badge_for: The object that the read-only disagreement control points at, if there is one.
        other_controls: Further controls that could be chosen.
        renamed: See `Options.label_map`. The next two are `Options` too.
        prompt: The heading above the control.
    """

    control: str
    kind: str
    scale: Scale
    fields: tuple[str, ...]
    aliases: dict[str, str] = field(default_factory=dict)
    badge_for: str | None = None
    other_controls: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)
    ground_truth: GroundTruth = GroundTruth.REVIEWED
    answer_key: str | None = None
    prompt: str = field(default="", compare=False)
