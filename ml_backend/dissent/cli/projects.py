"""Commands on Label Studio projects: connect, disconnect, sync, status, rollback, configs."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import (
    AsJson,
    AuditShare,
    BackendUrl,
    Confidence,
    ProjectId,
    open_home,
)
from dissent.core.goal import Goal
from dissent.core.level import Level
from dissent.core.limits import LARGEST_ID, MOST_VOTES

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
    goal: Annotated[
        Goal | None, typer.Option(help="Settle the label (default), or estimate the shares.")
    ] = None,
    confidence: Confidence = None,
    audit_share: AuditShare = None,
    routing: Annotated[
        bool | None,
        typer.Option("--routing/--no-routing", help="Ask particular people for a missing view."),
    ] = None,
    reroute_after: Annotated[
        str | None, typer.Option(help="When such a request passes to another. Default: 1d.")
    ] = None,
    control: Annotated[str | None, typer.Option(help="The control that holds the vote.")] = None,
    level: Annotated[Level | None, typer.Option(help="The labels' level of measurement.")] = None,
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
) -> None:
    """Set a project up, or change its options. Options left out keep their values."""
    from dissent.reports.connection import connection_lines
    from dissent.store.service import own_url, running_service
    from dissent.studio.client import Studio
    from dissent.sync import connect as setup
    from dissent.sync.link import Link

    given = {
        "advise_only": advise_only,
        "min_votes": min_votes,
        "max_votes": max_votes,
        "budget": budget,
        "goal": goal,
        "confidence": confidence,
        "audit_share": audit_share,
        "routing": routing,
        "reroute_after": reroute_after,
        "control": control,
        "level": level,
        "retrain_votes": retrain_votes,
        "retrain_schedule": retrain_schedule,
        "finetune_schedule": finetune_schedule,
        "finetune_minutes": finetune_minutes,
    }
    choices = {name: value for name, value in given.items() if value is not None}
    home = open_home()
    service = running_service(home)
    link = Link(home, Studio.from_settings(home.settings), project_id)
    result = setup.connect(link, backend_url, own_url(home), choices, dry_run=dry_run)
    console.say(*connection_lines(result, dry_run=dry_run, serving=service is not None))


def disconnect(project_id: ProjectId) -> None:
    """Undo everything that Dissent changed in a project. Votes are never touched."""
    from dissent.studio.client import Studio
    from dissent.sync import disconnect as undo
    from dissent.sync.link import Link

    home = open_home()
    with console.showing_progress() as progress:
        done = undo.disconnect(
            Link(home, Studio.from_settings(home.settings), project_id, progress)
        )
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
    as_json: AsJson = False,
) -> None:
    """Show progress, agreement, flags, budget, model and jobs."""
    from dissent.reports.status import project_status
    from dissent.reports.status_text import status_lines
    from dissent.store.service import running_service

    home = _or_demo(open_home())
    service = running_service(home)
    ids = [project_id] if project_id else home.connected_ids()
    projects = [project_status(home, each) for each in ids]
    if as_json:
        about = {"service": asdict(service) if service else None, "disk": home.shortage()}
        console.say_json(about | (projects[0] if project_id else {"projects": projects}))
        return
    if service:
        console.say(
            f"Serving at {service.url}. {service.problem or f'Jobs run in {service.runner}.'}"
        )
    else:
        console.say("`dissent serve` is not running, so nothing is being synced.")
    if shortage := home.shortage():
        console.say(shortage)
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
) -> None:
    """Serve an earlier model."""
    from dissent.store import jobs
    from dissent.training.registry import roll_back

    home = open_home()
    version = roll_back(home, project_id, to)
    jobs.request(home, jobs.Kind.SYNC, project_id)
    console.say(
        f"Project {project_id} now serves model v{version}. The next sync publishes its scores.",
        "Later retrains are compared with it, and take over if they are no worse.",
    )


def configs(out: Annotated[Path, typer.Option(help="The folder to write them into.")]) -> None:
    """Copy the ready label configs and the plugin."""
    from dissent.files.label_configs import copy_shipped

    console.say(*(f"Wrote {folder}" for folder in copy_shipped(out)))
