"""Images, audio, texts by address and video, on a real Label Studio. The votes are simulated."""

import httpx
import pytest

from dissent.demo.shapes import shapes_sample
from dissent.files.label_configs import ready_config
from dissent.reports.form import VOTES_ALONE
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.studio import loading
from dissent.studio.client import Studio
from dissent.training.addresses import Files
from tests.support import browser
from tests.support.accounts import CONFIG, choices
from tests.support.media import host, picture, tone
from tests.support.programs import Dissent, run_here
from tests.support.stories import QUICK, check_the_end
from tests.support.team import Team, Worker

IMAGES = ready_config("image_classification")


def drop_files(admin, project, files):
    """Import files as Label Studio's Import page does, and return their tasks' ids."""
    url, login = f"{admin.url}/api/projects/{project}/import", f"Token {admin.token}"
    named = {name: (name, data) for name, data in files.items()}
    httpx.post(url, files=named, headers={"Authorization": login}, timeout=60).raise_for_status()
    return sorted(admin.tasks(project))


def test_a_team_finishes_a_project_of_uploaded_images(admin, people, tiny_senses, tmp_path):
    corpus = shapes_sample(tmp_path, 24).corpus
    files = {name: (tmp_path / name).read_bytes() for (name,) in corpus.texts}
    # Files that are imported before there is a config are kept under no name.
    project, _ = admin.new_project(config="<View></View>")
    task_ids = drop_files(admin, project, files | {"broken.png": files["shape-0.png"][:200]})
    admin.call("PATCH", f"/api/projects/{project}/", {"label_config": IMAGES})
    recorded = {task: [] for task in task_ids[:-1]} | {task_ids[-1]: ["Circle"]}
    for task, value in zip(corpus.votes.task, corpus.votes.value, strict=True):
        recorded[task_ids[task]].append(corpus.votes.label(value))
    answers = {task: [choices("image", label=[x]) for x in cast] for task, cast in recorded.items()}
    team = Team(admin, project, answers, list(map(Worker, people)), 0.3)
    dissent = Dissent(tmp_path / "home", admin, DISSENT_SYNC_SECONDS="2", **tiny_senses)
    store = Home(Settings(home=dissent.home))
    with dissent.serving() as service:
        assert (
            "image: read as an image"
            in dissent.run("connect", project, "--budget", 16, *QUICK).stdout
        )
        team.finish(store, 240)
        dissent.run("sync", project)
        status, _ = check_the_end(admin, store, project, team, 16, slack=team.collisions())
        with browser.opened(service.url) as page:
            browser.open_dashboard(
                page, f"/projects/{project}/tasks/{task_ids[0]}", store.password()
            )
            assert page.locator("main img").evaluate("image => image.naturalWidth") == 224
            browser.fits_every_width(page, "image-task")
            page.goto(f"/projects/{project}/tasks/{task_ids[-1]}")
            browser.fits_every_width(page, "broken-image-task")
    assert (status["model"]["version"] is not None, team.extra_votes() > 0) == (True, True)
    assert list(status["unreadable_files"].values()) == [1]
    assert f"See task {task_ids[-1]}." in " ".join(dissent.run("status", project).stdout.split())


