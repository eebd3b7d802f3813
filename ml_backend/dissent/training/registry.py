"""A project's model versions, and which one serves."""

import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.models import add_version, serve, versions
from dissent.store.records import ModelVersion, Project
from dissent.training.model_folder import load_trained, save_trained
from dissent.vote_model.trained import TrainedModel


@dataclass(frozen=True)
class Serving:
    """The model in use, if any, and what stands in the way of the one that should be."""

    version: int = 0
    model: TrainedModel | None = None
    problem: str | None = None


def folder(home: Home, project_id: int, version: int) -> Path:
    """Return where a version is kept."""
    return home.settings.home / "models" / str(project_id) / f"v{version}"


def _load(home: Home, project: Project, version: int) -> TrainedModel:
    model, question = load_trained(folder(home, project.id, version)), project.question
    run = next((run for run in versions(home, project.id) if run.version == version), None)
    if run and run.question != question.control:
        raise DissentError(f"Model v{version} was trained for the control {run.question!r}.")
    card = model.card
    if (card.scale, card.fields, card.media) != (question.scale, question.fields, question.media):
        raise DissentError(f"Model v{version} was trained for other labels or other content.")
    return model


def serving(home: Home, project: Project) -> Serving:
    """Return the model of the question in view, or else the last promoted one that can be used."""
    chosen, problem = project.serving_version, None
    if chosen is None:
        return Serving()
    for version in [chosen, *promoted_before(home, project, chosen)]:
        try:
            return Serving(version, _load(home, project, version), problem)
        except DissentError as error:
            problem = problem or str(error)
    return Serving(problem=problem)


def servings(home: Home, project: Project) -> list[Serving]:
    """Return `serving` for each question."""
    return [serving(home, each) for each in project.each()]


def promoted_before(home: Home, project: Project, version: int) -> list[int]:
    """Return the question's versions that were promoted before one, the latest first."""
    runs = reversed(versions(home, project.id, project.question.control))
    return [run.version for run in runs if run.promoted and run.version < version]


def add(home: Home, project: Project, model: TrainedModel, promote: bool, why: str) -> ModelVersion:
    """Save a new version. The switch is one commit, made after the folder is complete."""
    project_id = project.id
    version = max((run.version for run in versions(home, project_id)), default=0) + 1
    path = folder(home, project_id, version)
    shutil.rmtree(path, ignore_errors=True)  # Left by a run that was killed before its commit.
    save_trained(model, path, portable=False)
    run = ModelVersion(project_id, version, time.time(), promote, why, project.question.control)
    add_version(home, run)
    return run


def roll_back(
    home: Home,
    project_id: int,
    version: int | None = None,
    *,
    hold: bool = False,
    question: str | None = None,
) -> int:
    """Serve the given version, or else the one promoted before the serving one, and return it.

    With `hold`, no later one takes over until it is released. A version serves the question
    that it was trained for.
    """
    project = home.project(project_id, question)
    trained_for = {run.version: run.question for run in versions(home, project_id)}
    asked = {each.question.control: each for each in project.each()}
    project = asked.get(trained_for.get(version or 0, ""), project)
    if version is None:
        earlier = promoted_before(home, project, serving(home, project).version)
        if not earlier:
            raise DissentError(f"Project {project_id} has no earlier model to go back to.")
        version = earlier[0]
    known = list(trained_for)
    if version not in known:
        has = f"It has: {', '.join(map(str, known))}." if known else "It has no model yet."
        raise DissentError(f"Project {project_id} has no model v{version}. {has}")
    if (panel := _load(home, project, version).card.panel) != project.most_votes:
        raise DissentError(
            f"Model v{version} is for tasks of at most {panel} votes, and the project now allows "
            f"{project.most_votes}, so a retrain would replace it at once."
        )
    options = replace(project.options, hold_model=hold)
    home.update_project(project_id, options=options)
    serve(home, project, version)
    return version
