"""Encoding a newly connected project with one single-thread worker, and with two.

Label Studio, Redis and Dissent's PostgreSQL are real. The time runs from the moment that encoding
is asked for until every text is stored. The encoder is exported beforehand.

Usage: python -m benchmarks.workers DATASET
"""

import shutil
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.setting import PATIENCE, Setting, label_studio
from dissent.domain.corpus import Corpus
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.models import EmbeddingCache
from dissent.training.embeddings import Embedder
from tests.support import servers
from tests.support.programs import Dissent, wait_for

TASKS = 5000


def seconds_with(workers: int, setting: Setting, corpus: Corpus) -> float:
    """Return how long so many workers take, with a project and a store of their own."""
    project = setting.load(corpus, np.zeros(len(corpus.texts), dtype=bool))
    url, folder = setting.postgres.url(setting.postgres.new_database()), setting.folder / "home"
    home = Home(Settings(home=folder, database_url=url))
    Embedder(home).embed_once([("A text.",)])
    wanted = len(Embedder(home).keys(corpus.texts))

    def is_done() -> bool:
        return len(EmbeddingCache(home).keys()) >= wanted

    with ExitStack() as running:
        redis = running.enter_context(servers.redis(shutil.which("redis-server"), setting.folder))
        shared = {"REDIS_URL": redis.url, "DISSENT_DATABASE_URL": url, "OMP_NUM_THREADS": "1"}
        dissent = Dissent(folder, setting.owner, **shared)
        running.enter_context(dissent.serving(None, "--no-workers"))
        for _ in range(workers):
            running.enter_context(dissent.started("worker"))
        dissent.run("connect", project, "--advise-only")
        wait_for(lambda: jobs.find(home, Kind.ENCODE, project).requested, PATIENCE)
        began = time.monotonic()
        wait_for(is_done, PATIENCE, 0.5)
        return time.monotonic() - began


def main(folder: Path) -> None:
    """Print both times and their ratio."""
    corpus = read_dataset(folder, ReadOptions()).corpus
    corpus = corpus.of_tasks(np.arange(len(corpus.texts)) < TASKS)
    first = np.unique(corpus.votes.task, return_index=True)[1]
    corpus = replace(corpus, votes=corpus.votes.where(first))  # One vote each loads sooner.
    with label_studio() as setting:
        one, two = (seconds_with(workers, setting, corpus) for workers in (1, 2))
    print(f"One worker: {one:.0f} s. Two: {two:.0f} s. Ratio: {one / two:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
