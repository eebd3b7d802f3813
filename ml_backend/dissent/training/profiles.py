"""Keeping what profiles add to a live project's model in step with the profiles and the model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from pydantic import TypeAdapter

from dissent.annotators.profiles import Profiles
from dissent.domain import Corpus
from dissent.store import profiles as stored
from dissent.store.home import Home
from dissent.store.records import ProfileFit, Project
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import pack, unpack
from dissent.training.registry import Serving
from dissent.training.start import beginning
from dissent.vote_model.group_fitting import Finding
from dissent.vote_model.project_model import ProjectModel, learn_profiles
from dissent.vote_model.trained import TrainedModel


@dataclass(frozen=True)
class Served:
    """What a project plans with.

    Attributes:
        basis: Changes whenever `project_model` does.
        stale: The profiles, or the model, have changed since the profiles were last fitted.
    """

    project_model: ProjectModel
    basis: str
    findings: list[Finding]
    stale: bool


def _basis(serving: Serving, profiles: Profiles) -> str:
    return f"{serving.version} {stored.digest(profiles)}"


def _suits(model: TrainedModel) -> str:
    return repr((model.judged.classes, model.card.encoding, model.card.fields))


def _findings(fit: ProfileFit | None) -> list[Finding]:
    return TypeAdapter(list[Finding]).validate_python(fit.findings) if fit else []


def used_attributes(home: Home, project: Project) -> set[str]:
    """Return the attributes that helped at the last fit."""
    return {found.attribute for found in _findings(stored.profile_fit(home, project)) if found.used}


def served(home: Home, project: Project, serving: Serving, corpus: Corpus) -> Served:
    """Return the serving model with its profiles. Until these are refitted, the last fit stands."""
    trained, profiles = serving.model, stored.load_profiles(home)
    classes, seen = corpus.scale.classes(corpus.votes.value), np.unique(corpus.votes.value)
    if trained is None:
        begun = beginning(home, project)
        reader = Embedder.of(home, project, begun.encoding)
        priors = ProjectModel(classes, embedder=reader, observed=seen, guess=begun.guess)
        return Served(
            priors, repr((classes, project.options.start, bool(begun.guess))), [], stale=False
        )
    fit = stored.profile_fit(home, project)
    fit = fit if fit and fit.suits == _suits(trained) else None
    basis, by_profile = _basis(serving, profiles), unpack(fit.model) if fit else None
    embedder = Embedder.of(home, project, trained.card.encoding)
    matters = fit and by_profile and by_profile.groups
    return Served(
        ProjectModel(
            classes, trained, embedder, profiles, by_profile, observed=seen, guess=trained.guess
        ),
        f"{basis} {fit.basis}" if fit and matters else str(serving.version),
        _findings(fit),
        stale=fit.basis != basis if fit else bool(profiles),
    )


def served_each(
    home: Home, project: Project, servings: Sequence[Serving], corpora: Sequence[Corpus]
) -> list[Served]:
    """Return `served` for each question."""
    return [served(home, *each) for each in zip(project.each(), servings, corpora, strict=True)]


def refit_profiles(home: Home, project_id: int) -> None:
    """Test and fit the profiles with each serving model, unless one changes meanwhile."""
    for project in home.project(project_id).each():
        _refit(home, project)


def _refit(home: Home, project: Project) -> None:
    serving, profiles = registry.serving(home, project), stored.load_profiles(home)
    if serving.model is None:
        return
    embedder = Embedder.of(home, project, serving.model.card.encoding)
    model, findings = learn_profiles(
        serving.model, StoredTasks(home, project).corpus(), embedder, profiles
    )
    found = list(map(asdict, findings))
    fit = ProfileFit(_basis(serving, profiles), _suits(serving.model), found, pack(model))
    stored.save_derived(home, project, fit, profiles)


def current_findings(home: Home, project_id: int, question: str | None = None) -> list[Finding]:
    """Return what the profiles add to a project's serving model, refitting them if that is due."""

    def look() -> Served:
        project = home.project(project_id, question)
        return served(
            home, project, registry.serving(home, project), StoredTasks(home, project).corpus()
        )

    found = look()
    if found.stale:
        refit_profiles(home, project_id)
        found = look()
    return found.findings
