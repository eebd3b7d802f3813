"""Showing a task's files. The browser gets them from Dissent, and never sees the token."""

import io
import mimetypes
import threading

from flask import Blueprint, Response, request, send_file
from werkzeug.exceptions import NotFound, ServiceUnavailable, UnprocessableEntity

from dissent.domain.encoding import Medium, briefly, with_media
from dissent.errors import UnreadableError
from dissent.files.pictures import thumbnail
from dissent.reports.views.content import LONGEST_SHOWN
from dissent.training.addresses import Files, addresses
from dissent.training.media import as_words
from dissent.web import site
from dissent.web.pages import TASK

routes = Blueprint("content", __name__)

SIDE, SMALL_SIDE, KEPT_SECONDS = 1200, 128, 600
_fetching, WAIT_SECONDS = threading.Semaphore(4), 5
"""So that slow hosts cannot take up every web thread."""


@routes.get(f"{TASK}/content/<id:place>")
def content(project_id: int, task_id: int, place: int) -> Response:
    """Send one file of one of a task's fields, as nothing that a browser would run."""
    stored, number = site.stored(project_id), request.args.get("number", 0, type=int)
    texts = stored.tasks.field("texts", [task_id]).get(task_id, [])
    medium, value = dict(enumerate(with_media(texts, stored.project.question.media))).get(
        place, (Medium.TEXT, "")
    )
    address = dict(enumerate(addresses(value))).get(number)
    if address is None or medium in (Medium.TEXT, Medium.OTHER):
        raise NotFound(f"Task {task_id} has no such file.")
    if not _fetching.acquire(timeout=WAIT_SECONDS):
        raise ServiceUnavailable("Other files are being fetched. Try again in a moment.")
    try:
        data = Files(stored.home.settings, project_id).get(address)
        if medium is Medium.TEXT_FILE:
            text, part = as_words(data), f"file-{place}-{number}"
            shown = {"text": text[:LONGEST_SHOWN], "cut": len(text) > LONGEST_SHOWN}
            return site.page("file", briefly(medium, address), None, part=part, **shown)
        if medium is Medium.IMAGE:
            side = SMALL_SIDE if "small" in request.args else SIDE
            return _sent(thumbnail(data, side), "image/jpeg")
    except UnreadableError as error:
        raise UnprocessableEntity(f"This file cannot be shown: {error}.") from None
    finally:
        _fetching.release()
    kind = mimetypes.guess_type(
        address[:200] if address.startswith("data:") else briefly(medium, address)
    )[0]
    return _sent(data, kind if kind and kind.startswith("audio/") else "audio/mpeg")


def _sent(data: bytes, kind: str) -> Response:
    response = send_file(io.BytesIO(data), kind)
    response.headers["Cache-Control"] = f"private, max-age={KEPT_SECONDS}"
    return response
