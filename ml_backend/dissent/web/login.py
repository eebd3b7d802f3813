"""The dashboard's login. Label Studio Community has no roles, so it has a password of its own."""

import re
from urllib.parse import urlsplit

from flask import Blueprint, flash, g, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Unauthorized

from dissent.web import site

routes = Blueprint("login", __name__)


def _is_password(given: str) -> bool:
    state = site.current()
    return state.sessions.check(request.remote_addr or "?", given.strip(), state.home.password())


def require_login() -> ResponseReturnValue | None:
    """Let a request pass, or send it to the login. A route is closed unless it is named here."""
    if request.blueprint == "protocol" or request.endpoint == "static":
        return None
    state, sent = site.current(), request.authorization
    g.logged_in = state.sessions.is_open(session.get("key", ""), state.home.password())
    if g.logged_in or request.endpoint == "login.login":
        return None
    if site.wants_json() and sent and sent.token and _is_password(sent.token):
        return None
    if site.wants_json():
        raise Unauthorized("Log in first. A program sends `Authorization: Bearer PASSWORD`.")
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
    state = site.current()
    session.clear()
    session.permanent, session["key"] = True, state.sessions.begin(state.home.password())
    wanted = request.args.get("next", "")
    is_ours = re.fullmatch(r"/(projects|connect)[\w/?=&%+.-]*", wanted, re.ASCII)
    return redirect(wanted if is_ours else site.link("projects"), 303)


@routes.post("/logout")
def logout() -> ResponseReturnValue:
    """End the session."""
    site.current().sessions.end(session["key"])
    session.clear()
    return redirect(site.link("login"), 303)
