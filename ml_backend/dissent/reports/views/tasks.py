"""The list of tasks, and one task with its votes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from dissent.answers.kinds import kind_of
from dissent.answers.labels import as_label
from dissent.domain import Medium, Scale
from dissent.domain.content import look_up
from dissent.domain.encoding import with_media
from dissent.manage.actions import obstacles
from dissent.names import REASON_CONTROL
from dissent.planning.assessment import Assessment
from dissent.planning.flags import RULED, Flag, Reason
from dissent.planning.snapshot import TaskState
from dissent.reports import verdicts
from dissent.reports.verdicts import CONSENSUS, NOT_APPLICABLE, Verdict
from dissent.reports.views.content import content_of, excerpt, first_image
from dissent.reports.views.figures import Document, Flagged
from dissent.store.home import Home
from dissent.store.listing import Search, find_tasks
from dissent.store.people import emails, name_of
from dissent.store.records import Project, Vote
from dissent.store.review import final_labels, known_answers
from dissent.store.tasks import StoredTasks
from dissent.text import pages_of
from dissent.training import registry
from dissent.vote_model.project_model import ProjectModel

PAGE_SIZE = 50
_OF_A_QUESTION = ("split", "consensus", "confidence", "label", "label_source", "flag", "reason")


def task_row(
    task_id: int | str,
    flagged: Flagged,
    text: str,
    split: list[Document],
    verdict: Verdict | None,
    scale: Scale,
) -> Document:
    """Return a row of the list. Until the text or a vote says something, `expected` is None."""
    task, state = flagged
    if verdict and verdict.reason:
        state = TaskState(flag=Flag.SETTLED, reason=verdict.reason)
    elif state.reason in RULED.values():  # That was undone since the last sync.
        state = replace(state, reason=None)
    elif state.reason is Reason.NOT_APPLICABLE and not verdict:
        verdict = Verdict(None, NOT_APPLICABLE)
    cast = (each["label"] for each in split for _ in range(each["votes"]))
    suggested = as_label(task.consensus, cast, scale)
    return {
        "task_id": task_id,
        "text": text,
        "expected": task.expected if task.predicted is not None or any(task.counts) else None,
        "predicted": task.predicted,
        "observed": task.observed,
        "votes": sum(each["votes"] for each in split),
        "split": split,
        "consensus": task.consensus,
        "confidence": task.confidence,
        "flag": state.flag,
        "reason": state.reason,
        "label": verdict.label if verdict else suggested,
        "suggested": suggested,
        "label_source": verdict.source if verdict else task.consensus and CONSENSUS,
    }


def task_rows(stored: StoredTasks, task_ids: list[int]) -> Iterator[Document]:
    """Yield the rows of those of some tasks that exist, for the question in view."""
    decided = verdicts.of_project(stored, task_ids)
    texts, votes = stored.tasks.field("texts", task_ids), stored.labels(task_ids)
    assessed, states = stored.assessments.read(task_ids), stored.states.read(task_ids)
    question = stored.project.question
    for i in filter(texts.__contains__, task_ids):
        split = kind_of(question.scale).show(votes[i], question.scale)
        flagged = assessed.get(i, Assessment([])), states.get(i, TaskState())
        text = excerpt(question.fields, texts[i], question.media, stored.project.form.parts)
        yield task_row(i, flagged, text, split, decided.get(str(i)), question.scale) | {
            "link": stored.home.settings.studio_page(stored.project.id, i),
            "image": first_image(question.media),
        }


def whole_rows(stored: StoredTasks, task_ids: list[int]) -> Iterator[Document]:
    """Yield rows with each task's own figures and flag, and all its `questions` in brief."""
    each = {
        own.project.question.control: {row["task_id"]: row for row in task_rows(own, task_ids)}
        for own in stored.each()
    }
    assessed, states = stored.task_assessments.read(task_ids), stored.task_states.read(task_ids)
    for i, row in next(iter(each.values())).items():
        task, state = assessed.get(i, Assessment([])), states.get(i, TaskState())
        own = task_row(i, (task, state), "", [], None, stored.project.question.scale)
        whole = {key: own[key] for key in ("expected", "predicted", "observed")}
        whole |= {"votes": sum(task.counts), "flag": state.flag, "reason": state.why}
        asked = {
            name: {k: rows[i][k] for k in _OF_A_QUESTION}
            for name, rows in each.items()
            if i in rows
        }
        yield row | (whole if stored.project.has_several else {}) | {"questions": asked}


