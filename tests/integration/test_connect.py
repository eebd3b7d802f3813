"""`connect` and `disconnect` against a real Label Studio."""

import pytest
from pydantic import SecretStr

from dissent.errors import DissentError, StudioError
from dissent.manage.connect import connect
from dissent.store.home import Home
from dissent.studio.local import free_port
from dissent.studio.project import check_address
from dissent.studio.tasks import TasksApi
from tests.support.accounts import choice
from tests.support.programs import Dissent, run_here

TABS = ["Most controversial", "Needs more annotators"]
THEIRS = {"model_version": "theirs", "score": 0.3, "result": choice("Positive")}


def split_project(admin, people, tasks=("one", "two"), **settings):
    project, task_ids = admin.new_project(tasks, **settings)
    people[0].vote(task_ids[0], "Negative")
    people[1].vote(task_ids[0], "Positive")
    return project, task_ids


def test_a_dry_run_lists_the_changes_and_makes_none(admin, people, manager):
    project, _ = split_project(admin, people)
    before = admin.setup_of(project)
    planned = manager.connect(project, dry_run=True).changes
    assert admin.setup_of(project) == before
    assert manager.home.find_project(project) is None
    assert manager.connect(project).changes == planned
    assert len(planned) == 5


def test_connecting_again_leaves_one_of_everything(admin, manager):
    project, _ = admin.new_project(["one"])
    manager.connect(project, budget=7)
    connected = admin.setup_of(project)
    assert connected["backends"] == [("Dissent", manager.url)]
    assert (connected["webhooks"], connected["tabs"]) == ([f"{manager.url}/webhook"], TABS)
    assert connected["settings"] == ["Uncertainty sampling", "", 1]

    again = manager.connect(project)
    assert (again.changes, again.options.budget) == ([], 7)
    admin.call("DELETE", f"/api/ml/{admin.get('/api/ml/', project=project)[0]['id']}")
    hook = admin.get("/api/webhooks/", project=project)[0]["id"]
    admin.call("PATCH", f"/api/webhooks/{hook}/", {"is_active": False})
    manager.connect(project)
    assert admin.setup_of(project) == connected

    moved = manager.url.replace("127.0.0.1", "localhost")
    connect(manager.link(project), moved, manager.url, {})
    after = admin.setup_of(project)
    assert (after["backends"], after["webhooks"]) == ([("Dissent", moved)], [f"{moved}/webhook"])


def test_disconnect_restores_everything_even_after_an_interruption(
    admin, people, manager, monkeypatch
):
    own = {"text": "one", "disagreement": "ours", "dissent_flag": "mine", "link": "s3://bucket/a"}
    project, (task, other) = split_project(
        admin, people, [{"data": own}, "two"], maximum_annotations=2, sampling="Uniform sampling"
    )
    people[0].vote(other, "Negative")
    admin.call("PATCH", f"/api/tasks/{other}/", {"overlap": 4})
    admin.call("POST", "/api/dm/views/", {"project": project, "data": {"title": TABS[0]}})
    before = admin.setup_of(project)
    manager.connect(project)
    manager.sync(project)
    during = admin.task(project, task)
    assert (during["overlap"], during["data"]["dissent_flag"], len(during["predictions"])) == (
        3,
        "needs_more",
        1,
    )
    assert (during["data"]["disagreement"], admin.task(project, other)["overlap"]) == ("ours", 4)

    def unreachable(*_, **__):
        raise StudioError("gone")

    with monkeypatch.context() as patch:
        patch.setattr(TasksApi, "update", unreachable)
        with pytest.raises(StudioError):
            manager.disconnect(project)
    with pytest.raises(DissentError, match="Finish `dissent disconnect"):
        manager.connect(project)
    manager.disconnect(project)
    assert admin.setup_of(project) == before
    assert manager.disconnect(project) == []


