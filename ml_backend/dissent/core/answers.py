"""Turning a task's annotations, as Label Studio stores them, into votes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dissent.core.limits import DEEPEST
from dissent.core.question import Question
from dissent.core.scale import members, set_label
from dissent.core.texts import Texts

BADGE_CONTROL = "dissent_disagreement"
"""The read-only control that shows the prediction. It is never a vote."""
REASON_CONTROL = "dissent_why"
"""The text area in which an annotator may say why."""
LONGEST_REASON, LONGEST_LABEL = 2000, 1000
VALUE_KEYS = {
    "choices": "choices",
    "rating": "rating",
    "number": "number",
    "pairwise": "selected",
    "taxonomy": "taxonomy",
}
"""For each supported control, the key of a result's `value` that holds the answer."""
PATH_MARK = " > "
"""Joins the steps of a path in a taxonomy."""


@dataclass(frozen=True)
class Answer:
    """One annotator's vote on a task."""

    annotator: int
    label: str
    cast_at: float
    seconds: float | None
    ground_truth: bool
    reason: str = ""


def read_texts(data: Mapping[str, Any], fields: Sequence[str]) -> Texts:
    """Return a task's texts. A missing field is empty, and `a.b` looks inside `a`.

    >>> read_texts({"post": {"title": "Hi"}, "n": 3}, ["post.title", "n", "absent"])
    ('Hi', '3', '')
    """
    return tuple(_as_text(_look_up(data, name)) for name in fields)


def _look_up(data: Mapping[str, Any], name: str) -> Any:
    if name in data:
        return data[name]
    value: Any = data
    for step in name.replace("[", ".").replace("]", "").split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _as_text(value: Any, depth: int = 0) -> str:
    if value is None or isinstance(value, str) or depth > DEEPEST:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):
        return "\n".join(_as_text(item, depth + 1) for item in value)
    if isinstance(value, dict):  # A turn of a dialogue.
        return ": ".join(_as_text(item, depth + 1) for item in value.values())
    return json.dumps(value)


def spell(answer: Any, kind: str, *, multiple: bool = False) -> str | None:
    """Return a control's answer as a label, or None if it was left blank or cleared.

    >>> spell([["Food", "Soup"], ["Drink"]], "taxonomy", multiple=True)
    '["Drink", "Food > Soup"]'
    """
    if multiple and answer:
        chosen = answer if isinstance(answer, list) else [answer]
        return set_label(
            PATH_MARK.join(map(str, x)) if isinstance(x, list) else str(x) for x in chosen
        )
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if answer in (None, "", []) or (kind, answer) in (("rating", 0), ("pairwise", "none")):
        return None
    if isinstance(answer, float) and answer.is_integer():
        answer = int(answer)
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def read_label(result: Any, question: Question) -> str | None:
    """Return what an annotation's result says to the question, or None if it says nothing."""
    kind, multiple = question.kind, question.scale.multiple
    for item in result if isinstance(result, list) else []:
        if isinstance(item, dict) and item.get("from_name") == question.control:
            value = item.get("value")
            answer = value.get(VALUE_KEYS[kind]) if isinstance(value, dict) else None
            if label := spell(answer, kind, multiple=multiple):
                return (
                    label if question.scale.value(label) is not None else _aliased(label, question)
                )
    return None


def _aliased(label: str, question: Question) -> str | None:
    """An annotation may hold a label from before a renaming, or a choice's displayed text."""
    names = question.aliases | question.renamed
    if not question.scale.multiple:
        return names.get(label, label) or None
    chosen = [
        each if each in question.scale.labels else names.get(each, each) for each in members(label)
    ]
    return set_label(filter(None, chosen)) if any(chosen) else None


def unknown_labels(annotations: Sequence[Mapping[str, Any]], question: Question) -> dict[str, int]:
    """Count the labels that the config lacks, in what would else be someone's latest vote."""
    latest = {
        annotation["completed_by"]: label
        for annotation in sorted(annotations, key=lambda a: (_time(a), a["id"]))
        if annotation.get("completed_by") is not None and not annotation.get("was_cancelled")
        if (label := read_label(annotation.get("result"), question))
    }
    scale = question.scale
    unknown = [label for label in latest.values() if scale.value(label) is None]
    if scale.multiple:
        unknown = [x for label in unknown for x in members(label) if x not in scale.labels]
    return dict(Counter(label[:LONGEST_LABEL] for label in unknown))


def read_answers(
    annotations: Sequence[Mapping[str, Any]], question: Question
) -> tuple[list[Answer], dict[str, int]]:
    """Return each annotator's latest vote, and a count by cause of what was not a vote."""
    latest: dict[int, Answer] = {}
    ignored: Counter[str] = Counter()
    for annotation in sorted(annotations, key=lambda a: (_time(a), a["id"])):
        label = read_label(annotation.get("result"), question)
        author = annotation.get("completed_by")
        if annotation.get("was_cancelled"):
            ignored["skipped"] += 1
        elif author is None:
            ignored["deleted_author"] += 1
        elif label is None:
            ignored["empty"] += 1
        elif question.scale.value(label) is None:
            ignored["unknown_label"] += 1
        else:
            if author in latest:
                ignored["superseded"] += 1
            seconds, is_truth = annotation.get("lead_time"), bool(annotation.get("ground_truth"))
            reason = _reason(annotation["result"])
            latest[author] = Answer(author, label, _time(annotation), seconds, is_truth, reason)
    return list(latest.values()), dict(ignored)


def worked_at(annotation: Mapping[str, Any], creator: int | None) -> tuple[float, bool] | None:
    """Return when an annotation shows its author at work, and whether it was imported.

    A reviewer's ground truth shows no such work. Nor does an import that is credited to the
    project's creator, as those are that name nobody.
    """
    author = annotation.get("completed_by")
    imported = annotation.get("updated_by") != author
    if author is None or (author == creator if imported else annotation.get("ground_truth")):
        return None
    return _time(annotation), imported


def _reason(result: list[Any]) -> str:
    values = (
        item.get("value")
        for item in result
        if isinstance(item, dict) and item.get("from_name") == REASON_CONTROL
    )
    said = [value.get("text") for value in values if isinstance(value, dict)]
    return _as_text(said).strip()[:LONGEST_REASON]


def _time(annotation: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(annotation["updated_at"]).timestamp()
