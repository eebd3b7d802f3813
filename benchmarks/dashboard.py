"""The dashboard on a large project: how long each page takes, over HTTP and in Chromium.

The project's reviews are made up and its votes simulated. It is written straight into the store,
and its model uses a tiny untrained encoder, since no page runs one. The static style sheet, from
the same server, is the peer. TEST_SCREENSHOTS=FOLDER keeps a picture of each page.

Usage: python -m benchmarks.dashboard [TASKS]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np

from dissent.demo.sample import bundled_sample
from dissent.domain.corpus import Corpus
from dissent.domain.votes import Votes
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.records import Job
from dissent.store.tables import JOBS
from dissent.training.projects import encode_tasks, retrain
from tests.support import browser, stored
from tests.support.encoders import save_tiny_encoder
from tests.support.programs import Dissent, wait_for

PEOPLE, VOTED_SHARE, REPEATS = 200, 0.8, 20
PAGES = {
    "style sheet": "/static/style.css",
    "projects": "/",
    "overview": "/projects/1",
    "tasks": "/projects/1/tasks",
    "tasks, by flag": "/projects/1/tasks?flag=needs_more&order=surprise",
    "tasks, searched": "/projects/1/tasks?q=the+coffee&flag=settled",
    "tasks, last page": "/projects/1/tasks?page={last}",
    "one task": "/projects/1/tasks/77",
    "review": "/projects/1/review",
    "qualification": "/projects/1/qualification",
    "one annotator": "/projects/1/annotators/7",
    "agreement": "/projects/1/agreement",
    "annotators": "/projects/1/annotators",
    "model": "/projects/1/model",
    "settings": "/projects/1/settings",
}


def large_corpus(tasks: int) -> Corpus:
    """Return reviews, each two of the sample's joined, most with three simulated votes."""
    rng, sample = np.random.default_rng(0), bundled_sample().corpus
    warmth = np.bincount(sample.votes.task, sample.votes.value - 0.5)
    pairs = rng.integers(len(warmth), size=(tasks, 2))
    texts = [(f"{sample.texts[a][0]} {sample.texts[b][0]}",) for a, b in pairs]
    task = np.repeat(np.arange(int(VOTED_SHARE * tasks)), 3)
    who = (rng.integers(PEOPLE, size=tasks)[task] + np.arange(len(task)) % 3 * 7) % PEOPLE
    odds = 1.5 * warmth[pairs].sum(axis=1)[task] + rng.normal(0, 0.5, PEOPLE)[who]
    names = tuple(f"simulated-{n}@example.com" for n in range(PEOPLE))
    votes = Votes(task, who, (odds > rng.logistic(size=len(task))).astype(float), names, tasks)
    votes = replace(votes, labels=sample.votes.labels)
    return replace(sample, task_ids=list(map(str, range(tasks))), texts=texts, votes=votes)


def fill(folder: Path, tasks: int) -> Dissent:
    """Make a home with a trained project."""
    encoder = save_tiny_encoder(folder / "encoder", bundled_sample())
    home = Home(Settings(home=folder / "home", encoder=encoder))
    stored.as_if_synced(home, large_corpus(tasks), "Simulated reviews")
    retrain(home, 1)
    encode_tasks(home, 1, lambda *_: None, float("inf"))
    stored.replan(home)
    with home.database.begin() as db:  # There is no Label Studio, so no sync must ever fall due.
        db.put(JOBS, [Job(project_id=1, kind="sync", served=10**9)])
    return Dissent(home.settings.home, DISSENT_ENCODER=encoder)


def main(tasks: int) -> None:
    """Print a row for each page."""
    with tempfile.TemporaryDirectory() as scratch:
        dissent = fill(Path(scratch), tasks)
        password = dissent.run("password").stdout.strip()
        with dissent.serving() as service, browser.opened(service.url) as page:
            page.goto("/login")
            page.fill("#password", password)
            page.keyboard.press("Enter")
            page.wait_for_url("/")
            cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
            client, began = httpx.Client(base_url=service.url, cookies=cookies), time.monotonic()
            meanwhile = []

            def is_ready() -> bool:
                reply = client.get("/api/projects/1")
                meanwhile.append(reply.elapsed.total_seconds())
                return not reply.json()["figures"]["stale"]

            wait_for(is_ready, 600)
            print(f"Figures worked out in the background: {time.monotonic() - began:.0f} s")
            print(f"Slowest overview meanwhile: {1000 * max(meanwhile):.0f} ms")
            print("| page | median | slowest | median over the peer's | loaded in Chromium |")
            peer = None
            for name, path in PAGES.items():
                path = path.format(last=tasks // 50)
                replies = [client.get(path).raise_for_status() for _ in range(REPEATS)]
                times = [1000 * reply.elapsed.total_seconds() for reply in replies]
                median = float(np.median(times))
                peer = peer or median
                page.goto(path)
                loaded = page.evaluate(
                    "performance.getEntriesByType('navigation')[0].loadEventStart"
                )
                cells = f"{median:.0f} ms | {max(times):.0f} ms | {median / peer:.0f}"
                print(f"| {name} | {cells} | {loaded:.0f} ms |", flush=True)
                browser.fits_every_width(page, f"large-{name.replace(' ', '-')}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
