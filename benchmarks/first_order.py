"""How well tasks are ordered from no votes to a few hundred, with and without zero-shot.

Usage: python -m benchmarks.first_order DATASET QUESTION LABELS [--sizes N...]

Each training task has three of its votes. The figure is Spearman's correlation with the real
disagreement of up to 450 test tasks, and the mean over draws of the training tasks.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from dissent.cli.arguments import open_home
from dissent.domain import Corpus, Floats, disagreement
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions, split_names
from dissent.training import fast, zero_shot
from dissent.training.cards import Adaptive
from dissent.training.datasets import without_texts_of
from dissent.training.embeddings import Embedder
from dissent.vote_model.guess import ZERO_SHOT, Guess

TEST_TASKS, POOL, VOTES, DRAWS = 450, 600, 3, 8


def some(corpus: Corpus, tasks: int, seed: int) -> Corpus:
    """Return so many random tasks."""
    return corpus.of_tasks(np.random.default_rng(seed).permutation(len(corpus.texts)) < tasks)


def order(pool: Corpus, tasks: int, seed: int, embedder: Embedder, rows: Floats) -> Floats:
    """Return what a live project's queue would go by, after votes on so many tasks."""
    part = some(pool, tasks, seed)
    votes = part.votes.where(np.random.default_rng(seed).permutation(len(part.votes)))
    part = replace(part, votes=votes.where(votes.turns() < VOTES))
    model = fast.train(part, embedder, Adaptive(5))
    return (model.guess or Guess(model.predictor)).of(rows)


def main(given: argparse.Namespace) -> None:
    """Print a row for each number of training tasks."""
    home, data = open_home(), read_dataset(given.dataset, ReadOptions())
    scale, plain = data.corpus.scale, Embedder(home)
    asking = zero_shot.worded(home.settings, given.question, split_names(given.labels))
    asked = Embedder(home, replace(plain.encoding, asking=asking))
    test = some(data.corpus.of_tasks(data.test), TEST_TASKS, 0)
    pool = some(without_texts_of(data.corpus, data.test), POOL, 0)
    real = disagreement(test.votes.counts(scale.classes(test.votes.value)))
    rows = {each: each.embed(test.texts) for each in (plain, asked)}
    print(f"| 0 | | {spearmanr(ZERO_SHOT.of(rows[asked]), real).statistic:.3f} |", flush=True)
    for tasks in given.sizes:
        found = (
            np.mean(
                [spearmanr(order(pool, tasks, n, x, rows[x]), real).statistic for n in range(DRAWS)]
            )
            for x in rows
        )
        print(f"| {tasks} | {' | '.join(f'{x:.3f}' for x in found)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("dataset", type=Path)
    parser.add_argument("question")
    parser.add_argument("labels")
    parser.add_argument("--sizes", type=int, nargs="*", default=[25, 50, 100, 300])
    main(parser.parse_args())
