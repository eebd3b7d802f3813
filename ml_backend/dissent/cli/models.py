"""Commands on files: train, predict, evaluate."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, DataPath, open_home
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import ReadOptions


class Recipe(StrEnum):
    """How a model is trained."""

    FAST = "fast"


RecipeOption = Annotated[Recipe, typer.Option(help="How to train.")]
EncoderOption = Annotated[
    str | None, typer.Option(help="A hub name or a folder. By default DISSENT_ENCODER.")
]


@reads_files()
def train(
    reading: ReadOptions,
    dataset: DataPath,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    recipe: RecipeOption = Recipe.FAST,
    encoder: EncoderOption = None,
) -> None:
    """Train a model on a data set, leaving out its test tasks."""
    from dissent.files.dataset import read_dataset
    from dissent.files.model_folder import check_destination, save_model
    from dissent.reports import text
    from dissent.training import datasets
    from dissent.training.embeddings import Embedder

    check_destination(out)
    data, home = read_dataset(dataset, reading), open_home()
    console.note(data.notices)
    with console.showing_progress() as progress:
        model = datasets.train(
            data, Embedder(home.database, encoder or home.settings.encoder), progress
        )
    save_model(model, out)
    skill = model.card.held_out.skill
    rows = text.card_rows(model.card) + (text.skill_rows(skill) if skill else [])
    console.say(f"Saved a {recipe} model in {out}", *text.table(rows))


@reads_files("task_column", "text_column", "sheet")
def predict(
    reading: ReadOptions,
    model: Annotated[Path, typer.Argument(help="A model folder.")],
    tasks: Annotated[Path, typer.Argument(help="A table of tasks, or a data set folder.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
) -> None:
    """Predict each task's disagreement from its text."""
    from dissent.files.dataset import read_tasks
    from dissent.files.model_folder import load_model
    from dissent.files.output import check_not_input, write_table
    from dissent.reports.text import count, prediction_notices
    from dissent.training import fast
    from dissent.training.embeddings import Embedder

    trained = load_model(model)
    task_ids, texts = read_tasks(tasks, trained.card.fields, reading)
    if out.is_dir():
        raise DissentError(f"--out must name a file, and {out} is a folder.")
    check_not_input(out, tasks)
    embedder = Embedder(open_home().database, trained.card.encoder)
    with console.showing_progress() as progress:
        columns = fast.predict(trained, texts, embedder, progress).columns()
    write_table(out, {"task_id": task_ids, **columns})
    console.note(prediction_notices(trained.card, texts))
    console.say(
        f"Wrote {count(len(task_ids), 'prediction')} for panels of {trained.card.panel} to {out}"
    )


@reads_files()
def evaluate(
    reading: ReadOptions,
    dataset: DataPath,
    recipe: RecipeOption = Recipe.FAST,
    encoder: EncoderOption = None,
    as_json: AsJson = False,
) -> None:
    """Train, then score predictions on the test tasks."""
    from dissent.files.dataset import read_dataset
    from dissent.reports import text
    from dissent.training import datasets
    from dissent.training.embeddings import Embedder

    data, home = read_dataset(dataset, reading), open_home()
    console.note(data.notices)
    with console.showing_progress() as progress:
        embedder = Embedder(home.database, encoder or home.settings.encoder)
        result = datasets.evaluate(data, embedder, progress)
    card, skill = result.card, result.scores.skill
    if as_json:
        flat = {"skill": skill.value, "skill_low": skill.low, "skill_high": skill.high}
        about = {"signal": card.signal, "verdict": card.verdict(), "scored_on": result.split}
        console.say_json(asdict(result.scores) | flat | about | {"model": asdict(card)})
    else:
        rows = text.card_rows(card) + text.skill_rows(result.scores)
        console.say(f"The {recipe} recipe, scored on {result.split}", *text.table(rows))
