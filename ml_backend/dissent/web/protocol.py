"""Label Studio's ML backend protocol.

Nothing in a request is trusted with more than waking a sync or asking for scores. In particular,
the host and token that `/setup` carries are never read.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from flask import Blueprint, request
from werkzeug.exceptions import BadRequest, UnprocessableEntity

from dissent.domain.content import Content
from dissent.limits import LONGEST_TEXT
from dissent.names import PROJECT_HEADER, is_ours, version_name
from dissent.planning.queue import unvoted_score
from dissent.store.home import Home
from dissent.store.records import Project, State
from dissent.store.tasks import StoredTasks
from dissent.studio.preannotation import badge_value, preannotation
from dissent.web import guard

MOST_ANSWERED = 500
"""Label Studio saves about 8 replies a second. The sync publishes the rest far faster."""

Score = Callable[[int, list[Content]], list[float | None]]


class Wake(Protocol):
    """Asks for a sync of a project, without waiting for anything."""

    def __call__(self, project_id: int, *, train: bool = False) -> None:
        """Ask."""


def project_id_in(given: object) -> int | None:
    """Read `3`, `"3.1798191145"` or `{"id": 3}`: Label Studio sends all three."""
    given = given.get("id") if isinstance(given, dict) else given
    match = re.fullmatch(r"([0-9]{1,15})(\.[0-9]+)?", str(given))
    return int(match[1]) if match else None


def checked_body() -> dict[str, Any]:
    """Return the body of a request to `/setup`, `/predict` or `/webhook`, if it is well formed."""
    body = guard.json_body()
    if request.path == "/webhook":
        if not isinstance(body.get("action"), str):
            raise BadRequest('"action" must be a string.')
        return {"project": request.headers.get(PROJECT_HEADER)} | body
    tasks = body.get("tasks") if request.path == "/predict" else []
    if not isinstance(tasks, list) or not all(
        isinstance(task, dict) and isinstance(task.get("data"), dict) for task in tasks
    ):
        raise BadRequest('"tasks" must be a list of objects, each with a "data" object.')
    if project_id_in(body.get("project")) is None:
        raise BadRequest('"project" must hold a project id.')
    return body


def _label(project: Project) -> str:
    """Return the version under which the project's predictions stand in Label Studio."""
    return project.sync.label or version_name(project.latest_version)


@dataclass(frozen=True)
class Answers:
    """What the backend says, whichever server carries it."""

    home: Home
    wake: Wake
    score: Score

    def _connected(self, given: object) -> Project | None:
        project_id = project_id_in(given)
        project = None if project_id is None else self.home.find_project(project_id)
        return project if project and project.state == State.CONNECTED else None

    def version(self, given: object) -> str:
        """Return a project's `model_version`."""
        project = self._connected(given)
        return _label(project) if project else version_name(None)

    def event(self, action: str, given: object, *, trusted: bool) -> None:
        """Wake a project's sync. Only a `trusted` sender can start training too."""
        if (project_id := project_id_in(given)) is not None:
            self.wake(project_id, train=trusted and action == "START_TRAINING")

    def predictions(self, given: object, tasks: list[dict[str, Any]]) -> list[Any]:
        """Return a prediction for each task. An empty list makes Label Studio store nothing."""
        project = self._connected(given)
        answers = self._answer(project, tasks) if project else {}
        if project:
            self.wake(project.id)
        return [answers.get(place, []) for place in range(len(tasks))]

    def _answer(self, project: Project, tasks: list[dict[str, Any]]) -> dict[int, Any]:
        if project.latest_version is None or project.undo.rival:
            return {}
        question, version = project.question, _label(project)
        form = replace(project.form, questions=project.questions)
        places = [i for i, task in enumerate(tasks) if not _holds_ours(task)][:MOST_ANSWERED]
        texts = [form.content(tasks[place]["data"]) for place in places]
        if not texts:
            return {}
        if any(len(text) > LONGEST_TEXT for fields in texts for text in fields):
            raise UnprocessableEntity(f"A text must have at most {LONGEST_TEXT:,} characters.")
        scores, answers = self.score(project.id, texts), {}
        audit, marks = StoredTasks(self.home, project).audit(), project.tally.score_marks
        for place, predicted in zip(places, scores, strict=True):
            task_id, rank = tasks[place].get("id"), unvoted_score(predicted)
            if task_id is not None and audit.has(task_id):
                rank, predicted = audit.place(task_id, marks) if marks else None, None
            if rank is not None:
                badge = badge_value(question, predicted)
                answers[place] = preannotation(question, version, rank, badge)
        return answers


def _holds_ours(task: dict[str, Any]) -> bool:
    """The sync keeps a prediction of ours up to date. A reply would be stored beside it."""
    held = task.get("predictions")
    return isinstance(held, list) and any(
        isinstance(each, dict) and is_ours(each.get("model_version")) for each in held
    )


def protocol_routes(answers: Answers) -> Blueprint:
    """Return the routes that Label Studio calls."""
    app, home = Blueprint("protocol", __name__), answers.home
    app.before_request(lambda: guard.require_secret(home.settings))

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "UP", "model_class": "Dissent"}

    @app.post("/setup")
    def setup() -> dict[str, Any]:
        return {"model_version": answers.version(checked_body()["project"])}

    @app.get("/versions")
    def versions() -> dict[str, Any]:
        return {"versions": sorted(set(map(answers.version, home.connected_ids())))}

    @app.post("/webhook")
    def webhook() -> dict[str, Any]:
        body = checked_body()
        answers.event(body["action"], body["project"], trusted=guard.is_trusted(home.settings))
        return {"status": "ok"}

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        body = checked_body()
        return {"results": answers.predictions(body["project"], body["tasks"])}

    return app
