"""What the store keeps of final labels and known answers. Times are Unix seconds."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from dissent.choices import Ruling


class Origin(StrEnum):
    """Where a known answer comes from."""

    ANNOTATION = "a ground-truth annotation"
    DATA = "the task's data"
    IMPORT = "an imported vote that is marked as ground truth"
    REVIEW = "a final label"
    FILE = "a file"
    CONSENSUS = "a clear consensus"


READABLE = (Origin.ANNOTATION, Origin.DATA, Origin.IMPORT)
"""Annotators can find these in Label Studio, whatever Dissent does."""


@dataclass(frozen=True)
class Truth:
    """What Label Studio holds as a task's right answer. One from its data may be no valid label."""

    label: str
    origin: Origin
    author: int | None = None
    at: float = 0.0


@dataclass(frozen=True)
class Decision:
    """A reviewer's word on a task. Once it is undone, the `ruling` is None.

    Attributes:
        revision: It grows with every change, so that nobody replaces what they have not seen.
            It is 0 for a ground-truth annotation.
        before: The fields of the decision that this one replaced.
    """

    ruling: Ruling | None
    label: str | None = None
    note: str = ""
    reviewer: str = ""
    at: float = 0.0
    revision: int = 0
    before: dict[str, Any] = field(default_factory=dict)

    def shown(self) -> dict[str, Any]:
        """Return its own fields, for a page or a program."""
        return {name: value for name, value in vars(self).items() if name != "before"}


@dataclass(frozen=True)
class KnownAnswer:
    """Votes from before `since` helped to find it, so they are not scored against it."""

    label: str
    origin: Origin
    since: float = 0.0


@dataclass(frozen=True)
class Check:
    """A task that is or was served to test people, from `since` on.

    Attributes:
        voters: Who had seen it by then. Their answers stay votes.
        takers: Who has seen it as a check. Their answers are not votes.
    """

    voters: list[int]
    takers: list[int]
    since: float
    in_use: bool = True
