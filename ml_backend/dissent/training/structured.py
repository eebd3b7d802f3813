"""The `fast` recipe for answers with a structure: people's habits, and what the content says."""

from dataclasses import replace

import numpy as np

from dissent.domain import (
    Bools,
    ContentEncoder,
    Corpus,
    Floats,
    Votes,
    held_out,
    text_keys,
)
from dissent.domain.content import sum_by_text
from dissent.planning.audit import is_complete
from dissent.progress import Progress
from dissent.structured.structures import learn, mean_distances
from dissent.training.cards import (
    MIN_JUDGING_TEXTS,
    MIN_TASKS,
    Adaptive,
    card_of,
    readable,
    untried,
)
from dissent.vote_model.distances import fit_distances
from dissent.vote_model.guess import Guess
from dissent.vote_model.predictor import Predictor
from dissent.vote_model.scores import compare, is_lower, relative_gain
from dissent.vote_model.trained import LeftOut, Skill, TrainedModel


def train_structured(
    corpus: Corpus,
    embedder: ContentEncoder,
    adaptive: Adaptive | None,
    progress: Progress,
    *,
    reads_text: bool,
) -> TrainedModel:
    """Train on tasks that each have a vote. See `fast.train`.

    Where doubtful tasks got more votes, the content is fitted to each task's first two alone.
    """
    structure, classes = corpus.scale.structure, corpus.scale.classes(corpus.votes.value)
    assert structure
    shared = corpus.of_tasks(corpus.votes.per_task() > 1)
    read = readable(shared, embedder, progress) if reads_text else None
    shared = shared if read is None else shared.of_tasks(read)
    votes, keys = shared.votes.in_order_cast(), text_keys(shared.texts)
    distances = mean_distances(votes.where(votes.turns() < 2) if adaptive else votes, structure)
    panel, held = adaptive.panel if adaptive else 2, held_out(keys)
    scores, signal = untried(keys, votes, None if read is None else read[read]), False
    is_tried = scores.gain.reason is None
    needed = is_tried or (
        read is not None and adaptive and adaptive.shown and len(keys) >= MIN_TASKS
    )
    embeddings = embedder.embed(shared.texts, progress) if needed else None

    def fitted(rows: Bools, given: Floats | None) -> tuple[Predictor, Floats]:
        return fit_distances(
            classes, panel, distances[rows], keys[rows], None if given is None else given[rows]
        )

    def skill_on(cast: Votes, rival: Predictor, given: Floats) -> Skill | None:
        rows, observed = cast.per_task() > 1, mean_distances(cast, structure)
        if min((rows & held).sum(), (rows & ~held).sum()) < MIN_JUDGING_TEXTS:
            return None
        said = rival.predict(rival.model.signals(0, given[rows & held]))
        usual = float(observed[rows & ~held].mean())
        return compare(said.disagreement, said, observed[rows & held], usual, keys[rows & held])

    if is_tried and embeddings is not None:
        progress("Testing on held-out texts", 0, 0)
        rival = fitted(~held, embeddings)[0]
        guesses = rival.predict(rival.model.signals(0, embeddings[held])).disagreement
        errors, plain = (
            sum_by_text(keys[held], np.square(x - distances[held]))
            for x in (guesses, distances[~held].mean())
        )
        is_proven = adaptive and adaptive.proven
        signal = bool(errors.sum() < plain.sum()) if is_proven else is_lower(errors, plain, floor=0)
        fair = (
            adaptive.audit.first_votes(votes, adaptive.audit.among(shared.task_ids))
            if adaptive
            else votes
        )
        skill = skill_on(fair, rival, embeddings) if signal and is_complete(fair) else None
        scores = replace(scores, gain=relative_gain(errors, plain), skill=skill)

    progress("Fitting on all votes", 0, 0)
    every = np.ones(len(keys), dtype=bool)
    predictor, signals = fitted(every, embeddings if signal else None)
    distinct, first = np.unique(keys, return_index=True)
    is_guessed = not signal and embeddings is not None and adaptive and adaptive.shown
    return TrainedModel(
        card_of(corpus, embedder, panel, scores, signal=signal),
        predictor,
        predictor.model,
        LeftOut(distinct, signals[first]) if signal and adaptive else None,
        guess=Guess(fitted(every, embeddings)[0]) if is_guessed else None,
        habits=learn(corpus.votes, corpus.scale),
    )
