"""The routes that show something. Each is a page, and under `/api` the same document as JSON."""

import time
from collections.abc import Callable
from dataclasses import asdict
from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, redirect, request, session
from flask.typing import ResponseReturnValue

from dissent.domain.encoding import Medium, with_media
from dissent.manage import links
from dissent.manage.review import last_by
from dissent.reports.status import question_flags
from dissent.reports.views import review as review_views
from dissent.reports.views import tasks as task_views
from dissent.reports.views.figures import Document
from dissent.reports.views.person import person_details
from dissent.reports.views.project import Views, heading, project_list
from dissent.store import keys
from dissent.store.listing import Search
from dissent.store.records import Project
from dissent.web import forms, site

routes = Blueprint("pages", __name__)
EXPLAINED_CHARACTERS, WORDS_SHOWN = 500, 10
PROJECT, TASK = "/projects/<id:project_id>", "/projects/<id:project_id>/tasks/<id:task_id>"
PERSON = f"{PROJECT}/annotators/<id:user_id>"
LOOKING_SECONDS = 120
View = Callable[..., ResponseReturnValue]


def shown(path: str, api_path: str | None = None) -> Callable[[View], View]:
    """Make a page of a view, and a route of the JSON API."""

    def register(view: View) -> View:
        routes.add_url_rule(path, view.__name__, view)
        routes.add_url_rule(f"/api{api_path or path}", f"api_{view.__name__}", view)
        return view

    return register


def answer(template: str, title: str, doc: Document, **values: object) -> Response:
    """Return a document as the request wants it. The `values` are for the page alone."""
    return jsonify(doc) if site.wants_json() else site.page(template, title, doc, **values)


def about(project: Project) -> Document:
    """Return what every document of a project has."""
    return {"project": heading(site.current().home, project)}


def _summarised(name: str) -> View:
    """Return the route of one of the `Views` that show the slower figures."""

    def view(project_id: int) -> Response:
        state = site.current()
        project, summaries = site.project(project_id), state.helpers.summaries
        found, stale = summaries.current(project)
        summary = found.get(project.question.control)
        error = summaries.error(project_id) if stale else None
        age = {"figures": {"as_of": summary and summary.made_at, "stale": stale, "error": error}}
        doc = about(project) | age | getattr(Views(state.home, project, found), name)()
        return answer("view", name.capitalize(), doc, tab=name)

    view.__name__ = name
    return view


@shown("/", "/projects")
def projects() -> Response:
    """List the projects."""
    return answer("projects", "Projects", project_list(site.current().home))


for _name in ("overview", "agreement", "annotators", "model"):
    shown(f"{PROJECT}/{_name}".removesuffix("/overview"))(_summarised(_name))


@shown(f"{PROJECT}/settings")
def settings(project_id: int, form: dict[str, str] | None = None) -> Response:
    """Show the settings, or a form that was refused as it was typed."""
    home = site.current().home
    project = home.project(project_id)
    doc = about(project) | Views(home, project, {}).settings()
    form = _settings_form(project) | (form or {})
    return answer("settings", "Settings", doc, form=form, tokens=keys.tokens(home))


def _settings_form(project: Project) -> dict[str, str]:
    options = {name: getattr(project.options, name) for name in forms.Settings.model_fields}
    stored = {name: "" if value is None else str(value) for name, value in options.items()}
    return {"shown": urlencode(stored)} | stored


@shown(f"{PROJECT}/tasks")
def tasks(project_id: int) -> Response:
    """List tasks."""
    home = site.current().home
    search = Search(**dict(forms.query(forms.Searching)))
    project = site.project(project_id)
    found = task_views.task_list(home, project, search, whole=site.question() is None)
    return answer("tasks", "Tasks", about(project) | found)


@shown(TASK)
def task(project_id: int, task_id: int) -> Response:
    """Show one task."""
    home = site.current().home
    project = site.project(project_id)
    doc = about(project) | task_views.task_details(home, project, task_id)
    return answer("task", f"Task {task_id}", doc, tab="tasks", scale=project.question.scale)


@shown(f"{PROJECT}/review")
def review(project_id: int) -> ResponseReturnValue:
    """Show the next task to review. Two reviewers are shown different ones, while there are any."""
    stored, asked = site.stored(project_id), forms.query(forms.Reviewing)
    if stored.project.has_several and not (site.question() or site.wants_json()):
        first = max(stored.project.each(), key=lambda each: question_flags(each)[asked.flag] > 0)
        return redirect(site.with_question(first.question.control))
    looking, own, now = (
        site.current().looking,
        (project_id, session.get("reviewer", "")),
        time.time(),
    )
    others = (each for who, each in list(looking.items()) if who[0] == project_id and who != own)
    taken = {task_id for task_id, since in others if now - since < LOOKING_SECONDS}
    undone = session.pop("undone", None)
    doc = review_views.review_queue(
        stored, asked.flag, asked.skip, lambda i: i not in taken, undone
    )
    if doc["task"] and own[1]:
        looking[own] = doc["task"]["task_id"], now
    last, scale = last_by(stored, own[1]), stored.project.question.scale
    return answer(
        "review",
        "Review",
        about(stored.project) | doc,
        last=last,
        scale=scale,
        prompt=stored.project.question.prompt,
    )


@shown(f"{PROJECT}/qualification")
def qualification(project_id: int) -> Response:
    """Show the known answers, and how people are tested on them."""
    stored = site.stored(project_id)
    doc = review_views.qualification(stored, forms.query(forms.Paging).page)
    form = _settings_form(stored.project)
    return answer("qualification", "Qualification", about(stored.project) | doc, form=form)


@shown(PERSON)
def person(project_id: int, user_id: int, cost: Document | None = None) -> Response:
    """Show one annotator, and perhaps the `cost` of excluding them. No JSON holds their link."""
    stored, asked, state = site.stored(project_id), forms.query(forms.Showing), site.current()
    doc = person_details(stored, user_id, asked.show, asked.page)
    summaries, _ = state.helpers.summaries.current(stored.project)
    judged = Views(state.home, stored.project, summaries).judged() or []
    doc["quality"] = next((q for q in judged if q["annotator"] == doc["person"]["email"]), None)
    key = keys.links(state.home, project_id).get(user_id)
    values = {"own_link": key and links.address(state.home, key, request.url_root), "cost": cost}
    title = doc["person"]["email"] or f"User {user_id}"
    return answer("person", title, about(stored.project) | doc, tab="annotators", **values)


@shown(f"{TASK}/words")
def words(project_id: int, task_id: int) -> Response:
    """Show the words behind a task's score. This takes seconds, so it is loaded apart."""
    home, explain = site.current().home, site.current().helpers.explain
    project = site.project(project_id)
    details = task_views.task_details(home, project, task_id)
    texts = tuple(site.stored(project_id).tasks.field("texts", [task_id])[task_id])
    fields, each = (
        with_media(texts, project.question.media),
        EXPLAINED_CHARACTERS // (len(texts) or 1),
    )
    openings = tuple(value[:each] if medium is Medium.TEXT else value for medium, value in fields)
    found, reason = [], "no model has read this text"
    if explain and project.serving_version and details["predicted"] is not None:
        found = explain(project_id, project.serving_version, openings)[:WORDS_SHOWN]
        reason = "no word changes the score"
    doc = {"words": list(map(asdict, found)), "cut": openings != texts}
    doc |= about(project) | {"reason": None if found else reason}
    return answer("words", f"The words behind task {task_id}", doc, tab="tasks")
