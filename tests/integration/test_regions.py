"""Named entities and boxes on a real Label Studio. The team's votes are simulated."""

import base64
import json
import random

import pytest

from dissent.demo.entities import entities_sample
from dissent.files.label_configs import ready_config
from dissent.settings import Settings
from dissent.store.home import Home
from tests.support import browser
from tests.support.accounts import boxes, spans
from tests.support.media import picture
from tests.support.programs import Dissent, run_here
from tests.support.stories import QUICK, check_the_end
from tests.support.team import Team, Worker

TASKS = 14
BOXES = """<View><Image name="image" value="$image"/><RectangleLabels name="objects" toName="image">
<Label value="Cup"/><Label value="Plate"/></RectangleLabels></View>"""
IMAGE = f"data:image/png;base64,{base64.b64encode(picture('wheat', (400, 300))).decode()}"


def entities():
    corpus = entities_sample(TASKS).corpus
    votes, answers = corpus.votes, [[] for _ in range(TASKS)]
    for task, value in zip(votes.task, votes.value, strict=True):
        marked = ((each["text"], each["label"]) for each in json.loads(votes.label(value)))
        answers[task].append(spans(corpus.texts[task][0], *marked))
    return ready_config("named_entities"), [{"text": text} for (text,) in corpus.texts], answers


def objects():
    rng = random.Random(0)

    def drawn(task):
        real = [(10 + 3 * task, 15, 25, 30, "Cup"), (60, 55, 30, 25, "Plate")]
        seen = (each for each in real if each is real[0] or rng.random() < 0.7)
        return boxes(*((*(x + rng.uniform(-2, 2) for x in box), label) for *box, label in seen))

    return (
        BOXES,
        [{"image": IMAGE}] * TASKS,
        [[drawn(task) for _ in range(4)] for task in range(TASKS)],
    )


@pytest.mark.parametrize("kind", [entities, objects])
def test_a_team_finishes_and_a_manager_reviews_and_exports(
    admin, people, exported_encoder, tiny_senses, tmp_path, kind
):
    config, rows, answers = kind()
    project, task_ids = admin.new_project(rows, config)
    team = Team(
        admin, project, dict(zip(task_ids, answers, strict=True)), list(map(Worker, people)), 0.2
    )
    variables = {"DISSENT_ENCODER": exported_encoder, "DISSENT_SYNC_SECONDS": "2", **tiny_senses}
    dissent = Dissent(tmp_path / "home", admin, **variables)
    store = Home(Settings(home=dissent.home))
    with dissent.serving() as service:
        dissent.run("connect", project, "--budget", 20, *QUICK)
        team.finish(store, 240)
        status, _ = check_the_end(admin, store, project, team, 20, slack=team.collisions())
        assert team.extra_votes() >= 10 and status["model"]["version"]
        task = max(
            team.cast, key=lambda i: (len({len(x) for x in team.cast[i]}), len(team.cast[i]))
        )
        with browser.opened(service.url) as page:
            browser.open_dashboard(page, f"/projects/{project}/tasks/{task}", store.password())
            drawn = page.locator("#content polygon, #content .lane.on").count()
            assert drawn >= sum(map(len, team.cast[task]))
            browser.fits_every_width(page, f"{kind.__name__}-task")
            page.locator("input[name=reviewer]").fill("Ada")
            for choice in page.locator("select[name=part]").all()[1:]:
                choice.select_option("")
            page.locator("select[name=part]").first.select_option(index=0)
            page.get_by_role("button", name="Save these regions").click()
            page.get_by_text("Undo the decision").wait_for()
            page.goto(f"/projects/{project}/agreement")
            page.locator("#differences").wait_for()
            browser.fits_every_width(page, f"{kind.__name__}-agreement")
        dissent.run("export", project, "--format", "label-studio", "--out", tmp_path / "out.json")
        dissent.run("disconnect", project)
    again, ids = admin.new_project(json.loads((tmp_path / "out.json").read_text()), config)
    [annotation] = admin.task(again, ids[task_ids.index(task)])["annotations"]
    assert (len(ids), len(annotation["result"])) == (TASKS, 1)


def test_what_is_drawn_in_the_editor_is_read_as_it_was_meant(admin, people, manager):
    config = BOXES.replace(
        "</View>",
        ready_config("named_entities").partition("</Style>")[2].partition("<View")[0] + "</View>",
    )
    project, _ = admin.new_project([{"image": IMAGE, "text": "Rome is warm."}], config)
    with browser.logged_in(admin.url, people[0].email) as page:
        page.set_viewport_size({"width": 1300, "height": 1200})
        browser.start_labelling(page, project)
        page.locator(".lsf-label", has_text="Place").click()
        page.get_by_text("Rome is warm.").last.dblclick(position={"x": 12, "y": 10})
        page.locator(".lsf-label", has_text="Cup").click()
        page.locator(".konvajs-content").first.hover()  # It waits until the image is fitted.
        area = page.locator("img[alt=image]").first.bounding_box()
        for action, share in ((page.mouse.down, 0.25), (page.mouse.up, 0.75)):
            x, y = area["x"] + share * area["width"], area["y"] + share * area["height"]
            page.mouse.move(x, y, steps=5)
            action()
        browser.screenshot(page, "editor-regions")
        with page.expect_response(lambda response: "id=next_task" in response.url):
            page.get_by_role("button", name="Submit").first.click()
    manager.connect(project)
    manager.sync(project)
    run_here("export", project, "--out", manager.home.settings.home / "out.jsonl")
    rows = map(json.loads, (manager.home.settings.home / "out.jsonl").read_text().splitlines())
    found = {row["question"]: row["regions"] for row in rows}
    [span], [box] = found["entities"], found["objects"]
    assert [span[key] for key in ("start", "end", "text", "label")] == [0, 4, "Rome", "Place"]
    assert [box[key] for key in ("x", "y", "width", "height", "original_width")] == pytest.approx(
        [25, 25, 50, 50, 400], abs=2
    )
