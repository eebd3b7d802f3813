"""Who orders the project's queue: Dissent, or a model that the team already uses."""

from dissent.core.names import BACKEND_TITLE, is_ours
from dissent.store.tables import Prediction, Project
from dissent.studio.project import UNCERTAINTY_SAMPLING, Backend, StudioProject
from dissent.sync.link import Link


def is_our_backend(backend: Backend, project: Project) -> bool:
    """Say whether Dissent added a backend, even if it was renamed since, or added by hand."""
    url = project.undo.get("backend_url")
    by_record = backend.id == project.undo.get("backend") or backend.url.rstrip("/") == url
    return by_record or backend.title == BACKEND_TITLE


def rival(project: Project, backends: list[Backend], counts: dict[str, int]) -> str | None:
    """Name the team's own backend or predictions, if the project has any."""
    for backend in backends:
        if not is_our_backend(backend, project):
            return f"the ML backend {backend.title!r}"
    return next((f"the predictions {v!r}" for v in counts if not is_ours(v)), None)


def still_in_charge(
    link: Link, project: Project, remote: StudioProject, counts: dict[str, int]
) -> bool:
    """Say whether Dissent orders the queue. If the team has added a model, step back for it."""
    if project.undo.get("rival"):
        return False
    found = rival(project, link.project.backends(), counts)
    if found:
        hand_back(link, project, remote, keep=found)
    return not found


def hand_back(link: Link, project: Project, remote: StudioProject, keep: str | None = None) -> None:
    """Remove our predictions and backend, and restore the settings that still hold our values.

    Args:
        link: The project.
        project: Its stored row.
        remote: Its settings before this began.
        keep: The rival to leave in charge, if that is the reason.
    """
    link.progress("Removing Dissent's predictions", 0, 0)
    if is_ours(link.project.read().model_version):  # See `ranking`.
        link.project.update(model_version="")
    link.predictions.delete_ours()
    backends = link.project.backends()
    ours = [backend for backend in backends if is_our_backend(backend, project)]
    for backend in ours:
        link.project.delete_backend(backend.id)

    # Deleting a version can blank the setting even when it names someone else's backend.
    available = [*link.predictions.counts(), *(b.title for b in backends if b not in ours)]
    preferred = [remote.model_version, project.undo.get("model_version")]
    if ours:
        # Label Studio would have switched to the newcomer, had the setting not been ours.
        preferred += available
    version = next((v for v in preferred if v in available), "")
    now = link.project.read()
    if now.model_version != version and (version or is_ours(now.model_version) or ours):
        link.project.update(model_version=version)
    original = project.undo.get("sampling", now.sampling)
    if now.sampling == UNCERTAINTY_SAMPLING and original != now.sampling:
        link.project.update(sampling=original)

    restored = ("sampling", "model_version", "backend")
    project.undo = {k: v for k, v in project.undo.items() if k not in restored} | {"rival": keep}
    with link.home.database.begin() as db:
        db.delete(Prediction, project_id=link.id)
        db.update(Project, {"undo": project.undo}, id=link.id)
