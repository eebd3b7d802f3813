"""A project's final labels and known answers, wherever each was given."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dissent.annotators.known import Marks, marks_of
from dissent.answers.typed import typed_label
from dissent.choices import Ruling
from dissent.store.people import emails, name_of
from dissent.store.review_records import Decision, KnownAnswer, Origin
from dissent.store.tasks import Ids, StoredTasks, as_corpus

Known = Mapping[str, Mapping[int, KnownAnswer]]
"""Known answers, by question and task."""


def final_labels(stored: StoredTasks, task_ids: Ids = None) -> dict[int, Decision]:
    """Return the decisions in force. One made in Dissent goes before a ground-truth annotation."""
    question, truths = (
        stored.project.question,
        stored.truths.read(task_ids, origin=Origin.ANNOTATION),
    )
    names = emails(stored.home) if truths else {}
    found = {
        i: Decision(Ruling.LABEL, each.label, "", name_of(each.author or 0, names), each.at)
        for i, each in truths.items()
    }
    for i, each in stored.decisions.read(task_ids, ruling=list(Ruling)).items():
        renamed = each.label and question.renamed and typed_label(each.label, question)
        found[i] = replace(each, label=renamed) if renamed else each
    return found


def known_answers(
    stored: StoredTasks, task_ids: Ids = None, *, imported: bool = False
) -> dict[int, KnownAnswer]:
    """Return those that are on the scale. A final label corrects one, or takes it away.

    The `imported` ones may be ordinary votes, so nobody is tested on them.
    """
    origins = [Origin.ANNOTATION, Origin.DATA, *[Origin.IMPORT] * imported]
    truths = stored.truths.read(task_ids, origin=origins)
    given = {i: KnownAnswer(each.label, each.origin) for i, each in truths.items()}
    given |= stored.known.read(task_ids)
    finals, question, found = final_labels(stored, task_ids), stored.project.question, {}
    labels = {each.label for each in finals.values()} | {each.label for each in given.values()}
    valid = {label: typed_label(label, question) for label in labels if label is not None}
    for i, each in given.items():
        label = finals[i].label if i in finals else each.origin is not Origin.REVIEW and each.label
        if label and (label := valid[label]):
            found[i] = replace(each, label=label)
    return found


def known_by_question(stored: StoredTasks) -> Known:
    """Return `known_answers` for each of a project's questions."""
    return {each.project.question.control: known_answers(each) for each in stored.each()}


def marks(
    stored: StoredTasks, known: Mapping[int, KnownAnswer], *, checks_only: bool = False
) -> Marks:
    """Return how everyone did on some known answers, by user id."""
    question, takers = stored.project.question, stored.checks.field("takers")
    answers = [
        (each.task_id, each.annotator, each.label, each.cast_at, each.seconds, False)
        for each in stored.answers(known)
        for answer in [known[each.task_id]]
        if each.annotator in takers.get(each.task_id, ())
        or not (checks_only or each.cast_at < answer.since)
        if not (each.ground_truth and answer.origin is Origin.IMPORT)
    ]
    corpus = as_corpus(question, [(i, question.fields) for i in known], answers)
    right = np.array([question.scale.value(each.label) for each in known.values()], dtype=float)
    labels = question.scale.names(each.label for each in known.values())
    return marks_of(corpus.votes, right, question.scale, labels)
