"""The `fast` recipe: fit the vote model on frozen embeddings, judge it, then refit it."""

from dataclasses import replace

import numpy as np

from dissent.domain import (
    Classes,
    ContentEncoder,
    Corpus,
    Floats,
    Votes,
    held_out,
    text_keys,
)
from dissent.errors import TooFewVotesError
from dissent.planning.audit import is_complete
from dissent.progress import Progress, silent
from dissent.training.cards import (
    MIN_JUDGING_TEXTS,
    MIN_TASKS,
    Adaptive,
    card_of,
    readable,
    untried,
)
from dissent.training.structured import train_structured
from dissent.vote_model.by_label import fit_labels
from dissent.vote_model.fitting import fit_with_text, fit_without_text
from dissent.vote_model.guess import START_WORTH, ZERO_SHOT_WORTH, Guess, mixed
from dissent.vote_model.model import VoteModel
from dissent.vote_model.panels import without_votes
from dissent.vote_model.predictor import (
    Predictions,
    Predictor,
    constant_predictor,
    corrected_predictor,
    uncorrected_predictor,
    usual_panel,
)
from dissent.vote_model.prelabels import fit_trust
from dissent.vote_model.scores import Sample, is_lower, log_losses, measure_skill, relative_gain
from dissent.vote_model.start import NO_START, Start
from dissent.vote_model.trained import HeldOut, LeftOut, Skill, TrainedModel


def can_train(corpus: Corpus) -> bool:
    """Say whether enough tasks have a vote."""
    return bool((corpus.votes.per_task() > 0).sum() >= MIN_TASKS)


def train(
    corpus: Corpus,
    embedder: ContentEncoder,
    adaptive: Adaptive | None = None,
    progress: Progress = silent,
    *,
    reads_text: bool = True,
    start: Start = NO_START,
) -> TrainedModel:
    """Train on every vote in the corpus.

    Args:
        corpus: The tasks to learn from. Those without votes are left out.
        embedder: The encoder and its cache.
        adaptive: Without it, the recorded voters are each task's panel.
        progress: Told of each stage.
        reads_text: If not, only how tasks and annotators differ is fitted.
        start: What is known from elsewhere.
    """
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    votes = corpus.votes
    if votes.n_tasks < MIN_TASKS:
        raise TooFewVotesError(
            f"Training needs votes on {MIN_TASKS} tasks or more, and {votes.n_tasks} have any."
        )
    if corpus.scale.structure:
        return train_structured(corpus, embedder, adaptive, progress, reads_text=reads_text)
    classes = (adaptive and adaptive.classes) or corpus.scale.classes(votes.value)
    size = adaptive.panel if adaptive else usual_panel(votes)
    keys, tuned = text_keys(corpus.texts), embedder.tuned_on()
    read = readable(corpus, embedder, progress) if reads_text else None
    scores = untried(keys, votes, read)

    if scores.gain.reason:
        sample, judged, plain = Sample(votes, keys, None), None, None
    else:
        sample = Sample(votes, keys, embedder.embed(corpus.texts, progress), tuned)
        progress("Testing on held-out texts", 0, 0)
        audited = None
        if adaptive:
            audited = adaptive.audit.first_votes(votes, adaptive.audit.among(corpus.task_ids))
        judged, plain, scores = _judge(
            sample, classes, size, scores, audited, start, proven=bool(adaptive and adaptive.proven)
        )

    progress("Fitting on all votes", 0, 0)
    signal, left_out, signals = judged is not None and judged.head is not None, None, None
    if plain and signal:
        model, signals = _with_text(sample, plain, start, judged)
        predictor = corrected_predictor(model, signals, votes, size, sample.fresh)
        distinct, first = np.unique(keys, return_index=True)
        left_out = LeftOut(distinct, signals[first])
    elif adaptive and not adaptive.shown:
        predictor = uncorrected_predictor(fit_without_text(votes, classes, plain, start), size)
    else:
        predictor = constant_predictor(fit_without_text(votes, classes, plain, start), votes, size)
    guess, asked = None, embedder.encoding.asking is not None
    is_ordering = adaptive.shown if adaptive else asked
    if is_ordering and read is not None and not signal and read.sum() >= MIN_TASKS:
        sample = Sample(votes, keys, embedder.embed(corpus.texts, progress), tuned)
        guess = _first_guess(sample, predictor, start, asked=asked)
    card = card_of(corpus, embedder, size, scores, signal=signal)
    by_label = fit_labels(votes, predictor.model, signals) if corpus.scale.multiple else {}
    left_out = left_out if adaptive else None
    model = predictor.model
    text_logits = model.text_logits(model.signals(votes.n_tasks) if signals is None else signals)
    trust = fit_trust(model, text_logits, votes, corpus.prelabels)
    return TrainedModel(card, predictor, judged or model, left_out, None, by_label, trust, guess)


