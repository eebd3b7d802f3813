"""The options for reading a file, which every command on files shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dissent.choices import GroundTruth, Level, Structure
from dissent.cli.arguments import BLANK_HELP, GROUND_TRUTH_HELP
from dissent.files.options import ReadOptions, split_names

Name = str | None


def _read_options(
    more_files: Annotated[
        list[Path] | None, typer.Argument(help="Further files of votes, such as other annotators'.")
    ] = None,
    level: Annotated[Level | None, typer.Option(help="The labels' level of measurement.")] = None,
    labels: Annotated[Name, typer.Option(help="Every valid label, in order: a,b,c.")] = None,
    task_column: Annotated[
        list[str] | None,
        typer.Option(help="The column of task ids; repeat it for a key of several."),
    ] = None,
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
    kind: Annotated[
        Structure | None, typer.Option(help="What the answers are, if they are no labels.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(help="What stands for no vote, such as -1: a,b,c.")
    ] = None,
    encoding: Annotated[Name, typer.Option(help="The text encoding, such as cp1252.")] = None,
    header: Annotated[bool, typer.Option(help="The first row names the columns.")] = True,
    ignore_column: Annotated[
        list[str] | None, typer.Option(help="A column to leave out; repeatable.")
    ] = None,
    count_columns: Annotated[
        Name, typer.Option(help="The columns that count each label's votes: a,b,c.")
    ] = None,
    annotators_in_rows: Annotated[
        bool, typer.Option("--annotators-in-rows", help="Rows are people, and columns tasks.")
    ] = False,
    keep_rejected: Annotated[
        bool, typer.Option("--keep-rejected", help="Count rejected, tainted and ignored work.")
    ] = False,
) -> ReadOptions:
    keys = task_column or []
    return ReadOptions(
        level=level,
        labels=split_names(labels),
        task_column=keys[0] if keys else None,
        more_task_columns=tuple(keys[1:]),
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
        kind=kind,
        more_files=tuple(more_files or ()),
        missing=tuple(name for each in missing or () for name in split_names(each) or [""]),
        encoding=encoding,
        header=header,
        ignore_columns=tuple(ignore_column or ()),
        count_columns=split_names(count_columns),
        annotators_in_rows=annotators_in_rows,
        keep_rejected=keep_rejected,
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
