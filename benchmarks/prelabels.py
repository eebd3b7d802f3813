"""What other models' pre-labels add to people's votes, judged by outside votes.

Usage: python -m benchmarks.prelabels DATASET [--draws N]

Each row is a cold start in which every task gets the same number of votes, and the content is read.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissent.choices import Goal
from dissent.cli.arguments import open_home
from dissent.domain import Corpus
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.replay.scoring import winners
from dissent.training import fast
from dissent.training.cards import Adaptive
from dissent.training.embeddings import Embedder
from dissent.vote_model.consensus import merge
from dissent.vote_model.project_model import ProjectModel

BOUGHT = 2
"""A task's other votes are the judges."""


def right(corpus: Corpus, votes: int, seed: int, embedder: Embedder) -> float:
    """Return the share of consensus labels that are the outside votes' commonest."""
    mixed = corpus.votes.where(np.random.default_rng(seed).permutation(len(corpus.votes)))
    bought = replace(corpus, votes=mixed.where(mixed.turns() < votes))
    trained = fast.train(bought, embedder, Adaptive(5, shown=False))
    model = ProjectModel(trained.judged.classes, trained, embedder)
    truth = winners(mixed.where(mixed.turns() >= BOUGHT).counts(model.classes))
    return float(
        truth[np.arange(len(truth)), merge(bought, model, Goal.CONSENSUS, 5).chosen].mean()
    )


def main(dataset: Path, draws: int) -> None:
    """Print a row for each kind of pre-labels."""
    corpus = read_dataset(dataset, ReadOptions()).corpus
    corpus, embedder = corpus.of_tasks(corpus.votes.per_task() > BOUGHT), Embedder(open_home())
    own = corpus.prelabels
    moved = np.random.default_rng(0).permutation(len(corpus.texts))[own.labels.task]
    kinds = {
        "none": None,
        "all": own,
        "shuffled": replace(own, labels=replace(own.labels, task=moved)),
    }
    print("| pre-labels | one vote | two votes |")
    for name, prelabels in kinds.items():
        given = replace(corpus, prelabels=prelabels)
        found = (
            np.mean([right(given, votes, n, embedder) for n in range(draws)]) for votes in (1, 2)
        )
        print(f"| {name} | {' | '.join(f'{x:.3f}' for x in found)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    main(**vars(parser.parse_args()))
