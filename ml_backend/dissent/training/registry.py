"""A project's model versions, and which one serves."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from dissent.core.question import Question
from dissent.core.trained import TrainedModel
from dissent.errors import DissentError
from dissent.files.model_folder import load_model, save_model
from dissent.store.home import Home
from dissent.store.mirror import full_panel
from dissent.store.tables import ModelVersion, Project


@dataclass(frozen=True)
class Serving:
    """The model in use, if any, and what stands in the way of the one that should be."""

    version: int = 0
    model: TrainedModel | None = None
    problem: str | None = None


def folder(home: Home, project_id: int, version: int) -> Path:
    """Return where a version is kept."""
    return home.settings.home / "models" / str(project_id) / f"v{version}"


def versions(home: Home, project_id: int) -> list[ModelVersion]:
    """Return every training run, oldest first."""
    with home.database.begin() as db:
        return db.all(ModelVersion, project_id=project_id)


def _load(home: Home, project: Project, version: int) -> TrainedModel:
    model, question = load_model(folder(home, project.id, version)), Question.read(project.question)
    with home.database.begin() as db:
        run = db.one(ModelVersion, project_id=project.id, version=version)
    if run and run.question != question.control:
        raise DissentError(f"Model v{version} was trained for the control {run.question!r}.")
    asked = (question.scale, question.fields)
    if not isinstance(model, TrainedModel) or (model.card.scale, model.card.fields) != asked:
        raise DissentError(f"Model v{version} was trained for other labels or other text fields.")
    return model


def serving(home: Home, project: Project) -> Serving:
    """Return the serving model. If it cannot be used, the last promoted one that can stands in."""
    chosen, problem = project.serving_version, None
    if chosen is None:
        return Serving()
    for version in [chosen, *promoted_before(home, project.id, chosen)]:
        try:
            return Serving(version, _load(home, project, version), problem)
        except DissentError as error:
            problem = problem or str(error)
    return Serving(problem=problem)


def promoted_before(home: Home, project_id: int, version: int) -> list[int]:
    """Return the versions that were promoted before one, the latest first."""
    runs = reversed(versions(home, project_id))
    return [run.version for run in runs if run.promoted and run.version < version]


def add(home: Home, project: Project, model: TrainedModel, promote: bool, why: str) -> ModelVersion:
    """Save a new version. The switch is one commit, made after the folder is complete."""
    project_id = project.id
    version = max((run.version for run in versions(home, project_id)), default=0) + 1
    path = folder(home, project_id, version)
    shutil.rmtree(path, ignore_errors=True)  # Left by a run that was killed before its commit.
    save_model(model, path, portable=False)
    run = ModelVersion(
        project_id=project_id,
        version=version,
        trained_at=time.time(),
        promoted=promote,
        decision=why,
        question=project.question["control"],
    )
    with home.database.begin() as db:
        db.put([run])
        if promote:
            db.update(Project, {"serving_version": version}, id=project_id)
    return run


def roll_back(
    home: Home, project_id: int, version: int | None = None, *, hold: bool = False
) -> int:
    """Serve the given version, or else the one promoted before the serving one, and return it.

    With `hold`, no later one takes over until it is released.
    """
    project = home.project(project_id)
    if version is None:
        earlier = promoted_before(home, project_id, serving(home, project).version)
        if not earlier:
            raise DissentError(f"Project {project_id} has no earlier model to go back to.")
        version = earlier[0]
    known = [run.version for run in versions(home, project_id)]
    if version not in known:
        has = f"It has: {', '.join(map(str, known))}." if known else "It has no model yet."
        raise DissentError(f"Project {project_id} has no model v{version}. {has}")
    if (panel := _load(home, project, version).card.panel) != full_panel(project):
        raise DissentError(
            f"Model v{version} is for tasks of at most {panel} votes, and the project now allows "
            f"{full_panel(project)}, so a retrain would replace it at once."
        )
    options = project.options | {"hold_model": hold}
    home.update_project(project_id, serving_version=version, options=options)
    return version
