"""Commands on what a budget buys: replay, plan."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Goal
from dissent.cli import console
from dissent.cli.arguments import (
    AsJson,
    AuditShare,
    Confidence,
    Price,
    SourcePath,
    chosen,
    finite,
    open_home,
    open_source,
    project_in,
)
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions
from dissent.limits import MOST_VOTES

_GOAL_HELP = "Settle the majority's label, or estimate how opinion is divided."


@reads_files()
def replay(
    reading: ReadOptions,
    dataset: SourcePath,
    out: Annotated[Path, typer.Option(help="The folder to write the tables in.")],
    budget: Annotated[
        float | None,
        typer.Option(
            min=0,
            callback=finite,
            help="Votes a task, on average. Default: stop when no task needs more.",
        ),
    ] = None,
    goal: Annotated[Goal, typer.Option(help=_GOAL_HELP)] = Goal.LABEL,
    seed: Annotated[int, typer.Option(min=0, help="Sets the order of each task's votes.")] = 0,
    cold_start: Annotated[
        bool, typer.Option("--cold-start", help="Begin with no model, and train while buying.")
    ] = False,
    pick_annotators: Annotated[
        bool, typer.Option("--pick-annotators", help="Also choose who votes.")
    ] = False,
    min_votes: Annotated[int, typer.Option(min=1, max=MOST_VOTES, help="For every task.")] = 1,
    max_votes: Annotated[
        int | None, typer.Option(min=1, max=MOST_VOTES, help="For a task. Default: all it has.")
    ] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    routing: Annotated[bool, typer.Option(help="Spend votes on missing viewpoints too.")] = True,
    text: Annotated[bool, typer.Option(help="Read the texts, or plan from votes alone.")] = True,
    price: Price = None,
    as_json: AsJson = False,
) -> None:
    """Hide a finished project's votes, buy them back as Dissent would, and see what that saves."""
    from dissent.files.output import check_folder, write_tables
    from dissent.replay.recorded import Replay, ReplayOptions, replayed_tasks
    from dissent.reports.replay import replay_tables, summarise, summary_lines
    from dissent.training.embeddings import Embedder
    from dissent.vote_model.predictor import CONFIDENCE

    if max_votes is not None and max_votes < min_votes:
        raise DissentError(f"--max-votes ({max_votes}) is below --min-votes ({min_votes}).")
    check_folder(out)
    source, home = open_source(dataset, reading, Need.TEXTS if text else Need.VOTES), open_home()
    if source.adaptive:
        console.note(["Dissent already chose these votes, so a replay understates the saving."])
    limits = min_votes, max_votes, confidence or CONFIDENCE, audit_share, routing
    options = ReplayOptions(budget, goal, seed, cold_start, pick_annotators, *limits)
    test = replayed_tasks(source.corpus, source.test, cold_start=cold_start)
    embedder = Embedder(home)
    with console.showing_progress() as progress:
        stage = Replay(source.corpus, test, source.profiles(), embedder, progress, reads_text=text)
        outcome = stage.run(options)
    summary, tables = summarise(outcome, home.settings.smallest_group), replay_tables(outcome)
    write_tables(out, tables)
    if as_json:
        console.say_json(asdict(summary))
    else:
        console.say(*summary_lines(summary, price), "", f"Wrote {', '.join(tables)} in {out}")


@reads_files()
def plan(
    reading: ReadOptions,
    source: SourcePath,
    budget: Annotated[
        int | None, typer.Option(min=0, max=10**9, help="Extra votes in all, as for `connect`.")
    ] = None,
    goal: Annotated[Goal | None, typer.Option(help=_GOAL_HELP)] = None,
    min_votes: Annotated[
        int | None, typer.Option(min=1, max=MOST_VOTES, help="For every task.")
    ] = None,
    max_votes: Annotated[
        int | None, typer.Option(min=1, max=MOST_VOTES, help="The full panel.")
    ] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    price: Price = None,
    as_json: AsJson = False,
) -> None:
    """Estimate the votes, cost and quality of a budget before it is spent. Nothing is changed.

    Options left out are the project's own.
    """
    from dissent.files.dataset import read_dataset
    from dissent.replay import budgets
    from dissent.reports.plan import plan_lines
    from dissent.training.embeddings import Embedder

    choices, home = chosen(locals()), open_home()
    with console.showing_progress() as progress:
        if project_id := project_in(source, reading):
            outset = budgets.of_project(home, project_id, choices)
        else:
            data = read_dataset(source, reading)
            console.note(data.notices)
            embedder = Embedder(home)
            outset = budgets.of_file(data, embedder, choices, progress)
        progress("Simulating votes", 0, 0)
        found = budgets.plan_budget(outset, price)
    if as_json:
        console.say_json(asdict(found))
    else:
        console.say(*plan_lines(found))
