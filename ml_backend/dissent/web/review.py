"""The routes by which a reviewer decides tasks, and keeps known answers."""

import json
from functools import partial

from flask import Blueprint, request, session

from dissent.choices import Ruling, Structure
from dissent.domain.scale import NOTHING, set_label
from dissent.errors import DissentError
from dissent.limits import LARGEST_ID
from dissent.manage import actions, known, review
from dissent.manage.review import Proposal
from dissent.store.home import Home
from dissent.store.review import final_labels
from dissent.store.review_records import Origin
from dissent.text import count
from dissent.web import forms, site
from dissent.web.changing import LONGEST_MESSAGE, action, applied, uploaded_table
from dissent.web.pages import PROJECT, TASK

routes = Blueprint("review", __name__)
_action = partial(action, routes)


def _reviewer() -> str:
    """There is one password for everyone, so a reviewer says who they are."""
    if given := request.form.get("reviewer"):
        session["reviewer"] = review.reviewer_named(given)
    if not session.get("reviewer"):
        raise DissentError("Give your name first. It is recorded with each decision.")
    return str(session["reviewer"])


def _ticked() -> dict[int, str]:
    """Return the form's tasks, each with what the page showed of it after a colon."""
    pairs = [value.partition(":")[::2] for value in request.form.getlist("task")]
    if not pairs or not all(
        i.isdecimal() and len(i) < 11 and int(i) <= LARGEST_ID for i, _ in pairs
    ):
        raise DissentError("Tick a task first.")
    return {int(task_id): shown for task_id, shown in pairs}


def _put_together(structure: str) -> str:
    """Return the answer that a reviewer made of single regions, places or words."""
    parts = request.form.getlist("part")
    if structure == Structure.TEXT:
        return "".join(parts).strip() or NOTHING
    if structure == Structure.ORDER:
        places = request.form.getlist("place", type=float)
        if len(set(places)) != len(parts) or len(places) != len(parts):
            raise DissentError("Give each item a place of its own.")
        return json.dumps([item for _, item in sorted(zip(places, parts, strict=True))])
    return f"[{', '.join(filter(None, parts))}]"


@_action(f"{PROJECT}/reviewer", "review")
def name_reviewer(home: Home, project_id: int) -> str:
    """Remember who is reviewing in this browser."""
    return f"You are reviewing as {_reviewer()}."


@_action(f"{TASK}/decision", "task")
def decide(home: Home, project_id: int, task_id: int) -> str:
    """Give a task its final label, keep its split, or drop it."""
    asked, given = forms.read(forms.Deciding, request.form), request.form.getlist("label")
    ruling, label = Ruling.LABEL, None
    if asked.ruling == "accept":  # The consensus that was shown, which may have changed since.
        label = request.form.get("consensus", "")
    elif asked.ruling == "label" and "parts" in request.form and not given:
        label = _put_together(request.form["parts"])
    elif asked.ruling == "label":
        label = set_label(given) if "several" in request.form else "".join(given[-1:])
    else:
        ruling = Ruling(asked.ruling)
    proposal = Proposal(task_id, ruling, label, asked.note, asked.seen, asked.known)
    session["note"] = task_id, asked.note[:LONGEST_MESSAGE]  # For the form, should it be refused.
    [made] = review.decide(stored := site.stored(project_id), [proposal], _reviewer())
    del session["note"]
    return f"Task {task_id} is decided: {review.in_words(made, stored.project.question.scale)}."


@_action(f"{PROJECT}/decisions", "review")
def accept_many(home: Home, project_id: int) -> str:
    """Make the consensus that was shown the final label of several tasks."""
    asked = [Proposal(task_id, label=shown) for task_id, shown in _ticked().items()]
    review.decide(site.stored(project_id), asked, _reviewer())
    return f"Accepted the consensus of {count(len(asked), 'task')}."


@_action(f"{PROJECT}/decisions/undo", "review")
def undo(home: Home, project_id: int) -> str:
    """Take decisions back."""
    seen = {i: int(x) if x.isdecimal() and len(x) < 11 else None for i, x in _ticked().items()}
    done = review.undo(site.stored(project_id), seen)
    if request.form.get("back", "").startswith(site.link("review", question=None)):
        session["undone"] = next(iter(seen))
    return done


@_action(TASK, "task")
def ask_again(home: Home, project_id: int, task_id: int) -> str:
    """Ask for another vote on a task, or take that back. Accepting it is a decision."""
    asked, by = request.form.get("ruling"), session.get("reviewer") or "A manager"
    if asked == "accept":
        for each in site.stored(project_id).each():
            if each.votes([task_id]) and not final_labels(each, [task_id]):
                review.decide(each, [Proposal(task_id)], by)
        return f"Accepted it as it is. {applied(home, project_id)}"
    if asked not in ("more", "undo"):
        raise DissentError("Reload the page.")
    for each in site.stored(project_id).each() if asked == "undo" else ():
        if not each.overrides.get(task_id) and each.decisions.read([task_id], ruling=Ruling.LABEL):
            review.undo(each, {task_id: None})
    actions.ask_again(home, project_id, task_id, undo=asked == "undo")
    done = "Asked for another vote." if asked == "more" else "Dissent decides about it again."
    return f"{done} {applied(home, project_id)}"


@_action(f"{PROJECT}/known-answers", "qualification")
def add_known(home: Home, project_id: int) -> str:
    """Add known answers: from a table, or those suggestions that were ticked."""
    if "file" in request.files:
        return known.add_table(site.stored(project_id), uploaded_table())
    return known.add(site.stored(project_id), _ticked(), Origin.CONSENSUS)


@_action(f"{PROJECT}/known-answers/remove", "qualification")
def remove_known(home: Home, project_id: int) -> str:
    """Forget known answers."""
    known.remove(site.stored(project_id), _ticked())
    return f"Removed {count(len(_ticked()), 'known answer')}."
