"""Flags, overlaps, columns and predictions in a real Label Studio."""

from dataclasses import replace

import pytest

from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.jobs.work import sync_now
from dissent.manage.actions import change_options
from dissent.planning.planner import make_plan
from dissent.planning.queue import REOPENED_BELOW
from dissent.progress import silent
from dissent.reports.status import project_status
from dissent.store.home import Home
from dissent.studio import loading
from dissent.sync import changes, predictions, run, throttle
from dissent.sync.run import run_pass
from dissent.training.embeddings import Embedder
from tests.support.stored import tasks_of


def state(admin, project, task):
    found = admin.task(project, task)
    return found["data"].get("dissent_flag"), found["overlap"], found["is_labeled"]


def test_a_doubtful_task_goes_to_new_people_until_it_is_contested(admin, people, manager):
    project, (*_, task) = admin.new_project(["one", "two", "three", "four"])
    manager.connect(project, max_votes=4)
    people[0].vote(task, "Negative")
    for votes, label in enumerate(["Positive", "Negative", "Positive"], 1):
        manager.sync(project)
        assert state(admin, project, task) == ("needs_more", votes + 1, False)
        assert people[votes].next_task(project) == task
        people[votes].vote(task, label)
    status = manager.sync(project)
    assert state(admin, project, task) == ("contested", 4, True)
    assert (status["extra_votes"]["cast"], status["extra_votes"]["open"]) == (3, 0)
    assert admin.project(project)["maximum_annotations"] == 1


def test_a_task_that_one_person_answered_twice_can_still_finish(admin, people, manager):
    a, b = people[:2]
    project, (task,) = admin.new_project(["one"], maximum_annotations=2)
    a.vote(task, "Negative")
    a.vote(task, "Positive")
    assert b.next_task(project) is None
    manager.connect(project)
    manager.sync(project)
    assert b.next_task(project) == task
    b.vote(task, "Positive")
    manager.sync(project)
    assert manager.votes(project) == {(task, a.id, "Positive"), (task, b.id, "Positive")}
    assert state(admin, project, task) == ("settled", 2, True)


def test_the_budget_holds_through_deletions_and_a_reconnection(admin, people, manager):
    project, task_ids = admin.new_project([f"text {n}" for n in range(5)])
    for task in task_ids:
        people[0].vote(task, "Negative")

    def reopened():
        return [i for i, task in admin.tasks(project).items() if not task["is_labeled"]]

    manager.connect(project, budget=2)
    assert manager.sync(project)["extra_votes"]["waiting"] == {"budget": 3}
    first, second = reopened()
    people[1].vote(first, "Positive")
    manager.sync(project)
    admin.call("DELETE", f"/api/tasks/{first}/")
    manager.sync(project)
    assert reopened() == [second]
    manager.disconnect(project)
    manager.connect(project)
    manager.sync(project)
    assert len(reopened()) == 1

    manager.connect(project, advise_only=True, budget=100)
    status = manager.sync(project)
    assert (reopened(), status["flags"]["needs_more"], status["extra_votes"]["cast"]) == ([], 4, 1)
    assert {task["overlap"] for task in admin.tasks(project).values()} == {1}


def test_min_votes_is_asked_for_once_a_task_is_started(admin, people, manager):
    project, (started, untouched) = admin.new_project(["one", "two"])
    people[0].vote(started, "Negative")
    manager.connect(project, min_votes=3)
    manager.sync(project)
    assert state(admin, project, started) == ("needs_more", 3, False)
    assert state(admin, project, untouched) == (None, 1, False)


def test_predictions_follow_the_model_and_an_idle_sync_writes_nothing(
    admin, manager, sample, sample_project, requests_made, monkeypatch
):
    project = sample_project(
        loading.label_config({"label": sample.corpus}, ready_config("sentiment"))
    )
    bystander, _ = admin.new_project(["one"])
    manager.connect(bystander)
    manager.connect(project, budget=3)
    manager.sync(project)

    def published():
        tasks = admin.tasks(project).values()
        assert {len(task["predictions"]) for task in tasks} == {1}
        versions = {t["predictions"][0]["model_version"] for t in tasks if not t["is_labeled"]}
        assert versions == {admin.project(project)["model_version"]}
        return versions.pop(), [task for task in tasks if not task["annotations"]]

    version, unseen = published()
    assert (version, len(unseen)) == ("dissent-v1", 100)
    for task in unseen:
        prediction, shown = task["predictions"][0], task["data"]["dissent_disagreement"]
        assert prediction["score"] == pytest.approx(1 - shown, abs=0.006)
        assert [(r["from_name"], r["value"]) for r in prediction["result"]] == [
            ("dissent_disagreement", {"number": shown})
        ]
    assert manager.sync(bystander)["model"]["version"] is None

    requests_made.clear()
    manager.quick_pass(project)
    assert {method for method, _ in requests_made} == {"GET"}
    assert len(requests_made) < 10

    manager.home.update_project(project, training_asked=True)
    requests_made.clear()
    assert manager.sync(project)["model"]["version"] == "dissent-v2"
    assert {method for method, _ in requests_made} == {"GET"}  # The same votes, the same scores.
    assert published()[0] == "dissent-v1"

    with monkeypatch.context() as patch:
        patch.setattr(changes, "TOLERANCE", 0)  # As if every score had moved.
        manager.quick_pass(project)
    assert published()[0] == "dissent-v2"
    assert predictions.prune_predictions(manager.link(project)) > 200
    manager.sync(project)
    assert manager.link(project).predictions.counts() == {"dissent-v2": 360}
    stray = {"task": unseen[0]["id"], "model_version": "dissent-v1", "score": 0.5, "result": []}
    admin.call("POST", "/api/predictions/", stray)
    admin.add_tasks(project, ["The soup was fine, I suppose."])
    manager.sync(project)
    assert (published()[0], len(published()[1])) == ("dissent-v2", 101)


