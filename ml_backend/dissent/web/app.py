"""The app, put together from its routes, and the answers that all of them share."""

from flask import Flask, Response, jsonify, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException

from dissent.errors import ConflictError, DissentError, UnknownError
from dissent.jobs.dashboard import Summaries
from dissent.limits import LARGEST_ID
from dissent.reports.pages.render import STATIC
from dissent.web import (
    actions,
    connecting,
    content,
    downloads,
    files,
    guard,
    login,
    pages,
    personal,
    programs,
    review,
    site,
    team,
)
from dissent.web.metrics import Metrics
from dissent.web.protocol import Answers, protocol_routes
from dissent.web.sessions import SESSION_SECONDS

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(answers: Answers, helpers: site.Helpers | None = None) -> Flask:
    """Return the app."""
    app, home = Flask(__name__, static_folder=STATIC), answers.home
    app.config.update(
        SECRET_KEY=home.secret("session.key"),
        # Cookies ignore ports, so one name would be shared by every Dissent on a host.
        SESSION_COOKIE_NAME=f"dissent-{home.database.installation_id()}",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=SESSION_SECONDS,
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,
    )
    app.url_map.converters["id"] = site.id_converter(LARGEST_ID)
    app.extensions["dissent"] = site.Site(home, helpers or site.Helpers(Summaries(home)))
    protocol, metrics = protocol_routes(answers), Metrics(home)
    protocol.add_url_rule("/metrics", "metrics", metrics.page)
    metrics.watch(app)
    app.before_request(guard.limit_size)
    app.before_request(login.require_login)
    forms = CSRFProtect(app)
    for routes in (protocol, programs.routes):  # No cookie opens these.
        app.register_blueprint(forms.exempt(routes))
    for module in (
        login,
        pages,
        actions,
        connecting,
        content,
        downloads,
        files,
        review,
        team,
        personal,
    ):
        app.register_blueprint(module.routes)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(DissentError, _refused)
    app.after_request(_with_headers)
    return app


def _refused(error: HTTPException | DissentError) -> tuple[Response, int]:
    if isinstance(error, CSRFError):
        cause, status = "The form's CSRF token is missing or old. Reload the page.", 400
    elif isinstance(error, HTTPException):
        cause, status = str(error.description), error.code or 500
    else:
        usual = 422 if request.blueprint == "programs" else 503
        cause, status = str(error), {UnknownError: 404, ConflictError: 409}.get(type(error), usual)
    if request.blueprint == "protocol" or site.wants_json():
        return jsonify(error=cause), status
    return site.page("error", "That did not work", cause=cause), status


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