def task_list(
    home: Home, project: Project, search: Search, size: int = PAGE_SIZE, *, whole: bool = False
) -> Document:
    """Return one page of the tasks that match, by the question in view or the `whole` task."""
    whole &= project.has_several
    task_ids, total = find_tasks(home, project, search, size, whole=whole)
    return {
        "search": asdict(search),
        "total": total,
        "pages": pages_of(total, size),
        "whole": whole,
        "tasks": list((whole_rows if whole else task_rows)(StoredTasks(home, project), task_ids)),
    }


def _picture(
    stored: StoredTasks, task_id: int, data: Mapping[str, Any], final: str | None
) -> Document | None:
    """Return a task's votes laid over the content, with that content's `field`."""
    home, project, question = stored.home, stored.project, stored.project.question
    if not question.scale.structure or not (task := stored.corpus([task_id])).texts:
        return None
    field = next((x.field for x in project.form.controls if x.control == question.control), "")
    texts = {
        name: x
        for (medium, name), x in zip(
            with_media(task.fields, task.media), task.texts[0], strict=True
        )
        if medium is Medium.TEXT
    }
    model = ProjectModel(
        task.scale.classes(task.votes.value), registry.serving(home, project).model
    )
    content = look_up(data, field) or texts.get(field, "")
    found, names = kind_of(task.scale).picture(task, model, content, final), emails(home)
    return found and found | {
        "field": field,
        "people": [name_of(x, names) for x in found["people"]],
    }


def task_details(home: Home, project: Project, task_id: int) -> Document:
    """Return a task's row with its whole texts, its votes, and what a manager can do about it."""
    barred, stored = obstacles(home, project, task_id), StoredTasks(home, project)
    [row], task, names = (
        task_rows(stored, [task_id]),
        stored.tasks.read([task_id])[task_id],
        emails(home),
    )
    votes, decision = stored.votes([task_id]), stored.overrides.get(task_id)
    ruled = None
    if decision and (decision.votes is None or decision.votes > len(stored.voters(task_id))):
        ruled = "accept" if decision.votes is None else "more"
    final = final_labels(stored, [task_id]).get(task_id)
    known, takers = known_answers(stored, [task_id]), stored.checks.field("takers", [task_id])

    def shown(vote: Vote) -> Document:
        return {
            "annotator": name_of(vote.annotator, names),
            "annotator_id": vote.annotator,
            **{name: getattr(vote, name) for name in ("label", "cast_at", "seconds")},
            "reason": task.comments.get(str(vote.annotator), {}).get(REASON_CONTROL),
        }

    answers = sorted(stored.answers([task_id]), key=lambda vote: vote.cast_at)
    own, [whole] = stored.own_data.get(task_id), whole_rows(stored, [task_id])
    decided = None if row["label_source"] == CONSENSUS else row["label"]
    return row | {
        "texts": content_of(project.form, project.question, task.texts, own.data if own else {}),
        "picture": _picture(stored, task_id, own.data if own else {}, decided),
        "whole": {key: whole[key] for key in ("flag", "reason", "questions")},
        "comments": [
            {"annotator": name_of(user, names), "control": control, "text": text}
            for user, said in task.comments.items()
            for control, text in said.items()
            if control != REASON_CONTROL or int(user) not in {x.annotator for x in answers}
        ],
        "cast": [shown(vote) for vote in answers if vote in votes],
        "not_votes": [
            shown(vote)
            | {"why": "a check" if vote.annotator in takers.get(task_id, ()) else "excluded"}
            for vote in answers
            if vote not in votes
        ],
        "prelabels": prelabel.labels if (prelabel := stored.prelabels.get(task_id)) else {},
        "overwritten": [
            {"author": name_of(author, names), "by": name_of(colleague, names), "at": at}
            for author, colleague, at in task.overwritten
        ],
        "final": final and final.shown(),
        "is_known": task_id in known,
        "open": not task.is_labeled,
        "decision": ruled,
        "obstacles": barred,
    }
