"""What the routes that change something share. Each says what happened on the next page."""

from collections.abc import Callable
from functools import wraps

from flask import Blueprint, flash, redirect, request
from flask.typing import ResponseReturnValue

from dissent.errors import DissentError, UnknownError
from dissent.files.formats import parse_table
from dissent.files.table import Table
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.service import running_service
from dissent.web import site

LONGEST_MESSAGE = 600
"""Messages travel in the session's cookie."""
Change = Callable[..., str]
Route = Callable[..., ResponseReturnValue]


def tell(text: str, kind: str = "good") -> None:
    """Show a message on the next page."""
    flash(text[:LONGEST_MESSAGE], kind)


def applied(home: Home, project_id: int) -> str:
    """Say when a stored change reaches Label Studio."""
    service = running_service(home)
    if service and service.silence:
        return "Label Studio does not answer just now, so it applies once it is back."
    if jobs.find(home, jobs.Kind.SYNC, project_id).error or (service and service.problem):
        return "Syncing fails just now, so it applies once that is put right: see the Overview."
    return "It reaches Label Studio in a few seconds."


def action(routes: Blueprint, path: str, then: str) -> Callable[[Change], Route]:
    """Make a route of a function that is given the home, and returns what to tell the manager.

    It goes on to the page `then`, unless the form names another page of the project as `back`.
    """

    def register(change: Change) -> Route:
        @routes.post(path)
        @wraps(change)
        def route(**ids: int) -> ResponseReturnValue:
            try:
                tell(change(site.current().home, **ids))
            except UnknownError:
                raise
            except DissentError as error:
                tell(site.in_page_words(error), "bad")
            back = site.own_page(request.form.get("back", ""))
            return redirect(back or site.link(then, **ids), 303)

        return route

    return register


def uploaded_table() -> Table:
    """Return the table in the form's file."""
    file = request.files.get("file")
    if not file or not file.filename:
        raise DissentError("Choose a file first.")
    return parse_table(file.read(), file.filename[-100:])
