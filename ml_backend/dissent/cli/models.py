"""Commands that make a model from files: train, evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Method
from dissent.cli import console
from dissent.cli.arguments import AsJson, DataPath, open_home
from dissent.cli.method import chooses_method
from dissent.cli.reading import reads_files
from dissent.files.options import ReadOptions


@reads_files()
@chooses_method
def train(
    reading: ReadOptions,
    method: Method,
    dataset: DataPath,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
) -> None:
    """Train a model on a data set, leaving out its test tasks."""
    from dissent.recipes import read_trainer
    from dissent.text import table
    from dissent.training.model_folder import check_destination

    check_destination(out)
    trainer, notices, _ = read_trainer(open_home(), dataset, reading, method)
    console.note(notices)
    with console.showing_progress() as progress:
        model = trainer.train(progress)
    model.save(out)
    console.say(f"Saved a {model.card.recipe} model in {out}", *table(model.describe()))


@reads_files()
@chooses_method
def evaluate(
    reading: ReadOptions,
    method: Method,
    dataset: DataPath,
    curve: Annotated[bool, typer.Option(help="Also train on ever smaller parts.")] = True,
    as_json: AsJson = False,
) -> None:
    """Train, then score predictions on the test tasks."""
    from dissent.files.how_read import as_entry
    from dissent.recipes import read_trainer
    from dissent.reports.models import evaluation_document, evaluation_lines

    trainer, notices, read = read_trainer(open_home(), dataset, reading, method)
    console.note(notices)
    with console.showing_progress() as progress:
        result = trainer.evaluate(progress, curve=curve)
    if as_json:
        console.say_json(evaluation_document(result) | as_entry(read))
    else:
        console.say(*evaluation_lines(result))
