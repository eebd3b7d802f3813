"""Retraining a live project, and encoding its texts."""

from functools import partial

from dissent.encoders.naming import encoder_name, tuning_of
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.models import versions
from dissent.store.people import people_of
from dissent.store.records import ModelVersion
from dissent.store.tasks import StoredTasks
from dissent.training import fast, pruning, registry
from dissent.training.embeddings import Embedder
from dissent.training.promotion import train_next
from dissent.training.registry import Serving


def retrain(
    home: Home, project_id: int, progress: Progress = silent, encoder: str | None = None
) -> ModelVersion:
    """Train on the stored votes, save the model, and promote it if it earns that.

    Unless an encoder is given, it builds on the serving model's, if that was fine-tuned.
    """
    project = home.project(project_id)
    corpus = StoredTasks(home, project).corpus()
    serving = registry.serving(home, project)
    adaptive = fast.Adaptive(project.most_votes, StoredTasks(home, project).audit())
    if encoder is None and serving.model:
        built_on = tuning_of(serving.model.card.encoder).get("base")
        encoder = (
            serving.model.card.encoder if built_on == encoder_name(home.settings.encoder) else None
        )
    embedders = Embedder(home, encoder), partial(Embedder, home)
    rival = Serving() if _learnt_from_others(home, project_id, serving) else serving
    candidate, promote, why = train_next(corpus, rival, *embedders, adaptive, progress)
    now = home.project(project_id)
    serving = registry.serving(home, now)
    if now.options.hold_model and serving.model and serving.model.card.panel == adaptive.panel:
        promote, why = False, f"v{serving.version} is held"
    run = registry.add(home, project, candidate, promote, why)
    changes = {"trained_changes": project.vote_changes}
    if serving.problem and not promote:  # The stand-in has won, so no retrain is due for that.
        changes["serving_version"] = serving.version
    home.update_project(project_id, **changes)
    pruning.tidy(home, project_id)
    return run


def _learnt_from_others(home: Home, project_id: int, serving: Serving) -> bool:
    """Say whether someone's answers were set aside, or restored, after a model was trained."""
    changed = max((person.set_aside_at or 0 for person in people_of(home, project_id)), default=0)
    runs = versions(home, project_id)
    return any(run.version == serving.version and run.trained_at < changed for run in runs)


def encode_tasks(home: Home, project_id: int, progress: Progress, deadline: float) -> bool:
    """Encode until a Unix time, and say whether all is done. Other workers may share the work.

    Before there is a model, the texts are the voted ones, which its training waits for.
    """
    project = home.project(project_id)
    model, corpus = registry.serving(home, project).model, StoredTasks(home, project).corpus()
    if model is None:
        voted = corpus.of_tasks(corpus.votes.per_task() > 0)
        return Embedder(home).fill(voted.texts, progress, deadline)
    embedder = Embedder(home, model.card.encoding)
    return not model.card.signal or embedder.fill(corpus.texts, progress, deadline)
