"""Sending an export, to a browser or to a program."""

import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from flask import Blueprint, Response, redirect, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ServiceUnavailable

from dissent.errors import DissentError, UnknownError
from dissent.jobs.dashboard import Download, write_export
from dissent.web import forms, site
from dissent.web.changing import tell
from dissent.web.pages import PROJECT

routes = Blueprint("downloads", __name__)
_exporting = threading.Semaphore(2)


def send_export(project_id: int, given: Mapping[str, str]) -> Response:
    """Write what is asked for, and send it."""
    home, asked = site.current().home, Download(**dict(forms.read(forms.Exporting, given)))
    home.project(project_id)
    if not asked.texts and asked.what not in ("report", "statement"):
        raise DissentError("Only the HTML file can be had without the texts.")
    if not _exporting.acquire(blocking=False):
        raise ServiceUnavailable("Other exports are being written. Try again in a moment.")
    try:
        with tempfile.TemporaryDirectory(dir=home.settings.folder("run")) as folder:
            path = Path(folder) / f"project-{project_id}-{asked.what}.{asked.suffix}"
            write_export(home, project_id, asked, path)
            return send_file(path.open("rb"), as_attachment=True, download_name=path.name)
    finally:
        _exporting.release()


@routes.post(f"{PROJECT}/export")
def export(project_id: int) -> ResponseReturnValue:
    """Send the data set, one of its parts, or the report."""
    try:
        return send_export(project_id, request.form)
    except UnknownError:
        raise
    except DissentError as error:
        tell(site.in_page_words(error), "bad")
        return redirect(site.link("settings"), 303)
