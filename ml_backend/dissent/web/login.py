"""The dashboard's login. Label Studio Community has no roles, so it has a password of its own."""

from urllib.parse import urlsplit

from flask import Blueprint, flash, g, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden, Unauthorized

from dissent.store import keys
from dissent.store.records import Access
from dissent.web import site

routes = Blueprint("login", __name__)


def _is_password(given: str) -> bool:
    state = site.current()
    return state.sessions.check(request.remote_addr or "?", given.strip(), state.home.password())


def _let_program_in(token: str | None) -> None:
    """A browser's login only reads, so that no other site can make it change anything."""
    reads = request.method in ("GET", "HEAD", "OPTIONS")
    if token and token.startswith(keys.TOKEN_PREFIX) and token != site.current().home.password():
        if not (key := keys.use_token(site.current().home, token)):
            raise Unauthorized("This token is unknown, or was revoked.")
        if not reads and key.access is not Access.WRITE:
            raise Forbidden("This token only reads. Make one with `dissent token NAME --write`.")
        g.program = key.name
    elif not (g.logged_in and reads) and not (token and _is_password(token)):
        raise Unauthorized("Send `Authorization: Bearer TOKEN`. `dissent token NAME` makes one.")


def require_login() -> ResponseReturnValue | None:
    """Let a request pass, or send it to the login. A route is closed unless it is named here."""
    if request.blueprint in ("protocol", "personal") or request.endpoint == "static":
        return None
    state, sent = site.current(), request.authorization
    g.logged_in = state.sessions.is_open(session.get("key", ""), state.home.password())
    if site.wants_json():
        _let_program_in(sent.token if sent else None)
        return None
    if g.logged_in or request.endpoint == "login.login":
        return None
    if request.method != "GET":
        flash("You were logged out, so nothing was changed. Log in, and then do it again.", "bad")
        came_from = urlsplit(request.referrer or "").path
        return site.page("login", "Log in", action=site.link("login", next=came_from)), 401
    if request.url_rule is None:
        return None  # There is no such page.
    return redirect(site.link("login", next=request.full_path.rstrip("?")))


@routes.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    """Show the form, or log in and go on to the page that was asked for."""
    if request.method != "POST":
        return site.page("login", "Log in")
    if not _is_password(request.form.get("password", "")):
        flash("That is not the password.", "bad")
        return site.page("login", "Log in"), 401
    state, reviewer = site.current(), session.get("reviewer", "")
    session.clear()
    session.permanent, session["key"] = True, state.sessions.begin(state.home.password())
    session["reviewer"] = reviewer
    return redirect(site.own_page(request.args.get("next", "")) or site.link("projects"), 303)


@routes.post("/logout")
def logout() -> ResponseReturnValue:
    """End the session."""
    site.current().sessions.end(session["key"])
    session.clear()
    return redirect(site.link("login"), 303)
