"""Projects with several questions, on a real Label Studio. All votes here are simulated."""

import csv
import random

import dissent as library
from dissent.files.label_configs import ready_config
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks
from tests.support import browser
from tests.support.accounts import CONFIG, choice, choices
from tests.support.programs import Dissent, run_here
from tests.support.stories import QUICK, check_the_end, texts
from tests.support.team import Team, Worker

CONDITIONAL = """<View><Text name="text" value="$text"/>
<Choices name="safety" toName="text"><Choice value="Safe"/><Choice value="Unsafe"/></Choices>
<View visibleWhen="choice-selected" whenTagName="safety" whenChoiceValue="Unsafe">
<Choices name="harms" toName="text" choice="multiple"><Choice value="Fire"/><Choice value="Fraud"/></Choices>
</View><TextArea name="remark" toName="text"/></View>"""


def votes_on(manager, project):
    return {
        each.question.control: sorted(
            (vote.task_id, vote.label) for vote in StoredTasks(manager.home, each).votes()
        )
        for each in manager.home.project(project).each()
    }


def test_a_team_finishes_a_project_of_three_questions(admin, people, exported_encoder, tmp_path):
    rows = [{"prompt": "How was the tea?", "response": text} for text in texts(24)]
    project, task_ids = admin.new_project(rows, ready_config("llm_evaluation"))
    before, rng = admin.setup_of(project), random.Random(0)

    def answer(place):
        """People agree, but on the safety of every third response."""
        safety = rng.choice(["Safe", "Unsafe"]) if place % 3 == 0 else "Safe"
        return choices(helpfulness=["24"[place % 2]], safety=[safety], flaws=["Rude"] * (place % 2))

    recorded = {task: [answer(place) for _ in range(4)] for place, task in enumerate(task_ids)}
    team = Team(admin, project, recorded, list(map(Worker, people)), 0.3)
    variables = {"DISSENT_ENCODER": exported_encoder, "DISSENT_SYNC_SECONDS": "2"}
    dissent = Dissent(tmp_path / "home", admin, **variables)
    store = Home(Settings(home=dissent.home))
    with dissent.serving() as service:
        said = dissent.run("connect", project, *QUICK).stdout
        team.finish(store, 240)
        status, flags = check_the_end(admin, store, project, team, 1000, slack=team.collisions())
        tasks = admin.tasks(project)
        with browser.opened(service.url) as page:
            browser.open_dashboard(page, f"/projects/{project}", store.password())
            for path in ("", "/tasks", "/agreement", "/settings", f"/tasks/{task_ids[0]}"):
                page.goto(f"/projects/{project}{path}")
                browser.fits_every_width(page, f"questions{path.replace('/', '-')}")
            assert page.locator(".content .quote").count() >= 2
            assert page.refused == []
        dissent.run("export", project, "--out", tmp_path / "labels.csv")
        dissent.run("disconnect", project)

    assert all(f"'{name}'" in said for name in ("helpfulness", "safety", "flaws", "dissent_why"))
    assert list(status["questions"]) == ["helpfulness", "safety", "flaws"]
    unsafe = {task: [("Unsafe" in str(x)) for x in cast] for task, cast in team.cast.items()}
    even = [task for task, votes in unsafe.items() if 2 * sum(votes) == len(votes)]
    assert {flags[task] for task in even} == {"contested"}
    assert all(tasks[task]["data"]["dissent_reason"].startswith("safety") for task in even)
    agreed = tasks[task_ids[1]]["data"]
    consensus = [agreed[f"dissent_consensus{name}"] for name in ("", "_safety", "_flaws")]
    assert (consensus, agreed["dissent_flag"]) == (["4", "Safe", '["Rude"]'], "settled")
    labels = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    labels = {(int(row["task_id"]), row["question"]): row["label"] for row in labels}
    assert (len(labels), labels[task_ids[2], "flaws"]) == (72, "[]")
    after = admin.setup_of(project)
    assert after["columns"] == before["columns"]
    assert [task[0] for task in after["tasks"].values()] == rows


def test_the_editors_hidden_and_blank_answers_are_read_as_they_were_meant(admin, people, manager):
    project, (hidden, blank, ticked) = admin.new_project(texts(3), CONDITIONAL)
    clicks = {hidden: ["Unsafe", "Fire", "Safe"], blank: ["Unsafe"], ticked: ["Unsafe", "Fraud"]}
    with browser.logged_in(admin.url, people[0].email) as page:
        browser.start_labelling(page, project)
        for place, labels in enumerate(clicks.values()):
            page.get_by_text(texts(3)[place]).last.wait_for()
            for label in labels:
                page.locator(f"input[name={label}]").click()
            with page.expect_response(lambda response: "id=next_task" in response.url):
                page.get_by_role("button", name="Submit").first.click()
    manager.connect(project)
    manager.sync(project)
    assert votes_on(manager, project) == {
        "safety": [(hidden, "Safe"), (blank, "Unsafe"), (ticked, "Unsafe")],
        "harms": [(blank, "[]"), (ticked, '["Fraud"]')],
    }
    manager.connect(project, blank_is_no_vote=("harms",))
    manager.sync(project)
    assert votes_on(manager, project)["harms"] == [(ticked, '["Fraud"]')]


def test_a_connected_project_keeps_its_question_until_told_otherwise(admin, people, manager):
    project, [task] = admin.new_project(texts(1))
    manager.connect(project)
    more = (
        '<Choices name="topic" toName="text"><Choice value="Tea"/><Choice value="Cake"/></Choices>'
    )
    config = {"label_config": CONFIG.replace("</View>", f"{more}</View>")}
    admin.call("PATCH", f"/api/projects/{project}/", config)
    people[0].vote(task, choice("Positive") + choice("Tea", "topic"))
    manager.connect(project)
    manager.sync(project)
    assert votes_on(manager, project) == {"label": [(task, "Positive")]}
    assert "'topic' was not chosen" in run_here("status", project)

    manager.connect(project, control="label", more_controls=("topic",))
    manager.sync(project)
    assert votes_on(manager, project) == {"label": [(task, "Positive")], "topic": [(task, "Tea")]}


def test_a_tasks_own_choices_are_counted_by_place_however_many_come(admin, people, manager):
    config = '<View><Text name="text" value="$text"/><Choices name="label" toName="text" value="$options"/></View>'

    def task(*options):
        return {"text": "Which?", "options": [{"value": each} for each in options]}

    project, [first] = admin.new_project([task("tea", "cake")], config)
    people[0].vote(first, "cake")
    manager.connect(project)
    manager.sync(project)
    [second] = admin.add_tasks(project, [task("milk", "jam", "scone", "cake")])
    people[0].vote(second, "cake")
    manager.sync(project)
    assert votes_on(manager, project) == {"label": [(first, "2"), (second, "4")]}
    assert set(library.Project(project).labels().chosen) == {"cake"}
