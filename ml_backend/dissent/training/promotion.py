"""Training a project's next model, and the rule by which it takes over."""

from collections.abc import Callable
from dataclasses import replace

from dissent.domain import ContentEncoder, Corpus, Encoding, held_out, text_keys
from dissent.progress import Progress, silent
from dissent.training import fast
from dissent.training.fast import Adaptive
from dissent.training.registry import Serving
from dissent.vote_model.scores import Sample, log_losses
from dissent.vote_model.trained import NO_SIGNAL, TrainedModel


def train_next(
    corpus: Corpus,
    serving: Serving,
    embedder: ContentEncoder,
    embedder_of: Callable[[Encoding], ContentEncoder],
    adaptive: Adaptive,
    progress: Progress = silent,
    *,
    reads_text: bool = True,
) -> tuple[TrainedModel, bool, str]:
    """Return a new model, whether it is to serve, and why.

    It is, unless a text model serves that does better on today's held-out votes.
    """
    rival = serving.model
    adaptive = replace(adaptive, proven=rival is not None and rival.card.signal)
    new = compared = fast.train(corpus, embedder, adaptive, progress, reads_text=reads_text)
    earned = "the text helps" if new.card.signal else f"{NO_SIGNAL}, so it plans from votes alone"
    untested = new.card.held_out.log_loss is None
    if rival is None or not rival.card.signal or rival.card.panel != adaptive.panel or untested:
        return new, True, earned
    if rival.judged.classes != new.judged.classes:
        # New answers have moved the classes. Log losses compare only on the same ones.
        compared = fast.train(corpus, embedder, replace(adaptive, classes=rival.judged.classes))
    unseen = corpus.of_tasks(held_out(text_keys(corpus.texts)) & (corpus.votes.per_task() > 0))

    def loss(model: TrainedModel) -> float:
        embeddings = embedder_of(model.card.encoding).embed(unseen.texts)
        sample = Sample(unseen.votes, text_keys(unseen.texts), embeddings)
        return float(log_losses(model.judged, sample).sum() / len(unseen.votes))

    ours, theirs = loss(compared), loss(rival)
    figures = f"v{serving.version} (held-out log loss {ours:.4f} against {theirs:.4f})"
    if ours > theirs + 1e-5:
        return new, False, f"worse than {figures}"
    return new, True, f"{earned}, and it is no worse than {figures}"
