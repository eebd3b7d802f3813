"""Dissent for teams that run their backends with `label-studio-ml` 1.0.9.

That package's server answers `/setup`, `/predict` and `/webhook` through `DissentBackend`. Its
manager is replaced, for it would start a process for every vote, save each event to disk, share one
model among all projects, and give a version in digits, on which Label Studio's next task fails.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, g, has_request_context, make_response, request
from label_studio_ml import api
from label_studio_ml.model import LabelStudioMLBase, LabelStudioMLManager, ModelWrapper
from werkzeug.exceptions import HTTPException

from dissent.errors import DissentError
from dissent.jobs.scorer import Scorer
from dissent.jobs.work import process_home
from dissent.manage.actions import request_sync
from dissent.web import guard
from dissent.web.protocol import Answers, checked_body

_THEIRS = ("/setup", "/predict", "/webhook")


@cache
def unscheduled() -> Answers:
    """Return answers for a process without a schedule. `dissent serve` does the work."""
    home = process_home()
    return Answers(home, lambda i, train=False: request_sync(home, i, train=train), Scorer())


class DissentBackend(LabelStudioMLBase):  # type: ignore[misc]
    """A thin `LabelStudioMLBase`. The host and token that it is handed are dropped."""

    def __init__(self, project: object = None, answers: Answers | None = None, **_: object) -> None:
        super().__init__()
        self._project, self._answers = project, answers or unscheduled()

    def predict(self, tasks: list[dict[str, Any]], **_: object) -> list[Any]:
        """Return a prediction for each task, or an empty list where there is none."""
        project = self._project or next((task.get("project") for task in tasks), None)
        return self._answers.predictions(project, tasks)

    def process_event(self, event: str, data: dict[str, Any], *_: object) -> None:
        """Pass on every event, where the base class would drop deletions and "Start training"."""
        self.fit((), event=event, data=data)

    def fit(self, tasks: object, workdir: object = None, **given: Any) -> None:
        """Wake the sync, which reads the votes from Label Studio and trains when that is due."""
        trusted = has_request_context() and guard.is_trusted(self._answers.home.settings)
        project = given.get("data", {}).get("project", self._project)
        self._answers.event(given.get("event", ""), project, trusted=trusted)


@contextmanager
def _noting_refusals() -> Iterator[None]:
    """Keep a refusal from the package's routes, which would answer it with a stack trace."""
    try:
        yield
    except (HTTPException, DissentError) as error:
        g.refusal = _refused(error)


def _refused(error: HTTPException | DissentError) -> Response:
    if isinstance(error, HTTPException):
        return make_response({"error": error.description}, error.code)
    return make_response({"error": str(error)}, 503)


class _Manager(LabelStudioMLManager):  # type: ignore[misc]
    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    def fetch(self, project: object, *_: object, **__: object) -> Any:
        wrapped = ModelWrapper(DissentBackend(project, self._answers), None)
        with _noting_refusals():
            wrapped.model_version = self._answers.version(project)
        return wrapped

    def predict(self, tasks: list[Any], project: object, *_: object, **__: object) -> Any:
        wrapped, predictions = self.fetch(project), []
        with _noting_refusals():
            predictions = wrapped.model.predict(tasks)
        return predictions, wrapped

    def webhook(self, event: str, data: dict[str, Any]) -> dict[str, str]:
        DissentBackend(answers=self._answers).process_event(event, data)
        return {"status": "ok"}


def in_front_of(own: Flask, answers: Answers) -> WSGIApplication:
    """Return an app that gives three routes to `label-studio-ml`, under the same guards."""
    api._manager = _Manager(answers)
    theirs: Flask = api.init_app(DissentBackend)

    def check() -> None:
        guard.limit_size()
        guard.require_secret(answers.home.settings)
        if request.method == "POST":
            checked, passed_on = checked_body(), request.get_json(force=True)
            passed_on.update(checked, params=None)  # Those would become arguments.

    # These take the place of its own hooks, which log each request's headers and body.
    theirs.before_request_funcs[None] = [check]
    theirs.after_request_funcs[None] = [lambda response: g.get("refusal", response)]
    theirs.register_error_handler(HTTPException, _refused)
    theirs.register_error_handler(DissentError, _refused)

    def app(environment: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        return (theirs if environment.get("PATH_INFO") in _THEIRS else own)(environment, respond)

    return app
