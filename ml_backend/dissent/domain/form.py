"""What a label config shows and asks: its content, its questions and its comment fields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from dissent.domain.content import Content
from dissent.domain.parts import Part
from dissent.domain.question import Question


class Use(NamedTuple):
    """What Dissent makes of a control. `why` is empty for a question that it can use whole.

    Its `target` is the object that it points at, which shows the data key `field`.
    """

    control: str
    is_question: bool
    why: str = ""
    tag: str = ""
    target: str = ""
    field: str = ""


@dataclass(frozen=True)
class Form:
    """One annotation answers all of it.

    Attributes:
        questions: Those that votes are spent on.
        parts: The content, in the order in which it is shown.
        comments: The controls that take free text.
        controls: Every control, used or not.
    """

    questions: tuple[Question, ...] = ()
    parts: tuple[Part, ...] = ()
    comments: tuple[str, ...] = ()
    controls: tuple[Use, ...] = ()

    def content(self, data: Mapping[str, Any]) -> Content:
        """Return a task's content, in the order of the questions' `fields`."""
        parts = {part.field: part for part in self.parts}
        fields = self.questions[0].fields
        return tuple(parts.get(name, Part(name)).text(data) for name in fields)

    def fitting(self, data: Mapping[str, Any]) -> "Form":
        """Return the form with a label for each of the options that a task brings."""
        grown = tuple(each.with_places(len(each.options_of(data))) for each in self.questions)
        return self if grown == self.questions else replace(self, questions=grown)
