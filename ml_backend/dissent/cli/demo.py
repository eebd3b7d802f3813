"""The `demo` command."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Bundled
from dissent.cli import console
from dissent.cli.arguments import Port, note_once
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import ReadOptions
from dissent.settings import DEFAULT_PORT, load_settings


@reads_files()
def demo(
    reading: ReadOptions,
    dataset: Annotated[
        Path | None, typer.Argument(help="A data set. By default, a sample with simulated votes.")
    ] = None,
    sample: Annotated[
        Bundled, typer.Option(help="Without a data set: the sample to show.")
    ] = Bundled.REVIEWS,
    port: Port = DEFAULT_PORT,
    label_studio_port: Annotated[
        int, typer.Option(min=0, max=65535, help="Label Studio's port.")
    ] = 8080,
) -> None:
    """Start a throwaway Label Studio and Dissent, with part of a project's votes loaded.

    A port that is busy is replaced by a free one.
    """
    from dissent.demo import project
    from dissent.files.dataset import read_questions
    from dissent.jobs import processes
    from dissent.jobs.work import sync_now
    from dissent.manage.connect import connect
    from dissent.reports.status import project_status
    from dissent.reports.status_text import status_lines
    from dissent.store.home import Home
    from dissent.store.service import running_service
    from dissent.studio import local
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext
    from dissent.text import table
    from dissent.web.service import serving

    home = Home(load_settings().for_demo())
    if dataset:
        shown = project.Sample(
            f"Dissent demo: {dataset.resolve().stem}", read_questions(dataset, reading)
        )
        note_once({each.question: each.said for each in shown.questions})
    else:
        shown = project.bundled(sample, home)
    if running_service(home):
        raise DissentError(f"The demo in {home.settings.home} is already running.")
    login = project.demo_login(home)
    processes.become_service(home.settings)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with console.showing_progress() as progress:
            folder = home.settings.folder()
            program = home.settings.label_studio_bin or local.install(folder / "program", progress)
            progress("Starting Label Studio (about a minute the first time)", 0, 0)
            studio_port = local.free_port(label_studio_port)
            url = stack.enter_context(
                local.running(program, folder / "data", studio_port, login, project.LOCK_TTL)
            )
            local.sign_up(url, project.COLLEAGUE, login.password)
            variables = project.LOCK_TTL | {
                "DISSENT_HOME": str(folder),
                "LABEL_STUDIO_URL": url,
                "LABEL_STUDIO_API_KEY": login.token,
            }
            os.environ.update(variables | dict.fromkeys(project.UNSET, ""))  # For the workers.
            home = Home(load_settings())
            studio = Studio.from_settings(home.settings)
            project_id = project.demo_project(home, studio, shown, progress)
            backend = stack.enter_context(serving(home, "127.0.0.1", local.free_port(port)))
            connect(ProjectContext(home, studio, project_id), None, backend.service.url, {})
            sync_now(home, project_id, progress)

        environment = project.write_environment(home, variables)
        rows = [
            ("Open", f"{url}/projects/{project_id}/data"),
            ("Email", login.email),
            ("Password", login.password),
            ("A colleague", f"{project.COLLEAGUE}, with the same password, in a private window"),
            ("Dashboard", backend.service.url),
            ("Its password", home.password()),
            ("Commands", f"in another terminal, first: source {environment}"),
        ]
        console.say(*status_lines(project_status(home, project_id)), "")
        if dataset is None:
            console.say("The tasks are made up, and their annotators and votes are simulated.")
        console.say("The demo is ready. Ctrl-C stops it.", *table(rows))
        backend.run()
