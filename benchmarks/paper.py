"""The paper's experiments.

Usage: python -m benchmarks.paper rates FOLDER... [--rows N]
       python -m benchmarks.paper setups DATASET [--tasks N] [--encoder NAME] [--layers N] ...
       python -m benchmarks.paper planted FOLDER [--epochs N] ...

`rates` runs the `fast` recipe on the tables that were released with it, with both targets.
`setups` runs the `paper` recipe with each kind of input, split by text and by vote.
`planted` writes simulated votes with a difference between groups, and has `simulate` look for it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dissent.annotators.population import Population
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
from dissent.training.running import Runner

SETUPS = {
    "text": Setup(),
    "profiles": Setup(inputs=Inputs.PROFILES),
    **{
        f"{grouping}-{style}": Setup(inputs=Inputs.BOTH, grouping=grouping, style=style)
        for grouping in Grouping
        for style in Style
    },
}
TOPICS = {
    "pool": ("music", "band", "singer", "playlist", "radio"),
    "text": ("price", "bill", "fee", "charge", "tip"),
    "none": ("soup", "bread", "fish", "salad", "cake"),
}
"""What a simulated text is about, by the cause that `simulate` should give it."""
OPENINGS = ("The", "Their", "Tonight the", "Again the", "To me the", "On Friday the", "Sadly the")
ENDINGS = ("was odd", "was too much", "surprised us", "was new", "stood out", "had changed")
WOMEN, PEOPLE, PANEL = 12, 60, 3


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
        trainer, *_ = read_trainer(open_home(), folder, ReadOptions(), Method(setup=Setup(target)))
        found = some_texts(trainer, rows, of_test=False).evaluate()
        scores = found.scores
        print(
            f"| {folder.name}, {target} | {found.card.rows:,} | {scores.tasks:,} | "
            f"{scores.mse:.4f} | {scores.constant_mse:.4f} | {scores.skill.describe('.1%')} | "
            f"{found.f1_nearest:.3f} | {scores.f1 or 0:.3f} | {found.split} |",
            flush=True,
        )


def setups(
    folder: Path, method: Method, tasks: int | None, splits: list[str], names: list[str]
) -> None:
    """Print a row for each setup and split."""
    for split in splits:
        for name in names:
            chosen = replace(method, setup=replace(SETUPS[name], split_by_vote=split == "vote"))
            trainer, *_ = read_trainer(open_home(), folder, ReadOptions(), chosen)
            found = some_texts(trainer, tasks, of_test=True).evaluate()
            print(
                f"| by {split} | {name} | {found.card.rows} | {found.scores.tasks} | "
                f"{found.scores.mse:.4f} | "
                f"{found.scores.constant_mse:.4f} | {found.lookup_mse:.4f} | "
                f"{found.scores.skill.describe('.2f')} | {found.f1_nearest:.2f} |",
                flush=True,
            )


def plant(folder: Path) -> pd.DataFrame:
    """Write a data set of simulated votes, and return its tasks.

    On `pool` texts women say yes and men no. On `text` ones anyone tosses a coin. Age is noise.
    """
    rng = np.random.default_rng(0)
    tasks = pd.DataFrame(
        (
            {"text": f"{opening} {topic} {ending}.", "cause": cause}
            for cause, topics in TOPICS.items()
            for topic in topics
            for opening in OPENINGS
            for ending in ENDINGS
        )
    )
    tasks["split"] = rng.choice(["train", "test"], len(tasks), p=[0.8, 0.2])
    people = pd.DataFrame({"gender": ["woman"] * WOMEN + ["man"] * (PEOPLE - WOMEN)})
    people["age"] = rng.choice([25, 45], PEOPLE)
    votes = [
        (task, person, {"pool": person < WOMEN, "text": rng.random() < 0.5, "none": False}[cause])
        for task, cause in enumerate(tasks.cause)
        for person in rng.choice(PEOPLE, PANEL, replace=False)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    tasks[["text", "split"]].to_csv(folder / "tasks.csv", index_label="task_id")
    people.to_csv(folder / "annotators.csv", index_label="annotator")
    table = pd.DataFrame(votes, columns=["task_id", "annotator", "label"])
    table["label"] = np.where(table.label, "yes", "no")
    table.to_csv(folder / "votes.csv", index=False)
    return tasks


def planted(folder: Path, method: Method) -> None:
    """Print the causes that `simulate` gives to unseen texts of each kind, and who stands out."""
    tasks, home = plant(folder), open_home()
    chosen = replace(method, setup=SETUPS["personal-template"])
    model = read_trainer(home, folder, ReadOptions(), chosen)[0].train()
    unseen = tasks[tasks.split == "test"]
    grid = {name: dict.fromkeys(values, 1.0) for name, values in model.card.pool.items()}
    people = Population.of(grid, model.attributes)
    found = Runner(model, home).simulate([(text,) for text in unseen.text], people)
    print(pd.crosstab(unseen.cause.to_numpy(), np.array(found.causes()), rownames=["planted"]))
    each = pd.DataFrame(found.each, columns=[" ".join(x.values()) for x in people.people])
    print(each.groupby(unseen.cause.to_numpy()).mean().round(2), flush=True)


def main() -> None:
    """Run one of the three."""
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["rates", "setups", "planted"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--encoder")
    parser.add_argument("--split", choices=["text", "vote"], action="append")
    parser.add_argument("--setup", choices=SETUPS, action="append")
    for name in ("rows", "tasks", "layers"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("epochs", "learning-rate"):
        parser.add_argument(f"--{name}", type=float)
    given = parser.parse_args()
    limits = TrainLimits(given.layers, given.epochs, rate=given.learning_rate)
    method = Method(Recipe.PAPER, given.encoder, limits)
    for folder in given.folders:
        if given.what == "rates":
            rates(folder, given.rows)
        elif given.what == "planted":
            planted(folder, method)
        else:
            splits = given.split or ["text", "vote"]
            setups(folder, method, given.tasks, splits, given.setup or list(SETUPS))


if __name__ == "__main__":
    main()
