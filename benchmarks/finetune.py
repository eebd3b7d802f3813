"""The `finetune` recipe's skill on a data set's test tasks, and the time that it takes in all.

Usage: python -m benchmarks.finetune DATASET
"""

import sys
import time
from pathlib import Path

from dissent.choices import TrainLimits
from dissent.cli.arguments import open_home
from dissent.cli.console import showing_progress
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.training.datasets import evaluate, scoring_tasks, without_texts_of
from dissent.training.embeddings import Embedder
from dissent.training.finetune import tune_encoder


def main(folder: Path) -> None:
    """Do what `dissent evaluate --recipe finetune` does, and time its two halves."""
    began, home, data = time.monotonic(), open_home(), read_dataset(folder, ReadOptions())
    seen = without_texts_of(data.corpus, scoring_tasks(data.corpus, data.test))
    with showing_progress() as progress:
        tuned = tune_encoder(home, seen, home.settings.trained_encoder, TrainLimits(), progress)
        tuning = time.monotonic() - began
        scores = evaluate(data, Embedder(home, str(tuned)), progress).scores
    print(f"Skill {scores.skill.describe()}, MSE {scores.mse:.4f}, Spearman {scores.spearman:.2f}")
    print(f"{(time.monotonic() - began) / 60:.1f} minutes, of which tuning {tuning / 60:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
