"""Commands that keep running: serve, worker; and the dashboard's password."""

import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import Port, open_home
from dissent.errors import DissentError
from dissent.settings import DEFAULT_PORT


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
) -> None:
    """Run the ML backend, the dashboard, the workers and the schedule."""
    from dissent.jobs import processes
    from dissent.web.service import serving

    home = open_home()
    processes.start_logging()
    processes.stop_on_signals()
    with suppress(KeyboardInterrupt), serving(home, host, port) as backend:
        service = backend.service
        console.say(f"Dissent is serving at {service.url}", f"Jobs run in {service.runner}.")
        # Only a terminal gets the password. Other output tends to end up in a log.
        shown = home.password() if sys.stdout.isatty() else "printed by `dissent password`"
        console.say(f"Open that address for the dashboard. Its password is {shown}")
        if host not in ("127.0.0.1", "localhost", "::1"):
            console.note(["The backend has no login: let only Label Studio reach this port."])
        try:
            home.settings.studio_login()
        except DissentError as error:
            console.note([f"No project can be synced until a restart: {error}"])
        backend.run()


def worker() -> None:
    """Run one more pair of RQ workers, for the jobs that `dissent serve` queues."""
    from dissent.jobs import processes, redis_server
    from dissent.jobs.workers import Workers
    from dissent.store.service import running_service

    home = open_home()
    configured = home.settings.redis_url
    if not configured and not running_service(home):
        raise DissentError("A worker needs a Redis: set REDIS_URL, or start `dissent serve` first.")
    url = configured.get_secret_value() if configured else redis_server.private_url(home.settings)
    redis_server.connect(url).close()
    processes.start_logging()
    processes.stop_on_signals()
    workers = Workers(url)
    console.say("Waiting for jobs.")
    try:
        with suppress(KeyboardInterrupt):
            while True:
                workers.ensure_running()
                time.sleep(1)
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
