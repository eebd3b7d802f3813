"""Label Studio's ML backend protocol.

Nothing in a request is trusted with more than waking a sync or asking for scores. In particular,
the host and token that `/setup` carries are never read.
"""

import re
from collections.abc import Callable
from typing import Any, Protocol

from flask import Blueprint, request
from werkzeug.exceptions import BadRequest

from dissent.core.answers import read_texts
from dissent.core.flags import Verdict, priority
from dissent.core.names import is_ours, version_name
from dissent.core.preannotation import badge_value, preannotation
from dissent.core.question import Question
from dissent.core.texts import Texts
from dissent.store.home import CONNECTED, Home
from dissent.store.mirror import audit_of
from dissent.store.tables import Project

MOST_ANSWERED = 500
"""Label Studio saves about 8 replies a second. The sync publishes the rest far faster."""

Score = Callable[[int, int, list[Texts]], list[float | None]]


class Wake(Protocol):
    """Asks for a sync of a project, without waiting for anything."""

    def __call__(self, project_id: int, *, train: bool = False) -> None:
        """Ask."""


def protocol_routes(home: Home, wake: Wake, score: Score) -> Blueprint:
    """Return the routes that Label Studio calls."""
    app = Blueprint("protocol", __name__)

    def connected(body: dict[str, Any]) -> Project | None:
        project_id = _project_id(body)
        if project_id is None:
            raise BadRequest('"project" must hold a project id.')
        project = home.find_project(project_id)
        return project if project and project.state == CONNECTED else None

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "UP", "model_class": "Dissent"}

    @app.post("/setup")
    def setup() -> dict[str, Any]:
        project = connected(_body())
        return {"model_version": version_name(project.serving_version if project else None)}

    @app.get("/versions")
    def versions() -> dict[str, Any]:
        projects = filter(None, map(home.find_project, home.connected_ids()))
        return {"versions": sorted({version_name(p.serving_version) for p in projects})}

    @app.post("/webhook")
    def webhook() -> dict[str, Any]:
        body = _body()
        if not isinstance(body.get("action"), str):
            raise BadRequest('"action" must be a string.')
        if (project_id := _project_id(body)) is not None:
            wake(project_id, train=body["action"] == "START_TRAINING")
        return {"status": "ok"}

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        body = _body()
        tasks = body.get("tasks")
        if not isinstance(tasks, list) or not all(
            isinstance(task, dict) and isinstance(task.get("data"), dict) for task in tasks
        ):
            raise BadRequest('"tasks" must be a list of objects, each with a "data" object.')
        project = connected(body)
        answers = _answer(home, project, tasks, score) if project else {}
        if project:
            wake(project.id)
        # An empty list makes Label Studio store nothing for that task.
        return {"results": [answers.get(place, []) for place in range(len(tasks))]}

    return app


def _body() -> dict[str, Any]:
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        raise BadRequest("The body must be a JSON object.")
    return body


def _project_id(body: dict[str, Any]) -> int | None:
    """Read `3`, `"3.1798191145"` or `{"id": 3}`: Label Studio sends all three."""
    project = body.get("project")
    given = project.get("id") if isinstance(project, dict) else project
    match = re.fullmatch(r"([0-9]{1,15})(\.[0-9]+)?", str(given))
    return int(match[1]) if match else None


def _answer(
    home: Home, project: Project, tasks: list[dict[str, Any]], score: Score
) -> dict[int, Any]:
    if project.serving_version is None or project.undo.get("rival"):
        return {}
    question, version = Question.read(project.question), version_name(project.serving_version)
    places = [i for i, task in enumerate(tasks) if not _holds_older(task, version)][:MOST_ANSWERED]
    texts = [read_texts(tasks[place]["data"], question.fields) for place in places]
    if not texts:
        return {}
    scores = score(project.id, project.serving_version, texts)
    answers, audit, marks = {}, audit_of(home, project), project.report.get("score_marks")
    for place, predicted in zip(places, scores, strict=True):
        task_id, rank = tasks[place].get("id"), priority(Verdict(None), predicted)
        if task_id is not None and audit.has(task_id):
            rank, predicted = audit.place(task_id, marks) if marks else None, None
        if rank is not None:
            answers[place] = preannotation(
                question, version, rank, badge_value(question, predicted)
            )
    return answers


def _holds_older(task: dict[str, Any], version: str) -> bool:
    """The sync replaces an older prediction of ours. A reply would be stored beside it."""
    held = task.get("predictions")
    names = (
        [p.get("model_version") for p in held if isinstance(p, dict)]
        if isinstance(held, list)
        else []
    )
    return any(is_ours(name) and name != version for name in names)
