"""Turning a task's annotations, as Label Studio stores them, into votes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from dissent.answers.authors import author_of, is_copied, is_imported, overwriter
from dissent.answers.kinds import kind_of
from dissent.answers.spelling import values_in
from dissent.choices import GroundTruth
from dissent.domain import Question
from dissent.domain.content import as_text

LONGEST_COMMENT, LONGEST_LABEL = 20_000, 1000
_FROM_A_PREDICTION = ("prediction", "prediction-changed")


@dataclass(frozen=True)
class Answer:
    """One annotator's vote on a task. `raw` holds the control's values as they were submitted."""

    annotator: int
    label: str
    cast_at: float
    seconds: float | None
    ground_truth: bool
    raw: list[Any]


def _ticked(result: Any, control: str | None) -> list[str]:
    """Return the choices made in a control. Of a path in a taxonomy, each step counts."""
    chosen = (value.get("choices") or value.get("taxonomy") for value in values_in(result, control))
    return [line for each in chosen for line in as_text(each).splitlines()]


def is_shown(result: Any, question: Question) -> bool:
    """Say whether an annotation's other answers made the editor show a question."""
    return all(each.holds(_ticked(result, each.control)) for each in question.shown_when)


class Answers(NamedTuple):
    """A task's annotations, read under one question.

    Attributes:
        ignored: How many are not votes, by cause.
        unknown_labels: How many would be someone's vote, by the label that the config lacks.
    """

    votes: list[Answer]
    ignored: dict[str, int]
    unknown_labels: dict[str, int]


def read_answers(
    annotations: Sequence[Mapping[str, Any]], question: Question, data: Mapping[str, Any]
) -> Answers:
    """Return each annotator's latest vote on a task that has some data."""
    latest: dict[int, Answer] = {}
    ignored: Counter[str] = Counter()
    unknown, scale = dict[int, str](), question.scale
    for annotation in sorted(annotations, key=lambda a: (_time(a), a["id"])):
        result, author = annotation.get("result"), author_of(annotation)
        raw = kind_of(question.scale).submitted(result, question)
        if annotation.get("was_cancelled"):
            ignored["skipped"] += 1
        elif author is None:
            ignored["deleted_author"] += 1
        elif is_copied(annotation):
            ignored["model_labelled"] += 1
        elif not is_shown(result, question):
            ignored["not_shown"] += 1
            ignored["superseded"] += latest.pop(author, None) is not None
        elif (label := kind_of(question.scale).read(raw, question, data)) is None:
            ignored["empty"] += 1
        elif scale.value(label) is None:
            ignored["unknown_label"] += 1
            unknown[author] = label
        else:
            ignored["superseded"] += author in latest
            unknown.pop(author, None)
            seconds, is_truth = annotation.get("lead_time"), bool(annotation.get("ground_truth"))
            latest[author] = Answer(author, label, _time(annotation), seconds, is_truth, raw)
    lacking = (each for label in unknown.values() for each in scale.lacks(label))
    counted = Counter(label[:LONGEST_LABEL] for label in lacking)
    return Answers(list(latest.values()), dict(+ignored), dict(counted))


def read_prelabel(result: Any, question: Question, data: Mapping[str, Any]) -> str | None:
    """Return the label that a prediction gives a question, if it gives a valid one."""
    raw = kind_of(question.scale).submitted(result, question)
    label = kind_of(question.scale).read(raw, question, data) if raw else None
    return None if label is None or question.scale.value(label) is None else label


def prefilled(annotations: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the controls in which some answer says that it came from a prediction."""
    results = (each.get("result") for each in annotations if not is_copied(each))
    items = (x for result in results if isinstance(result, list) for x in result)
    found = (x for x in items if isinstance(x, dict) and x.get("origin") in _FROM_A_PREDICTION)
    return sorted({str(each.get("from_name"))[:LONGEST_LABEL] for each in found})


def started_from(annotations: Sequence[Mapping[str, Any]]) -> list[int]:
    """Return the ids of the predictions that people were given with a task."""
    own = (each for each in annotations if not (is_copied(each) or each.get("was_cancelled")))
    return sorted({each["parent_prediction"] for each in own if each.get("parent_prediction")})


def read_comments(
    annotations: Sequence[Mapping[str, Any]], controls: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Return what each person last wrote in some text areas, by their user id and by control."""
    found = {}
    for annotation in sorted(annotations, key=lambda a: (_time(a), a["id"])) if controls else ():
        if not annotation.get("was_cancelled") and (author := author_of(annotation)) is not None:
            values = {name: values_in(annotation.get("result"), name) for name in controls}
            said = {name: as_text([x.get("text") for x in each]) for name, each in values.items()}
            found[str(author)] = {
                k: v.strip()[:LONGEST_COMMENT] for k, v in said.items() if v.strip()
            }
    return {author: said for author, said in found.items() if said}


def reviewers_annotation(
    annotations: Sequence[Mapping[str, Any]], rule: GroundTruth, task_created_at: str
) -> Mapping[str, Any] | None:
    """Return the annotation that gives a task its final labels, and is no vote, if it has one.

    Marking one as ground truth unmarks the others, so several marks can only come from an import.
    """
    marked = [each for each in annotations if each.get("ground_truth")]
    if rule is GroundTruth.VOTE or len(marked) != 1:
        return None
    if rule is GroundTruth.REVIEWED and is_imported(marked[0], task_created_at):
        return None
    return marked[0]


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
    if author is None or is_copied(annotation):
        return None
    if author == creator if imported else annotation.get("ground_truth"):
        return None
    return _time(annotation), imported


def _time(annotation: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(annotation["updated_at"]).timestamp()
