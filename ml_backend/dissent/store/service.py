"""What a running `dissent serve` tells other commands and workers about itself."""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from dissent.errors import BusyError, DissentError
from dissent.settings import DEFAULT_PORT
from dissent.store import incidents
from dissent.store.home import Home
from dissent.store.locks import FileLocks
from dissent.store.tables import INSTALLATION

SERVICE_LOCK = "serve"
SILENT_SECONDS = 30
NO_WORKER = "No worker is running, so jobs wait. Start `dissent worker`."
_NOTICE_BYTES = 4000
"""The notice is rewritten in place at one size, so that it can still tell of a full disk."""


@dataclass(frozen=True)
class Service:
    """Where it listens, how it runs jobs, and what is stopping it from doing so, if anything.

    Attributes:
        silence: Set while Label Studio does not answer.
    """

    url: str
    runner: str
    problem: str | None = None
    silence: str | None = None


def _notice(home: Home) -> Path:
    return home.settings.folder("run") / "service.json"


def _mark(home: Home) -> Path:
    return home.settings.folder("models") / f".{home.database.installation_id()}"


def mark_shared(home: Home) -> None:
    """Make this the home that `check_shared` accepts for its database."""
    _mark(home).touch(0o600)
    with home.database.begin() as db:
        db.update(INSTALLATION, {"marked": True})


@contextmanager
def sole_service(home: Home) -> Iterator[None]:
    """Hold the right to serve from this home. It is a file's lock, which outlasts the database."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLocks(home.settings).hold(SERVICE_LOCK, wait=1))
        except BusyError:
            raise DissentError(f"Dissent is already serving from {home.settings.home}.") from None
        if _notice(home).exists():
            what = "The service was killed, or its machine went down. It was started again."
            incidents.record(home, incidents.SERVICE, what)
            _notice(home).unlink()
        mark_shared(home)
        stack.callback(_notice(home).unlink, missing_ok=True)
        yield


def check_shared(home: Home) -> None:
    """Refuse a home whose models the service would never see."""
    with home.database.begin() as db:
        marked = db.count(INSTALLATION, marked=True)
    if marked and not _mark(home).exists():
        raise DissentError(
            f"{home.settings.home} is not the folder that `dissent serve` uses with this database. "
            "Share that one between the machines, and set DISSENT_HOME to it."
        )


def announce(home: Home, service: Service) -> None:
    """Record the service's state, if that can be done."""
    with suppress(OSError):
        _notice(home).touch(0o600)
        with _notice(home).open("r+b") as file:
            file.write(json.dumps(asdict(service)).ljust(_NOTICE_BYTES).encode())


def running_service(home: Home) -> Service | None:
    """Return the service, if one is running."""
    with suppress(OSError, ValueError):  # It is just starting or stopping.
        if FileLocks(home.settings).is_held(SERVICE_LOCK):
            return Service(**json.loads(_notice(home).read_bytes()))
    return None


def beat(home: Home) -> None:
    """Show that this process has its workers running. The file's name holds the machine's."""
    with suppress(OSError):
        (home.settings.folder("run") / f"workers-{socket.gethostname()}").touch(0o600)


def machines_at_work(home: Home) -> list[str]:
    """Return the names of the machines whose workers have shown themselves lately."""
    machines = []
    for path in home.settings.folder("run").glob("workers-*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < SILENT_SECONDS:
                machines.append(path.name.removeprefix("workers-"))
    return sorted(machines)


def own_url(home: Home) -> str:
    """Return where Label Studio is to call Dissent, unless a project says otherwise."""
    service = running_service(home)
    usual = service.url if service else f"http://127.0.0.1:{DEFAULT_PORT}"
    return (home.settings.backend_url or usual).rstrip("/")