def test_in_a_large_project_a_vote_is_followed_without_planning_every_task(
    admin, people, manager, sample_project, monkeypatch
):
    monkeypatch.setattr(throttle, "LARGE", 100)
    monkeypatch.setattr(throttle, "TASKS_A_SECOND", 1)
    monkeypatch.setattr(throttle, "NEXT_IN_LINE", 5)
    monkeypatch.setattr(throttle, "LULL_SECONDS", 60)
    project = sample_project()
    manager.connect(project, budget=3, min_votes=2)
    manager.sync(project)
    planned = []
    monkeypatch.setattr(run, "make_plan", lambda s: planned.append(len(s.tasks)) or make_plan(s))

    def open_votes():
        tasks = admin.tasks(project).values()
        return sum(max(0, t["overlap"] - max(1, len(t["annotations"]))) for t in tasks)

    # The budget is all asked for on other tasks, so this one gets its flag and has to wait.
    task = next(i for i, each in admin.tasks(project).items() if not each["annotations"])
    asked = open_votes()
    people[0].vote(task, "Negative")
    run_pass(manager.link(project), in_worker=True)
    assert (planned, state(admin, project, task)[0]) == ([6], "needs_more")
    assert asked <= open_votes() == manager.home.project(project).tally.open <= 3
    assert not project_status(manager.home, project)["up_to_date"]

    # Other options call for a plan of every task. After it, a vote reopens its task at once.
    change_options(manager.home, project, {"budget": 100, "confidence": 0.51})
    run_pass(manager.link(project), in_worker=True)
    assert planned[-1] == 360
    manager.sync(project)
    task = next(i for i, each in admin.tasks(project).items() if not each["annotations"])
    people[0].vote(task, "Negative")
    run_pass(manager.link(project), in_worker=True)
    assert (planned[-1] <= 6, state(admin, project, task)) == (True, ("needs_more", 2, False))
    assert admin.task(project, task)["predictions"][0]["score"] < REOPENED_BELOW
    manager.sync(project)
    assert state(admin, project, task) == ("needs_more", 2, False)


def test_while_texts_are_encoded_an_import_waits_until_it_is_worth_the_recount(
    admin, manager, sample_project, requests_made
):
    project = sample_project()
    manager.connect(project, advise_only=True)
    manager.sync(project)
    admin.add_tasks(project, [f"The tea was number {n}." for n in range(30)])
    Embedder(manager.home).fill([(f"The tea was number {n}.",) for n in range(15)])

    def imports():
        return sum(path.endswith("/import/predictions") for _, path in requests_made)

    requests_made.clear()
    status = manager.quick_pass(project)
    assert (status["model"]["unread_tasks"], status["up_to_date"], imports()) == (15, False, 0)
    manager.sync(project)
    assert (imports(), manager.link(project).predictions.counts()) == (1, {"dissent-v1": 390})


def test_without_an_encoder_flags_still_come_and_status_says_why(manager, sample_project, tmp_path):
    project = sample_project()
    manager.connect(project, budget=1)
    broken = Home(manager.home.settings.model_copy(update={"encoder": str(tmp_path)}))
    with pytest.raises(DissentError, match="Cannot download or load the encoder"):
        sync_now(broken, project, silent)
    status = manager.quick_pass(project)
    assert status["model"]["summary"] == "none yet: training failed"
    assert "encoder" in status["jobs"]["train"]["error"]
    assert (status["flags"]["needs_more"] > 0, status["extra_votes"]["open"]) == (True, 1)
    assert manager.sync(project)["model"]["version"] == "dissent-v1"


def test_a_task_on_someones_screen_keeps_its_prediction_through_a_retrain(
    admin, people, manager, sample_project
):
    project = sample_project()
    manager.connect(project, budget=0)
    manager.sync(project)
    task = people[0].next_task(project)
    before = {i: [p["id"] for p in each["predictions"]] for i, each in admin.tasks(project).items()}
    published = tasks_of(manager.home, project).predictions  # As if every score had moved.
    published.write({i: replace(each, score=0.99) for i, each in published.read().items()})
    manager.sync(project)
    after = {i: [p["id"] for p in each["predictions"]] for i, each in admin.tasks(project).items()}
    assert sum(before[i] != after[i] for i in before) > 50
    people[0].vote(task, "Positive", parent_prediction=before[task][0])
