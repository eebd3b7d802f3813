"""Turning webhooks and the passing of time into requests for a sync."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from dissent.manage.actions import request_sync
from dissent.store import incidents, jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.records import Project, State
from dissent.sync.throttle import LULL_SECONDS

QUIET_SECONDS, LONGEST_WAIT_SECONDS = 0.05, 1.0
"""Events are gathered until they pause, but no longer than this, so that a burst is one job."""
GAP_SECONDS = 2.5
"""The least time between two syncs on events, so that each serves several votes."""
TIMER_STEP_SECONDS = 1.0
"""With no event to serve, the store is read no more often than this."""


@dataclass
class _Burst:
    first: float
    last: float
    train: bool = False


class Scheduler:
    """`wake` only touches memory, so a webhook never waits. `tick` writes the requests."""

    def __init__(self, home: Home, clock: Callable[[], float] = time.monotonic) -> None:
        self._home, self._clock = home, clock
        self._guard = threading.Lock()
        self._bursts: dict[int, _Burst] = {}
        self._asked: dict[int, float] = {}
        self._woken: dict[int, float] = {}
        self._unwoken: dict[int, tuple[int, object]] = {}
        self._looked_at = -math.inf

    def wake(self, project_id: int, *, train: bool = False) -> None:
        """Note that something changed in a project, or that someone pressed "Start training"."""
        now = self._clock()
        with self._guard:
            burst = self._bursts.setdefault(project_id, _Burst(now, now))
            burst.last, burst.train = now, burst.train or train

    def tick(self) -> None:
        """Request a sync of each project whose burst is over, or whose timer has run out."""
        now = self._clock()
        with self._guard:
            over = [p for p, burst in self._bursts.items() if self._is_over(p, burst, now)]
        if not over and now - self._looked_at < TIMER_STEP_SECONDS:
            return
        connected = {each.id: each for each in self._home.readable_projects(State.CONNECTED)}
        kinds = dict.fromkeys([*connected, *self._home.leaving_ids()], Kind.SYNC)
        if survey := self._home.survey():
            kinds[survey.project_id] = Kind.SURVEY
        self._looked_at = now
        with self._guard:
            ready = {project_id: self._bursts.pop(project_id) for project_id in over}
        for project_id, kind in kinds.items():
            burst, asked = ready.get(project_id), self._asked.get(project_id)
            if burst:
                self._woken[project_id] = now
            project, patience = connected.get(project_id), self._home.settings.sync_seconds
            if project and project.sync.put_off:
                patience = min(patience, LULL_SECONDS)
            if burst or asked is None or now - asked >= patience:
                if project:
                    self._notice_lost_webhooks(project, woken=bool(burst) or asked is None)
                    request_sync(self._home, project_id, train=bool(burst and burst.train))
                else:
                    jobs.request(self._home, kind, project_id)
                self._asked[project_id] = now

    def _is_over(self, project_id: int, burst: _Burst, now: float) -> bool:
        gathered = now - burst.last >= QUIET_SECONDS or now - burst.first >= LONGEST_WAIT_SECONDS
        return gathered and now - self._woken.get(project_id, -GAP_SECONDS) >= GAP_SECONDS

    def _notice_lost_webhooks(self, project: Project, *, woken: bool) -> None:
        """Record it when votes changed between two turns of the timer, with no event near."""
        project_id, before = project.id, self._unwoken.pop(project.id, None)
        if woken:
            return
        # Reading the tasks under other questions changes votes too.
        is_new = before and project.vote_changes > before[0] and project.questions == before[1]
        if is_new and project_id not in self._bursts:
            what = "Votes came without a webhook, and the timer found them. See `dissent doctor`."
            incidents.record(self._home, project_id, what)
        if project.sync.up_to_date:
            self._unwoken[project_id] = project.vote_changes, project.questions
