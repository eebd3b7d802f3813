"""The `fast` recipe: fit the vote model on frozen embeddings, judge it, then refit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissent.core.arrays import Floats
from dissent.core.corpus import Corpus
from dissent.core.estimate import Estimate
from dissent.core.fitting import fit_without_text
from dissent.core.predictor import (
    Predictions,
    Predictor,
    constant_predictor,
    text_predictor,
    usual_panel,
)
from dissent.core.scale import Classes
from dissent.core.scores import Sample, is_lower, log_losses, measure_skill, relative_gain
from dissent.core.texts import Texts, held_out, text_keys
from dissent.core.trained import Card, HeldOut, TrainedModel
from dissent.core.vote_model import VoteModel
from dissent.errors import TooFewVotesError
from dissent.progress import Progress, silent
from dissent.training.embeddings import Embedder

RECIPE = "fast"
MIN_TASKS = 10
"""With fewer voted tasks, nothing is fitted."""
MIN_JUDGING_TEXTS = 10
"""With fewer texts on either side of the hold-out, the text is not tried."""
TASKS_AT_ONCE = 5000


def train(
    corpus: Corpus, embedder: Embedder, panel: int | None = None, progress: Progress = silent
) -> TrainedModel:
    """Train on every vote in the corpus.

    Args:
        corpus: The tasks to learn from. Those without votes are left out.
        embedder: The encoder and its cache.
        panel: The full panel of a project whose votes are bought adaptively. Without it, the
            recorded voters are the panel, and skill is measured too.
        progress: Told of each stage.
    """
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    votes = corpus.votes
    if votes.n_tasks < MIN_TASKS:
        raise TooFewVotesError(
            f"Training needs votes on {MIN_TASKS} tasks or more, and {votes.n_tasks} have any."
        )
    classes, size = corpus.scale.classes(votes.value), panel or usual_panel(votes)
    keys = text_keys(corpus.texts)
    held = held_out(keys)
    n_held, n_rest = len(np.unique(keys[held])), len(np.unique(keys[~held]))
    scores = HeldOut(n_held, int(held[votes.task].sum()), Estimate())

    if min(n_held, n_rest) < MIN_JUDGING_TEXTS:
        reason = (
            f"too few texts to test it ({n_held} held out, {n_rest} to fit on; "
            f"each needs {MIN_JUDGING_TEXTS})"
        )
        scores = replace(scores, gain=Estimate(reason=reason))
        sample, judged = Sample(votes, keys, None), None
    else:
        sample = Sample(votes, keys, embedder.embed(corpus.texts, progress))
        progress("Testing on held-out texts", 0, 0)
        judged, scores = _judge(sample, classes, size, scores, adaptive=panel is not None)

    progress("Fitting on all votes", 0, 0)
    signal = judged is not None and judged.head is not None
    predictor = _fit(sample, fit_without_text(votes, classes), size, with_text=signal)
    card = Card(
        recipe=RECIPE,
        encoder=embedder.encoder,
        fields=corpus.fields,
        scale=corpus.scale,
        panel=size,
        tasks=votes.n_tasks,
        repeated_tasks=int((votes.per_task() > 1).sum()),
        votes=len(votes),
        signal=signal,
        held_out=scores,
    )
    return TrainedModel(card, predictor, judged or predictor.model)


def _fit(sample: Sample, plain: VoteModel, panel: int, *, with_text: bool) -> Predictor:
    if with_text and sample.embeddings is not None:
        return text_predictor(plain, sample.votes, sample.embeddings, sample.keys, panel)
    return constant_predictor(plain, sample.votes, panel)


def _judge(
    sample: Sample, classes: Classes, panel: int, scores: HeldOut, *, adaptive: bool
) -> tuple[VoteModel, HeldOut]:
    """Fit without the held-out texts. Return the text model if it wins there, or the plain."""
    held = held_out(sample.keys)
    seen, unseen = sample.of_tasks(~held), sample.of_tasks(held)
    plain = fit_without_text(seen.votes, classes)
    candidate = _fit(seen, plain, panel, with_text=True)
    losses, baseline = log_losses(candidate.model, unseen), log_losses(plain, unseen)
    signal = is_lower(losses, baseline)
    skill = None
    if signal and not adaptive:
        signals = candidate.model.signals(unseen.votes.n_tasks, unseen.embeddings)
        skill = measure_skill(candidate.predict(signals), unseen, seen.votes, classes)
    return candidate.model if signal else plain, replace(
        scores,
        gain=relative_gain(losses, baseline),
        log_loss=float(losses.sum() / scores.votes),
        constant_log_loss=float(baseline.sum() / scores.votes),
        skill=skill,
    )


def read_signals(model: VoteModel, tasks: Sequence[Texts], embedder: Embedder) -> Floats:
    """Return the model's signals for cached tasks, without holding every embedding at once."""
    signals = model.signals(len(tasks))
    if model.head is not None:
        for start in range(0, len(tasks), TASKS_AT_ONCE):
            rows = slice(start, start + TASKS_AT_ONCE)
            signals[rows] = model.head.signals(embedder.read(tasks[rows]))
    return signals


def predict(
    model: TrainedModel, tasks: Sequence[Texts], embedder: Embedder, progress: Progress = silent
) -> Predictions:
    """Predict from the texts alone."""
    if model.card.signal:
        embedder.fill(tasks, progress)
    return model.predictor.predict(read_signals(model.predictor.model, tasks, embedder))