@pytest.mark.parametrize("rival", ["predictions", "backend"])
def test_the_teams_own_model_stays_in_charge(admin, people, manager, rival):
    first = {"data": {"text": "one"}, "predictions": [THEIRS] * (rival == "predictions")}
    project, (task, _) = split_project(admin, people, [first, "two"])
    if rival == "backend":
        url = manager.url.replace("127.0.0.1", "localhost")
        admin.call("POST", "/api/ml/", {"project": project, "url": url, "title": "theirs"})
    before = admin.setup_of(project)
    assert "theirs" in manager.connect(project).rival
    manager.sync(project)
    during = admin.setup_of(project)
    assert (during["settings"], during["backends"]) == (before["settings"], before["backends"])
    assert during["tasks"][task][3] == before["tasks"][task][3]
    assert (during["tasks"][task][0]["dissent_flag"], during["tabs"]) == ("needs_more", TABS)
    manager.disconnect(project)
    assert admin.setup_of(project) == before


def test_dissent_steps_back_when_the_team_adds_predictions_later(admin, people, manager):
    project, (task, _) = split_project(admin, people)
    manager.connect(project)
    manager.sync(project)
    admin.call("POST", "/api/predictions/", {"task": task, **THEIRS})
    assert "theirs" in manager.sync(project)["queue_ordered_by"]
    after = admin.setup_of(project)
    assert (after["settings"], after["backends"]) == (["Sequential sampling", "theirs", 1], [])
    assert [version for _, version, _ in after["tasks"][task][3]] == ["theirs"]


def test_a_backend_that_cannot_be_reached_leaves_nothing_behind(admin, manager):
    project, _ = admin.new_project(["one"])
    before = admin.setup_of(project)
    with pytest.raises(DissentError, match="Start `dissent serve` first"):
        connect(manager.link(project), f"http://127.0.0.1:{free_port()}", manager.url, {})
    assert (admin.setup_of(project), manager.home.connected_ids()) == (before, [])


def test_another_servers_project_of_the_same_id_is_refused(admin, manager):
    project, _ = admin.new_project()
    manager.connect(project)
    manager.home.update_project(project, created_at="2020-01-01T00:00:00Z")
    with pytest.raises(DissentError, match="is not the project"):
        manager.sync(project)


def test_a_personal_token_works_and_each_mistake_gets_one_message(
    admin, people, manager, monkeypatch
):
    project, _ = split_project(admin, people)
    admin.call(
        "POST", "/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
    )
    personal = people[3].call("POST", "/api/token/")["token"]
    dissent = Dissent(manager.home.settings.home, admin, LABEL_STUDIO_API_KEY=personal)
    assert "Add the tab" in dissent.run("connect", project, "--backend-url", manager.url).stdout
    assert "contested 1" in dissent.run("sync", project).stdout

    assert "--min-votes (4)" in dissent.error(
        "connect", project, "--min-votes", 4, "--max-votes", 3
    )
    for name, value, cause in (
        ("API_KEY", "wrong", "rejected the token"),
        ("API_KEY", personal[:-4] + "AAAA", "rejected the token"),
        ("API_KEY", personal, "has no project 99999"),
        ("URL", f"http://127.0.0.1:{free_port()}", "Cannot reach Label Studio"),
        ("URL", f"{admin.url}/projects/1", "does not answer like Label Studio"),
        ("URL", manager.url, "LABEL_STUDIO_URL"),
        ("URL", "localhost:8080", "Set it like http://"),
    ):
        with monkeypatch.context() as patch, pytest.raises(DissentError, match=cause):
            patch.setenv(f"LABEL_STUDIO_{name}", value)
            run_here("connect", 99999 if value == personal else project)


def test_a_new_secret_reaches_the_backend_and_the_webhook(admin, manager):
    project, _ = admin.new_project(["one"])
    manager.connect(project)
    plain, headers = manager.home, []
    for secret in ("a-first-secret-for-tests", "a-second-secret-for-tests", None):
        manager.home = Home(
            plain.settings.model_copy(update={"secret": secret and SecretStr(secret)})
        )
        assert "Update the backend's secret" in manager.connect(project).changes
        assert manager.connect(project).changes == []
        [backend], [hook] = (
            admin.get(f"/api/{kind}/", project=project) for kind in ("ml", "webhooks")
        )
        assert (backend["auth_method"] == "BASIC_AUTH") == bool(secret)
        headers.append(hook["headers"].get("Authorization"))
    assert (len(set(headers)), headers[-1]) == (3, None)
    check_address(manager.studio, manager.url)
    assert len(admin.get("/api/webhooks/", project=project)) == 1
