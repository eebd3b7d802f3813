"""`dissent serve` and its workers, as real processes."""

import sys
from pathlib import Path

import httpx
import psutil
import pytest
from redis import Redis

from dissent.recipes import load_model
from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.studio.local import free_port
from dissent.training import registry
from tests.support import servers
from tests.support.accounts import choice
from tests.support.programs import Dissent, is_alive, wait_for


@pytest.fixture
def dissent(admin, tiny_encoder, tmp_path):
    return Dissent(
        tmp_path / "home", admin, DISSENT_ENCODER=tiny_encoder, DISSENT_SYNC_SECONDS="3600"
    )


@pytest.fixture
def store(dissent):
    return Home(Settings(home=dissent.home))


@pytest.fixture
def small_project(admin, people):
    """Enough votes to train on, and too few to load an encoder."""
    vote = {"completed_by": people[0].id, "result": choice("Negative"), "ground_truth": False}
    return admin.new_project(
        [{"data": {"text": f"text {n}"}, "annotations": [vote]} for n in range(12)]
    )


@pytest.fixture
def redis_url(redis_program, tmp_path):
    with servers.redis(redis_program, tmp_path) as server:
        yield server.url


def trained(store, project, runs):
    return wait_for(lambda: jobs.find(store, Kind.TRAIN, project).runs >= runs)


def settled(store, project):
    wait_for(lambda: store.project(project).sync.up_to_date and not jobs.pending(store))
    return project_status(store, project)


def start_training(admin, project):
    admin.call("POST", f"/api/ml/{admin.get('/api/ml/', project=project)[0]['id']}/train", {})


def test_without_redis_the_same_jobs_run_in_child_processes(
    admin, people, dissent, store, small_project
):
    project, task_ids = small_project
    dissent.variables |= {"PATH": str(Path(sys.executable).parent), "DISSENT_SYNC_SECONDS": "2"}
    with dissent.serving() as service:
        dissent.run("connect", project, "--advise-only", "--retrain-schedule", "1s")
        trained(store, project, 1)
        people[1].vote(task_ids[0], "Positive")
        trained(store, project, 2)
        assert jobs.find(store, Kind.TRAIN, project).runner == "child process"
        assert "no Redis is configured or installed" in service.log.read_text()
        assert "already serving" in dissent.error("serve", "--port", 0)


@pytest.mark.usefixtures("exported_encoder")
def test_the_rq_worker_fine_tunes_when_asked_to(dissent, store, sample_project, redis_program):
    project = sample_project()
    with dissent.serving():
        dissent.run("connect", project, "--advise-only", "--finetune-schedule", "7d")
        wait_for(lambda: store.project(project).tuned_changes, 240)
        status = project_status(store, project)
    tuned = load_model(registry.folder(store, project, status["model"]["versions"][-1]["version"]))
    assert (status["jobs"]["finetune"]["runner"], tuned.card.recipe) == ("RQ worker", "finetune")


def test_a_burst_is_one_job_and_a_sync_never_waits_behind_training(
    admin, people, dissent, store, small_project, redis_url
):
    project, task_ids = small_project
    dissent.variables["REDIS_URL"] = redis_url
    with dissent.serving() as service, dissent.started("worker"):
        dissent.run("connect", project, "--advise-only")
        trained(store, project, 1)
        wait_for(lambda: Redis.from_url(redis_url).scard("rq:workers") == 4)
        before = settled(store, project)["jobs"]
        event = {"action": "ANNOTATION_CREATED", "project": {"id": project}}
        with httpx.Client() as client:
            for _ in range(50):
                client.post(f"{service.url}/webhook", json=event).raise_for_status()
        wait_for(lambda: jobs.find(store, Kind.SYNC, project).runs > before["sync"]["runs"])
        assert settled(store, project)["jobs"]["sync"]["runs"] == before["sync"]["runs"] + 1

        with store.lock(
            jobs.lock_name(Kind.TRAIN, project)
        ):  # Training cannot end while this is held.
            start_training(admin, project)
            wait_for(lambda: jobs.is_pending(jobs.find(store, Kind.TRAIN, project)))
            people[1].vote(task_ids[0], "Positive")
            wait_for(
                lambda: admin.task(project, task_ids[0])["data"]["dissent_flag"] == "contested"
            )
        trained(store, project, 2)
        assert settled(store, project)["jobs"]["train"]["runner"] == "RQ worker"


def test_work_goes_on_when_redis_loses_a_job_that_is_running(
    dissent, store, small_project, redis_url
):
    project, _ = small_project
    dissent.variables["REDIS_URL"], redis = redis_url, Redis.from_url(redis_url)
    with dissent.serving():
        dissent.run("connect", project, "--advise-only")
        trained(store, project, 1)
        settled(store, project)
        with store.lock(jobs.lock_name(Kind.TRAIN, project)):
            jobs.request(store, Kind.TRAIN, project)
            [key] = wait_for(lambda: redis.keys(f"rq:job:*-train-{project}"))
            wait_for(lambda: redis.hget(key, "status") == b"started")
            # As after a restart, when the worker's next write makes a record without a job.
            with redis.pipeline() as restart:
                restart.flushall().hset(key, "last_heartbeat", "").execute()
        trained(store, project, 2)
        jobs.request(store, Kind.TRAIN, project)
        trained(store, project, 3)


