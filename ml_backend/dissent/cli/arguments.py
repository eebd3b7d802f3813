"""Arguments that several commands share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dissent.cli import console
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions
from dissent.limits import LARGEST_ID

if TYPE_CHECKING:
    from dissent.reports.source import Source
    from dissent.store.home import Home


def finite(option: typer.CallbackParam, number: float | None) -> float | None:
    """Refuse `nan`, which passes every check of a range."""
    if number != number:
        raise DissentError(f"{option.opts[0]} must be a number.")
    return number


GOAL_HELP = (
    "What to aim at: the pool's most common answer (consensus), the full panel's majority "
    "(label), or how opinion is divided (shares)."
)
GROUND_TRUTH_HELP = (
    "Which ground-truth annotations are final labels: those made in Label Studio (reviewed), "
    "imported ones too (final), or none (vote)."
)
BLANK_HELP = "A multi-select in which ticking nothing is not an answer; repeatable."

QuestionName = Annotated[str | None, typer.Option(help="One of several questions, by its name.")]
ProjectId = Annotated[
    int, typer.Argument(min=1, max=LARGEST_ID, help="The number after /projects/ in its address.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port of Dissent's backend.")]
DataPath = Annotated[
    Path, typer.Argument(help="A data set folder, a table of votes or a Label Studio export.")
]
SourcePath = Annotated[
    Path, typer.Argument(help="A file of votes, a folder of them, or a connected project's id.")
]
BackendUrl = Annotated[
    str | None, typer.Option(help="Where Label Studio can reach `dissent serve`.")
]
ZeroShotQuestion = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The question to ask a zero-shot model.")
]
ZeroShotLabels = Annotated[
    str | None, typer.Option(metavar="A,B,C", help="The answers that it chooses among.")
]
Price = Annotated[
    float | None, typer.Option(min=0, max=1e9, callback=finite, help="What one vote costs.")
]
Target = Annotated[
    float | None,
    typer.Option(min=0, max=1, callback=finite, help="The alpha to reach: 0.6 at first."),
]
Confidence = Annotated[
    float | None,
    typer.Option(
        min=0.5, max=0.999, callback=finite, help="How sure a settled label must be: 0.9 at first."
    ),
]
AuditShare = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, callback=finite, help="The share of tasks in the audit sample, such as 0.1."
    ),
]


def open_home() -> Home:
    """Return the home that the environment names."""
    from dissent.settings import load_settings
    from dissent.store.home import Home

    return Home(load_settings())


def project_in(source: Path, reading: ReadOptions) -> int | None:
    """Return the project id that a source is, unless there is a file of that name."""
    name = str(source)
    is_id = name.isdecimal() and len(name) < 11 and 0 < int(name) <= LARGEST_ID
    if not is_id or source.exists():
        return None
    if reading != ReadOptions():
        raise DissentError(
            "The options for reading a file do not apply to a project. Set its control and "
            "level with `dissent connect`, and exclude people with `dissent roster`."
        )
    return int(name)


def open_sources(
    source: Path, reading: ReadOptions, need: Need, question: str | None = None
) -> list[Source]:
    """Read each question of a project or a file, or just one, and print the notices."""
    from dissent.files.dataset import read_questions
    from dissent.files.how_read import account
    from dissent.reports.source import from_file, from_project

    if project_id := project_in(source, reading):
        found = from_project(open_home(), project_id)
    else:
        found = list(map(from_file, read_questions(source, reading, need)))
    names = [each.question for each in found]
    if question and question not in names:
        raise DissentError(f"{source} has no question {question!r}. It has: {', '.join(names)}.")
    found = [each for each in found if question in (None, each.question)]
    if read := [each.read for each in found if each.read]:
        console.note(account(read))
    note_once({each.question: each.notices for each in found})
    return found


def note_once(notices: Mapping[str, Sequence[str]]) -> None:
    """Print some questions' notices. One that not all of them share names its own."""
    shared = set.intersection(*map(set, notices.values()))
    lines = (x if x in shared else f"{name}: {x}" for name, each in notices.items() for x in each)
    console.note(dict.fromkeys(lines))


def chosen(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return those of a command's arguments that are `Options`, and were given."""
    from dissent.planning.options import Options

    given = {option.name: arguments.get(option.name) for option in fields(Options)}
    return {name: value for name, value in given.items() if value is not None}
