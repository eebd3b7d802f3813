"""Small against large projects: the first sync, an idle one, and a small retrain, and flags.

The reviews are made up and their votes simulated: three each on a fifth of the tasks. A proxy in
front of Label Studio counts the requests.

Usage: python -m benchmarks.scale [TASKS...]
"""

import json
import sys
import time
from functools import partial

import numpy as np
import psycopg

from benchmarks.dashboard import large_corpus
from benchmarks.setting import PATIENCE, Setting, label_studio, peak_until_synced
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.training import registry
from tests.support import servers
from tests.support.accounts import Account
from tests.support.programs import Dissent, wait_for

NEW_VOTES, TIMED_VOTES = 25, 40


def written_tasks(requests: list[tuple[str, str, bytes]]) -> int:
    """Return how many tasks some requests wrote to."""
    tasks = set()
    for method, path, body in requests:
        sent = json.loads(body or "{}")
        if isinstance(sent, list):
            tasks |= {row["task"] for row in sent}
        elif "selectedItems" in sent:
            tasks |= set(sent["selectedItems"]["included"])
        elif method != "GET":
            tasks.add(path)
    return len(tasks)


def seconds_to_flags(setting: Setting, project: int, voter: Account, label: str) -> list[float]:
    """Cast first votes, each when the last one's flag has come, and return how long that took."""
    unflagged = "FROM task WHERE project_id = %s AND coalesce(data->>'dissent_flag', '') = ''"
    seconds = []
    with psycopg.connect(setting.postgres.url(setting.database), autocommit=True) as db:

        def is_flagged(task: int) -> bool:
            return not db.execute(f"SELECT 1 {unflagged} AND id = %s", [project, task]).fetchone()

        tasks = db.execute(f"SELECT id {unflagged} LIMIT %s", [project, TIMED_VOTES]).fetchall()
        for (task,) in tasks:
            began = time.monotonic()
            voter.vote(task, label)
            wait_for(partial(is_flagged, task), PATIENCE, 0.1)
            seconds.append(time.monotonic() - began)
    return seconds


def measure(setting: Setting, size: int) -> None:
    """Print a row for one size."""
    corpus = large_corpus(size)
    project = setting.load(corpus, np.arange(size) >= size // 5)
    with servers.proxy(setting.owner.url) as proxy:
        quiet = {"LABEL_STUDIO_URL": proxy.url, "DISSENT_SYNC_SECONDS": "86400"}
        dissent = Dissent(setting.folder / f"home-{size}", setting.owner, **quiet)
        with dissent.serving() as service:
            home, memory = Home(Settings(home=dissent.home)), [0]

            def settle() -> tuple[float, list]:
                began = time.monotonic()
                memory.append(peak_until_synced(service, home, project))
                seen, proxy.seen = proxy.seen, []
                return time.monotonic() - began, seen

            def sync() -> tuple[float, list]:
                jobs.request(home, Kind.SYNC, project)
                return settle()

            dissent.run("connect", project)
            first, peak = settle()[0], max(memory)
            card = registry.serving(home, home.project(project)).model.card
            assert (card.signal, card.tasks) == (True, size // 5), "It has not read the texts."
            time.sleep(15)  # Until the tasks that were just written are no longer read again.
            sync()
            idle, requests = sync()
            writes = sum(method != "GET" for method, _, _ in requests)

            voter = setting.owner.sign_up(f"simulated-new-{size}@example.com")
            for label in np.random.default_rng(0).choice(corpus.scale.labels, NEW_VOTES):
                voter.vote(voter.next_task(project), str(label))
            sync()
            jobs.request(home, Kind.TRAIN, project)
            retrain, written = settle()
            registry.roll_back(home, project, 2)  # A model that was not promoted writes nothing.
            published, more = sync()
            retrain, written = retrain + published, written + more
            flags = seconds_to_flags(setting, project, voter, corpus.scale.labels[0])
    print(
        f"| {size:,} | {first:.0f} s | {peak / 1e9:.2f} GB | {idle:.1f} s, {len(requests)} "
        f"requests, {writes} writes | {retrain:.0f} s, {written_tasks(written):,} tasks written | "
        f"{np.median(flags):.1f}, {np.percentile(flags, 95):.1f} s |",
        flush=True,
    )


if __name__ == "__main__":
    print("| tasks | first sync | its peak PSS | idle sync | retrain | vote to flag, p50 and p95 |")
    with label_studio() as running:
        for tasks in map(int, sys.argv[1:] or (5000, 50_000)):
            measure(running, tasks)
