"""A throwaway Label Studio on loopback, in a Python environment of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from dissent.children import dying_with_parent
from dissent.errors import DissentError
from dissent.progress import Progress, silent

REQUIREMENT = "label-studio==1.23.2"
"""It pins an older RQ and SDK, so it cannot share Dissent's environment."""
START_SECONDS = 420

# Community runs no Redis jobs, yet pings localhost:6379 on import: keep it off anyone's Redis.
_SETTINGS = """\
import os
from core.settings import base
nowhere = {"URL": f"unix://{base.BASE_DATA_DIR}/absent.sock"}
base.RQ_QUEUES.update({name: dict(nowhere) for name in base.RQ_QUEUES})
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
from label_studio.core.settings.label_studio import *
"""
_PASSED_ON = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Login:
    """The first user, who is made when the data folder is new."""

    email: str
    password: str
    token: str


def install(folder: Path, progress: Progress = silent) -> Path:
    """Install Label Studio into a folder unless it is there, and return its program."""
    marker, log = folder / "installed", folder.with_suffix(".log")
    if not marker.exists():
        progress(f"Installing {REQUIREMENT} (once; a few minutes)", 0, 0)
        steps = (
            [sys.executable, "-m", "venv", str(folder)],
            [str(folder / "bin" / "python"), "-m", "pip", "install", REQUIREMENT],
        )
        with log.open("wb") as output:
            if any(subprocess.call(step, stdout=output, stderr=output) for step in steps):
                raise DissentError(f"Could not install {REQUIREMENT}. See {log}.")
        marker.touch()
    return folder / "bin" / "label-studio"


def free_port(preferred: int = 0) -> int:
    """Return a loopback port that is free now: the preferred one if possible."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def isolating(data: Path) -> dict[str, str]:
    """Return the variables that keep a Label Studio away from any Redis on this machine."""
    (data / "settings").mkdir(parents=True, exist_ok=True)
    (data / "settings" / "throwaway.py").write_text(_SETTINGS, encoding="utf-8")
    return {"PYTHONPATH": str(data / "settings"), "DJANGO_SETTINGS_MODULE": "throwaway"}


@contextmanager
def running(
    program: Path, data: Path, port: int, login: Login, variables: dict[str, str] | None = None
) -> Iterator[str]:
    """Run Label Studio with analytics off, and yield its address once it answers."""
    url, log = f"http://127.0.0.1:{port}", data / "server.log"
    # Only a few variables pass, so that it cannot pick up a real server's database or storage.
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "LATEST_VERSION_CHECK": "false",
        "ML_BLOCK_LOCAL_IP": "false",
        "SSRF_PROTECTION_ENABLED": "false",
        "LABEL_STUDIO_BASE_DATA_DIR": str(data),
        "LABEL_STUDIO_USERNAME": login.email,
        "LABEL_STUDIO_PASSWORD": login.password,
        "LABEL_STUDIO_USER_TOKEN": login.token,
        **isolating(data),
        **(variables or {}),
    }
    command = [str(program.absolute()), "start", "--no-browser", "--enable-legacy-api-token"]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--host", url]
    try:
        with log.open("wb") as output:
            server = subprocess.Popen(
                command,
                env=environment,
                cwd=data,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=dying_with_parent(),
            )
    except OSError as error:
        raise DissentError(f"Cannot run {program}: {error.strerror}.") from None
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_up(url):
            if server.poll() is not None or time.monotonic() > deadline:
                raise DissentError(f"Label Studio did not start. See {log}.")
            time.sleep(0.5)
        yield url
    finally:
        server.terminate()
        server.wait()


def sign_up(url: str, email: str, password: str) -> None:
    """Make an account as a person would. One that exists already is left as it is."""
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as browser:
        browser.get("/user/signup/")
        form = {"email": email, "password": password, "how_find_us": "Other", "elaborate": "Demo"}
        browser.post(
            "/user/signup/", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )


def _is_up(url: str) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False