@pytest.mark.parametrize("kind", ["legacy", "personal"])
def test_uploads_local_storage_and_buckets_are_fetched_with_either_token(admin, tmp_path, kind):
    member = admin.sign_up(f"fetches-{kind}@example.com")
    token = member.token if kind == "legacy" else member.call("POST", "/api/token/")["token"]
    project, image = admin.new_project(config=IMAGES)[0], picture("red")
    [uploaded] = loading.upload(Studio(admin.url, admin.token), project, {"a b.png": image})
    (tmp_path / "red é.png").write_bytes(image)
    folder = {"project": project, "path": str(tmp_path), "use_blob_urls": True}
    admin.call(
        "POST",
        f"/api/storages/localfiles/{admin.call('POST', '/api/storages/localfiles', folder)['id']}/sync",
    )
    [local] = [task["data"]["image"] for task in admin.tasks(project).values()]

    with host(
        **{"signed": b"", "signed/a.png": image, "proxied": b"", "proxied/a.png": image}
    ) as s3:
        keys = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up"}
        for name in ("signed", "proxied"):
            bucket = {"bucket": name, "presign": name == "signed", "s3_endpoint": s3.url}
            admin.call("POST", "/api/storages/s3", {"project": project} | bucket | keys)
        login = {"LABEL_STUDIO_URL": admin.url, "LABEL_STUDIO_API_KEY": token}
        files = Files(Settings(**login, fetch_hosts=s3.name), project)
        in_a_bucket = uploaded.removeprefix("/data/")
        for address in (uploaded, in_a_bucket, local, "s3://signed/a.png", "s3://proxied/a.png"):
            assert files.get(address) == image, address
    [signed] = [headers for path, headers in s3.seen if path.startswith("/signed/a.png")]
    assert "Authorization" not in signed


@pytest.fixture
def elsewhere(tiny_senses, monkeypatch):
    """A host that the operator allows. Ask for it before `manager`."""
    with host() as server:
        for name, value in (tiny_senses | {"DISSENT_FETCH_HOSTS": server.name}).items():
            monkeypatch.setenv(name, value)
        yield server


def with_votes(admin, people, config, rows, labels, to="text"):
    voted = [
        {
            "data": row,
            "annotations": [
                {
                    "completed_by": each.id,
                    "result": choices(to, label=[labels[n % 2]]),
                    "ground_truth": False,
                }
                for each in people[:2]
            ],
        }
        for n, row in enumerate(rows)
    ]
    return admin.new_project(voted, config)


def test_a_text_by_address_is_fetched_and_a_missing_one_is_counted(
    admin, people, elsewhere, manager
):
    elsewhere.files |= {f"{n}.txt": f"The tea was number {n}.".encode() for n in range(11)}
    config = CONFIG.replace(
        'value="$text"/>', 'value="$text" valueType="url"/><Text name="t" value="$title"/>'
    )
    rows = [{"text": f"{elsewhere.url}/{n}.txt", "title": "Tea"} for n in range(12)]
    project, _ = with_votes(admin, people, config, rows, ("Negative", "Positive"))
    manager.connect(project)
    status = manager.sync(project)
    assert status["model"]["version"] == "dissent-v1"
    cause = f"{elsewhere.name} answers HTTP 404"
    assert status["unreadable_files"] == {cause: 1}
    elsewhere.files["11.txt"] = b"It came late."
    assert manager.sync(project)["unreadable_files"] == {}
    assert [path for path, _ in elsewhere.seen].count("/0.txt") == 1


def test_uploaded_audio_is_heard(admin, people, elsewhere, manager):
    project, _ = admin.new_project(config=ready_config("audio_classification"))
    task_ids = drop_files(admin, project, {f"{n}.wav": tone(200 + 50 * n) for n in range(12)})
    for place, task in enumerate(task_ids):
        people[0].vote(task, choices("audio", label=[("Speech", "Music")[place % 2]]))
    manager.connect(project)
    status = manager.sync(project)
    assert (status["model"]["version"], status["unreadable_files"]) == ("dissent-v1", {})
    assert "audio: its first two minutes are heard" in " ".join(run_here("status", project).split())


def test_a_video_project_is_planned_from_votes_alone_and_says_so(admin, people, elsewhere, manager):
    config = CONFIG.replace(
        '<Text name="text" value="$text"/>', '<Video name="text" value="$video"/>'
    )
    rows = [{"video": f"{elsewhere.url}/{n}.mp4"} for n in range(12)]
    project, _ = with_votes(admin, people, config, rows, ("Negative", "Positive"))
    [split] = admin.add_tasks(project, rows[:1])
    people[0].vote(split, "Negative")
    people[1].vote(split, "Positive")
    manager.connect(project, budget=1)
    manager.sync(project)
    assert (people[2].next_task(project), elsewhere.seen) == (split, [])
    assert VOTES_ALONE in " ".join(run_here("status", project).split())
