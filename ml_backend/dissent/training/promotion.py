"""Training a project's next model, and the rule by which it takes over."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from dissent.domain import ContentEncoder, Corpus, Encoding, Floats, held_out, text_keys
from dissent.progress import Progress, silent
from dissent.training import fast
from dissent.training.cards import Adaptive
from dissent.training.registry import Serving
from dissent.vote_model.scores import Sample, log_losses
from dissent.vote_model.start import NO_START, Start
from dissent.vote_model.trained import NO_SIGNAL, TrainedModel, in_words_for

GROWTH_AN_ERROR = 0.1
"""A new model may be worse by one standard error, and by one more for each such share of new votes.

The held-out texts stay the same, so a model that was lucky on them would else serve for ever.
"""


def train_next(
    corpus: Corpus,
    serving: Serving,
    embedder: ContentEncoder,
    embedder_of: Callable[[Encoding], ContentEncoder],
    adaptive: Adaptive,
    progress: Progress = silent,
    *,
    reads_text: bool = True,
    start: Start = NO_START,
) -> tuple[TrainedModel, bool, str]:
    """Return a new model, whether it is to serve, and why.

    It is, unless a text model serves that does better on today's held-out votes by more than luck.
    """
    rival = serving.model
    adaptive = replace(adaptive, proven=rival is not None and rival.card.signal)
    train = partial(fast.train, corpus, embedder, reads_text=reads_text, start=start)
    new = compared = train(adaptive, progress)
    alone = "it only guesses at the order" if new.guess else "it plans from votes alone"
    earned = "the text helps" if new.card.signal else f"{NO_SIGNAL}, so {alone}"
    earned = in_words_for(new.card.media, earned)
    if rival is None or not rival.card.signal or new.card.held_out.log_loss is None:
        return new, True, earned
    if (rival.card.panel, rival.card.asking) != (new.card.panel, new.card.asking):
        return new, True, earned
    if rival.judged.classes != new.judged.classes:
        # New answers have moved the classes. Log losses compare only on the same ones.
        compared = train(replace(adaptive, classes=rival.judged.classes))
    unseen = corpus.of_tasks(held_out(text_keys(corpus.texts)) & (corpus.votes.per_task() > 0))

    def losses(model: TrainedModel) -> Floats:
        embeddings = embedder_of(model.card.encoding).embed(unseen.texts)
        return log_losses(model.judged, Sample(unseen.votes, text_keys(unseen.texts), embeddings))

    ours, theirs = losses(compared), losses(rival)
    means = (f"{each.sum() / len(unseen.votes):.4f}" for each in (ours, theirs))
    figures = f"v{serving.version} (held-out log loss {' against '.join(means)})"
    errors = 1 + max(new.card.votes / rival.card.votes - 1, 0) / GROWTH_AN_ERROR
    if np.mean(ours - theirs) > errors * np.std(ours - theirs) / np.sqrt(len(ours)) + 1e-5:
        return new, False, f"clearly worse than {figures}"
    return new, True, f"{earned}, and it is not clearly worse than {figures}"
