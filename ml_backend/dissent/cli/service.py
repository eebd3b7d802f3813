"""Commands that keep running: serve, worker; and the dashboard's password."""

from __future__ import annotations

import logging
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import Port, open_home
from dissent.errors import DissentError
from dissent.settings import DEFAULT_PORT

if TYPE_CHECKING:
    from dissent.store.home import Home

log = logging.getLogger(__name__)


Host = Annotated[
    str, typer.Option(help="The address to listen on. All but loopback need a secret.")
]


def serve(
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    workers: Annotated[
        bool, typer.Option("--workers/--no-workers", help="Or leave jobs to `dissent worker`.")
    ] = True,
    label_studio_ml: Annotated[
        bool, typer.Option("--label-studio-ml", help="Answer through that package's server.")
    ] = False,
) -> None:
    """Run the ML backend, the dashboard, the workers and the schedule."""
    from dissent.jobs import processes
    from dissent.web.service import Wrap, serving

    wrap: Wrap | None = None
    if label_studio_ml:
        try:
            from dissent.web.label_studio_ml import in_front_of as wrap
        except ModuleNotFoundError as error:
            raise DissentError(
                f"{error}. Run: pip install label-studio-tools colorama attrs && "
                "pip install --no-deps label-studio-ml==1.0.9"
            ) from None
    home = open_home()
    processes.become_service(home.settings)
    with (
        suppress(KeyboardInterrupt),
        serving(home, host, port, own_workers=workers, wrap=wrap) as backend,
    ):
        service = backend.service
        # Only a terminal gets the password. Other output tends to end up in a log.
        shown = home.password() if sys.stdout.isatty() else "printed by `dissent password`"
        _tell(
            home,
            f"Dissent is serving at {service.url}",
            f"Jobs run in {service.runner}.",
            f"Open that address for the dashboard. Its password is {shown}",
        )
        try:
            home.settings.studio_login()
        except DissentError as error:
            log.warning("No project can be synced until a restart: %s", error)
        backend.run()


def _tell(home: Home, *lines: str) -> None:
    if home.settings.log_format == "text" or sys.stdout.isatty():
        console.say(*lines)
    else:
        log.info("%s", ". ".join(line.rstrip(".") for line in lines))


def worker(
    check: Annotated[
        bool, typer.Option("--check", help="Only see that workers run here and Redis answers.")
    ] = False,
) -> None:
    """Run one more pair of RQ workers, for the jobs that `dissent serve` queues."""
    from dissent.jobs import processes, redis_server
    from dissent.jobs.workers import Workers
    from dissent.store.service import check_shared, machines_at_work, running_service

    home = open_home()
    configured = home.settings.redis_url
    if not configured and not running_service(home):
        raise DissentError("A worker needs a Redis: set REDIS_URL, or start `dissent serve` first.")
    url = configured.get_secret_value() if configured else redis_server.private_url(home.settings)
    redis_server.connect(url).close()
    if check:
        if socket.gethostname() not in machines_at_work(home):
            raise DissentError("No worker is running on this machine.")
        return
    processes.become_service(home.settings)
    check_shared(home)
    workers = Workers(home, url)
    _tell(home, "Waiting for jobs.")
    try:
        processes.repeat_until_stopped(workers.ensure_running, 1)
    finally:
        processes.kill_children()


def password(
    reset: Annotated[
        bool, typer.Option("--reset", help="Make a new one, and log everyone out.")
    ] = False,
) -> None:
    """Print the dashboard's password."""
    home = open_home()
    if reset and home.settings.password:
        raise DissentError("DISSENT_PASSWORD sets the password. Change it there, and restart.")
    console.say(home.password(renew=reset))
