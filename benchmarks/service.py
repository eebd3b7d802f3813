"""The running service on a large project: route latency, retraining time and memory.

It starts a real Label Studio and `dissent serve`, loads a data set with the votes of its first
10,000 tasks, and measures the first training (which encodes) and a retraining (which does not).
A bare Flask app on the same server, asked in turn with Dissent, is the peer for latency.

Usage: python -m benchmarks.service DATASET
"""

import json
import multiprocessing
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import flask
import httpx
import numpy as np
import psutil
import waitress

from dissent.files.dataset import read_dataset
from dissent.files.label_configs import ready_config
from dissent.files.options import ReadOptions
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.studio import loading, local
from dissent.studio.client import Studio
from tests.support.programs import ROOT, Dissent, throwaway_studio, wait_for

VOTED_TASKS = 10_000
PATIENCE = 1800


def bare_app(port: int) -> None:
    """Serve one route that does nothing."""
    app = flask.Flask("peer")
    app.add_url_rule("/", view_func=lambda: {"status": "UP"})
    waitress.serve(app, host="127.0.0.1", port=port)


class Watcher(threading.Thread):
    """Times the routes and samples memory, filing each figure under the current phase."""

    def __init__(self, service: psutil.Process, url: str, peer: str, project: int) -> None:
        super().__init__(daemon=True)
        self.phase: str | None = "idle"
        self.times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self.memory: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._service = service
        # The event names another project: it costs the route the same, and wakes no sync here.
        event = {"action": "ANNOTATION_CREATED", "project": {"id": project + 1}}
        self._calls = {
            "bare Flask": ("GET", peer, None),
            "/health": ("GET", f"{url}/health", None),
            "/setup": ("POST", f"{url}/setup", {"project": f"{project}.1"}),
            "/webhook": ("POST", f"{url}/webhook", event),
        }

    def run(self) -> None:
        """Watch until the phase is None."""
        deadline = time.monotonic() + 2 * PATIENCE
        with httpx.Client(headers={"Connection": "close"}) as client:
            while (phase := self.phase) and time.monotonic() < deadline:
                for name, (method, url, body) in [*self._calls.items()] * 3:
                    began = time.perf_counter()
                    client.request(method, url, json=body).raise_for_status()
                    self.times[phase][name].append(1000 * (time.perf_counter() - began))
                    time.sleep(0.02)
                with suppress(psutil.Error):
                    family = [self._service, *self._service.children(recursive=True)]
                    used = [process.memory_full_info() for process in family]
                    self.memory[phase].append((sum(u.pss for u in used), sum(u.rss for u in used)))

    def report(self) -> None:
        """Print a row for each phase."""
        print(f"| phase | calls each | {' | '.join(self._calls)} | peak PSS | sum of RSS |")
        for phase, routes in self.times.items():
            p95 = {name: np.percentile(times, 95) for name, times in routes.items()}
            cells = [f"{ms:.1f} ms ({ms / p95['bare Flask']:.1f}x)" for ms in p95.values()]
            cells += [f"{peak / 1e9:.2f} GB" for peak in np.max(self.memory[phase], axis=0)]
            print(f"| {phase} | {len(routes['/health'])} | {' | '.join(cells)} |")


def measure(dissent: Dissent, project: int, peer: str) -> None:
    """Connect the project, and take the service through each phase."""
    with dissent.serving() as service:
        home = Home(Settings(home=dissent.home))
        watcher = Watcher(service, service.url, peer, project)

        def until_trained(runs: int) -> float:
            began = time.monotonic()
            wait_for(lambda: jobs.find(home, Kind.TRAIN, project).runs >= runs, PATIENCE)
            assert jobs.find(home, Kind.TRAIN, project).error is None
            return time.monotonic() - began

        def until_published() -> float:
            began = time.monotonic()
            wait_for(lambda: not jobs.pending(home), PATIENCE)
            return time.monotonic() - began

        watcher.start()
        time.sleep(15)
        dissent.run("connect", project)
        watcher.phase = "first training"
        print(f"First sync and training, encoding included: {until_trained(1):.0f} s", flush=True)
        watcher.phase = "publishing"
        print(f"First publication: {until_published():.0f} s", flush=True)

        # The worst case for memory: /predict has loaded its encoder, and training loads another.
        tasks = [{"data": {"text": f"Text {n}. " * (1 + n)}} for n in range(40)]
        httpx.post(f"{service.url}/predict", json={"project": project, "tasks": tasks}, timeout=100)
        watcher.phase = "retraining"
        jobs.request(home, Kind.TRAIN, project)
        print(f"Retraining from request to new version: {until_trained(2):.1f} s", flush=True)
        watcher.phase = "publishing"
        print(f"Its publication: {until_published():.0f} s", flush=True)
        watcher.phase = "retraining with two encoders loaded"
        studio = Studio(*(dissent.variables[f"LABEL_STUDIO_{n}"] for n in ("URL", "API_KEY")))
        for task in list(studio.sdk.tasks.list(project=project, page_size=40).items or []):
            studio.sdk.tasks.update(task.id, data=task.data | {"text": task.data["text"] * 20})
        jobs.request(home, Kind.SYNC, project)
        wait_for(lambda: jobs.is_pending(jobs.find(home, Kind.ENCODE, project)), PATIENCE)
        jobs.request(home, Kind.TRAIN, project)
        until_trained(3)
        watcher.phase = None
        watcher.join()
        watcher.report()
        card = dissent.json("status", project)["model"]["card"]
        print(json.dumps({name: card[name] for name in ("tasks", "votes", "signal")}))


def main(folder: Path) -> None:
    """Start everything, load the data set, and measure."""
    corpus = read_dataset(folder, ReadOptions()).corpus
    port = local.free_port()
    multiprocessing.get_context("spawn").Process(target=bare_app, args=(port,), daemon=True).start()
    program = Settings().label_studio_bin or ROOT / ".venv-label-studio/bin/label-studio"
    with (
        tempfile.TemporaryDirectory() as scratch,
        throwaway_studio(program, Path(scratch) / "label-studio") as owner,
    ):
        config = loading.label_config({"label": corpus}, ready_config("sentiment"))
        unvoted = np.arange(len(corpus.texts)) >= VOTED_TASKS
        project = loading.load_project(
            Studio(owner.url, owner.token), "Benchmark", config, {"label": corpus}, unvoted
        )
        measure(Dissent(Path(scratch) / "home", owner), project, f"http://127.0.0.1:{port}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
