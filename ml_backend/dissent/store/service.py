"""What a running `dissent serve` tells other commands about itself."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass

from filelock import Timeout

from dissent.errors import DissentError
from dissent.settings import DEFAULT_PORT
from dissent.store.home import Home

_LOCK = "serve"


@dataclass(frozen=True)
class Service:
    """Where it listens, how it runs jobs, and what is stopping it from doing so, if anything."""

    url: str
    runner: str
    problem: str | None = None


@contextmanager
def sole_service(home: Home) -> Iterator[None]:
    """Hold the right to serve from this home."""
    with ExitStack() as stack:
        try:
            stack.enter_context(home.lock(_LOCK).acquire(timeout=1))
        except Timeout:
            raise DissentError(f"Dissent is already serving from {home.settings.home}.") from None
        (home.settings.folder("run") / "service.json").unlink(missing_ok=True)
        yield


def announce(home: Home, service: Service) -> None:
    """Record the service's state."""
    draft = home.settings.folder("run") / "service.draft"
    draft.write_text(json.dumps(asdict(service)), encoding="utf-8")
    draft.replace(draft.with_suffix(".json"))


def running_service(home: Home) -> Service | None:
    """Return the service, if one is running."""
    path = home.settings.folder("run") / "service.json"
    if not home.is_locked(_LOCK) or not path.exists():
        return None
    return Service(**json.loads(path.read_bytes()))


def own_url(home: Home) -> str:
    """Return where Label Studio is to call Dissent, unless a project says otherwise."""
    service = running_service(home)
    usual = service.url if service else f"http://127.0.0.1:{DEFAULT_PORT}"
    return (home.settings.backend_url or usual).rstrip("/")
