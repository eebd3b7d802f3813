"""Commands that make a model from files: train, evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, DataPath, open_home
from dissent.cli.method import chooses_method
from dissent.cli.reading import reads_files
from dissent.core.recipe import Method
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
    from dissent.core.trained import TrainedModel
    from dissent.files.model_folder import check_destination, save_model
    from dissent.reports.models import card_rows, skill_rows
    from dissent.reports.text import table
    from dissent.training.recipes import Trainer

    check_destination(out)
    trainer = Trainer.read(open_home(), dataset, reading, method)
    console.note(trainer.notices)
    with console.showing_progress() as progress:
        model = trainer.train(progress)
    save_model(model, out)
    rows = card_rows(model.card)
    if isinstance(model, TrainedModel):
        rows += skill_rows(model.card.held_out.skill) if model.card.held_out.skill else []
        if model.card.pool:
            used = ", ".join(model.attributes) or "none"
            rows.append(("Profiles", f"attributes that help: {used}"))
    console.say(f"Saved a {model.card.recipe} model in {out}", *table(rows))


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
    from dissent.reports.models import evaluation_document, evaluation_lines
    from dissent.training.recipes import Trainer

    trainer = Trainer.read(open_home(), dataset, reading, method)
    console.note(trainer.notices)
    with console.showing_progress() as progress:
        result = trainer.evaluate(progress, curve=curve)
    if as_json:
        console.say_json(evaluation_document(result))
    else:
        console.say(*evaluation_lines(result))
