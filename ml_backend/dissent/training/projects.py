"""Retraining a live project, and the rule by which a new model takes over."""

from dataclasses import replace

from dissent.core.corpus import Corpus
from dissent.core.question import Options
from dissent.core.scores import Sample, log_losses
from dissent.core.texts import held_out, text_keys
from dissent.core.trained import NO_SIGNAL, TrainedModel
from dissent.model.method import encoder_name, tuning_of
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.mirror import audit_of, full_panel, load_corpus
from dissent.store.tables import ModelVersion
from dissent.training import fast, pruning, registry
from dissent.training.embeddings import Embedder


def retrain(
    home: Home, project_id: int, progress: Progress = silent, encoder: str | None = None
) -> ModelVersion:
    """Train on the stored votes, save the model, and promote it if it earns that.

    Unless an encoder is given, it builds on the serving model's, if that was fine-tuned.
    """
    project = home.project(project_id)
    corpus = load_corpus(home, project)
    serving = registry.serving(home, project)
    proven = serving.model is not None and serving.model.card.signal
    adaptive = fast.Adaptive(full_panel(project), audit_of(home, project), proven=proven)
    if encoder is None and serving.model:
        built_on = tuning_of(serving.model.card.encoder).get("base")
        encoder = (
            serving.model.card.encoder if built_on == encoder_name(home.settings.encoder) else None
        )
    embedder = Embedder(home, encoder)
    candidate = fast.train(corpus, embedder, adaptive, progress)
    now = home.project(project_id)
    serving = registry.serving(home, now)
    if Options.read(now.options).hold_model and _can_go_on(serving, candidate):
        promote, why = False, f"v{serving.version} is held"
    else:
        promote, why = _decide(home, candidate, serving, corpus, embedder, adaptive)
    run = registry.add(home, project, candidate, promote, why)
    changes = {"trained_changes": project.vote_changes}
    if serving.problem and not promote:  # The stand-in has won, so no retrain is due for that.
        changes["serving_version"] = serving.version
    home.update_project(project_id, **changes)
    pruning.tidy(home, project_id)
    return run


def _can_go_on(serving: registry.Serving, candidate: TrainedModel) -> bool:
    return serving.model is not None and serving.model.card.panel == candidate.card.panel


def _decide(
    home: Home,
    candidate: TrainedModel,
    serving: registry.Serving,
    corpus: Corpus,
    embedder: Embedder,
    adaptive: fast.Adaptive,
) -> tuple[bool, str]:
    """Promote unless a text model serves that does better on today's held-out votes."""
    signal, rival = candidate.card.signal, serving.model
    earned = "beats the constant" if signal else f"{NO_SIGNAL}, so it plans from votes alone"
    if rival is None or not rival.card.signal or not _can_go_on(serving, candidate):
        return True, earned
    if candidate.card.held_out.log_loss is None:
        return True, earned
    if rival.judged.classes != candidate.judged.classes:
        # New answers have moved the classes. Log losses compare only on the same ones.
        candidate = fast.train(corpus, embedder, replace(adaptive, classes=rival.judged.classes))
    unseen = corpus.of_tasks(held_out(text_keys(corpus.texts)) & (corpus.votes.per_task() > 0))

    def loss(model: TrainedModel) -> float:
        embeddings = Embedder(home, model.card.encoding).embed(unseen.texts)
        sample = Sample(unseen.votes, text_keys(unseen.texts), embeddings)
        return float(log_losses(model.judged, sample).sum() / len(unseen.votes))

    new, old = loss(candidate), loss(rival)
    figures = f"v{serving.version} (held-out log loss {new:.4f} against {old:.4f})"
    if new > old + 1e-5:
        return False, f"worse than {figures}"
    return True, f"{earned}, and is no worse than {figures}"


def encode_tasks(home: Home, project_id: int, progress: Progress, deadline: float) -> bool:
    """Encode until a Unix time, and say whether all is done. Other workers may share the work.

    Before there is a model, the texts are the voted ones, which its training waits for.
    """
    project = home.project(project_id)
    model, corpus = registry.serving(home, project).model, load_corpus(home, project)
    if model is None:
        voted = corpus.of_tasks(corpus.votes.per_task() > 0)
        return Embedder(home).fill(voted.texts, progress, deadline)
    embedder = Embedder(home, model.card.encoding)
    return not model.card.signal or embedder.fill(corpus.texts, progress, deadline)
