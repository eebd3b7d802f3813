"""Giving tasks their final label, and taking that back."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from dissent.answers.labels import as_label
from dissent.answers.typed import valid_label
from dissent.choices import Ruling
from dissent.domain import Question, Scale
from dissent.domain.content import storable
from dissent.errors import ConflictError, DissentError, Option
from dissent.planning.flags import Flag
from dissent.store import jobs
from dissent.store.records import Project
from dissent.store.review import final_labels
from dissent.store.review_records import Decision, KnownAnswer, Origin
from dissent.store.tasks import StoredTasks
from dissent.structured.structures import in_brief
from dissent.text import when

LONGEST_NOTE, LONGEST_NAME = 2000, 100


@dataclass(frozen=True)
class Proposal:
    """A decision that someone wants to make.

    Attributes:
        label: For the ruling `label`. None accepts the consensus.
        seen: The revision of the task's decision that they know of, if any.
        is_known: The label is to be a known answer too.
    """

    task_id: int
    ruling: Ruling = Ruling.LABEL
    label: str | None = None
    note: str = ""
    seen: int | None = None
    is_known: bool = False


def in_words(decision: Decision, scale: Scale) -> str:
    """Return what was decided."""
    if decision.label is None:
        return str(decision.ruling)
    return repr(
        in_brief(decision.label, scale.structure)[:LONGEST_NAME]
        if scale.structure
        else decision.label
    )


def reviewer_named(name: str) -> str:
    """Return a reviewer's name as it is recorded."""
    if not (0 < len(name := " ".join(name.split())) <= LONGEST_NAME and name.isprintable()):
        raise DissentError(f"A reviewer needs a name of at most {LONGEST_NAME} characters.")
    return name


def _label(asked: Proposal, consensus: str | None, question: Question) -> str | None:
    if len(asked.note) > LONGEST_NOTE:
        raise DissentError(f"A note can have {LONGEST_NOTE:,} characters at most.")
    if asked.ruling is not Ruling.LABEL:
        if asked.label or asked.is_known:
            raise DissentError(f"Task {asked.task_id} cannot be {asked.ruling} and have a label.")
        return None
    if not (given := consensus if asked.label is None else asked.label):
        raise DissentError(f"Task {asked.task_id} needs a label.")
    return valid_label(given, question, asked.task_id)


def _refuse_unseen(task_id: int, current: Decision, seen: int | None, scale: Scale) -> None:
    if seen != current.revision:
        raise ConflictError(
            f"Nothing was changed. {current.reviewer} decided task {task_id} at "
            f"{when(current.at)}: {in_words(current, scale)}."
        )


def decide(
    stored: StoredTasks, asked: Sequence[Proposal], reviewer: str, *, force: bool = False
) -> list[Decision]:
    """Record all of some decisions, or none. With `force`, they replace any that were not seen.

    They are about the question in view, except that a task is dropped with all its questions.
    """
    ids, question = [each.task_id for each in asked], stored.project.question
    stored.require(ids)
    if len(set(ids)) < len(ids):
        raise DissentError("A task is named twice.")
    consensus, reviewer = stored.assessments.field("consensus", ids), reviewer_named(reviewer)
    cast = stored.labels(ids).items()
    suggested = {i: as_label(consensus.get(i), labels, question.scale) for i, labels in cast}
    labels = [_label(each, suggested[each.task_id], question) for each in asked]
    with stored.home.lock(f"review-{stored.project.id}"):
        now, made, known, current = time.time(), {}, {}, final_labels(stored, ids)
        for each, label in zip(asked, labels, strict=True):
            if (i := each.task_id) in current and not force:
                _refuse_unseen(i, current[i], each.seen, question.scale)
            made[i] = Decision(each.ruling, label, storable(each.note.strip()), reviewer, now)
            if each.is_known and label:
                known[i] = KnownAnswer(label, Origin.REVIEW, now)
        stored.known.write(known)  # First, so that no sync shows such a label in between.
        for other in _other_questions(stored):
            _take_back(other, other.decisions.read(ids, ruling=Ruling.DROPPED))
            _record(other, {i: x for i, x in made.items() if x.ruling is Ruling.DROPPED})
        recorded = _record(stored, made)
    jobs.request(stored.home, jobs.Kind.SYNC, stored.project.id)
    return recorded


def _other_questions(stored: StoredTasks) -> list[StoredTasks]:
    return [each for each in stored.each() if each.project.question != stored.project.question]


def _record(stored: StoredTasks, made: dict[int, Decision]) -> list[Decision]:
    """Store decisions, each with the one that it replaces."""
    rows = dict.fromkeys(made, Decision(None)) | stored.decisions.read(made)
    rows = {
        i: replace(made[i], revision=old.revision + 1, before=asdict(replace(old, before={})))
        for i, old in rows.items()
    }
    stored.decisions.write(rows)
    return list(rows.values())


def _take_back(stored: StoredTasks, current: dict[int, Decision]) -> None:
    earlier = {
        i: replace(Decision(**x.before), revision=x.revision + 1) for i, x in current.items()
    }
    stored.decisions.write(earlier)
    open_again = [i for i, each in earlier.items() if not each.ruling]
    stored.known.delete(stored.known.read(open_again, origin=Origin.REVIEW))
    # Until the next sync flags them, the split ones wait in the queue again.
    split = [i for i, each in stored.assessments.read(open_again).items() if each.is_split]
    states = stored.states.read(split, flag=Flag.SETTLED).items()
    stored.states.write({i: replace(each, flag=Flag.CONTESTED) for i, each in states})


def undo(stored: StoredTasks, seen: dict[int, int | None]) -> str:
    """Take back some tasks' decisions, given any revision that was seen. Say what came of it."""
    with stored.home.lock(f"review-{stored.project.id}"):
        current = final_labels(stored, seen)
        for i, revision in seen.items():
            if i not in current:
                raise DissentError(f"Task {i} has no decision to undo.")
            if not current[i].revision:
                raise DissentError(
                    f"Task {i}'s final label is a ground-truth annotation. Delete that in Label "
                    "Studio, or decide the task anew."
                )
            known = current[i].revision if revision is None else revision
            _refuse_unseen(i, current[i], known, stored.project.question.scale)
        _take_back(stored, current)
        for other in _other_questions(stored):
            _take_back(other, other.decisions.read(seen, ruling=Ruling.DROPPED))
    jobs.request(stored.home, jobs.Kind.SYNC, stored.project.id)
    if len(seen) > 1:
        return f"Undid the decisions on {len(seen):,} tasks."
    again = [
        f" {x.reviewer}'s earlier one stands: {in_words(x, stored.project.question.scale)}."
        for x in final_labels(stored, seen).values()
    ]
    return f"Undid the decision on task {min(seen)}.{''.join(again)}"


def one_question(project: Project, named: str | None) -> Project:
    """Return a project with the question to decide in view. Of several, it must be named."""
    if project.has_several and not named:
        names = ", ".join(question.control for question in project.questions)
        raise DissentError(
            "This project has several questions. Give ", Option("question"), f" one of: {names}."
        )
    return project.asking(named)


def last_by(stored: StoredTasks, reviewer: str) -> dict[int, Decision]:
    """Return a reviewer's latest decision that stands, or all that they made at once."""
    theirs = stored.decisions.read(reviewer=reviewer, ruling=list(Ruling))
    latest = max((each.at for each in theirs.values()), default=None)
    return {i: each for i, each in theirs.items() if each.at == latest}
