"""Turning a task's annotations, as Label Studio stores them, into votes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dissent.answers.authors import is_imported, overwriter
from dissent.answers.kinds import KINDS
from dissent.choices import GroundTruth
from dissent.domain import Question
from dissent.domain.content import as_text
from dissent.domain.scale import members
from dissent.names import REASON_CONTROL

LONGEST_REASON, LONGEST_LABEL = 2000, 1000


@dataclass(frozen=True)
class Answer:
    """One annotator's vote on a task. `raw` holds the control's values as they were submitted."""

    annotator: int
    label: str
    cast_at: float
    seconds: float | None
    ground_truth: bool
    raw: list[Any]
    reason: str


def _values(result: Any, control: str) -> list[dict[str, Any]]:
    items = (
        item for item in (result if isinstance(result, list) else []) if isinstance(item, dict)
    )
    values = (item.get("value") for item in items if item.get("from_name") == control)
    return [value for value in values if isinstance(value, dict)]


def read_label(result: Any, question: Question) -> str | None:
    """Return what an annotation's result says to the question, or None if it says nothing."""
    return KINDS[question.kind].read(_values(result, question.control), question)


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
    """Return each annotator's latest vote, and a count by cause of what was not a vote.

    An annotation that a colleague saved over holds that colleague's vote.
    """
    latest: dict[int, Answer] = {}
    ignored: Counter[str] = Counter()
    for annotation in sorted(annotations, key=lambda a: (_time(a), a["id"])):
        label = read_label(annotation.get("result"), question)
        author = overwriter(annotation) or annotation.get("completed_by")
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
            said = [value.get("text") for value in _values(annotation["result"], REASON_CONTROL)]
            raw, why = _values(annotation["result"], question.control), as_text(said).strip()
            cast = _time(annotation), seconds, is_truth
            latest[author] = Answer(author, label, *cast, raw, why[:LONGEST_REASON])
    return list(latest.values()), dict(ignored)


def reviewers_annotation(
    annotations: Sequence[Mapping[str, Any]], question: Question, task_created_at: str
) -> Mapping[str, Any] | None:
    """Return the annotation that gives a task its final label, and is no vote, if it has one.

    Marking one as ground truth unmarks the others, so several marks can only come from an import.
    """
    marked = [each for each in annotations if each.get("ground_truth")]
    if question.ground_truth is GroundTruth.VOTE or len(marked) != 1:
        return None
    if question.ground_truth is GroundTruth.REVIEWED and is_imported(marked[0], task_created_at):
        return None
    return marked[0] if read_answers(marked, question)[0] else None


def overwritten(annotations: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Return the author, the colleague and the time of each annotation that was saved over."""
    return [
        [each["completed_by"], editor, _time(each)]
        for each in annotations
        if each.get("completed_by") and (editor := overwriter(each))
    ]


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


def _time(annotation: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(annotation["updated_at"]).timestamp()
