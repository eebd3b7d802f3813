"""Commands that look after an installation: doctor, backup, restore, prune."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, open_home
from dissent.errors import DissentError


def doctor(as_json: AsJson = False) -> None:
    """Say what is misconfigured, and how to fix it. Exits with 1 if anything is."""
    from dissent.jobs.doctor import examine
    from dissent.text import table

    findings = examine()
    healthy = all(each.outcome != "problem" for each in findings)
    if as_json:
        console.say_json({"healthy": healthy, "findings": list(map(asdict, findings))})
    else:
        console.say(*table([(f.outcome, f"{f.check}: {f.text}") for f in findings]))
    raise typer.Exit(0 if healthy else 1)


def backup(file: Annotated[Path, typer.Argument(help="The .tar.gz file to write.")]) -> None:
    """Save the store and the models in one file. The service can go on running."""
    from dissent.files.output import replacing
    from dissent.store.backup import write_backup
    from dissent.text import count
    from dissent.training import registry

    if not file.name.endswith((".tar.gz", ".tgz")) or file.is_dir():
        raise DissentError(f"A backup's name must end in .tar.gz: {file}.")
    home = open_home()
    with replacing(file) as draft:
        write_backup(home, draft)
    projects = list(map(home.project, home.connected_ids()))
    console.note(filter(None, (registry.serving(home, each).problem for each in projects)))
    size = f"{count(len(projects), 'connected project')}, {file.stat().st_size / 1e6:,.1f} MB"
    console.say(f"Wrote {file} ({size}). It holds votes and any profiles: keep it private.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `dissent backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Even if the store holds projects or profiles.")
    ] = False,
) -> None:
    """Put a backup in place of the store. Erased profiles stay erased."""
    from dissent.settings import load_settings
    from dissent.store.backup import restore_backup
    from dissent.text import when

    made_at = restore_backup(load_settings(), file, replace=replace)
    console.say(
        f"Restored the backup of {when(made_at)}. The next sync reads every task again.",
        "Extra votes that were bought since then count as your own plan, and not against a budget.",
    )


def prune(
    keep: Annotated[
        int | None, typer.Option(min=1, help="Versions for each project. Default: as set, or 10.")
    ] = None,
) -> None:
    """Delete old models, unused encoders and embeddings, and predictions of old versions."""
    from dissent.store.backup import MODELS_LOCK
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext
    from dissent.sync.predictions import prune_predictions
    from dissent.text import count
    from dissent.training import pruning

    home = open_home()
    with home.lock(MODELS_LOCK):
        kept = keep or home.settings.keep_models
        versions = sum(pruning.prune_versions(home, each, kept) for each in home.titles())
        encoders, embeddings = pruning.prune_encoders(home), pruning.prune_embeddings(home)
    console.say(
        f"Deleted {count(versions, 'model version')}, {count(encoders, 'tuned encoder')} and "
        f"{count(embeddings, 'cached embedding')}."
    )
    for project_id in home.connected_ids():
        with console.showing_progress() as progress:
            context = ProjectContext(
                home, Studio.from_settings(home.settings), project_id, progress
            )
            removed = prune_predictions(context)
        console.say(f"Project {project_id}: removed {count(removed, 'old prediction')}.")
