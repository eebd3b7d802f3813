"""What the dashboard's routes share: the home, links, and rendering a page."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlencode

from flask import Response, current_app, g, get_flashed_messages, request, session, url_for
from flask_wtf.csrf import generate_csrf
from werkzeug.routing import IntegerConverter, Map, Rule

from dissent.domain import Content
from dissent.errors import DissentError, worded
from dissent.jobs.dashboard import Summaries
from dissent.reports.pages.render import render
from dissent.reports.views.figures import Document
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.store.tasks import StoredTasks
from dissent.vote_model.explanation import Effect
from dissent.web.sessions import Sessions

FIELDS = {
    "max_votes": '"Most votes for a task"',
    "min_votes": '"Fewest votes for a task"',
    "budget": '"Budget"',
    "advise_only": '"Advise only"',
    "reopen": '"Reopening tasks"',
    "control": '"Questions"',
    "question": '"question"',
    "zero_shot": '"Zero-shot"',
    "zero_shot_labels": '"Words for the labels"',
    "start_from": '"Start from"',
    "backend_url": '"Backend address"',
    "ground_truth": '"Ground-truth annotations" in the settings',
}
"""What the forms call each `Option`."""
_SHORTCUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "first_order": ("settings", {"_anchor": "first-order"}),
    "exports": ("settings", {"_anchor": "exports"}),
}


@dataclass(frozen=True)
class Helpers:
    """Who does the work that is too heavy for a request. `explain` takes a project and version."""

    summaries: Summaries
    explain: Callable[[int, int, Content], list[Effect]] | None = None


@dataclass(frozen=True)
class Site:
    """One app's state. Each project's reviewers are `looking` at a task, since some time."""

    home: Home
    helpers: Helpers
    sessions: Sessions = field(default_factory=Sessions)
    looking: dict[tuple[int, str], tuple[int, float]] = field(default_factory=dict)


def current() -> Site:
    """Return the state of the app that is answering."""
    found: Site = current_app.extensions["dissent"]
    return found


def id_converter(largest: int) -> type[IntegerConverter]:
    """Return a converter for ids in addresses, which no database can overflow on."""

    class Id(IntegerConverter):
        regex = r"[0-9]{1,10}"

        def __init__(self, url_map: Map) -> None:
            super().__init__(url_map, max=largest)

    return Id


def wants_json() -> bool:
    """Say whether the request is to the JSON API."""
    return request.path.startswith("/api/")


def question() -> str | None:
    """Return the question that the request is about, if it names one."""
    return request.args.get("question") or None


def project(project_id: int) -> Project:
    """Return a connected project, with the request's question in view."""
    return current().home.project(project_id, question())


def stored(project_id: int) -> StoredTasks:
    """Return its tasks."""
    return StoredTasks(current().home, project(project_id))


def with_question(control: str | None) -> str:
    """Return the address of this page for another question."""
    kept = {
        name: request.args[name] for name in ("q", "flag", "order", "show") if name in request.args
    }
    query = urlencode(kept | ({"question": control} if control else {}))
    return f"{request.script_root}{request.path}{'?' * bool(query)}{query}"


def in_page_words(error: DissentError) -> str:
    """Return an error's message, with the fields of a form for the options that it names."""
    return worded(error.args, FIELDS)


@cache
def _rule_named(routes: Map, name: str) -> Rule:
    return next(rule for rule in routes.iter_rules() if rule.endpoint.endswith(f".{name}"))


def link(name: str, **values: Any) -> str:
    """Return the address of a route, in this request's project and question unless told another."""
    asked = {} if "project_id" in values else {"question": question()}
    project_id = values.pop("project_id", (request.view_args or {}).get("project_id"))
    if name == "studio":
        return current().home.settings.studio_page(project_id) or ""
    name, more = _SHORTCUTS.get(name, (name, {}))
    rule = _rule_named(current_app.url_map, name)
    if "project_id" in rule.arguments:
        values = asked | values | {"project_id": project_id}
    return url_for(rule.endpoint, **values, **more)


def own_page(address: str) -> str | None:
    """Return an address that a request gave, if it is one of the dashboard's pages."""
    return (
        address
        if re.fullmatch(r"/(projects|connect|files)[\w/?=&%+.:,~-]*", address, re.ASCII)
        else None
    )


def page(template: str, title: str, doc: Document | None = None, **values: Any) -> Response:
    """Return a page of the dashboard."""
    shared = {
        "title": title,
        "doc": doc,
        "project": (doc or {}).get("project"),
        "figures": (doc or {}).get("figures"),
        "tab": template,
        "live": True,
        "link": link,
        "with_question": with_question,
        "static": static,
        "logged_in": g.get("logged_in", False),
        "reviewer": session.get("reviewer", ""),
        "refused_note": session.pop("note", None) or (None, ""),
        "here": request.full_path.rstrip("?"),
        "csrf_token": generate_csrf(),
        "messages": get_flashed_messages(with_categories=True),
    }
    return Response(render(template, **shared | values), content_type="text/html; charset=utf-8")


def static(name: str) -> str:
    """Return the address of a style sheet or script."""
    return url_for("static", filename=name)
