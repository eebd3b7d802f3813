"""Answers that point at a part of the task: one of its own choices, or one side of a pair.

Such choices differ from task to task, so a label is a place among them.
"""

from collections.abc import Mapping
from typing import Any

from dissent.domain import Question
from dissent.domain.content import as_text
from dissent.domain.scale import members, set_label


def by_place(answer: Any, question: Question, data: Mapping[str, Any]) -> list[str]:
    """Return the places of what was chosen, or put into a ranker's buckets."""
    options = question.options_of(data)

    def places(chosen: Any) -> list[str]:
        names = map(as_text, chosen if isinstance(chosen, list) else [chosen] * bool(chosen))
        return [str(options.index(x) + 1) if x in options else f"option {x}" for x in names]

    if question.kind != "ranker":
        return places(answer)
    lists = answer if isinstance(answer, dict) else {}
    return [f"{name}: {x}" for name in question.buckets for x in places(lists.get(name))]


def chosen_by(label: str | None, question: Question, data: Mapping[str, Any]) -> str | None:
    """Return what a label points at: the data key that won a pair, or the task's own choices."""
    if label is None or question.scale.value(label) is None:
        return None
    if question.sides:
        return question.sides[question.scale.labels.index(label)]
    options = dict(enumerate(question.options_of(data), 1))

    def named(one: str) -> str:
        bucket, mark, place = one.rpartition(": ")
        return bucket + mark + options.get(int(place), f"(no option {place})")

    return set_label(map(named, members(label))) if question.scale.multiple else named(label)
