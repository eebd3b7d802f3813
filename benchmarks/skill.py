"""Skill of the `fast` recipe on each data set's test tasks, and with its texts shuffled.

Usage: python -m benchmarks.skill DATASET...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissent.cli.arguments import open_home
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.training.datasets import evaluate
from dissent.training.embeddings import Embedder

SHUFFLES = 5


def main(folders: list[Path]) -> None:
    """Print one table row for each data set."""
    home = open_home()
    embedder = Embedder(home)
    print("| data | tasks | skill | MSE | constant's MSE | Spearman | shuffles with signal |")
    for folder in folders:
        data = read_dataset(folder, ReadOptions())
        scores, texts = evaluate(data, embedder).scores, data.corpus.texts
        false_signals = 0
        for seed in range(SHUFFLES):
            order = np.random.default_rng(seed).permutation(len(texts))
            shuffled = replace(data, corpus=replace(data.corpus, texts=[texts[i] for i in order]))
            false_signals += evaluate(shuffled, embedder).card.signal
        spearman = "-" if scores.spearman is None else f"{scores.spearman:.2f}"
        print(
            f"| {folder.name} | {scores.tasks:,} | {scores.skill.describe()} | {scores.mse:.4f} | "
            f"{scores.constant_mse:.4f} | {spearman} | {false_signals} of {SHUFFLES} |",
            flush=True,
        )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
