import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from functools import partialmethod
from types import SimpleNamespace
from typing import get_args

import pytest
from redis import Redis
from rq import SimpleWorker

from dissent.annotators.roster import Roster
from dissent.errors import DissentError
from dissent.jobs import queues
from dissent.jobs.scheduler import Scheduler
from dissent.planning.tally import Tally
from dissent.schedule import next_time
from dissent.settings import load_settings
from dissent.store import jobs
from dissent.store.jobs import Kind, Work
from dissent.store.records import Job, SyncState
from dissent.store.tables import JOBS
from dissent.sync.throttle import Chore, Throttle
from tests.support import servers
from tests.support.stored import add_project


@pytest.fixture
def home(any_home):
    return any_home


def test_a_burst_of_events_is_one_request_and_the_timer_makes_another(home):
    add_project(home)
    now = 0.0
    scheduler = Scheduler(home, lambda: now)
    scheduler.tick()
    for _ in range(100):
        now += 0.005
        scheduler.wake(1)
        scheduler.wake(2)
        scheduler.tick()
    requested = [jobs.find(home, Kind.SYNC, 1).requested]
    for wait in (1, 1, 30):
        now += wait
        scheduler.tick()
        requested.append(jobs.find(home, Kind.SYNC, 1).requested)
    assert requested == [1, 2, 2, 3]
    assert jobs.pending(home) == [Work(Kind.SYNC, 1)]


def test_a_request_made_during_a_run_is_served_by_the_next(home):
    jobs.request(home, Kind.TRAIN, 1)
    with jobs.running(home, Work(Kind.TRAIN, 1), "test"):
        jobs.request(home, Kind.TRAIN, 1)
        jobs.request(home, Kind.TRAIN, 1)
    assert jobs.pending(home) == [Work(Kind.TRAIN, 1)]
    with jobs.running(home, Work(Kind.TRAIN, 1), "test"):
        pass
    assert jobs.pending(home) == []


def test_a_job_that_is_killed_again_and_again_gives_up_and_says_so(home):
    with home.database.begin() as db:
        db.put(JOBS, [Job(project_id=1, kind="train", requested=1, attempts=3)])
    with pytest.raises(DissentError), jobs.running(home, Work(Kind.TRAIN, 1), "test"):
        pass
    assert jobs.pending(home) == []
    assert "killed 3 times" in jobs.find(home, Kind.TRAIN, 1).error


def test_schedules():
    noon = datetime(2026, 3, 2, 12).timestamp()
    assert next_time("90m", noon) == noon + 5400
    assert next_time("30 3 * * *", noon) == datetime(2026, 3, 3, 3, 30).timestamp()
    assert next_time("off", noon) is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DISSENT_RETRAIN_SCHEDULE", "often"),
        ("DISSENT_RETRAIN_SCHEDULE", "0 0 31 2 *"),
        ("DISSENT_SYNC_SECONDS", "soon"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(DissentError, match=name):
        load_settings()


def test_a_job_is_given_up_only_after_its_lock_has_been_free_for_a_while(
    home, redis_program, tmp_path, monkeypatch
):
    now = 0.0
    monkeypatch.setattr(queues, "time", SimpleNamespace(monotonic=lambda: now))
    jobs.request(home, Kind.TRAIN, 1)
    with servers.redis(redis_program, tmp_path) as server:
        delivery, redis = queues.RedisQueues(home, server.url), Redis.from_url(server.url)
        delivery.deliver()
        [key] = redis.keys("rq:job:*")
        redis.hset(key, "status", "started")
        with home.lock(jobs.lock_name(Kind.TRAIN, 1)):
            now += 1000
            delivery.deliver()
        kept = []
        for _ in range(2):
            now += queues.ABANDONED_SECONDS + 1
            delivery.deliver()
            kept.append(redis.exists(key))
    assert kept == [1, 0]


def test_finished_work_is_queued_again_at_once_and_a_stub_does_not_block_it(
    home, redis_program, tmp_path, monkeypatch
):
    now = 0.0
    monkeypatch.setattr(queues, "time", SimpleNamespace(monotonic=lambda: now))
    jobs.request(home, Kind.SYNC, 1)
    with servers.redis(redis_program, tmp_path) as server:
        delivery, redis = queues.RedisQueues(home, server.url), Redis.from_url(server.url)
        delivery.deliver()
        [key] = redis.keys("rq:job:*")
        redis.flushall()
        delivery.deliver()
        assert redis.hget(key, "status") == b"queued"

        redis.flushall()
        redis.hset(key, "status", "finished")
        now += queues.INSPECT_SECONDS
        for _ in range(3):
            delivery.deliver()
        [queue] = redis.keys("rq:queue:*")
        assert (redis.hget(key, "status"), redis.llen(queue)) == (b"queued", 1)


def test_a_job_that_redis_loses_while_it_runs_is_logged_in_one_line(
    home, redis_program, tmp_path, monkeypatch, caplog
):
    def run_job(*_):
        Redis.from_url(server.url).flushall()

    with servers.redis(redis_program, tmp_path) as server:
        jobs.request(home, Kind.TRAIN, 1)
        queues.RedisQueues(home, server.url).deliver()
        monkeypatch.setattr(queues.work, "run_job", run_job)
        monkeypatch.setattr(queues.work, "process_home", lambda: home)
        monkeypatch.setattr(SimpleWorker, "_install_signal_handlers", lambda _: None)
        monkeypatch.setattr(SimpleWorker, "work", partialmethod(SimpleWorker.work, burst=True))
        queues.work_from_redis(server.url, "model")
    assert ("Redis lost the job" in caplog.text, "Traceback" in caplog.text) == (True, False)


@pytest.mark.parametrize("hangs", [False, True])
def test_ctrl_c_stops_a_loop_whose_step_would_outlive_an_interrupt(hangs):
    """As a query does that turns it into a database error."""
    program = f"""
import signal, time
from dissent.jobs import processes

def step():
    try:
        signal.raise_signal(signal.SIGINT)
        time.sleep({600 * hangs})
        print("ended")
    except KeyboardInterrupt:
        print("interrupted")

signal.signal(signal.SIGINT, signal.default_int_handler)
processes.repeat_until_stopped(step, 600)
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60)
    assert said == ("interrupted\n" if hangs else "ended\n")


def test_while_people_vote_every_chore_gets_its_turn_and_a_lull_or_an_hour_ends_that(home):
    add_project(home)

    def allowed(now, tasks=100, **last):
        state = replace(SyncState(voted_at=5000, full_at=4000), **last)
        project = replace(home.project(1), tally=Tally(tasks), sync=state)
        return list(filter(Throttle.for_worker(project, now).allows, get_args(Chore)))

    turns = [allowed(5001, turn=turn) for turn in range(21)]
    assert {chore for [chore] in filter(None, turns)} == set(get_args(Chore)) - {"slow work"}
    assert allowed(5010) == allowed(5001, full_at=1000) == list(get_args(Chore))
    assert len(allowed(5010, tasks=5000)) <= 1


def test_reopening_is_not_throttled_when_people_are_running_out_of_tasks():
    throttles = [Throttle(turn=1).with_queue(n, Roster(frozenset({1, 2}))) for n in (100, 2)]
    assert [each.turn_for([], print, urgent=True).seconds for each in throttles] == [0.5, 8]
    assert throttles[1].turn_for([], print, urgent=False).seconds < 1
