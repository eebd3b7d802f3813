"""Commands on Label Studio projects: connect, disconnect, roster, sync, status and so on."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dissent.choices import Goal, GroundTruth, Level
from dissent.cli import console
from dissent.cli.arguments import (
    BLANK_HELP,
    GOAL_HELP,
    GROUND_TRUTH_HELP,
    AsJson,
    AuditShare,
    BackendUrl,
    Confidence,
    Price,
    ProjectId,
    QuestionName,
    Target,
    ZeroShotLabels,
    ZeroShotQuestion,
    chosen,
    finite,
    open_home,
)
from dissent.errors import DissentError, UnreachableError
from dissent.limits import LARGEST_ID, MOST_VOTES

if TYPE_CHECKING:
    from dissent.store.home import Home


def connect(
    project_id: ProjectId,
    backend_url: BackendUrl = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the changes.")] = False,
    advise_only: Annotated[
        bool | None,
        typer.Option("--advise-only/--reopen", help="Flag tasks but reopen none, or reopen them."),
    ] = None,
    min_votes: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_VOTES, help="Votes for every task. Default: its own overlap."),
    ] = None,
    max_votes: Annotated[
        int | None,
        typer.Option(
            min=1, max=MOST_VOTES, help="Most votes for a task. Default: 5, or the minimum."
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(min=0, help="Most votes to ask for beyond the project's plan. Default: 1000."),
    ] = None,
    goal: Annotated[Goal | None, typer.Option(help=f"{GOAL_HELP} Default: consensus.")] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    usual_overlap: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_VOTES, help="The overlap that you would use without Dissent."),
    ] = None,
    price: Price = None,
    target: Target = None,
    routing: Annotated[
        bool | None,
        typer.Option("--routing/--no-routing", help="Ask particular people for a viewpoint."),
    ] = None,
    reroute_after: Annotated[
        str | None, typer.Option(help="When such a request passes to another. Default: 1d.")
    ] = None,
    release_after: Annotated[
        str | None, typer.Option(help="When an abandoned task passes to others. Default: 30m.")
    ] = None,
    idle_after: Annotated[
        str | None,
        typer.Option(help="When someone who stays away leaves the roster. Default: 14d."),
    ] = None,
    map_label: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Count a renamed label's votes. OLD= drops them."),
    ] = None,
    control: Annotated[
        list[str] | None,
        typer.Option(help="A question to spend votes on; repeatable. Default: all, at first."),
    ] = None,
    level: Annotated[
        Level | None, typer.Option(help="The first question's level of measurement.")
    ] = None,
    question_level: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LEVEL", help="Any question's; repeatable.")
    ] = None,
    blank_is_no_vote: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{BLANK_HELP} '' clears the list.")
    ] = None,
    retrain_votes: Annotated[
        int | None, typer.Option(min=1, help="Retrain after this many new votes.")
    ] = None,
    retrain_schedule: Annotated[
        str | None, typer.Option(help="An interval such as 6h, a cron line, or off.")
    ] = None,
    finetune_schedule: Annotated[
        str | None, typer.Option(help="When to train the encoder too, likewise. Default: off.")
    ] = None,
    finetune_minutes: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="For each such run. Default: 30.")
    ] = None,
    ground_truth: Annotated[GroundTruth | None, typer.Option(help=GROUND_TRUTH_HELP)] = None,
    answer_key: Annotated[
        str | None, typer.Option(help="The data key of known answers. Default: gold.")
    ] = None,
    qualify_tasks: Annotated[
        int | None,
        typer.Option(min=0, max=MOST_VOTES, help="Test newcomers on so many known answers."),
    ] = None,
    pass_mark: Annotated[
        float | None,
        typer.Option(min=0, max=1, callback=finite, help="The share to get right. Default: 0.8."),
    ] = None,
    check_share: Annotated[
        float | None,
        typer.Option(
            min=0, max=0.5, callback=finite, help="The share of later work that is checks."
        ),
    ] = None,
    zero_shot: Annotated[
        bool | None, typer.Option(help="Order tasks at once, by asking a local language model.")
    ] = None,
    zero_shot_question: ZeroShotQuestion = None,
    zero_shot_labels: ZeroShotLabels = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="ID|FOLDER", help="An earlier project, or a model. '' for none."),
    ] = None,
) -> None:
    """Set a project up, or change its options. Options left out keep their values."""
    from dissent.manage import connect as setup
    from dissent.planning.options import choice_of_controls
    from dissent.reports.connection import connection_lines
    from dissent.store.service import own_url, running_service
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext

    choices = chosen(locals() | {"label_map": dict(map(_old_and_new, map_label or ())) or None})
    home, levels = open_home(), dict(map(_name_and_level, question_level or ()))
    choices |= choice_of_controls(control)
    if levels:
        known = home.find_project(project_id)
        choices["levels"] = (known.options.levels if known else {}) | levels
    if blank_is_no_vote:
        choices["blank_is_no_vote"] = list(filter(None, blank_is_no_vote))
    service = running_service(home)
    context = ProjectContext(home, Studio.from_settings(home.settings), project_id)
    result = setup.connect(context, backend_url, own_url(home), choices, dry_run=dry_run)
    console.say(*connection_lines(result, dry_run=dry_run, serving=service is not None))


def _name_and_level(given: str) -> tuple[str, Level]:
    name, _, level = given.rpartition("=")
    if not name or level not in tuple(Level):
        levels = ", ".join(Level)
        raise DissentError(f"--question-level takes NAME=LEVEL, with one of {levels}: {given!r}.")
    return name, Level(level)


def _old_and_new(pair: str) -> tuple[str, str]:
    old, sign, new = pair.rpartition("=")
    if not (old and sign):
        raise DissentError(f"--map-label takes OLD=NEW, and not {pair!r}.")
    return old, new


def disconnect(
    project_id: ProjectId,
    lower_overlaps: Annotated[
        bool,
        typer.Option(
            "--lower-overlaps", help="After a restore: also those raised since the backup."
        ),
    ] = False,
) -> None:
    """Undo everything that Dissent changed in a project. Votes are never touched."""
    from dissent.manage import disconnect as undo
    from dissent.manage.actions import begin_leaving, ever_connected
    from dissent.reports.warnings import left_raised
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext

    home = open_home()
    try:
        with console.showing_progress() as progress:
            context = ProjectContext(home, Studio.promptly(home.settings), project_id, progress)
            done = undo.disconnect(context, lower_overlaps=lower_overlaps)
    except UnreachableError as error:
        begin_leaving(home, project_id, lower_overlaps=lower_overlaps)
        raise DissentError(
            f"{error} Dissent asks for no more votes in project {project_id}. `dissent serve` "
            "finishes disconnecting it once Label Studio is back; without that, run this again."
        ) from None
    if raised := left_raised(ever_connected(home, project_id)):
        done += [raised, f"To lower them, run: dissent disconnect {project_id} --lower-overlaps"]
    console.say(*done, f"Project {project_id} is disconnected.")


def sync(project_id: ProjectId) -> None:
    """Pull, train if that is due, and publish. Returns when Label Studio is up to date."""
    from dissent.jobs.work import sync_now
    from dissent.reports.status import project_status
    from dissent.reports.status_text import status_lines

    home = open_home()
    with console.showing_progress() as progress:
        sync_now(home, project_id, progress)
    console.say(*status_lines(project_status(home, project_id)))


def status(
    project_id: Annotated[
        int | None, typer.Argument(min=1, max=LARGEST_ID, help="By default, every project.")
    ] = None,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """Show progress, agreement, flags, budget, model and jobs."""
    from dissent.reports.status import every_status, leaving_line, project_status
    from dissent.reports.status_text import status_lines
    from dissent.store.service import running_service

    home = _or_demo(open_home())
    service = running_service(home)
    leaving = [each for each in home.leaving_ids() if project_id in (None, each)]
    if project_id in leaving:
        raise DissentError(leaving_line(home, leaving[0]))
    projects = [project_status(home, project_id, question)] if project_id else every_status(home)
    if as_json:
        about = {"service": asdict(service) if service else None, "disk": home.shortage()}
        every = {"projects": projects, "leaving": leaving}
        console.say_json(about | (projects[0] if project_id else every))
        return
    if service:
        console.say(
            f"Serving at {service.url}. {service.problem or f'Jobs run in {service.runner}.'}"
        )
    else:
        console.say("`dissent serve` is not running, so nothing is being synced.")
    for problem in filter(None, (service.silence if service else None, home.shortage())):
        console.say(problem)
    for each in leaving:
        console.say(leaving_line(home, each))
    for project in projects:
        console.say("", *status_lines(project))
    if not projects:
        console.say("No project is connected. Run `dissent connect PROJECT_ID`.")


def _or_demo(home: Home) -> Home:
    """Show a running demo, which has a home of its own, where there is nothing else to show."""
    from dissent.store.home import Home
    from dissent.store.service import running_service

    demo = home.settings.for_demo()
    if home.connected_ids() or not demo.home.is_dir() or not running_service(Home(demo)):
        return home
    console.note(["Showing the demo."])
    return Home(demo)


def rollback(
    project_id: ProjectId,
    to: Annotated[
        int | None, typer.Option(min=1, help="A version. Default: the one promoted before.")
    ] = None,
    hold: Annotated[bool, typer.Option("--hold", help="Let no retrain replace it.")] = False,
    release: Annotated[bool, typer.Option("--release", help="Only end such a hold.")] = False,
    question: QuestionName = None,
) -> None:
    """Serve an earlier model."""
    from dissent.manage.actions import change_options
    from dissent.manage.review import one_question
    from dissent.store import jobs
    from dissent.training.registry import roll_back

    home = open_home()
    if release:
        if to or hold:
            raise DissentError("--release goes with neither --to nor --hold.")
        change_options(home, project_id, {"hold_model": False})
        console.say("The model is released. The next retrain may replace it.")
        return
    if not to:
        one_question(home.project(project_id), question)
    version = roll_back(home, project_id, to, hold=hold, question=question)
    jobs.request(home, jobs.Kind.SYNC, project_id)
    console.say(
        f"Project {project_id} now serves model v{version}. The next sync publishes its scores.",
        f"It is held until you run `dissent rollback {project_id} --release`."
        if hold
        else f"A retrain that is no worse takes over. To prevent that, add --to {version} --hold.",
    )


def configs(out: Annotated[Path, typer.Option(help="The folder to write them into.")]) -> None:
    """Copy the ready label configs and the plugin."""
    from dissent.files.label_configs import copy_shipped

    console.say(*(f"Wrote {folder}" for folder in copy_shipped(out)))
