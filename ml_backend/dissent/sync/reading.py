"""Turning a task, as Label Studio gives it, into what the store keeps."""

from typing import Any, NamedTuple

from dissent.answers import annotations
from dissent.answers.typed import typed_label
from dissent.choices import GroundTruth
from dissent.domain import Form, Question
from dissent.domain.content import as_text, searchable, storable
from dissent.domain.encoding import Medium, with_media
from dissent.files.columns import column_key, known_answer_keys
from dissent.limits import LONGEST_TEXT
from dissent.names import is_our_column
from dissent.store.records import OwnData, Task, Vote
from dissent.store.review_records import Origin, Truth
from dissent.studio.tasks import StudioTask

LONGEST_ATTRIBUTE, LONGEST_SEARCHED_ADDRESS = 100, 300


class Read(NamedTuple):
    """One task. Its votes and truths are by question."""

    task: Task
    votes: dict[str, list[Vote]]
    own_data: OwnData
    truths: dict[str, Truth]


def as_stored(task: StudioTask, skip_queue: str, form: Form) -> Read:
    """Read a task under a form."""
    first, data = form.questions[0], task.data
    texts = [text[:LONGEST_TEXT] for text in form.content(data)]
    reviewed = annotations.reviewers_annotation(
        task.annotations, first.ground_truth, task.created_at
    )
    others = [each for each in task.annotations if each is not reviewed]
    options = {key for question in form.questions for key in question.options}
    own = {
        name: value
        for name, value in data.items()
        if not is_our_column(name)
        and (name not in first.fields or name in options or isinstance(value, list | dict))
    }
    plain = {name: str(v) for name, v in own.items() if isinstance(v, str | int | float)}
    votes, truths, ignored, unknown = {}, {}, {}, {}
    for question in form.questions:
        name, read = question.control, annotations.read_answers(others, question, data)
        votes[name] = [Vote(task.id, **vars(answer)) for answer in read.votes]
        ignored[name] = read.ignored | ({"final_label": 1} if reviewed else {})
        unknown[name] = read.unknown_labels
        finals = annotations.read_answers([reviewed] if reviewed else [], question, data).votes
        found = (Truth(x.label, Origin.ANNOTATION, x.annotator, x.cast_at) for x in finals)
        given = next(found, None) or _in_data(own, question, is_first=question is first)
        if truth := given or _imported(votes[name], question):
            truths[name] = truth
    words = [
        value if medium is Medium.TEXT else value[:LONGEST_SEARCHED_ADDRESS]
        for medium, value in with_media(texts, first.media)
    ]
    kept = Task(
        overlap=task.overlap,
        is_labeled=task.is_labeled,
        taken=task.taken(skip_queue),
        finishers=task.finishers(skip_queue),
        blocking=task.blocking(skip_queue),
        seen_by=task.seen_by(skip_queue),
        texts=texts,
        stamp=task.stamp,
        ignored={name: causes for name, causes in ignored.items() if causes},
        columns={name: value for name, value in data.items() if is_our_column(name)},
        attributes={name: v for name, v in plain.items() if len(v) <= LONGEST_ATTRIBUTE},
        comments=annotations.read_comments(others, form.comments),
        search=searchable(words),
        created_at=task.created_at,
        unknown_labels={name: labels for name, labels in unknown.items() if labels},
        overwritten=annotations.overwritten(task.annotations),
        started_from=annotations.started_from(task.annotations),
        prefilled=[name for name in annotations.prefilled(task.annotations) if name in votes],
    )
    return Read(kept, votes, OwnData(own), truths)


def _in_data(data: dict[str, Any], question: Question, *, is_first: bool) -> Truth | None:
    if not data:
        return None
    values = {column_key(name): value for name, value in data.items()}
    keys = known_answer_keys(question.answer_key, question.control, is_first=is_first)
    given = next((values[key] for key in keys if key in values), None)
    if not (text := as_text(given).strip()) and not (given == [] and question.counts_blank):
        return None
    return Truth(storable(typed_label(given, question) or text[:LONGEST_ATTRIBUTE]), Origin.DATA)


def _imported(votes: list[Vote], question: Question) -> Truth | None:
    marked = [vote for vote in votes if vote.ground_truth]
    if question.ground_truth is GroundTruth.VOTE or len(marked) != 1:
        return None
    return Truth(storable(marked[0].label), Origin.IMPORT, marked[0].annotator)
