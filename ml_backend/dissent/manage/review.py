"""Giving tasks their final label, and taking that back."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from dissent.answers.labels import as_label
from dissent.answers.typed import typed_label
from dissent.choices import Ruling
from dissent.domain import Question
from dissent.domain.content import storable
from dissent.errors import ConflictError, DissentError, UnknownError
from dissent.planning.flags import Flag
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.review import final_labels
from dissent.store.review_records import Decision, KnownAnswer, Origin
from dissent.store.tasks import StoredTasks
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


def in_words(decision: Decision) -> str:
    """Return what was decided."""
    return repr(decision.label) if decision.ruling is Ruling.LABEL else str(decision.ruling)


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
    if found := typed_label(given, question):
        return found
    scale = question.scale.describe()
    raise DissentError(f"Task {asked.task_id}: {given[:80]!r} is not on the scale ({scale}).")


def _refuse_unseen(task_id: int, current: Decision, seen: int | None) -> None:
    if seen != current.revision:
        raise ConflictError(
            f"Nothing was changed. {current.reviewer} decided task {task_id} at "
            f"{when(current.at)}: {in_words(current)}."
        )


def decide(
    home: Home, project_id: int, asked: Sequence[Proposal], reviewer: str, *, force: bool = False
) -> list[Decision]:
    """Record all of some decisions, or none. With `force`, they replace any that were not seen."""
    stored, ids = StoredTasks(home, home.project(project_id)), [each.task_id for each in asked]
    if missing := set(ids) - stored.tasks.field("taken", ids).keys():
        raise UnknownError(f"Project {project_id} has no task {min(missing)}.")
    if len(set(ids)) < len(ids):
        raise DissentError("A task is named twice.")
    consensus, reviewer = stored.assessments.field("consensus", ids), reviewer_named(reviewer)
    question, cast = stored.project.question, defaultdict(list)
    for vote in stored.votes(ids):
        cast[vote.task_id].append(vote.label)
    suggested = {i: as_label(consensus.get(i), cast[i], question.scale) for i in ids}
    labels = [_label(each, suggested[each.task_id], question) for each in asked]
    with home.lock(f"review-{project_id}"):
        now, made, known = time.time(), {}, {}
        current, rows = final_labels(stored, ids), stored.decisions.read(ids)
        for each, label in zip(asked, labels, strict=True):
            i, old = each.task_id, rows.get(each.task_id, Decision(None))
            if i in current and not force:
                _refuse_unseen(i, current[i], each.seen)
            said = each.ruling, label, storable(each.note.strip()), reviewer, now
            made[i] = Decision(*said, old.revision + 1, asdict(replace(old, before={})))
            if each.is_known and label:
                known[i] = KnownAnswer(label, Origin.REVIEW, now)
        stored.known.write(known)  # First, so that no sync shows such a label in between.
        stored.decisions.write(made)
    jobs.request(home, jobs.Kind.SYNC, project_id)
    return list(made.values())


def undo(home: Home, project_id: int, seen: dict[int, int | None]) -> str:
    """Take back some tasks' decisions, given any revision that was seen. Say what came of it."""
    stored = StoredTasks(home, home.project(project_id))
    with home.lock(f"review-{project_id}"):
        current, earlier = final_labels(stored, seen), {}
        for i, revision in seen.items():
            if i not in current:
                raise DissentError(f"Task {i} has no decision to undo.")
            if not current[i].revision:
                raise DissentError(
                    f"Task {i}'s final label is a ground-truth annotation. Delete that in Label "
                    "Studio, or decide the task anew."
                )
            _refuse_unseen(i, current[i], current[i].revision if revision is None else revision)
            earlier[i] = replace(Decision(**current[i].before), revision=current[i].revision + 1)
        stored.decisions.write(earlier)
        open_again = [i for i, each in earlier.items() if not each.ruling]
        stored.known.delete(stored.known.read(open_again, origin=Origin.REVIEW))
        # Until the next sync flags them, the split ones wait in the queue again.
        split = [i for i, each in stored.assessments.read(open_again).items() if each.is_split]
        states = stored.states.read(split, flag=Flag.SETTLED).items()
        stored.states.write({i: replace(each, flag=Flag.CONTESTED) for i, each in states})
    jobs.request(home, jobs.Kind.SYNC, project_id)
    if len(seen) > 1:
        return f"Undid the decisions on {len(seen):,} tasks."
    again = [
        f" {x.reviewer}'s earlier one stands: {in_words(x)}."
        for x in final_labels(stored, seen).values()
    ]
    return f"Undid the decision on task {min(seen)}.{''.join(again)}"


def last_by(stored: StoredTasks, reviewer: str) -> dict[int, Decision]:
    """Return a reviewer's latest decision that stands, or all that they made at once."""
    theirs = stored.decisions.read(reviewer=reviewer, ruling=list(Ruling))
    latest = max((each.at for each in theirs.values()), default=None)
    return {i: each for i, each in theirs.items() if each.at == latest}
