"""Zero-shot, earlier projects and pre-labels on a real Label Studio. All votes are simulated."""

import json

import pytest

from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.studio.loading import label_config
from tests.support import browser
from tests.support.accounts import CONFIG, choice
from tests.support.programs import run_here
from tests.support.stored import tasks_of
from tests.support.stories import texts
from tests.support.visitor import Visitor


@pytest.fixture
def asked(tiny_t5, monkeypatch):
    """Ask for it before `manager`."""
    monkeypatch.setenv("DISSENT_ZERO_SHOT_MODEL", tiny_t5)


@pytest.fixture
def new_project(admin, sample):
    """A project with the badge and no votes."""
    config = label_config({"label": sample.corpus}, ready_config("sentiment"))
    return admin.new_project([text for (text,) in sample.corpus.texts[-40:]], config)[0]


def follows_a_first_guess(admin, people, manager, project):
    status, tasks = manager.sync(project), admin.tasks(project)
    guesses = tasks_of(manager.home, project).assessments.field("guess")
    assert guesses[people[0].next_task(project)] == pytest.approx(max(guesses.values()), abs=1e-4)
    assert len(set(guesses.values())) > 10
    assert [x["result"] for task in tasks.values() for x in task["predictions"]] == [[]] * 40
    assert not any("dissent_disagreement" in task["data"] for task in tasks.values())
    return status["model"]["first_guess"]


def test_zero_shot_orders_a_project_without_votes(admin, people, asked, manager, new_project):
    manager.connect(new_project, zero_shot=True)
    assert "the answers of" in follows_a_first_guess(admin, people, manager, new_project)


def test_an_earlier_project_orders_one_without_votes(
    admin, people, manager, sample_project, new_project
):
    earlier = sample_project()
    with pytest.raises(DissentError, match="was never connected"):
        manager.connect(new_project, start_from=str(earlier))
    assert admin.get("/api/ml/", project=new_project) == []
    manager.connect(earlier, advise_only=True)
    manager.sync(earlier)
    manager.connect(new_project, start_from=str(earlier))
    assert f"the model of project {earlier}" in follows_a_first_guess(
        admin, people, manager, new_project
    )


def prelabel(admin, project, labels):
    rows = [
        {"task": task, "model_version": "llm", "result": choice(x)} for task, x in labels.items()
    ]
    admin.call("POST", f"/api/projects/{project}/import/predictions", rows)


def test_prelabels_that_people_saw_are_reported_as_inflated_and_copies_are_no_votes(
    admin, people, manager
):
    project, (kept, changed, copied) = admin.new_project(texts(3))
    prelabel(admin, project, dict.fromkeys((kept, changed, copied), "Positive"))
    admin.call("PATCH", f"/api/projects/{project}/", {"model_version": "llm"})
    chosen = {"selectedItems": {"all": False, "included": [copied]}, "model_version": "llm"}
    admin.call("POST", "/api/dm/actions", chosen, id="predictions_to_annotations", project=project)
    with browser.logged_in(admin.url, people[0].email) as page:
        browser.start_labelling(page, project)
        for place in range(2):
            page.get_by_text(texts(2)[place]).last.wait_for()
            page.locator(".lsf-choices input:checked").wait_for(state="attached")
            if place:
                page.locator("input[name=Negative]").click()
            with page.expect_response(lambda response: "id=next_task" in response.url):
                page.get_by_role("button", name="Submit").first.click()
    manager.connect(project)
    status = manager.sync(project)
    assert manager.votes(project) == {
        (kept, people[0].id, "Positive"),
        (changed, people[0].id, "Negative"),
    }
    assert (status["prelabels"], status["not_votes"]) == ({"llm": 3}, {"model_labelled": 1})
    assert "filled in on 2 tasks" in status["warnings"][0]
    report = json.loads(run_here("prelabels", project, "--json"))
    assert (report["models"]["llm"]["agreement"], report["models"]["llm"]["unseen_agreement"]) == (
        0.5,
        None,
    )
    assert admin.project(project)["model_version"] == "llm"


def test_hidden_prelabels_inform_the_consensus_and_leave_the_order_to_dissent(
    admin, people, manager
):
    project, task_ids = admin.new_project(texts(40), CONFIG, show_collab_predictions=False)
    truth = {task: ("Negative", "Positive")[task % 2] for task in task_ids}
    for task in task_ids[:30]:
        people[task % 3].vote(task, truth[task])
    manager.connect(project, budget=1)
    manager.sync(project)
    before = tasks_of(manager.home, project).assessments.field("doubt")
    prelabel(admin, project, truth)
    odd = task_ids[30]
    people[0].vote(odd, truth[odd + 1])
    status = manager.sync(project)
    after = tasks_of(manager.home, project).assessments.field("doubt")
    assert (status["queue_ordered_by"], status["warnings"], status["votes"]) == ("Dissent", [], 31)
    assert all(after[task] < before[task] for task in task_ids[:30])
    assert people[3].next_task(project) == odd

    member = Visitor(manager.home, project)
    member.log_in()
    assert (
        "Model-labelled, and not votes"
        in member.client.get(f"/projects/{project}/tasks/{odd}").text
    )
    manager.disconnect(project)
    left = [
        [x["model_version"] for x in task["predictions"]] for task in admin.tasks(project).values()
    ]
    assert (left, admin.project(project)["model_version"] or "") == ([["llm"]] * 40, "")
