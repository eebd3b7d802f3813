"""An annotator's personal link. It needs no login, and shows nothing of the dashboard."""

import time

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from dissent.domain import as_number
from dissent.manage import links
from dissent.reports.ending import ending
from dissent.reports.pages.render import render
from dissent.store import keys
from dissent.store.records import State
from dissent.web import site

routes = Blueprint("personal", __name__)
WAIT_SECONDS, PATIENCE_SECONDS, VISIT_SECONDS = 1, 120, 180


def _page(to: str, status: int = 200, **values: object) -> Response:
    shown = (
        dict.fromkeys(("score", "finished", "held")) | {"title": "", "again": request.path} | values
    )
    page = render("personal", to=to, style=site.static("style.css"), **shown)
    return Response(page, status, content_type="text/html; charset=utf-8")


@routes.get("/work/<secret>")
def work(secret: str) -> ResponseReturnValue:
    """Lead into Label Studio's stream. While a sync deals the tasks, the page asks again."""
    home, now = site.current().home, time.time()
    key = keys.find_link(home, secret) if secret.isascii() and secret.isprintable() else None
    if key is None or key.project_id is None:
        return _page("unknown", 404)
    project = home.find_project(key.project_id)
    if project is None or project.state is not State.CONNECTED:
        return _page("disconnected")
    since = as_number(request.args.get("since", "")) or 0
    if not 0 <= now - since < VISIT_SECONDS:
        links.arrive(home, project, key)
        since = time.time()
    way, studio = links.way_on(home, project, key, since), home.settings.studio_page(project.id)
    if way.to == "stream":
        return redirect(f"{studio}?labeling=1&tab={way.tab}")
    if way.to == "wait" and now - since > PATIENCE_SECONDS:
        return _page("busy", 503, title=project.title)
    finished = ending(home, project)["finished"]
    page = _page(
        way.to,
        title=project.title,
        score=way.score,
        finished=finished,
        held=project.tally.held and studio,
    )
    if way.to == "wait":
        page.headers["Refresh"] = f"{WAIT_SECONDS}; url={request.path}?since={since!r}"
    return page
