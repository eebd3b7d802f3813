"""docker-compose.yml as plain processes: its own commands, settings and health checks.

The hosts keep their names, which nss_wrapper resolves to loopback. Only ports and volumes change.
Label Studio and the backend call each other through proxies, in which tests can cause faults.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from ctypes.util import find_library
from pathlib import Path

import psutil
import pytest
import yaml

from dissent.settings import Settings
from dissent.store.home import Home
from dissent.studio import local
from tests.support import servers
from tests.support.accounts import Account
from tests.support.programs import ROOT, Dissent, is_alive, wait_for

PORTS = {"postgres": "5432", "redis": "6379", "label-studio": "8080", "backend": "9090"}


def compose_config(folder, **variables):
    """Return what `docker compose config` makes of the file, with a `.env` from `make .env`."""
    for name in ("docker-compose.yml", "Dockerfile", "Makefile", ".env.example"):
        shutil.copy(ROOT / name, folder)
    subprocess.run(["make", "-s", ".env", f"PYTHON={sys.executable}"], cwd=folder, check=True)
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    for program in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(program[0])
            and not subprocess.run([*program, "version"], capture_output=True).returncode
        ):
            made = subprocess.check_output(
                [*program, "config"], cwd=folder, env=environment | variables
            )
            return yaml.safe_load(made)["services"]
    pytest.skip("Docker Compose is not installed.")


class Stack:
    def __init__(self, services, folder, programs, ports):
        self.services, self.folder, self.ports = services, folder, ports
        self.running, self.logs, self.proxies = {}, [], {}
        self._hosts = {
            name: service
            for service in PORTS
            for network in [(services[service].get("networks") or {}).get("default") or {}]
            for name in (service, *network.get("aliases", []))
        }
        (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(self._hosts)}\n")
        self._machine = {
            "PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]]),
            "LD_PRELOAD": find_library("nss_wrapper") or pytest.skip("nss_wrapper is missing."),
            "NSS_WRAPPER_HOSTS": str(folder / "hosts"),
            "no_proxy": "*",
        }

    def _local(self, word, *, proxied=True):
        word = str(word)
        for host, service in self._hosts.items():
            proxy = proxied and self.proxies.get(service)
            port = proxy.server_port if proxy else self.ports[service]
            word = word.replace(f"{host}:{PORTS[service]}", f"{host}:{port}")
        plain = {PORTS[host]: str(port) for host, port in self.ports.items()}
        plain |= {"0.0.0.0": "127.0.0.1", "/data": str(self.folder / "home")}
        return (plain | {"/label-studio/data": str(self.folder / "studio")}).get(word, word)

    def variables(self, service):
        given = self.services[service]["environment"]
        found = {name: self._local(value) for name, value in given.items()}
        if service == "label-studio":
            found |= local.isolating(self.folder / "studio")
        inherited = {
            name: os.environ[name] for name in ("HOME", "PYTHONPATH") if name in os.environ
        }
        return inherited | found | self._machine

    def is_healthy(self, service):
        _, *command = self.services[service]["healthcheck"]["test"]
        command = [self._local(word, proxied=False) for word in command]
        return not subprocess.run(
            command, env=self.variables(service), capture_output=True
        ).returncode

    def start(self, name, **changes):
        """Start a service, such as "redis" or "worker 2", and wait for its health check."""
        service, log = name.split()[0], self.folder / f"{name}-{len(self.logs)}.log"
        command = map(self._local, self.services[service]["command"])
        with log.open("w") as output:
            self.running[name] = process = psutil.Popen(
                list(command),
                env=self.variables(service) | changes,
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        self.logs.append(log)

        def is_up():
            assert process.poll() is None, log.read_text()[-3000:]
            return self.is_healthy(service)

        wait_for(is_up, 400, 1)

    def stop(self, name, how=signal.SIGKILL):
        """Signal a service's first process alone, and see that none of its children stays."""
        process = self.running.pop(name)
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.send_signal(how)
            process.wait(30)
            wait_for(lambda: not any(map(is_alive, family)), 30)

    def kill_workers(self):
        """Kill the RQ workers, but not the `dissent worker` above them, and wait for their jobs to die."""
        parents = [process for name, process in self.running.items() if name.startswith("worker")]
        workers = [
            c for p in parents for c in p.children() if "spawn_main" in " ".join(c.cmdline())
        ]
        family = [*workers, *(child for worker in workers for child in worker.children())]
        for worker in workers:
            worker.kill()
        wait_for(lambda: not any(map(is_alive, family)), 30, 0.05)

    def dissents_logs(self):
        ours = [log for log in self.logs if log.name.startswith(("backend", "worker"))]
        return "".join(log.read_text() for log in ours)


@contextmanager
def running(folder, postgres_programs, studio_program, **variables):
    services = compose_config(folder, **variables)
    with ExitStack() as stack:
        database = stack.enter_context(servers.postgres(postgres_programs, "-c", "fsync=off"))
        ports = {host: local.free_port() for host in PORTS} | {"postgres": database.port}
        programs = [
            Path(sys.executable).parent,
            studio_program.absolute().parent,
            postgres_programs,
        ]
        found = Stack(services, folder, programs, ports)
        found.postgres = database
        for host in ("label-studio", "backend"):
            found.proxies[host] = stack.enter_context(
                servers.proxy(f"http://127.0.0.1:{ports[host]}")
            )
        script = [
            "psql",
            database.url(),
            "-v",
            "ON_ERROR_STOP=1",
            "-qf",
            ROOT / "deploy/databases.sql",
        ]
        subprocess.run(script, env=found.variables("postgres"), check=True)
        assert found.is_healthy("postgres")
        stack.callback(
            lambda: [found.stop(name, signal.SIGTERM) for name in reversed([*found.running])]
        )
        servers.collect_seldom(folder / "studio")
        for name in ("redis", "label-studio", "backend", "worker 1", "worker 2"):
            found.start(name)
        settings = found.variables("backend")
        found.dissent = Dissent(folder / "home", **settings)
        own = {n: settings[f"DISSENT_{n.upper()}"] for n in ("home", "secret", "backend_url")}
        from_here = settings["DISSENT_DATABASE_URL"].replace("@postgres:", "@127.0.0.1:")
        found.store = Home(Settings(**own, database_url=from_here))
        found.owner = Account(
            f"http://127.0.0.1:{ports['label-studio']}", settings["LABEL_STUDIO_API_KEY"]
        )
        yield found
