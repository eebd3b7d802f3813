"""A PostgreSQL, a Redis and a faulty proxy, each on loopback and only for as long as a block."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import psycopg
from redis import Redis, RedisError

from dissent.studio.local import free_port
from tests.support.programs import wait_for

PASSWORD = "only-for-tests-2"


def find_postgres():
    """Return the folder of its programs, which Debian keeps off PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, port):
        self.port, self._numbers = port, itertools.count()

    def url(self, name="postgres", user="postgres", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{name}"

    def run(self, statement, name="postgres"):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            found = connection.execute(statement)
            return found.fetchall() if found.description else None

    @contextmanager
    def locked(self, table, name):
        """Keep anyone from writing to a table."""
        with psycopg.connect(self.url(name)) as connection:
            connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield

    def new_database(self):
        self.run(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return name

    def for_studio(self):
        """Return the variables that put a Label Studio on a new database."""
        login = {
            "USER": "postgres",
            "PASSWORD": PASSWORD,
            "HOST": "127.0.0.1",
            "PORT": str(self.port),
        }
        login["NAME"] = self.new_database()
        return {"DJANGO_DB": "default"} | {
            f"POSTGRE_{name}": value for name, value in login.items()
        }


@contextmanager
def postgres(programs, *settings):
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, **owner)
        data, server = ["-D", f"{folder}/data"], Postgres(free_port())
        how = ["-U", "postgres", "-A", "scram-sha-256", f"--pwfile={folder}/password", "-E", "UTF8"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder} | owner
        subprocess.run(
            [programs / "initdb", *data, *how, "--no-sync", "--no-locale"], check=True, **quiet
        )
        where = ["-h", "127.0.0.1", "-p", str(server.port), "-k", folder]
        with subprocess.Popen(
            [programs / "postgres", *data, *where, *settings], **quiet
        ) as process:
            try:
                wait_for(lambda: _answers(lambda: server.run("SELECT 1")), 30, 0.1)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


def _answers(ask):
    with suppress(psycopg.OperationalError, RedisError):
        return ask()


@contextmanager
def redis(program, folder, port=None):
    """Yield the process, with its `url` and `port`."""
    port = port or free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        server.port, server.url = port, f"redis://127.0.0.1:{port}/0"
        try:
            wait_for(lambda: _answers(Redis.from_url(server.url).ping), 30, 0.1)
            yield server
        finally:
            server.terminate()


@contextmanager
def proxy(target):
    """Yield a server that passes requests on, and keeps them in `seen`.

    Its `fault` is given each method and path. It may return a status to answer with, or "late" to
    pass the request on and hold the reply back for `LATE_SECONDS`.
    """

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.command, self.path, body))
            fault, reply = server.fault(self.command, self.path), None
            if not isinstance(fault, int):
                headers = {k: v for k, v in self.headers.items() if k.lower() != "accept-encoding"}
                with suppress(httpx.HTTPError):
                    reply = client.request(self.command, self.path, content=body, headers=headers)
            if fault == "late":
                time.sleep(LATE_SECONDS)
            content = b"{}" if reply is None else reply.content
            with suppress(OSError):
                self.send_response(fault or 502 if reply is None else reply.status_code)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.send_header("retry-after-ms", "10")
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_DELETE = relay  # noqa: N815

        def log_message(self, *_):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        httpx.Client(base_url=target, timeout=600) as client,
    ):
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        server.fault = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


LATE_SECONDS = 6


def collect_seldom(data):
    """Have the throwaway Label Studio in a folder collect garbage seldom, so that it starts sooner."""
    (data / "settings").mkdir(parents=True, exist_ok=True)  # It is on that server's PYTHONPATH.
    (data / "settings/sitecustomize.py").write_text("import gc; gc.set_threshold(100_000)")
