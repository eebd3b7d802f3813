"""The routes that show something. Each is a page, and under `/api` the same document as JSON."""

from collections.abc import Callable
from dataclasses import asdict
from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import BadRequest

from dissent.errors import DissentError
from dissent.reports.views import tasks as task_views
from dissent.reports.views.figures import Document
from dissent.reports.views.project import Views, heading, project_list
from dissent.store.listing import Search
from dissent.store.records import Project
from dissent.web import forms, site

routes = Blueprint("pages", __name__)
EXPLAINED_CHARACTERS, WORDS_SHOWN = 500, 10
PROJECT, TASK = "/projects/<id:project_id>", "/projects/<id:project_id>/tasks/<id:task_id>"
View = Callable[..., Response]


def _shown(path: str, api_path: str | None = None) -> Callable[[View], View]:
    def register(view: View) -> View:
        routes.add_url_rule(path, view.__name__, view)
        routes.add_url_rule(f"/api{api_path or path}", f"api_{view.__name__}", view)
        return view

    return register


def _answer(template: str, title: str, doc: Document, **values: object) -> Response:
    return jsonify(doc) if site.wants_json() else site.page(template, title, doc, **values)


def _about(project: Project) -> Document:
    return {"project": heading(site.current().home, project)}


def _summarised(name: str) -> View:
    """Return the route of one of the `Views` that show the slower figures."""

    def view(project_id: int) -> Response:
        state = site.current()
        project, summaries = state.home.project(project_id), state.helpers.summaries
        summary, stale = summaries.current(project)
        error = summaries.error(project_id) if stale else None
        age = {"figures": {"as_of": summary and summary.made_at, "stale": stale, "error": error}}
        doc = _about(project) | age | getattr(Views(state.home, project, summary), name)()
        return _answer("view", name.capitalize(), doc, tab=name)

    view.__name__ = name
    return view


@_shown("/", "/projects")
def projects() -> Response:
    """List the projects."""
    return _answer("projects", "Projects", project_list(site.current().home))


for _name in ("overview", "agreement", "annotators", "model"):
    _shown(f"{PROJECT}/{_name}".removesuffix("/overview"))(_summarised(_name))


@_shown(f"{PROJECT}/settings")
def settings(project_id: int, form: dict[str, str] | None = None) -> Response:
    """Show the settings, or a form that was refused as it was typed."""
    home = site.current().home
    project = home.project(project_id)
    doc = _about(project) | Views(home, project, None).settings()
    stored = {name: "" if value is None else str(value) for name, value in doc["options"].items()}
    shown = urlencode({name: stored[name] for name in forms.Settings.model_fields})
    form = {"shown": shown} | stored | (form or {})
    return _answer("settings", "Settings", doc, form=form, shown=form["shown"])


@_shown(f"{PROJECT}/tasks")
def tasks(project_id: int) -> Response:
    """List tasks."""
    home = site.current().home
    try:
        search = Search(**dict(forms.read(forms.Searching, request.args)))
    except DissentError as error:
        raise BadRequest(str(error)) from None
    project = home.project(project_id)
    return _answer("tasks", "Tasks", _about(project) | task_views.task_list(home, project, search))


@_shown(TASK)
def task(project_id: int, task_id: int) -> Response:
    """Show one task."""
    home = site.current().home
    project = home.project(project_id)
    doc = _about(project) | task_views.task_details(home, project, task_id)
    return _answer("task", f"Task {task_id}", doc, tab="tasks")


@_shown(f"{TASK}/words")
def words(project_id: int, task_id: int) -> Response:
    """Show the words behind a task's score. This takes seconds, so it is loaded apart."""
    home, explain = site.current().home, site.current().helpers.explain
    project = home.project(project_id)
    details = task_views.task_details(home, project, task_id)
    texts = tuple(each["text"] for each in details["texts"])
    openings = tuple(text[: EXPLAINED_CHARACTERS // len(texts)] for text in texts)
    found, reason = [], "no model has read this text"
    if explain and project.serving_version and details["predicted"] is not None:
        found = explain(project_id, project.serving_version, openings)[:WORDS_SHOWN]
        reason = "no word changes the score"
    doc = {"words": list(map(asdict, found)), "cut": openings != texts}
    doc |= _about(project) | {"reason": None if found else reason}
    return _answer("words", f"The words behind task {task_id}", doc, tab="tasks")
