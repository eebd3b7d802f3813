"""The compose file's services as plain processes, all on PostgreSQL, and what may befall them.

After each fault, `Watched.heals` checks that the store equals Label Studio, that nothing is lost
or doubled, that a model serves, and that `status` says what happened.
"""

import json
import re
import signal
import time

import httpx
import jwt
import pytest

from dissent.manage.connect import connect
from dissent.reports.status import project_status
from dissent.reports.status_text import status_lines
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.service import own_url
from dissent.store.tables import INCIDENTS
from dissent.studio import loading
from dissent.studio.client import Studio
from dissent.sync.context import ProjectContext
from dissent.training import registry
from tests.support import stack as compose
from tests.support import stories
from tests.support.accounts import CONFIG, choice
from tests.support.programs import wait_for
from tests.support.stored import tasks_of

TASKS = 14


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres_programs, studio_program, redis_program, tiny_encoder):
    quick = {"DISSENT_SYNC_SECONDS": "3", "DISSENT_TIMEOUT_SECONDS": "5", "OMP_NUM_THREADS": "1"}
    folder = tmp_path_factory.mktemp("stack")
    with compose.running(
        folder, postgres_programs, studio_program, DISSENT_ENCODER=tiny_encoder, **quick
    ) as found:
        found.invitation = found.owner.get("/api/invite")["token"]
        found.people = [found.owner.sign_up(f"{n}@example.com", found.invitation) for n in "abc"]
        yield found


class Watched:
    """A connected project, with a model, and a record of what its team has put into it."""

    def __init__(self, stack, project=None, **options):
        self.stack, self.owner, self.store = stack, stack.owner, stack.store
        votes = [
            {"completed_by": stack.people[0].id, "result": choice(label), "ground_truth": False}
            for label in ("Negative", "Positive")
        ]
        tasks = [
            {"data": {"text": f"text {n}", "own": n}, "annotations": [votes[n % 2]] * (n > 3)}
            for n in range(TASKS)
        ]
        self.id = project or self.owner.new_project(tasks)[0]
        self.own = {
            i: (t["data"], len(t["annotations"])) for i, t in self.owner.tasks(self.id).items()
        }
        self.connect(**options or {"budget": 2, "min_votes": 2})
        self.heals()

    def connect(self, **options):
        studio = Studio(self.owner.url, self.owner.token)
        connect(ProjectContext(self.store, studio, self.id), None, own_url(self.store), options)

    def vote(self, place=0, label="Positive"):
        """Have someone who has not done so vote on a task, and return the task."""
        task = list(self.own)[place]
        data, votes = self.own[task]
        person = self.stack.people[votes]
        person.vote(task, label)
        self.own[task] = data, votes + 1
        return task

    def status(self):
        return project_status(self.store, self.id)

    def says(self, words):
        wait_for(lambda: words in "\n".join(status_lines(self.status())))

    def heals(self, words=""):
        since = time.time()

        def is_level():
            status = self.status()
            fresh = (status["synced_at"] or 0) > since and status["up_to_date"]
            if not fresh or any(job["error"] for job in status["jobs"].values()):
                return False
            tasks = self.owner.tasks(self.id)
            stored = tasks_of(self.store, self.id)
            votes = {(vote.task_id, vote.annotator, vote.label) for vote in stored.votes()}
            mirrored = stored.tasks.field("overlap")
            flags = {i: flag for i, flag in stored.states.field("flag").items() if flag}
            cast = {
                (i, a["completed_by"], a["result"][0]["value"]["choices"][0])
                for i, task in tasks.items()
                for a in task["annotations"]
                if a["completed_by"]
            }
            shown = {i: flag for i, t in tasks.items() if (flag := t["data"].get("dissent_flag"))}
            overlaps = {i: task["overlap"] for i, task in tasks.items()}
            ours = votes, status["votes"], mirrored, flags
            return ours == (cast, len(cast), overlaps, shown) and [tasks, status]

        tasks, status = wait_for(is_level, 180, 0.5)
        kept = {
            i: (
                {k: v for k, v in t["data"].items() if not k.startswith("dissent_")},
                len(t["annotations"]),
            )
            for i, t in tasks.items()
        }
        assert kept == self.own
        assert max(len(task["predictions"]) for task in tasks.values()) == 1
        extra = status["extra_votes"]
        assert (
            sum(t["overlap"] > 1 and not t["is_labeled"] for t in tasks.values()) <= extra["open"]
        )
        assert extra["cast"] + extra["open"] <= extra["budget"]
        assert status["model"]["version"]
        self.says(words)
        return status


