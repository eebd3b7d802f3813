"""Who orders the project's queue: Dissent, or a model that the team already uses."""

from dissent.names import BACKEND_TITLE, is_ours
from dissent.store.records import Project
from dissent.store.tasks import StoredTasks
from dissent.studio.project import UNCERTAINTY_SAMPLING, Backend, StudioProject
from dissent.sync.context import ProjectContext


def is_our_backend(backend: Backend, project: Project) -> bool:
    """Say whether Dissent added a backend, even if it was renamed since, or added by hand."""
    url = project.undo.backend_url
    by_record = backend.id == project.undo.backend or backend.url.rstrip("/") == url
    return by_record or backend.title == BACKEND_TITLE


def rival(
    project: Project, remote: StudioProject, backends: list[Backend], counts: dict[str, int]
) -> str | None:
    """Name the team's own backend, or predictions of theirs that annotators may be shown.

    One version is both shown and followed, so Dissent's order would hide theirs.
    """
    for backend in backends:
        if not is_our_backend(backend, project):
            return f"the ML backend {backend.title!r}"
    theirs = (version for version in counts if remote.prefills and not is_ours(version))
    return next((f"the predictions {version!r}" for version in theirs), None)


def still_in_charge(context: ProjectContext, remote: StudioProject, counts: dict[str, int]) -> bool:
    """Say whether Dissent orders the queue. If the team has added a model, step back for it."""
    project = context.home.project(context.id)
    if found := rival(project, remote, context.project.backends(), counts):
        hand_back(context, project, remote, keep=found)
    return not found


def hand_back(
    context: ProjectContext, project: Project, remote: StudioProject, keep: str | None = None
) -> None:
    """Remove our predictions and backend, and restore the settings that still hold our values.

    Args:
        context: The project.
        project: Its stored row.
        remote: Its settings before this began.
        keep: The rival to leave in charge, if that is the reason.
    """
    context.progress("Removing Dissent's predictions", 0, 0)
    if is_ours(context.project.read().model_version):  # See `ranking`.
        context.project.update(model_version="")
    context.predictions.delete_ours()
    backends = context.project.backends()
    ours = [backend for backend in backends if is_our_backend(backend, project)]
    for backend in ours:
        context.project.delete_backend(backend.id)

    # Deleting a version can blank the setting even when it names someone else's backend.
    available = [*context.predictions.counts(), *(b.title for b in backends if b not in ours)]
    preferred = [remote.model_version, project.undo.model_version]
    if ours and remote.prefills:
        # Label Studio would have switched to the newcomer, had the setting not been ours.
        preferred += available
    version = next((v for v in preferred if v in available), "")
    now = context.project.read()
    if now.model_version != version and (version or is_ours(now.model_version) or ours):
        context.project.update(model_version=version)
    if now.sampling == UNCERTAINTY_SAMPLING and project.undo.sampling not in (None, now.sampling):
        context.project.update(sampling=str(project.undo.sampling))
    StoredTasks(context.home, project).predictions.delete()
    context.remember(sampling=None, model_version=None, backend=None, rival=keep)
