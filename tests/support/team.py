"""A simulated team: real accounts that work at the same time, and submit recorded votes."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from dissent.reports.ending import ending
from tests.support.accounts import Account
from tests.support.programs import wait_for

OPEN = {"filter": "filter:tasks:is_labeled", "operator": "equal", "type": "Boolean", "value": False}
LOCKED = {"filter": "filter:tasks:locks", "operator": "greater", "type": "Number", "value": 0}
FIELDS = "id,overlap,updated_at,annotations,completed_by,was_cancelled,ground_truth"


@dataclass(frozen=True)
class Worker:
    """An account and its habits.

    `skips` is the share of tasks that they skip. They join once the team has cast `joins_after`
    votes, and after `leaves_after` tasks of their own they take one more and never come back.
    """

    account: Account
    skips: float = 0.0
    joins_after: int = 0
    leaves_after: int | None = None


@dataclass
class Hold:
    """From asking for a task to the reply to its submit. `task` is None until one is served."""

    began: float = field(default_factory=time.time)
    task: int | None = None
    served: float = 0.0
    ended: float | None = None


class Team:
    """Keeps its own record of what happened, which owes nothing to Dissent's.

    Attributes:
        decks: Each task's recorded votes, in the order in which they are cast.
        cast: Each task's votes so far.
        turned_away: Each "no more tasks" that came while a task was free, with that task.
        abandoned: The tasks that were left open.
    """

    def __init__(self, owner, project, recorded, workers, reading=0.5, seed=0):
        """`recorded` has each task's labels, which are dealt out at random."""
        self._owner, self._project, self._reading, self._seed = owner, project, reading, seed
        self._dealer, self.decks, self.cast = random.Random(seed), {}, {}
        self._holds, self._stop = [], threading.Event()
        self._guard = threading.Lock()
        self.turned_away, self.abandoned, self.skipped, self.refusals = [], [], 0, 0
        self._done = dict.fromkeys(workers, 0)
        self.learn(recorded)

    def learn(self, recorded):
        """Take on more tasks."""
        for task, labels in recorded.items():
            self.decks[task], self.cast[task] = self._dealer.sample(labels, len(labels)), []

    @property
    def votes(self):
        return sum(map(len, self.cast.values()))

    def work_until(self, is_over, seconds):
        """Work until a condition holds, and raise whatever went wrong for anyone."""
        deadline = time.monotonic() + seconds
        self._stop.clear()
        with ThreadPoolExecutor(len(self._done)) as pool:
            days = [pool.submit(self._work, worker) for worker in list(self._done)]
            try:
                while not any(day.done() and day.exception() for day in days) and not is_over():
                    assert time.monotonic() < deadline, f"Not over after {self.votes} votes."
                    time.sleep(1)
            finally:
                self._stop.set()
        for day in days:
            day.result()

    def finish(self, store, seconds):
        """Work until Dissent says that the project is finished."""
        # Votes that come before the first sync are taken for the project's earlier work.
        wait_for(lambda: store.project(self._project).tally.tasks)
        self.work_until(lambda: ending(store, store.project(self._project))["finished"], seconds)

    def extra_votes(self, overlap=1):
        """Return how many votes were cast beyond the project's own overlap."""
        return sum(max(0, len(votes) - overlap) for votes in self.cast.values())

    def collisions(self):
        """Return how often two requests in the same instant were served the same task."""
        served = sorted((h for h in self._holds if h.task), key=lambda h: (h.task, h.began))
        return sum(a.task == b.task and b.began < a.served for a, b in pairwise(served))

    def _work(self, worker):
        rng = random.Random(f"{self._seed} {worker.account.email} {self._done[worker]}")
        while worker in self._done and not self._stop.is_set():
            hold = self._ask(worker.account) if self.votes >= worker.joins_after else None
            if hold is None:
                self._stop.wait(2)
            elif self._done[worker] == worker.leaves_after:
                del self._done[worker]
                self.abandoned.append(hold.task)
            else:
                time.sleep(self._reading * rng.uniform(0.5, 1.5))
                self._submit(worker.account, hold, skip=rng.random() < worker.skips)
                hold.ended = time.time()
                self._done[worker] += 1

    def _ask(self, account):
        self._holds.append(hold := Hold())
        hold.task, hold.served = account.next_task(self._project), time.time()
        if hold.task is not None:
            return hold
        hold.ended, self.refusals = time.time(), self.refusals + 1
        self.turned_away += [(account.email, task) for task in self._free_during(hold, account)[:1]]
        return None

    def _submit(self, account, hold, *, skip):
        task = hold.task
        with self._guard:
            self.skipped += skip
            deck, cast = self.decks[task], self.cast[task]
            cast += [] if skip else [deck[len(cast) % len(deck)]]
            label = [] if skip else cast[-1]
        account.vote(task, label, was_cancelled=skip, lead_time=time.time() - hold.began)

    def _listed(self, condition, fields):
        query = json.dumps({"filters": {"conjunction": "and", "items": [condition]}})
        asked = {"project": self._project, "query": query, "fields": "all", "include": fields}
        return self._owner.get("/api/tasks/", page_size=5000, **asked)["tasks"]

    def _free_during(self, asked, account):
        """Return the open tasks that had a place for someone for as long as their request took.

        On SQLite, Label Studio starts a request again if the database is busy. The first try can
        leave a lock on a task that nobody was served, so its own locks count too.
        """
        locks = Counter(task["id"] for task in self._listed(LOCKED, "id"))  # A row for each lock.
        listed = self._listed(OPEN, FIELDS)
        meanwhile = [
            h for h in self._holds if h.began < asked.ended and (h.ended or 1e18) > asked.began
        ]
        while any(hold.task is None and not hold.ended for hold in meanwhile):
            time.sleep(0.05)

        def has_a_place(task):
            notes = task["annotations"]
            filled = sum(not a["was_cancelled"] and not a["ground_truth"] for a in notes)
            filled += max(locks[task["id"]], sum(hold.task == task["id"] for hold in meanwhile))
            unchanged = datetime.fromisoformat(task["updated_at"]).timestamp() < asked.began
            unseen = all(a["completed_by"] != account.id for a in notes)
            return unchanged and unseen and filled < task["overlap"]

        return [task["id"] for task in listed if has_a_place(task)]