@pytest.fixture
def project(stack):
    with stack.store.database.begin() as db:
        db.delete(INCIDENTS)
    watched = Watched(stack)
    yield watched
    for proxy in stack.proxies.values():
        proxy.fault = lambda *_: None
    stack.store.update_project(watched.id, state="disconnected")


def test_the_file_pins_its_images_and_runs_nothing_as_root(stack):
    for name, service in stack.services.items():
        pinned = service.get("image", "").rpartition(":")[2][:1].isdigit()
        assert (pinned or "build" in service, service["user"] in ("root", "0")) == (True, False), (
            name
        )
        assert all("127.0.0.1" in str(port) for port in service.get("ports", []))
    assert (stack.folder / ".env").stat().st_mode & 0o077 == 0


def test_the_main_job_runs_on_two_workers_and_columns_sort_as_numbers(stack, sample):
    studio = Studio(stack.owner.url, stack.owner.token)
    loaded = loading.load_project(studio, "Sample", CONFIG, {"label": sample.corpus}, sample.test)
    project = Watched(stack, loaded, budget=4, audit_share=0)
    tasks = stack.owner.tasks(project.id)
    shown = [
        tasks[i]["data"]["dissent_disagreement"]
        for i in stack.owner.tab_tasks(project.id, "Most controversial")
    ]
    assert (len(set(shown)) > 5, shown) == (True, sorted(shown, reverse=True))
    assert len(stack.owner.tab_tasks(project.id, "Needs more annotators")) > 0
    assert tasks[stack.people[1].next_task(project.id)]["data"]["dissent_flag"] == "needs_more"
    assert stack.dissent.json("doctor")["healthy"]
    assert stack.dissent.error("worker", DISSENT_HOME=str(stack.folder / "other")).endswith(
        "DISSENT_HOME to it."
    )
    stack.store.update_project(project.id, state="disconnected")


def test_a_simulated_team_comes_to_an_end(stack):
    people = [*stack.people, stack.owner.sign_up("d@example.com", stack.invitation)]
    stack.owner.sign_up("stranger@example.com", stack.invitation)
    project, task_ids = stack.owner.new_project(stories.texts(40))
    team = stories.mixed_team(stack.owner, project, task_ids, people)
    stack.dissent.run("connect", project, "--budget", 15, *stories.QUICK)
    assert stack.owner.setup_of(project)["backends"][0][1].startswith("http://backend.internal:")
    team.finish(stack.store, 240)
    stories.check_the_end(stack.owner, stack.store, project, team, budget=15)
    assert (len(team.abandoned), team.extra_votes() >= 10) == (1, True)
    stack.store.update_project(project, state="disconnected")


def test_the_webhooks_header_only_wakes_a_sync_and_logs_hold_no_secret(stack, project):
    settings, url = stack.variables("backend"), stack.proxies["backend"].url
    member, secret = stack.people[0], settings["DISSENT_SECRET"]
    assert secret not in member.everything(project.id)
    [header] = [hook["headers"] for hook in member.get("/api/webhooks/", project=project.id)]
    body = {"action": "START_TRAINING", "project": {"id": project.id}, "tasks": []}
    for path in ("/setup", "/predict", "/versions", "/metrics", "/api/projects"):
        method = "POST" if path in ("/setup", "/predict") else "GET"
        assert httpx.request(method, url + path, json=body, headers=header).status_code == 401
    assert httpx.post(f"{url}/webhook", json=body).status_code == 401
    assert httpx.post(f"{url}/webhook", json=body, headers=header).status_code == 200
    time.sleep(1)
    assert project.heals()["jobs"]["train"]["runs"] == 1
    member.call("POST", f"/api/ml/{member.get('/api/ml/', project=project.id)[0]['id']}/train", {})
    wait_for(lambda: project.status()["jobs"]["train"]["runs"] == 2)

    metrics = httpx.get(f"{url}/metrics", auth=("dissent", secret)).text
    assert f'dissent_votes{{project="{project.id}"}} 10.0' in metrics
    logs = stack.dissents_logs()
    entries = list(map(json.loads, logs.splitlines()))
    assert any((e.get("project"), e.get("job")) == (project.id, "sync") for e in entries)
    secrets = [
        line.split("=")[1]
        for line in (stack.folder / ".env").read_text().splitlines()
        if line[-41:-40] == "="
    ]
    assert (len(secrets), [each for each in secrets if each in logs]) == (8, [])


def test_the_web_process_is_killed(stack, project):
    stack.stop("backend")
    project.vote()
    assert stack.dissent.json("status")["service"] is None
    stack.start("backend")
    project.heals("The service was killed")


