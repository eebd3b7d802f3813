"""Labels that do not come from the votes: a reviewer's, or known answers."""

from typing import NamedTuple

import numpy as np

from dissent.choices import Ruling
from dissent.files.dataset import DataSet
from dissent.planning.flags import RULED, Reason
from dissent.store.review import final_labels, known_answers
from dissent.store.review_records import Decision
from dissent.store.tasks import Ids, StoredTasks

CONSENSUS, REVIEW, GROUND_TRUTH, KNOWN = "consensus", "review", "ground_truth", "known_answer"
NOT_APPLICABLE = "not_applicable"
SOURCES = {
    NOT_APPLICABLE: "none, as the task's other answers would not show the question",
    CONSENSUS: "the consensus of its votes",
    REVIEW: "a reviewer's final label",
    GROUND_TRUTH: "a ground-truth annotation",
    KNOWN: "a known answer",
    str(Ruling.AMBIGUOUS): "none, as a reviewer found it ambiguous; use its shares",
    str(Ruling.DROPPED): "none, as a reviewer dropped it",
}


class Verdict(NamedTuple):
    """A task's label, and which of the `SOURCES` it has. `reason` replaces that of its flag."""

    label: str | None
    source: str
    reason: Reason | None = None
    reviewer: str | None = None
    at: float | None = None
    note: str | None = None


def _reviewed(each: Decision) -> Verdict:
    assert each.ruling
    source = str(each.ruling) if each.label is None else REVIEW if each.revision else GROUND_TRUTH
    return Verdict(
        each.label, source, RULED[each.ruling], each.reviewer, each.at, each.note or None
    )


def of_project(stored: StoredTasks, task_ids: Ids = None) -> dict[str, Verdict]:
    """Return a project's verdicts, by task id."""
    known, finals = known_answers(stored, task_ids), final_labels(stored, task_ids)
    found = {str(i): Verdict(each.label, KNOWN) for i, each in known.items()}
    return found | {str(i): _reviewed(each) for i, each in finals.items()}


def of_file(data: DataSet) -> dict[str, Verdict]:
    """Return a file's verdicts, by task id."""
    ids, gold = data.corpus.task_ids, np.zeros(0) if data.gold is None else data.gold
    known = ((task, float(gold[task])) for task in np.flatnonzero(~np.isnan(gold)))
    found = {ids[t]: Verdict(data.gold_labels.get(v, f"{v:.15g}"), KNOWN) for t, v in known}
    for task, (value, reviewer) in data.finals.items():
        label = data.corpus.votes.label(value)
        found[ids[task]] = Verdict(label, GROUND_TRUTH, Reason.DECIDED, reviewer)
    return found
