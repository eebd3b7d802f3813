"""The paper's experiments.

Usage: python -m benchmarks.paper rates FOLDER... [--rows N]
       python -m benchmarks.paper setups DATASET [--tasks N] [--encoder NAME] [--layers N] ...

`rates` runs the `fast` recipe on the tables that were released with it, with both targets.
`setups` runs the `paper` recipe with each kind of input, split by text and by vote.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissent.choices import (
    Grouping,
    Inputs,
    Method,
    Recipe,
    Setup,
    Style,
    Target,
    TrainLimits,
)
from dissent.cli.arguments import open_home
from dissent.domain.content import text_keys
from dissent.files.options import ReadOptions
from dissent.paper.training import RateTrainer
from dissent.recipes import read_trainer

SETUPS = {
    "Text alone": Setup(),
    "Profiles alone": Setup(inputs=Inputs.PROFILES),
    **{
        f"Text, {grouping} {style}": Setup(inputs=Inputs.BOTH, grouping=grouping, style=style)
        for grouping in Grouping
        for style in Style
    },
}


def some_texts(trainer: RateTrainer, most: int | None, *, of_test: bool) -> RateTrainer:
    """Keep the rows of a random `most` texts, and unless `of_test` every test row too."""
    examples = trainer.examples
    keys = text_keys(examples.texts)
    spared = np.zeros(len(keys), dtype=bool) if of_test else examples.test
    chosen = np.random.default_rng(0).permutation(np.unique(keys[~spared]))[:most]
    kept = examples.where(spared | np.isin(keys, chosen))
    return replace(trainer, examples=kept)


def rates(folder: Path, rows: int | None) -> None:
    """Print a row for each target."""
    for target in Target:
        trainer, _ = read_trainer(open_home(), folder, ReadOptions(), Method(setup=Setup(target)))
        found = some_texts(trainer, rows, of_test=False).evaluate()
        scores = found.scores
        print(
            f"| {folder.name}, {target} | {found.card.rows:,} | {scores.tasks:,} | "
            f"{scores.mse:.4f} | {scores.constant_mse:.4f} | {scores.skill.describe('.1%')} | "
            f"{found.f1_nearest:.3f} | {scores.f1 or 0:.3f} | {found.split} |",
            flush=True,
        )


def setups(folder: Path, method: Method, tasks: int | None, splits: list[str]) -> None:
    """Print a row for each setup and split."""
    for split in splits:
        for name, setup in SETUPS.items():
            chosen = replace(method, setup=replace(setup, split_by_vote=split == "vote"))
            trainer, _ = read_trainer(open_home(), folder, ReadOptions(), chosen)
            found = some_texts(trainer, tasks, of_test=True).evaluate()
            print(
                f"| by {split} | {name} | {found.scores.tasks} | {found.scores.mse:.4f} | "
                f"{found.scores.constant_mse:.4f} | {found.lookup_mse:.4f} | "
                f"{found.scores.skill.describe('.2f')} | {found.f1_nearest:.2f} |",
                flush=True,
            )


def main() -> None:
    """Run one of the two."""
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["rates", "setups"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--encoder")
    parser.add_argument("--split", choices=["text", "vote"], action="append")
    for name in ("rows", "tasks", "layers"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("epochs", "learning-rate"):
        parser.add_argument(f"--{name}", type=float)
    given = parser.parse_args()
    limits = TrainLimits(given.layers, given.epochs, rate=given.learning_rate)
    for folder in given.folders:
        if given.what == "rates":
            rates(folder, given.rows)
        else:
            method = Method(Recipe.PAPER, given.encoder, limits)
            setups(folder, method, given.tasks, given.split or ["text", "vote"])


if __name__ == "__main__":
    main()
