"""Predicting a held-out vote on each task from its other votes.

Each method gives a consensus and a soft label without knowing who cast the held-out vote. For
Dawid-Skene the soft label is its posterior passed through the mean confusion matrix. The peers'
soft labels are mixed with the label frequencies by whichever weight is best on the held-out votes,
which favours them. Dissent's are as exported.

Usage: python -m benchmarks.aggregation DATASET...   (needs the `bench` extra)
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from dissent.domain.corpus import Corpus
from dissent.files.dataset import read_dataset
from dissent.files.options import Need, ReadOptions
from dissent.vote_model.pool import whole_pools
from dissent.vote_model.project_model import from_votes_alone

SEEDS = 3


def one_split(corpus: Corpus, seed: int) -> list[float]:
    """Return accuracy, then log loss, for majority vote, Dawid-Skene and Dissent."""
    rng, votes = np.random.default_rng(seed), corpus.votes.of_tasks(corpus.votes.per_task() > 2)
    order = np.lexsort((rng.random(len(votes)), votes.task))
    held = order[np.cumsum(votes.per_task()) - 1]
    seen = votes.where(np.setdiff1d(order, held)).of_tasks(np.ones(votes.n_tasks, dtype=bool))
    classes = corpus.scale.classes(seen.value)
    truth, counts = classes.of(votes.value[held]), seen.counts(classes)
    labels, prior = range(len(classes)), counts.sum(axis=0) / counts.sum()

    def log_loss(shares: np.ndarray) -> float:
        return -np.log(shares[np.arange(len(truth)), truth]).mean()

    def best_log_loss(shares: np.ndarray) -> float:
        return min(log_loss(shares + w * (prior - shares)) for w in np.linspace(0.01, 1, 100))

    frame = pd.DataFrame(
        {"task": seen.task, "worker": seen.annotator, "label": classes.of(seen.value)}
    )
    peer = DawidSkene(n_iter=100).fit(frame)
    posterior = peer.probas_.sort_index().reindex(columns=labels, fill_value=0).to_numpy()
    confusion = posterior.T @ counts
    confusion /= confusion.sum(axis=1, keepdims=True)
    known = replace(corpus.of_tasks(corpus.votes.per_task() > 2), votes=seen)
    ours = whole_pools(from_votes_alone(known).probs_of(known), seen).shares
    guesses = (counts + rng.random(counts.shape) / 2, posterior, ours)
    return [
        *(np.mean(guess.argmax(axis=1) == truth) for guess in guesses),
        best_log_loss(counts / counts.sum(axis=1, keepdims=True)),
        best_log_loss(posterior @ confusion),
        log_loss(ours),
    ]


def main(folders: list[Path]) -> None:
    """Print one table row for each data set."""
    methods = "majority | Dawid-Skene | Dissent"
    print(f"| data | accuracy: {methods} | log loss: {methods} |")
    for folder in folders:
        corpus = read_dataset(folder, ReadOptions(), Need.VOTES).corpus
        means = np.mean([one_split(corpus, seed) for seed in range(SEEDS)], axis=0)
        print(f"| {folder.name} | {' | '.join(f'{mean:.3f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
