"""Commands on what a budget buys: replay, plan."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Goal
from dissent.cli import console
from dissent.cli.arguments import (
    GOAL_HELP,
    AsJson,
    AuditShare,
    Confidence,
    Price,
    SourcePath,
    chosen,
    finite,
    note_once,
    open_home,
    open_sources,
    project_in,
)
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions
from dissent.limits import MOST_VOTES

CURVE_BUDGETS = (1.5, 2, 3, 4)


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
    goal: Annotated[Goal, typer.Option(help=GOAL_HELP)] = Goal.CONSENSUS,
    seed: Annotated[int, typer.Option(min=0, help="Sets the order of each task's votes.")] = 0,
    cold_start: Annotated[
        bool, typer.Option("--cold-start", help="Begin with no model, and train while buying.")
    ] = False,
    pick_annotators: Annotated[
        bool, typer.Option("--pick-annotators", help="Also choose who votes.")
    ] = False,
    min_votes: Annotated[int, typer.Option(min=1, max=MOST_VOTES, help="For every task.")] = 1,
    max_votes: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MOST_VOTES,
            help="How many of a task's votes can be bought. The rest judge the result. Default: "
            "two thirds and at most 7, or for the goals label and shares all.",
        ),
    ] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    routing: Annotated[bool, typer.Option(help="Spend votes on missing viewpoints too.")] = True,
    text: Annotated[bool, typer.Option(help="Read the texts, or plan from votes alone.")] = True,
    control: Annotated[
        list[str] | None,
        typer.Option(help="A question to buy votes for; repeatable. Default: all. All are judged."),
    ] = None,
    price: Price = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Replay at other budgets too, for the report's chart.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Hide a finished project's votes, buy them back as Dissent would, and see what that saves."""
    from dissent.files.how_read import as_entry
    from dissent.files.output import check_folder, write_tables
    from dissent.files.tasks import origin_of
    from dissent.replay.recorded import Replay, ReplayOptions, replayed_tasks
    from dissent.reports.pages.render import replay_page
    from dissent.reports.replay import replay_tables, summarise, summary_lines
    from dissent.reports.saving import live_saving
    from dissent.text import bin_hint, order_hint
    from dissent.training.embeddings import Embedder
    from dissent.training.running import file_notices
    from dissent.vote_model.predictor import CONFIDENCE

    if max_votes is not None and max_votes < min_votes:
        raise DissentError(f"--max-votes ({max_votes}) is below --min-votes ({min_votes}).")
    check_folder(out)
    sources, home = open_sources(dataset, reading, Need.TEXTS if text else Need.VOTES), open_home()
    source, corpora = sources[0], {x.question: x.corpus for x in sources if len(x.corpus.votes)}
    corpora, project_id = corpora or {source.question: source.corpus}, project_in(dataset, reading)
    note_once({name: [*order_hint(x.scale), *bin_hint(x.scale)] for name, x in corpora.items()})
    limits = (
        min_votes,
        max_votes,
        confidence or CONFIDENCE,
        audit_share,
        routing,
        tuple(control or ()),
    )
    options = ReplayOptions(budget, goal, seed, cold_start, pick_annotators, *limits)
    test = replayed_tasks(source.corpus, source.test, cold_start=cold_start)
    embedder = Embedder(home, None, source.corpus.media, project_id or origin_of(dataset))
    with console.showing_progress() as progress:
        stage = Replay(corpora, test, source.profiles(), embedder, progress, reads_text=text)
        outcome = stage.run(options)
        most = (outcome.recorded - outcome.outside).mean()
        budgets = [each for each in CURVE_BUDGETS if curve and each != budget and each < most]
        others = [stage.run(replace(options, budget=each)).result for each in budgets]
    summary = summarise(outcome, home.settings.smallest_group, others)
    console.note(file_notices(embedder, source.corpus.texts))
    if project_id:
        project = home.project(project_id)
        if price is not None:
            project = replace(project, options=replace(project.options, price=price))
        price, best = project.options.price, None if source.adaptive else summary.best_rule
        summary = replace(summary, best_rule=best, live_saving=live_saving(home, project, sources))
    page = replay_page(dataset.resolve().name, summary, price)
    tables = replay_tables(outcome) | {"report.html": page}
    write_tables(out, tables)
    if as_json:
        console.say_json(asdict(summary) | as_entry(source.read))
    else:
        console.say(*summary_lines(summary, price), "", f"Wrote {', '.join(tables)} in {out}")


@reads_files()
def plan(
    reading: ReadOptions,
    source: Annotated[
        Path, typer.Argument(help="A file of votes, a data set folder, or a project's id.")
    ],
    budget: Annotated[
        int | None, typer.Option(min=0, max=10**9, help="Extra votes in all, as for `connect`.")
    ] = None,
    goal: Annotated[Goal | None, typer.Option(help=GOAL_HELP)] = None,
    min_votes: Annotated[
        int | None, typer.Option(min=1, max=MOST_VOTES, help="For every task.")
    ] = None,
    max_votes: Annotated[
        int | None, typer.Option(min=1, max=MOST_VOTES, help="The full panel.")
    ] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    control: Annotated[
        list[str] | None,
        typer.Option(help="In a project that is not connected: a question; repeatable."),
    ] = None,
    text: Annotated[bool, typer.Option(help="Read a file's texts, or plan without.")] = True,
    price: Price = None,
    as_json: AsJson = False,
) -> None:
    """Estimate the votes, cost and quality of a budget before it is spent. Nothing is changed.

    A project need not be connected. Options left out are its own.
    """
    from dissent.files.dataset import read_questions
    from dissent.files.how_read import as_entry
    from dissent.planning.options import choice_of_controls
    from dissent.replay import budgets
    from dissent.reports.plan import plan_lines
    from dissent.training.embeddings import Embedder

    choices, home = chosen(locals()) | choice_of_controls(control), open_home()
    read = None
    with console.showing_progress() as progress:
        if (project_id := project_in(source, reading)) in home.connected_ids() and project_id:
            outset = budgets.of_project(home, project_id, choices)
        elif project_id:
            from dissent.manage.quote import unconnected
            from dissent.studio.client import Studio
            from dissent.sync.context import ProjectContext

            studio = Studio.promptly(home.settings)
            outset = unconnected(ProjectContext(home, studio, project_id, progress), choices)
        else:
            data = read_questions(source, reading, Need.TEXTS if text else Need.VOTES)
            note_once({each.question: each.said for each in data})
            read = data[0].read
            embedder = Embedder(home, None, data[0].corpus.media, data[0].origin)
            outset = budgets.of_file(data, embedder, choices, progress, reads_text=text)
        found = budgets.plan_budget(outset, outset.options.price, progress)
    if as_json:
        console.say_json(asdict(found) | as_entry(read))
    else:
        console.say(*plan_lines(found))