def test_a_worker_is_killed_in_training(stack, project):
    with stack.postgres.locked("model_versions", "dissent"):  # Training cannot end meanwhile.
        jobs.request(stack.store, Kind.TRAIN, project.id)
        wait_for(lambda: jobs.find(stack.store, Kind.TRAIN, project.id).progress, pause=0.05)
        stack.kill_workers()
    project.vote()
    status = project.heals("The train job was cut off")
    assert [run["version"] for run in status["model"]["versions"]] == [1, 2]


def test_a_worker_is_killed_in_publishing(stack, project):
    killed = []

    def kill_once(method, path):
        if method == "PATCH" and "/api/tasks/" in path and not killed:
            killed.append(stack.kill_workers())  # The write still lands, and is never recorded.

    stack.proxies["label-studio"].fault = kill_once
    stack.dissent.run("connect", project.id, "--budget", 5)
    project.heals("The sync job was cut off")
    stack.dissent.run("disconnect", project.id)
    assert {task["overlap"] for task in stack.owner.tasks(project.id).values()} == {1}


def test_redis_is_killed(stack, project):
    stack.stop("redis")
    project.vote()
    wait_for(lambda: "Cannot reach Redis" in stack.dissent.run("status").stdout)
    assert not stack.is_healthy("worker")
    stack.start("redis")
    project.heals("Cannot reach Redis")


def test_a_worker_whose_lock_is_dropped_stops_writing(stack, project):
    """The write that is under way lands. No other does, until a new pass has read the project."""
    proxy, dropped, later = stack.proxies["label-studio"], [], []

    def drop_once(method, path):
        if dropped and f"/api/projects/{project.id}/" in path and method == "GET":
            later.append("new pass")
        elif dropped and method != "GET":
            later.append("write")
        elif method == "PATCH" and "/api/tasks/" in path:
            dropped.append(
                stack.postgres.run(
                    "SELECT pg_terminate_backend(pid, 1000) FROM pg_locks WHERE locktype = 'advisory'"
                )
            )

    proxy.fault = drop_once
    project.connect(budget=5)
    project.heals("dropped this job's lock")
    assert later[0] == "new pass"
    assert "write" in later  # So the first pass did have more to write.


def test_webhooks_are_lost_repeated_and_reordered(stack, project):
    proxy = stack.proxies["backend"]
    proxy.fault = lambda _, path: 502 if path == "/webhook" else None
    proxy.seen.clear()
    time.sleep(6)  # Two quiet turns of the timer.
    for label in ("Positive", "Negative", "Negative"):
        project.vote(0, label)
    before = project.heals("Votes came without a webhook")
    events = [body for _, path, body in proxy.seen if path == "/webhook"]
    proxy.fault = lambda *_: None
    header = stack.owner.get("/api/webhooks/", project=project.id)[0]["headers"]
    assert len(events) == 3
    for event in [*reversed(events), *events]:
        httpx.post(f"{proxy.url}/webhook", content=event, headers=header).raise_for_status()
    after = project.heals()
    assert [after[key] for key in ("votes", "flags", "extra_votes")] == [
        before[key] for key in ("votes", "flags", "extra_votes")
    ]


def test_label_studio_refuses_fails_and_stalls(stack, project):
    proxy = stack.proxies["label-studio"]
    for place, (fault, words) in enumerate(
        ((429, "HTTP 429"), (500, "HTTP 500"), ("late", "took too long"))
    ):
        # Reads pass, so that the failure comes in the middle of publishing.
        proxy.fault = lambda method, _, fault=fault: None if method == "GET" else fault
        project.vote(place)
        project.says(words)
        proxy.fault = lambda *_: None
        project.heals(words)


def test_label_studio_is_paused_and_a_project_is_disconnected_meanwhile(stack, project):
    password = stack.variables("backend")["DISSENT_PASSWORD"]
    stack.running["label-studio"].suspend()
    try:
        wait_for(lambda: "does not answer" in stack.dissent.run("status").stdout, 40)
        with httpx.Client(base_url=f"http://127.0.0.1:{stack.ports['backend']}", timeout=20) as web:
            token = re.search(r'name="csrf_token" value="([^"]+)"', web.get("/login").text)[1]
            web.post("/login", data={"password": password, "csrf_token": token})
            for page in ("/", f"/projects/{project.id}", "/connect"):
                assert "does not answer" in web.get(page).text
        assert "asks for no more votes" in stack.dissent.error("disconnect", project.id)
    finally:
        stack.running["label-studio"].resume()
    with stack.store.lock(jobs.lock_name(Kind.TRAIN, project.id)):  # It waits for no training.
        wait_for(lambda: stack.store.find_project(project.id).state == "disconnected")
    after = stack.owner.setup_of(project.id)
    assert (after["backends"], {task[1] for task in after["tasks"].values()}) == ([], {1})
    wait_for(lambda: "does not answer" not in stack.dissent.run("status").stdout)


