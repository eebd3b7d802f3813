"""Arguments that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from dissent.store.home import Home

MOST_VOTES = 100
LARGEST_ID = 2**31 - 1
ProjectId = Annotated[
    int,
    typer.Argument(min=1, max=LARGEST_ID, help="The number after /projects/ in its address."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port of Dissent's backend.")]
DataPath = Annotated[
    Path, typer.Argument(help="A data set folder, a table of votes or a Label Studio export.")
]


def open_home() -> Home:
    """Return the home that the environment names."""
    from dissent.settings import load_settings
    from dissent.store.home import Home

    return Home(load_settings())
