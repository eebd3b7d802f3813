"""The `finetune` recipe's first half, which trains the encoder. The second is `fast` on it."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np

from dissent.choices import TrainLimits
from dissent.domain import Corpus, Medium, summing_matrix
from dissent.domain.content import HELD_OUT_ONE_IN, held_out, text_keys
from dissent.domain.encoding import texts_of
from dissent.encoders.naming import (
    TUNED_ON,
    TUNING,
    TUNING_FORMAT,
    encoder_name,
    tuned_on,
    tuning_of,
)
from dissent.errors import DissentError, TooFewVotesError
from dissent.files.output import replacing
from dissent.progress import Progress
from dissent.store.home import Home
from dissent.training.embeddings import parts_of
from dissent.vote_model.fitting import fit_without_text

LAYERS = 10
MIN_TASKS = 200
STOPPING_ONE_IN = 10
"""Of the texts that are not held out for good, these are held out of tuning too. They say when to
stop, and the vote model learns from them how far to trust the tuned encoder."""


def workshop(home: Home, *settings: object) -> tuple[Path, Path]:
    """Return the folders of the network that some data and settings make, and of its making."""
    name = hashlib.blake2b(ascii(settings).encode(), digest_size=10).hexdigest()
    folder = home.settings.folder("encoders")
    return folder / name, folder / f"{name}.work"


def tune_encoder(
    home: Home,
    corpus: Corpus,
    base: str,
    limits: TrainLimits,
    progress: Progress,
    pause_at: float = math.inf,
) -> Path | None:
    """Return the folder of the tuned encoder, or None if a Unix time came first.

    Called again with the same votes and effort, it goes on from where it was paused or killed.
    """
    corpus.scale.require_labels("Fine-tuning")
    if corpus.media and Medium.TEXT not in corpus.media:
        raise DissentError("Fine-tuning trains the text encoder, and these tasks hold no text.")
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    if (voted := len(corpus.texts)) < MIN_TASKS:
        raise TooFewVotesError(
            f"Fine-tuning needs votes on {MIN_TASKS} tasks or more, and {voted} have any. "
            "Use the fast recipe."
        )
    corpus, base = corpus.of_tasks(~held_out(text_keys(corpus.texts))), encoder_name(base)
    votes, keys = corpus.votes, text_keys(corpus.texts)
    stopping = keys // HELD_OUT_ONE_IN // 4 % STOPPING_ONE_IN == 0
    if stopping.all() or not stopping.any():
        raise TooFewVotesError("Fine-tuning needs more distinct texts. Use the fast recipe.")
    layers = limits.layers or LAYERS
    cast = votes.task.tolist(), votes.annotator.tolist(), votes.value.tolist()
    folder, work = workshop(home, base, limits, corpus.scale, corpus.texts, cast)
    with home.lock(folder.name):
        if folder.is_dir():
            return folder
        progress(f"Loading {base} (downloaded on first use)", 0, 0)
        from dissent.encoders.tuning import TrainData, Tuner

        plain = fit_without_text(votes, corpus.scale.classes(votes.value))
        brought = summing_matrix(votes.task, votes.n_tasks) @ plain.effects[votes.annotator]
        data = TrainData(
            [parts_of(texts_of(task, corpus.media)) for task in corpus.texts],
            votes.counts(plain.classes).astype(float),
            brought / votes.per_task()[:, None],
            stopping,
        )
        tuner = Tuner(base, layers, data)
        work.mkdir(exist_ok=True)
        state = tuner.train(limits, work, progress, pause_at)
        if not state.ended:
            return None
        progress(state.summary(), 0, 0)
        about = {"id": folder.name, "base": tuning_of(base).get("base", base), "layers": layers}
        with replacing(folder) as draft:
            tuner.encoder.save(draft)
            np.save(draft / TUNED_ON, np.union1d(keys[~stopping], tuned_on(base)))
            (draft / TUNING).write_text(
                json.dumps({"format": TUNING_FORMAT, **about, **vars(state)})
            )
        shutil.rmtree(work)
    return folder