def test_the_token_expires(stack, project):
    expired = jwt.encode({"exp": 1, "token_type": "refresh"}, "any key of thirty-two characters")
    assert "has expired" in stack.dissent.error("sync", project.id, LABEL_STUDIO_API_KEY=expired)
    stack.proxies["label-studio"].fault = lambda *_: 401
    project.vote()
    project.says("rejected the token")
    stack.proxies["label-studio"].fault = lambda *_: None
    project.heals("rejected the token")


def test_a_model_folder_is_corrupt(stack, project):
    jobs.request(stack.store, Kind.TRAIN, project.id)
    project.says("dissent-v2")
    with stack.store.lock(jobs.lock_name(Kind.TRAIN, project.id)):  # So that no retrain hides it.
        (registry.folder(stack.store, project.id, 2) / "weights.safetensors").write_bytes(b"junk")
        task = project.vote()
        wait_for(lambda: stack.owner.task(project.id, task)["data"].get("dissent_flag"))
        assert project.status()["model"]["version"] == "dissent-v1"
    assert project.heals("is damaged")["model"]["version"] == "dissent-v3"


def test_the_label_config_changes_and_a_task_a_user_and_the_project_are_deleted(
    stack, project, tmp_path
):
    wider = CONFIG.replace("</Choices>", '<Choice value="Mixed"/></Choices>')
    stack.owner.call("PATCH", f"/api/projects/{project.id}/", {"label_config": wider})
    project.vote(0, "Mixed")
    assert "Mixed" in project.heals("label config")["model"]["card"]["scale"]["labels"]

    leaver, task = stack.owner.sign_up("leaver@example.com", stack.invitation), list(project.own)[1]
    leaver.vote(task, "Positive")
    project.own[task] = project.own[task][0], 1
    project.heals()
    stack.owner.call("DELETE", f"/api/users/{leaver.id}/")
    stack.owner.call("DELETE", f"/api/tasks/{project.own.popitem()[0]}/")
    assert project.heals("A user was deleted")["not_votes"] == {"deleted_author": 1}
    project.says("Tasks were deleted")

    stack.owner.call("DELETE", f"/api/projects/{project.id}/")
    project.says("If it was deleted")
    stack.dissent.run("export", project.id, "--table", "votes", "--out", tmp_path / "votes.csv")
    assert len((tmp_path / "votes.csv").read_text().splitlines()) == 1 + 10
    assert "nothing to restore" in stack.dissent.run("disconnect", project.id).stdout


def test_a_backup_of_the_running_service_restores_into_sqlite(stack, project, tmp_path):
    stack.dissent.run("backup", tmp_path / "backup.tar.gz")
    elsewhere = {"DISSENT_HOME": str(tmp_path / "home"), "DISSENT_DATABASE_URL": ""}
    stack.dissent.run("restore", tmp_path / "backup.tar.gz", **elsewhere)
    restored, live = (
        project_status(Home(Settings(home=tmp_path / "home")), project.id),
        project.status(),
    )
    assert [restored[key] for key in ("votes", "model", "extra_votes")] == [
        live[key] for key in ("votes", "model", "extra_votes")
    ]
    assert "Stop `dissent serve`" in stack.dissent.error(
        "restore", tmp_path / "backup.tar.gz", "--replace"
    )


def test_label_studio_is_killed_and_comes_back_with_other_settings(stack, project):
    project.vote()
    stack.stop("label-studio")
    project.says("Job sync")
    url, secret = stack.proxies["backend"].url, stack.variables("backend")["DISSENT_SECRET"]
    for path in ("/setup", "/predict", "/webhook"):
        assert httpx.post(url + path, content="{", auth=("dissent", secret)).status_code == 400
    blocking = {"ML_BLOCK_LOCAL_IP": "true", "SSRF_PROTECTION_ENABLED": "true"}
    stack.start("label-studio", **blocking, TASK_API_PAGE_SIZE_MAX="5")
    project.vote(1)
    stack.dissent.run("sync", project.id)  # It compares every task, five to a page.
    assert project.heals("The sync job failed")["tasks"] == TASKS
    advice = stack.dissent.run("doctor", status=1).stdout
    assert "Start it with ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false" in advice
    assert "Traceback" not in stack.dissents_logs()
    for name in ("worker 1", "backend"):
        stack.stop(name, signal.SIGINT)
        stack.start(name)
