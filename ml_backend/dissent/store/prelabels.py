"""The pre-labels that a project's tasks have in Label Studio."""

from dataclasses import replace

import numpy as np

from dissent.domain import Corpus, Question, Votes
from dissent.domain.prelabels import PreLabels
from dissent.store import tables
from dissent.store.database import Transaction


def with_prelabels(db: Transaction, corpus: Corpus, question: Question, **these: object) -> Corpus:
    """Return some tasks of a project with their pre-labels for a question, if they have any."""
    fields = "task_id", "labels", "ids"
    if not (stored := db.values(tables.PRELABELS, *fields, question=question.control, **these)):
        return corpus
    number, scale = {int(i): place for place, i in enumerate(corpus.task_ids)}, question.scale
    stored = [row for row in stored if row.task_id in number]
    values = {x: scale.value(x) for x in {x for row in stored for x in row.labels.values()}}
    rows = (
        (number[row.task_id], model, value)
        for row in stored
        for model, label in row.labels.items()
        if (value := values[label]) is not None
    )
    labels = replace(Votes.from_rows(rows, len(number)), labels=scale.names(values))
    ids, prefilled = {row.task_id: set(row.ids) for row in stored}, np.zeros(len(number), bool)
    for i, began, named in db.values(tables.TASKS, "task_id", "started_from", "prefilled", **these):
        if i in ids:
            prefilled[number[i]] = question.control in named or not ids[i].isdisjoint(began)
    return replace(corpus, prelabels=PreLabels(labels, prefilled))
