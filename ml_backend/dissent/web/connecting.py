"""Connecting a project from the dashboard: choose, preview, confirm."""

import json

from flask import Blueprint, flash, redirect, request
from flask.typing import ResponseReturnValue

from dissent.errors import DissentError
from dissent.files.options import split_names
from dissent.jobs.dashboard import quote
from dissent.planning.options import Options, choice_of_controls
from dissent.reports.plan import plan_columns, plan_notes, plan_rows
from dissent.store.home import Home
from dissent.store.service import own_url
from dissent.training import zero_shot
from dissent.web import forms, site

routes = Blueprint("connecting", __name__)


def _earlier(home: Home, project_id: int) -> str:
    known = home.find_project(project_id)
    if known is None or known.synced_at is None:
        return ""
    return f", connected before with a budget of {known.options.limit:,}"


@routes.route("/connect", methods=["GET", "POST"])
def connect() -> ResponseReturnValue:
    """Change nothing until the preview is confirmed."""
    # The SDK takes seconds to import, and only this page and the profiles need it.
    from dissent.manage import connect as setup
    from dissent.reports.connection import connection_rows
    from dissent.studio.client import Studio
    from dissent.studio.project import list_projects
    from dissent.sync.context import ProjectContext

    home, candidates, preview, status = site.current().home, None, None, 200
    options, overlap, quoted = Options(), None, None
    form = {k: v for k, v in request.form.items() if k in forms.Connecting.model_fields}
    try:
        studio, survey = Studio.promptly(home.settings), home.survey()
        taken = {*home.connected_ids(), survey and survey.project_id}
        listed = list_projects(studio).items()
        candidates = [
            (str(i), f"{title} (#{i}{_earlier(home, i)})") for i, title in listed if i not in taken
        ]
        if request.method == "POST":
            choices = forms.read(forms.Connecting, form).model_dump(exclude_none=True)
            key = json.dumps(choices)  # A field that was edited since calls for a new preview.
            project_id, url = choices.pop("project"), choices.pop("backend_url", None)
            choices |= choice_of_controls(split_names(choices.pop("control", None)))
            confirmed = request.form.get("confirm") == key
            context = ProjectContext(home, studio, project_id)
            found = setup.connect(context, url, own_url(home), choices, dry_run=not confirmed)
            if confirmed:
                flash("Connected. The first sync and training have begun.", "good")
                return redirect(site.link("overview", project_id=project_id), 303)
            options, overlap = found.options, found.project.overlap
            rows = list(connection_rows(found, site.FIELDS))
            preview = {
                "title": found.project.title,
                "changes": found.changes,
                "rows": rows,
                "key": key,
            }
            if "quote" in request.form:
                plan = quote(home, project_id, choices)
                quoted = {
                    "rows": plan_rows(plan),
                    "columns": plan_columns(plan),
                    "notes": plan_notes(plan),
                }
    except DissentError as error:
        flash(site.in_page_words(error), "bad")
        status = 503 if candidates is None else 422
    defaults: dict[str, object] = {
        "budget": options.limit,
        "min_votes": options.min_votes or overlap or "The project's own overlap",
        "max_votes": options.panel(overlap or 1),
        "usual_overlap": options.usual_overlap or overlap or "The project's own overlap",
        "backend_url": own_url(home),
    }
    defaults["zero_shot"] = zero_shot.cost(home.settings, 1000)
    defaults["earlier"] = [
        (str(x.id), f"{x.title} (#{x.id})") for x in home.readable_projects() if x.serving
    ]
    values = {"candidates": candidates, "preview": preview, "form": form, "defaults": defaults}
    return site.page("connect", "Connect a project", None, quote=quoted, **values), status
