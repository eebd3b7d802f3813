"""The options for reading a file, which every command on files shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from dissent.choices import GroundTruth, Level
from dissent.cli.arguments import BLANK_HELP, GROUND_TRUTH_HELP
from dissent.files.options import ReadOptions, split_names

Name = str | None


def _read_options(
    level: Annotated[Level | None, typer.Option(help="The labels' level of measurement.")] = None,
    labels: Annotated[Name, typer.Option(help="Every valid label, in order: a,b,c.")] = None,
    task_column: Annotated[Name, typer.Option(help="The column of task ids.")] = None,
    annotator_column: Annotated[Name, typer.Option(help="The column of annotators.")] = None,
    label_column: Annotated[
        list[str] | None, typer.Option(help="A question's column, or control; repeatable.")
    ] = None,
    blank_is_no_vote: Annotated[list[str] | None, typer.Option(help=BLANK_HELP)] = None,
    text_column: Annotated[
        list[str] | None, typer.Option(help="A column of texts, images or recordings; repeatable.")
    ] = None,
    annotator_columns: Annotated[
        Name, typer.Option(help="A wide table's annotators: a,b,c.")
    ] = None,
    label_separator: Annotated[Name, typer.Option(help="What joins multi-select labels.")] = None,
    sheet: Annotated[Name, typer.Option(help="The sheet of a workbook.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2026.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="An annotator to leave out; repeatable.")
    ] = None,
    ground_truth: Annotated[
        GroundTruth, typer.Option(help=GROUND_TRUTH_HELP)
    ] = GroundTruth.REVIEWED,
    answer_key: Annotated[Name, typer.Option(help="The column of known answers.")] = None,
    prelabels: Annotated[bool, typer.Option(help="Read a folder's model_votes.csv.")] = True,
) -> ReadOptions:
    return ReadOptions(
        level=level,
        labels=split_names(labels),
        task_column=task_column,
        annotator_column=annotator_column,
        label_columns=tuple(label_column or ()),
        blank_is_no_vote=tuple(blank_is_no_vote or ()),
        text_columns=tuple(text_column or ()),
        annotator_columns=split_names(annotator_columns),
        label_separator=label_separator,
        sheet=sheet,
        decimal=decimal,
        day_first=day_first,
        exclude=tuple(exclude or ()),
        ground_truth=ground_truth,
        answer_key=answer_key,
        prelabels=prelabels,
    )


Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def expands(name: str, build: Callable[..., object], *only: str) -> Decorator:
    """Replace a command's parameter with the options that `build` makes it from: all, or some."""
    shared = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for option, parameter in inspect.signature(build).parameters.items()
        if not only or option in only
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            built = build(**{p.name: given.pop(p.name) for p in shared})
            command(**{name: built}, **given)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in (*own, *shared)}
        return run

    return decorate


def reads_files(*only: str) -> Decorator:
    """Fill a command's `reading` parameter from the options for files: all, or the named."""
    return expands("reading", _read_options, *only)
