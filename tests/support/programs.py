"""Running Dissent and Label Studio as real processes."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from typer.testing import CliRunner

from dissent.cli.main import app
from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.studio import local
from tests.support.accounts import PASSWORD, Account

ROOT = Path(__file__).parents[2]
DISSENT = str(Path(sys.executable).with_name("dissent"))
_runs = itertools.count()


def wait_for(condition, seconds=90, pause=0.3):
    """Return the first true result of a condition."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(pause)
    return result


@contextmanager
def throwaway_studio(program, folder, port=None, **variables):
    login = local.Login("owner@example.com", PASSWORD, "0123456789abcdef0123")
    with local.running(program, folder, port or local.free_port(), login, variables) as url:
        yield Account(url, login.token)


def templates(program):
    """Return the path of each template that ships with a Label Studio, by name."""
    pattern = "lib/*/site-packages/label_studio/annotation_templates/**/config.yml"
    return {path.parent.name: path for path in sorted(program.absolute().parents[1].glob(pattern))}


def run_here(*arguments):
    """Run a command in this process, which is quicker, and return its output. Errors are raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


class Dissent:
    """The command, with its own home and settings."""

    def __init__(self, home, account=None, **variables):
        self.home, self.program = Path(home), DISSENT
        self.variables = {"DISSENT_HOME": str(home), **variables}
        if account:
            login = {"LABEL_STUDIO_URL": account.url, "LABEL_STUDIO_API_KEY": account.token}
            self.variables = login | self.variables

    def run(self, *arguments, status=0, **variables):
        command, environment = (
            [self.program, *map(str, arguments)],
            os.environ | self.variables | variables,
        )
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def error(self, *arguments, **variables):
        """Return the message of a command that must fail cleanly."""
        done = self.run(*arguments, status=2, **variables)
        assert done.stdout == ""
        return done.stderr.splitlines()[-1]

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def status_when(self, project, condition, seconds=400):
        """Return a project's status once it passes. Reading it here leaves the cores to the workers."""
        store = Home(Settings(home=self.home))
        return wait_for(lambda: condition(s := project_status(store, project)) and s, seconds, 1)

    @contextmanager
    def started(self, *arguments):
        """Run a command until the block ends, then press Ctrl-C and see that nothing is left."""
        log = self.home.with_name(f"{self.home.name}-{arguments[0]}-{next(_runs)}.log")
        with log.open("w") as output:
            process = psutil.Popen(
                [self.program, *map(str, arguments)],
                env=os.environ | self.variables,
                stdout=output,
                stderr=output,
            )
        process.log = log
        try:
            yield process
        finally:
            print(log.read_text())
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                process.send_signal(signal.SIGINT)
                wait_for(lambda: not any(map(is_alive, family)), 30)
        assert "Traceback" not in log.read_text()

    @contextmanager
    def serving(self, port=None, *options):
        port = port or local.free_port()
        with self.started("serve", "--port", port, *options) as process:
            process.port, process.url = port, f"http://127.0.0.1:{port}"

            def is_up():
                assert process.poll() is None, process.log.read_text()
                return answers(f"{process.url}/health")

            wait_for(is_up)
            yield process


def answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(url).is_success


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