def test_twenty_trainings_in_a_row_survive_a_killed_worker_and_redis(
    dissent, store, small_project, redis_program
):
    project, _ = small_project
    with dissent.serving() as service:
        dissent.run("connect", project, "--advise-only")
        for run in range(1, 20):
            trained(store, project, run)
            jobs.request(store, Kind.TRAIN, project)
            if run == 5:
                worker = next(c for c in service.children() if c.children())
                wait_for(lambda: len(worker.children(True)) > len(worker.children()), pause=0.02)  # noqa: B023
                orphans = worker.children(recursive=True)
                worker.kill()
                wait_for(lambda: not any(map(is_alive, orphans)))  # noqa: B023
            if run == 10:
                next(c for c in service.children() if c.name() == "redis-server").kill()
        trained(store, project, 20)
        status = settled(store, project)
        assert (status["model"]["version"], status["jobs"]["train"]["error"]) == (
            "dissent-v20",
            None,
        )


@pytest.mark.usefixtures("exported_encoder")
def test_new_tasks_are_scored_on_request_and_a_retry_adds_no_duplicates(
    admin, dissent, store, sample_project
):
    project = sample_project()
    with dissent.serving() as service:
        dissent.run("connect", project, "--advise-only")
        trained(store, project, 1)
        settled(store, project)
        body = {"project": f"{project}.1", "tasks": [{"data": {"text": "The soup was new."}}]}
        before = set(service.children())
        httpx.post(f"{service.url}/setup", json=body).raise_for_status()
        assert set(service.children()) == before  # It has loaded no model.
        for _ in range(2):
            [answer] = httpx.post(f"{service.url}/predict", json=body, timeout=100).json()[
                "results"
            ]
        assert len(set(service.children()) - before) == 1  # One process keeps it loaded.
        assert (answer["result"], answer["model_version"]) == ([], "dissent-v1")
        assert 0.5 < answer["score"] < 1
        assert not any(
            "torch" in mapped.path for mapped in psutil.Process(service.pid).memory_maps()
        )

        admin.add_tasks(project, [f"The tea was number {n}." for n in range(5)])
        for _ in range(2):
            everything = {"selectedItems": {"all": True, "excluded": []}}
            admin.call(
                "POST",
                "/api/dm/actions",
                everything,
                id="retrieve_tasks_predictions",
                project=project,
            )
        dissent.run("sync", project)
        assert [len(task["predictions"]) for task in admin.tasks(project).values()] == [1] * 365


def test_an_unreachable_redis_or_a_busy_port_gets_one_message(admin, dissent):
    url = f"redis://:secret@127.0.0.1:{free_port()}/0"
    for command in ("serve", "worker"):
        message = dissent.error(command, REDIS_URL=url)
        assert "Cannot reach Redis at 127.0.0.1" in message
        assert "secret" not in message
    assert "Cannot listen" in dissent.error("serve", "--port", httpx.URL(admin.url).port)


def test_on_a_full_disk_status_says_so_and_no_vote_is_lost(
    admin, people, dissent, store, small_project
):
    project, task_ids = small_project
    dissent.variables["DISSENT_SYNC_SECONDS"] = "1"
    with dissent.serving() as service:
        dissent.run("connect", project, "--advise-only")
        trained(store, project, 1)
        settled(store, project)
        family = [service, *service.children(recursive=True)]
        for process in family:  # No file can grow, or be written beyond its first block.
            process.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
        people[1].vote(task_ids[0], "Positive")
        wait_for(lambda: "Is the disk full?" in dissent.run("status").stdout)
        setup = httpx.post(f"{service.url}/setup", json={"project": project})
        assert (setup.json(), project_status(store, project)["votes"]) == (
            {"model_version": "dissent-v1"},
            12,
        )
        for process in family:
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        wait_for(lambda: admin.task(project, task_ids[0])["data"]["dissent_flag"] == "contested")
        wait_for(lambda: "disk full" in str(project_status(store, project)["incidents"]))
        assert project_status(store, project)["votes"] == 13
        assert [str(path) for path in dissent.home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_killed_service_leaves_no_process(dissent, redis_program):
    with dissent.serving() as service:
        wait_for(lambda: len(service.children()) >= 3)
        family = service.children(recursive=True)
        assert "redis-server" in [child.name() for child in family]
        service.kill()
        wait_for(lambda: not any(map(is_alive, family)), 30)


def test_a_body_just_past_the_limit_gets_413_and_not_a_reset(dissent):
    with dissent.serving() as service:
        reply = httpx.post(f"{service.url}/predict", content=b" " * (2**28 + 1), timeout=120)
    assert (reply.status_code, "268,435,456 bytes" in reply.text) == (413, True)


def test_listening_beyond_loopback_needs_a_secret(dissent):
    for host in ("0.0.0.0", "::", "*", ""):
        assert "needs a secret" in dissent.error("serve", "--host", host, "--port", 0)
    assert "DISSENT_SECRET" in dissent.error("serve", DISSENT_SECRET="short")
