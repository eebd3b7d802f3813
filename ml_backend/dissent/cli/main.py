"""The entry point. Commands import what they need when they run, so that each starts quickly."""

import gc
import io
import os
import sys

import typer

from dissent.cli import (
    analysis,
    console,
    demo,
    models,
    operations,
    prelabels,
    profiles,
    projects,
    rank,
    review,
    scoring,
    service,
    spending,
    team,
)
from dissent.errors import DissentError, explained

# At Python's own threshold, a quarter of the time to import our libraries goes on collecting.
# It is set on import, since child processes load this module but do not run `main`.
gc.set_threshold(50_000)

app = typer.Typer(
    help="Predict which tasks annotators will disagree on, and spend votes there.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    service.serve,
    service.worker,
    service.password,
    projects.connect,
    projects.disconnect,
    team.roster,
    team.link,
    team.token,
    review.decide,
    projects.sync,
    projects.status,
    projects.rollback,
    projects.configs,
    operations.doctor,
    operations.backup,
    operations.restore,
    operations.prune,
    analysis.agreement,
    analysis.annotators,
    prelabels.prelabels,
    analysis.export,
    analysis.report,
    spending.plan,
    spending.replay,
    rank.rank,
    models.train,
    models.evaluate,
    scoring.predict,
    scoring.simulate,
    scoring.explain,
):
    app.command()(command)
app.command("known")(review.known_answers)
app.command("round")(analysis.guideline_round)
app.add_typer(profiles.app, name="profiles")
_ONLY_WRITE_THE_HOME = ("serve", "worker", "demo", "connect", "sync", "restore", "prune")
"""Their files are private. Others write what the user asked for, with the user's own modes."""


def main() -> None:
    """Run a command. An expected failure is one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that lacks a character.
    if sys.argv[1:2] and sys.argv[1] in _ONLY_WRITE_THE_HOME:
        os.umask(0o077)
    try:
        app()
    except (DissentError, OSError) as error:
        console.note([f"Error: {explained(error)}"])
        sys.exit(2)
