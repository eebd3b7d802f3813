"""Ten annotators at work: how soon a vote changes its flag, and how much Dissent slows them.

Each simulated annotator takes the next task, reads for a random time, and submits one of the data
set's votes on it. The peer is the same project in the same Label Studio, before it is connected.
Flags are read straight from Label Studio's database, so that watching adds no load.

Usage: python -m benchmarks.voting DATASET [SECONDS_TO_READ] [SECONDS_A_PHASE] [--uwsgi]
"""

import sys
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psycopg

from benchmarks.setting import PATIENCE, Setting, label_studio
from dissent.domain.corpus import Corpus
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.tasks import StoredTasks
from tests.support.accounts import Account
from tests.support.programs import Dissent, wait_for

TASKS, VOTED, PEOPLE = 5000, 1500, 10
DECIDED_WITHIN = 0.5
"""A pass stores its flags this soon after its forecasts."""


@dataclass
class Cast:
    """A vote whose effect is awaited."""

    task: int
    nth: int
    at: float
    flag_before: str
    counted_at: float | None = None


class Team:
    """Annotators, and the times of one phase."""

    def __init__(self, setting: Setting, project: int, corpus: Corpus, reading: float) -> None:
        self._setting, self._project, self._corpus = setting, project, corpus
        self._reading, self._rng = reading, np.random.default_rng(0)
        self._people = [setting.owner.sign_up(f"simulated{n}@example.com") for n in range(PEOPLE)]
        self._database = psycopg.connect(setting.postgres.url(setting.database), autocommit=True)
        [(self._first,)] = self._database.execute("SELECT min(id) FROM task")

    def _state(self, task: int) -> tuple[str, int]:
        query = (
            "SELECT coalesce(data->>'dissent_flag', ''), total_annotations FROM task WHERE id=%s"
        )
        return next(iter(self._database.execute(query, [task])))

    def _work(self, person: Account, until: float) -> None:
        votes = self._corpus.votes
        time.sleep(self._rng.uniform(0, self._reading))
        while time.monotonic() < until:
            began = time.monotonic()
            task = person.next_task(self._project)
            self.times["next task"].append(time.monotonic() - began)
            time.sleep(self._reading * self._rng.uniform(0.5, 1.5))
            label = votes.label(self._rng.choice(votes.value[votes.task == task - self._first]))
            (flag, earlier), began = self._state(task), time.monotonic()
            person.vote(task, label)
            self.times["submit"].append(time.monotonic() - began)
            self._awaited.append(Cast(task, earlier + 1, began, flag))

    def _watch(self, home: Home) -> None:
        stored = StoredTasks(home, home.project(self._project))
        for cast in list(self._awaited):
            forecast, decided = stored.assessments.get(cast.task), stored.states.get(cast.task)
            if sum(forecast.counts) < cast.nth:
                continue
            now, shown = time.monotonic(), self._state(cast.task)[0]
            cast.counted_at = cast.counted_at or now
            if shown != cast.flag_before:
                self.times["flag"].append(now - cast.at)
                self._awaited.remove(cast)
            elif decided.flag == shown and now - cast.counted_at > DECIDED_WITHIN:
                self._awaited.remove(cast)  # This vote changes no flag.

    def phase(self, seconds: float, home: Home | None, *, train: bool = False) -> dict[str, list]:
        """Work for a while, and return the times."""
        self.times: dict[str, list[float]] = defaultdict(list)
        self._awaited: list[Cast] = []
        until = time.monotonic() + seconds
        threads = [threading.Thread(target=self._work, args=(p, until)) for p in self._people]
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads) or (home and self._awaited):
            assert time.monotonic() < until + 120, self._awaited
            if home:
                self._watch(home)
            if home and train and not jobs.is_pending(jobs.find(home, Kind.TRAIN, self._project)):
                jobs.request(home, Kind.TRAIN, self._project)
            time.sleep(0.2)
        return self.times


def show(phase: str, times: dict[str, list], peer: dict[str, list]) -> None:
    """Print a row: each median and p95, and whether it is within 10% and 50 ms of the peer's."""
    cells = []
    for name in ("submit", "next task"):
        own, base = (1000 * np.percentile(each[name], [50, 95]) for each in (times, peer))
        cells += [
            f"{a:.0f} ms ({a / b:.2f}x{'' if a < 1.1 * b + 50 else ', over'})"
            for a, b in zip(own, base, strict=True)
        ]
    flags = times.get("flag")
    late = f"{np.median(flags):.1f} s | {np.percentile(flags, 95):.1f} s" if flags else "|"
    print(f"| {phase} | {len(times['submit'])} | {' | '.join(cells)} | {late} |", flush=True)


def main(folder: Path, reading: float = 10, seconds: float = 150, *, uwsgi: bool = False) -> None:
    """Measure without Dissent, with it, and with it retraining without a pause."""
    corpus = read_dataset(folder, ReadOptions()).corpus
    corpus = corpus.of_tasks(np.arange(len(corpus.texts)) < TASKS)
    with label_studio(uwsgi=uwsgi) as setting:
        project = setting.load(corpus, np.arange(len(corpus.texts)) >= VOTED)
        team = Team(setting, project, corpus, reading)
        print("| phase | votes | submit, p50 | p95 | next task, p50 | p95 | flag, p50 | p95 |")
        peer = team.phase(seconds, None)
        show("without Dissent", peer, peer)
        dissent = Dissent(setting.folder / "home", setting.owner)
        with dissent.serving():
            dissent.run("connect", project)
            home = Home(Settings(home=dissent.home))
            wait_for(lambda: home.project(project).sync.up_to_date, PATIENCE, 1)
            show("with Dissent", team.phase(seconds, home), peer)
            show("while it trains", team.phase(seconds, home, train=True), peer)


if __name__ == "__main__":
    dataset, *times = (word for word in sys.argv[1:] if word != "--uwsgi")
    main(Path(dataset), *map(float, times), uwsgi="--uwsgi" in sys.argv)
