"""The routes of the JSON API that have no page: labels, exports, and all that changes something."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, g, jsonify, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import BadRequest

from dissent.choices import Ruling
from dissent.domain.scale import set_label
from dissent.jobs.dashboard import exclusion_cost
from dissent.manage import known, links, review
from dissent.reports.roster import roster_document
from dissent.reports.views.review import labels_page
from dissent.store import keys
from dissent.store.review_records import Origin
from dissent.store.tasks import StoredTasks
from dissent.web import forms, guard, site
from dissent.web.actions import change_settings
from dissent.web.downloads import send_export
from dissent.web.forms import Id, Model
from dissent.web.pages import PERSON, PROJECT, TASK, about
from dissent.web.team import apply_change

routes = Blueprint("programs", __name__, url_prefix="/api")
Label = str | int | float | list[str]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Decision(_Body):
    task_id: Id
    ruling: Ruling = Ruling.LABEL
    label: Label | None = None
    note: str = ""
    revision: int | None = None
    known: bool = False


class _Decisions(_Body):
    decisions: list[_Decision] = Field(min_length=1)
    reviewer: str | None = None


class _Answer(_Body):
    task_id: Id
    label: Label


class _Answers(_Body):
    answers: list[_Answer] = Field(min_length=1)


def _body(model: type[Model]) -> Model:
    try:
        return model.model_validate(guard.json_body())
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadRequest(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None


def _only(given: dict[str, Any], known_keys: Iterable[str]) -> dict[str, Any]:
    if unknown := given.keys() - set(known_keys):
        raise BadRequest(f"There is no key {min(unknown)[:80]!r}.")
    return given


def _one_question(project_id: int) -> StoredTasks:
    home = site.current().home
    return StoredTasks(home, review.one_question(home.project(project_id), site.question()))


def _text(label: Label) -> str:
    return set_label(label) if isinstance(label, list) else str(label)


@routes.get(f"{PROJECT}/labels")
def api_labels(project_id: int) -> Response:
    """List each task's label and consensus."""
    stored = site.stored(project_id)
    return jsonify(about(stored.project) | labels_page(stored, forms.query(forms.Paging).page))


@routes.get(f"{PROJECT}/export")
def api_export(project_id: int) -> Response:
    """Send a file."""
    forms.query(forms.Exporting)
    return send_export(project_id, request.args)


@routes.get(f"{PERSON}/exclusion")
def api_exclusion(project_id: int, user_id: int) -> Response:
    """Say what excluding someone would cost."""
    return jsonify(exclusion_cost(site.current().home, project_id, user_id))


@routes.post(f"{PROJECT}/decisions")
def api_decide(project_id: int) -> Response:
    """Record decisions: all of them, or none."""
    body = _body(_Decisions)
    for d in (d for d in body.decisions if d.ruling is Ruling.LABEL and d.label is None):
        if "label" in d.model_fields_set:
            raise BadRequest(
                f"Task {d.task_id}'s label is null. Leave it out to accept the consensus."
            )
    asked = [
        review.Proposal(
            d.task_id,
            d.ruling,
            None if d.label is None else _text(d.label),
            d.note,
            d.revision,
            d.known,
        )
        for d in body.decisions
    ]
    made = review.decide(_one_question(project_id), asked, body.reviewer or g.get("program", "API"))
    shown = (each.shown() for each in made)
    return jsonify(
        decisions=[{"task_id": a.task_id} | x for a, x in zip(asked, shown, strict=True)]
    )


@routes.delete(f"{TASK}/decision")
def api_undo(project_id: int, task_id: int) -> Response:
    """Take a task's decision back."""
    review.undo(_one_question(project_id), {task_id: request.args.get("revision", type=int)})
    return jsonify(undone=task_id)


@routes.post(f"{PROJECT}/known-answers")
def api_add_known(project_id: int) -> Response:
    """Add known answers."""
    labels = {each.task_id: _text(each.label) for each in _body(_Answers).answers}
    known.add(_one_question(project_id), labels, Origin.FILE)
    return jsonify(added=len(labels))


@routes.post(f"{PROJECT}/roster")
def api_roster(project_id: int) -> Response:
    """Change someone's place on the roster. An invitation gives their link."""
    home, body = site.current().home, _only(guard.json_body(), forms.Rostering.model_fields)
    asked = forms.read(forms.Rostering, {key: str(value) for key, value in body.items()})
    user_id, link = apply_change(home, project_id, asked), None
    if asked.change == "invite":
        link = links.address(home, keys.links(home, project_id)[user_id], request.url_root)
    return jsonify(roster=roster_document(home, home.project(project_id)), link=link)


@routes.patch(f"{PROJECT}/settings")
def api_change_settings(project_id: int) -> Response:
    """Change some options."""
    home, body = site.current().home, _only(guard.json_body(), forms.Settings.model_fields)
    typed = {
        key: value if isinstance(value, list | dict | None) else str(value)
        for key, value in body.items()
    }
    choices = forms.read(forms.Settings, typed).model_dump(include=set(body))
    change_settings(home, project_id, choices)
    return jsonify(options=asdict(home.project(project_id).options))
