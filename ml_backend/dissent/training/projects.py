"""Retraining a live project, and encoding its content."""

from dataclasses import replace
from functools import partial
from itertools import compress

from dissent.domain import Medium
from dissent.domain.votes import annotations_of
from dissent.encoders.naming import encoder_name, tuning_of
from dissent.errors import DissentError
from dissent.progress import Progress, silent
from dissent.store import incidents
from dissent.store.home import Home
from dissent.store.models import serve, versions
from dissent.store.people import people_of
from dissent.store.records import ModelVersion, Project
from dissent.store.tasks import StoredTasks
from dissent.training import fast, pruning, registry
from dissent.training.cards import Adaptive
from dissent.training.embeddings import Embedder
from dissent.training.media import load
from dissent.training.promotion import train_next
from dissent.training.registry import Serving
from dissent.training.start import Beginning, beginning
from dissent.vote_model.trained import TrainedModel


def retrain(
    home: Home, project_id: int, progress: Progress = silent, encoder: str | None = None
) -> list[ModelVersion]:
    """Train each question that has enough votes, and promote the models that earn that.

    Unless an encoder is given, it keeps a serving model's, if that is or was made from the
    settings' `trained_encoder`. So an upgrade does not encode a project anew.
    """
    project = home.project(project_id)
    stored, servings = StoredTasks(home, project), registry.servings(home, project)
    adaptive = Adaptive(project.most_votes, stored.audit())
    base, used = (
        encoder_name(home.settings.trained_encoder),
        (x.model.card.encoder for x in servings if x.model),
    )
    encoder = encoder or next((x for x in used if tuning_of(x).get("base", x) == base), None)
    embedder_of = partial(Embedder.of, home, project)
    questions, runs = list(zip(project.each(), stored.corpora(), servings, strict=True)), []
    for asking, corpus, serving in [x for x in questions if fast.can_train(x[1])] or questions[:1]:
        rival = Serving() if _learnt_from_others(home, project_id, serving) else serving
        begun = _usable(home, beginning(home, asking, encoder))
        given = corpus, rival, embedder_of(begun.encoding), embedder_of, adaptive, progress
        runs.append(_keep(home, asking, *train_next(*given, start=begun.start)))
    home.update_project(project_id, trained_changes=project.vote_changes)
    pruning.tidy(home, project_id)
    return runs


def _usable(home: Home, begun: Beginning) -> Beginning:
    """A zero-shot model that cannot be loaded is left out, until the next retrain tries again."""
    try:
        if begun.encoding.asking:
            load(home, begun.encoding, Medium.ANSWER)
    except DissentError as error:
        incidents.record(home, begun.project.id, f"Trained without zero-shot answers. {error}")
        return replace(begun, encoding=replace(begun.encoding, asking=None))
    return begun


def _keep(home: Home, project: Project, new: TrainedModel, promote: bool, why: str) -> ModelVersion:
    """Store a question's new model. The manager may have held another while it was trained."""
    now = replace(home.project(project.id), question=project.question)
    serving = registry.serving(home, now)
    if now.options.hold_model and serving.model and serving.model.card.panel == new.card.panel:
        promote, why = False, f"v{serving.version} is held"
    if serving.problem and not promote:  # The stand-in has won, so no retrain is due for that.
        serve(home, project, serving.version)
    return registry.add(home, project, new, promote, why)


def _learnt_from_others(home: Home, project_id: int, serving: Serving) -> bool:
    """Say whether someone's answers were set aside, or restored, after a model was trained."""
    changed = max((person.set_aside_at or 0 for person in people_of(home, project_id)), default=0)
    runs = versions(home, project_id)
    return any(run.version == serving.version and run.trained_at < changed for run in runs)


def encode_tasks(home: Home, project_id: int, progress: Progress, deadline: float) -> bool:
    """Encode until a Unix time, and say whether all is done. Other workers may share the work.

    Until a model or a first guess reads the content, only training needs any: the voted tasks'.
    """
    project = home.project(project_id)
    corpora = StoredTasks(home, project).corpora()
    texts, usual = corpora[0].texts, Embedder.of(home, project)
    models = [each.model for each in registry.servings(home, project)]
    reading = {x.card.encoding for x in models if x and x.reader}
    begun = (beginning(home, each) for each, x in zip(project.each(), models, strict=True) if not x)
    reading |= {each.encoding for each in begun if each.guess}
    failed = usual.failures(texts)
    voted = annotations_of([corpus.votes for corpus in corpora]).per_task() > 0
    needed = [*(texts[task] for task in failed), *compress(texts, voted & (not any(models)))]
    is_done = usual.fill(needed, progress, deadline) and all(
        Embedder.of(home, project, encoding).fill(texts, progress, deadline) for encoding in reading
    )
    if any(voted[task] for task in failed.keys() - usual.failures(texts).keys()):
        home.update_project(project_id, training_asked=True)  # It had to do without those.
    return is_done
