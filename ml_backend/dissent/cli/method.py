"""The options for how to train, which `train` and `evaluate` share."""

from typing import Annotated

import typer

from dissent.choices import Grouping, Inputs, Method, Recipe, Setup, Style, Target, TrainLimits
from dissent.cli.arguments import ZeroShotLabels, ZeroShotQuestion, finite
from dissent.cli.reading import expands
from dissent.files.options import split_names

Amount = float | None


def _method(
    recipe: Annotated[Recipe, typer.Option(help="How to train.")] = Recipe.FAST,
    encoder: Annotated[
        str | None, typer.Option(help="A hub name or a folder. By default DISSENT_ENCODER.")
    ] = None,
    layers: Annotated[
        int | None, typer.Option(min=1, help="Layers to keep. Default: finetune 10, paper all.")
    ] = None,
    epochs: Annotated[
        Amount,
        typer.Option(min=0.01, max=1e3, callback=finite, help="Default: finetune 2, paper 15."),
    ] = None,
    minutes: Annotated[
        Amount,
        typer.Option(
            min=0.01, max=1e6, callback=finite, help="For training. Default: finetune 30."
        ),
    ] = None,
    learning_rate: Annotated[
        Amount,
        typer.Option(min=1e-9, max=1, callback=finite, help="Default: finetune 4e-5, paper 1e-5."),
    ] = None,
    target: Annotated[Target, typer.Option(help="Paper: what to predict.")] = Target.CONTINUOUS,
    inputs: Annotated[Inputs, typer.Option(help="Paper: what to read.")] = Inputs.TEXT,
    attributes: Annotated[
        str | None, typer.Option(help="Paper: the attributes to read, a,b,c. Default: all.")
    ] = None,
    profiles_as: Annotated[
        Grouping, typer.Option(help="Paper: one input for a task, or for each annotator.")
    ] = Grouping.PERSONAL,
    profile_style: Annotated[
        Style, typer.Option(help="Paper: how a profile is put into words.")
    ] = Style.TEMPLATE,
    split_by_vote: Annotated[
        bool,
        typer.Option(
            "--split-by-vote",
            help="Paper: FOR REPRODUCTION ONLY. Tests on texts that it trained on.",
        ),
    ] = False,
    zero_shot_question: ZeroShotQuestion = None,
    zero_shot_labels: ZeroShotLabels = None,
) -> Method:
    from dissent.annotators.profiles import attribute_name

    chosen = tuple(map(attribute_name, split_names(attributes)))
    setup = Setup(target, inputs, chosen, profiles_as, profile_style, split_by_vote)
    limits = TrainLimits(layers, epochs, minutes, learning_rate)
    return Method(recipe, encoder, limits, setup, zero_shot_question, split_names(zero_shot_labels))


chooses_method = expands("method", _method)