def _with_text(
    sample: Sample, plain: VoteModel, start: Start, near: VoteModel | None = None
) -> tuple[VoteModel, Floats]:
    assert sample.embeddings is not None
    given = sample.votes, sample.embeddings, sample.keys
    return fit_with_text(*given, plain, sample.fresh, near, start)


def _first_guess(sample: Sample, plain: Predictor, start: Start, *, asked: bool) -> Guess:
    """Fit the content although it has not proved itself. A wrong order costs nothing.

    If a zero-shot model was `asked`, its doubt is each embedding's last column.
    """
    assert sample.embeddings is not None
    model, signals = _with_text(sample, plain.model, start)
    predictor = corrected_predictor(model, signals, sample.votes, plain.panel, sample.fresh)
    width = sample.embeddings.shape[1]
    earlier = start.projection(model.classes, width)[:, -1]
    doubt = (np.arange(width) == width - 1) * float(asked)
    hints = (earlier, START_WORTH), (doubt, ZERO_SHOT_WORTH)
    return mixed(predictor, signals, sample.embeddings, [x for x in hints if x[0].any()])


def _judge(
    sample: Sample,
    classes: Classes,
    panel: int,
    scores: HeldOut,
    audited: Votes | None,
    start: Start,
    *,
    proven: bool,
) -> tuple[VoteModel, VoteModel, HeldOut]:
    """Fit without the held-out texts. Return the model that wins there, and the plain one."""
    held = held_out(sample.keys)
    seen, unseen = sample.of_tasks(~held), sample.of_tasks(held)
    plain = fit_without_text(seen.votes, classes, known=start)
    candidate, signals = _with_text(seen, plain, start)
    losses, baseline = log_losses(candidate, unseen), log_losses(plain, unseen)
    signal = bool(losses.sum() < baseline.sum()) if proven else is_lower(losses, baseline)
    skill = None
    if signal and audited is not None:
        skill = _audit_skill(candidate, replace(sample, votes=audited))
    elif signal:
        predictor = corrected_predictor(candidate, signals, seen.votes, panel, seen.fresh)
        signals = candidate.signals(unseen.votes.n_tasks, unseen.embeddings)
        skill = measure_skill(predictor.predict(signals), unseen, seen.votes, classes)
    return (
        candidate if signal else plain,
        plain,
        replace(
            scores,
            gain=relative_gain(losses, baseline),
            log_loss=float(losses.sum() / scores.votes),
            constant_log_loss=float(baseline.sum() / scores.votes),
            skill=skill,
        ),
    )


def _audit_skill(model: VoteModel, audited: Sample) -> Skill | None:
    """Score the held-out audit tasks, each for a panel of the size that it really had."""
    sizes, held = audited.votes.per_task(), held_out(audited.keys)
    if not is_complete(audited.votes) or (held & (sizes > 1)).sum() < MIN_JUDGING_TEXTS:
        return None
    unseen, sizes = audited.of_tasks(held & (sizes > 1)), sizes[held & (sizes > 1)]
    expected = without_votes(model, model.signals(len(sizes), unseen.embeddings), sizes)
    predicted = Predictions(expected.disagreement, expected.p_contested, int(sizes.max()))
    return measure_skill(predicted, unseen, audited.votes.of_tasks(~held), model.classes)
