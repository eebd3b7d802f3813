"""Finding a Redis: the configured one, or a private one on a Unix socket."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

from redis import Redis, RedisError

from dissent.children import dying_with_parent
from dissent.errors import DissentError
from dissent.settings import Settings

_PROGRAMS = ("redis-server", "valkey-server")
_LONGEST_SOCKET_PATH = 100
_START_SECONDS = 15
OLDEST = (6, 2)
"""RQ needs its BLMOVE."""


def connect(url: str) -> Redis:
    """Return a connection that has answered once."""
    try:
        redis = Redis.from_url(url, socket_connect_timeout=3, socket_timeout=5)
        version = str(redis.info("server")["redis_version"])
    except ValueError:
        raise DissentError(
            "REDIS_URL must look like redis://host:6379/0 or unix:///path."
        ) from None
    except RedisError as error:
        parts = urlsplit(url)  # Without its password.
        address = parts.netloc.rpartition("@")[2] or parts.path
        raise DissentError(
            f"Cannot reach Redis at {address}: {str(error).rstrip('.')}. Start it, correct "
            "REDIS_URL, or on a single machine unset it to let Dissent run its own."
        ) from None
    if _is_too_old(version):
        raise DissentError(
            f"Redis {version} is too old: RQ needs 6.2 or later. Upgrade it, or on a single "
            "machine unset REDIS_URL."
        )
    return redis


def _is_too_old(version: str) -> bool:
    return tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST


def _socket(settings: Settings) -> Path:
    path = settings.folder("run") / "redis.sock"
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    folder = Path(tempfile.gettempdir()) / f"dissent-{digest}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise DissentError(f"{folder} belongs to another user. Remove it, or set REDIS_URL.")
    return folder / "redis.sock"


def private_url(settings: Settings) -> str:
    """Return the address of this home's own Redis."""
    return f"unix://{quote(str(_socket(settings)))}"


class PrivateRedis:
    """A `redis-server` or `valkey-server` that only this user can reach, and that saves nothing."""

    def __init__(self, settings: Settings, program: str) -> None:
        self.url = private_url(settings)
        self._log = settings.folder("run") / "redis.log"
        self._command = [program, "--port", "0", "--save", "", "--dir", str(self._log.parent)]
        self._command += ["--unixsocket", str(_socket(settings)), "--unixsocketperm", "600"]
        self._process: subprocess.Popen[bytes] | None = None

    def has_died(self) -> bool:
        """Say whether it was started, and is no longer running."""
        return self._process is not None and self._process.poll() is not None

    def start(self) -> None:
        """Start it, or start it again."""
        with suppress(DissentError, RedisError):  # One left behind by a service that was killed.
            connect(self.url).shutdown(nosave=True)
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self._command,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=dying_with_parent(),
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(DissentError):
                connect(self.url).close()
                return
            time.sleep(0.05)
        raise DissentError(f"{self._command[0]} did not start. See {self._log}.")

    def stop(self) -> None:
        """Stop it."""
        if self._process:
            self._process.terminate()
            self._process.wait()


def find_program() -> str | None:
    """Return a server on PATH that is recent enough, if there is one."""
    programs = filter(None, map(shutil.which, _PROGRAMS))
    return next((program for program in programs if not _is_too_old(version_of(program))), None)


def old_program() -> str | None:
    """Return the name and version of a server on PATH that is too old, if there is one."""
    found = (
        (program, version_of(program)) for program in filter(None, map(shutil.which, _PROGRAMS))
    )
    return next(
        (f"{program} {version}" for program, version in found if _is_too_old(version)), None
    )


def version_of(program: str) -> str:
    """Return what a server's program says that its version is."""
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return said.partition(" v=")[2].partition(" ")[0]


@contextmanager
def private_redis(settings: Settings) -> Iterator[PrivateRedis | None]:
    """Run a private Redis, unless one is configured or none is installed."""
    program = find_program()
    if settings.redis_url or program is None:
        yield None
        return
    server = PrivateRedis(settings, program)
    try:
        server.start()
        yield server
    finally:
        server.stop()
