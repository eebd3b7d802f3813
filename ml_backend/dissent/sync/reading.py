"""Turning a task, as Label Studio gives it, into what the store keeps."""

from typing import Any, NamedTuple

from dissent.answers import annotations
from dissent.answers.typed import typed_label
from dissent.choices import GroundTruth
from dissent.domain import Question
from dissent.domain.content import as_text, read_texts, searchable, storable
from dissent.files.columns import GOLD, TRUTH, column_key
from dissent.limits import LONGEST_TEXT
from dissent.names import COLUMNS
from dissent.store.records import OwnData, Task, Vote
from dissent.store.review_records import Origin, Truth
from dissent.studio.tasks import StudioTask

LONGEST_ATTRIBUTE = 100


class Read(NamedTuple):
    """One task."""

    task: Task
    votes: list[Vote]
    own_data: OwnData
    truth: Truth | None


def as_stored(task: StudioTask, skip_queue: str, question: Question) -> Read:
    """Read a task under a question."""
    reviewed = annotations.reviewers_annotation(task.annotations, question, task.created_at)
    others = [each for each in task.annotations if each is not reviewed]
    answers, ignored = annotations.read_answers(others, question)
    texts = [text[:LONGEST_TEXT] for text in read_texts(task.data, question.fields)]
    unknown = annotations.unknown_labels(others, question) if "unknown_label" in ignored else {}
    own = {k: v for k, v in task.data.items() if k not in COLUMNS and k not in question.fields}
    plain = {name: str(v) for name, v in own.items() if isinstance(v, str | int | float)}
    kept = Task(
        overlap=task.overlap,
        is_labeled=task.is_labeled,
        taken=task.taken(skip_queue),
        finishers=task.finishers(skip_queue),
        blocking=task.blocking(skip_queue),
        seen_by=task.seen_by(skip_queue),
        texts=texts,
        stamp=task.stamp,
        ignored=ignored | ({"final_label": 1} if reviewed else {}),
        columns={name: task.data[name] for name in COLUMNS if name in task.data},
        attributes={name: v for name, v in plain.items() if len(v) <= LONGEST_ATTRIBUTE},
        reasons={str(answer.annotator): answer.reason for answer in answers if answer.reason},
        search=searchable(texts),
        created_at=task.created_at,
        unknown_labels=unknown,
        overwritten=annotations.overwritten(task.annotations),
    )
    votes = [Vote(task.id, **{k: v for k, v in vars(a).items() if k != "reason"}) for a in answers]
    if reviewed:
        [[final], _] = annotations.read_answers([reviewed], question)
        truth = Truth(final.label, Origin.ANNOTATION, final.annotator, final.cast_at)
        return Read(kept, votes, OwnData(own), truth)
    return Read(kept, votes, OwnData(own), _in_data(own, question) or _imported(votes, question))


def _in_data(data: dict[str, Any], question: Question) -> Truth | None:
    if not data:
        return None
    values = {column_key(name): value for name, value in data.items()}
    keys = [column_key(question.answer_key)] if question.answer_key else (*GOLD, *TRUTH)
    given = next((values[key] for key in keys if key in values), None)
    if not (text := as_text(given).strip()):
        return None
    return Truth(storable(typed_label(given, question) or text[:LONGEST_ATTRIBUTE]), Origin.DATA)


def _imported(votes: list[Vote], question: Question) -> Truth | None:
    marked = [vote for vote in votes if vote.ground_truth]
    if question.ground_truth is GroundTruth.VOTE or len(marked) != 1:
        return None
    return Truth(storable(marked[0].label), Origin.IMPORT, marked[0].annotator)
