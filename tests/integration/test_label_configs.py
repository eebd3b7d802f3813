"""Each ready voting config, from a plain import and the real editor through to flags."""

import re
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

import dissent
from dissent.choices import Bundled
from dissent.demo.project import bundled
from dissent.files.label_configs import ready_config
from dissent.studio import loading
from dissent.studio.preannotation import preannotation
from tests.support import browser
from tests.support.programs import ROOT
from tests.support.stored import read_question

# The level, the keys that an annotator presses, the label that they give, and another answer.
CONFIGS = {
    "offensiveness": ("ordinal", "2", "2", {"choices": ["5"]}),
    "social_norm": ("ordinal", "4", "4", {"choices": ["1"]}),
    "dilemma": ("nominal", "2", "B", {"choices": ["A"]}),
    "sentiment": ("nominal", "3", "Mixed", {"choices": ["Positive"]}),
    "politeness": ("ordinal", "d", "23", {"choices": ["2"]}),
    "multi_select": ("nominal", "15", '["Joy", "Surprise"]', {"choices": ["None of these"]}),
}
TESTED_ELSEWHERE = (
    "llm_evaluation",
    "image_classification",
    "audio_classification",
    "named_entities",
)
"""See test_questions.py, test_media.py and test_regions.py."""


@pytest.fixture(scope="module")
def page(admin, people):
    with browser.logged_in(admin.url, people[0].email) as opened:
        yield opened


def test_every_config_is_tested_and_has_the_documented_snippet():
    names = {path.stem for path in (ROOT / "label_configs").glob("*.xml")}
    assert names == {*CONFIGS, *TESTED_ELSEWHERE, "profile_survey"}
    snippet = re.search(r"```xml\n(.*?)```", (ROOT / "docs/labelling.md").read_text(), re.S)[1]
    # For regions the badge is a distance, and its heading says so.
    wanted = {line.strip() for line in snippet.splitlines() if "Predicted share" not in line}
    for name in (*CONFIGS, *TESTED_ELSEWHERE):
        config = ready_config(name)
        views = [view.get("className") for view in fromstring(config)][-2:]
        assert views == ["dissent-badge", "dissent-why"]
        lines = re.sub(r'toName="\w+"', 'toName="text"', config).splitlines()
        assert wanted <= {line.strip() for line in lines}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_ready_config_runs_through_the_loop(admin, people, manager, page, name):
    level, keys, label, other = CONFIGS[name]
    question = read_question(ready_config(name))
    assert (question.scale.level, question.scale.multiple) == (level, name == "multi_select")
    assert question.fields == (("text_a", "text_b") if name == "dilemma" else ("text",))
    rows = [{field: f"Case {n}, {field}." for field in question.fields} for n in range(12)]
    project, (first, untouched) = admin.new_project(rows[:2], ready_config(name))
    # Twelve texts are too few for a model that reads them, so the badge's number is given.
    badge = preannotation(question, "dissent-v1", 0.69, 0.31)
    admin.call("POST", "/api/predictions/", badge | {"task": first})
    admin.call("PATCH", f"/api/projects/{project}/", {"model_version": "dissent-v1"})

    assert browser.start_labelling(page, project)["id"] == first
    number = page.locator("input[name=dissent_disagreement]")
    number.wait_for()
    page.keyboard.type({"multi_select": "7890", "politeness": "zxcv"}.get(name, "67890"))
    assert browser.ticked(page) == 0  # No choice has those keys.
    page.keyboard.type(keys)
    if name == "multi_select":
        page.keyboard.type("6")
        page.get_by_role("button", name="Submit").first.click()
        page.get_by_role("button", name="OK").click()
        assert admin.task(project, first)["annotations"] == []
        page.get_by_text("None of these", exact=False).first.click()
    page.click("input[name=dissent_why]")
    page.keyboard.type("1 or 3")
    assert (number.input_value(), number.is_disabled()) == ("0.31", True)
    browser.screenshot(page, f"config-{name}")
    with page.expect_response(lambda response: "id=next_task" in response.url):
        page.get_by_role("button", name="Submit").first.click()
    number.wait_for(state="hidden")  # The next task has no prediction.
    page.goto("about:blank")

    [saved] = admin.task(project, first)["annotations"]
    results = {result["from_name"]: result for result in saved["result"]}
    assert results["dissent_why"]["value"] == {"text": ["1 or 3"]}
    same = results[question.control]
    voted = [{"completed_by": people[1].id, "result": [same], "ground_truth": False}]
    others = admin.add_tasks(project, [{"data": row, "annotations": voted} for row in rows[2:]])
    people[1].vote(first, [same | {"value": other}])

    manager.connect(project, budget=1)
    status = manager.sync(project)
    votes = manager.votes(project)
    assert len(votes) == 12
    assert {(first, people[0].id, label), (others[0], people[1].id, label)} <= votes
    assert status["model"]["version"] == "dissent-v1"
    tasks = admin.tasks(project)
    assert tasks[first]["data"]["dissent_flag"] == "needs_more"
    assert not tasks[untouched]["data"].get("dissent_flag")
    assert (status["extra_votes"]["open"], tasks[first]["is_labeled"]) == (1, False)
    assert people[2].next_task(project) == first


@pytest.mark.parametrize("name", [Bundled.LLM, Bundled.ENTITIES])
def test_a_demos_votes_come_back_whole_from_its_ready_config(manager, name):
    shown = bundled(name, manager.home)
    corpora = {x.question: x.corpus.of_tasks(np.arange(len(x.test)) < 12) for x in shown.questions}
    config, none_open = ready_config(shown.config), np.zeros(12, dtype=bool)
    project = loading.load_project(manager.studio, shown.title, config, corpora, none_open)
    manager.connect(project, advise_only=True)
    manager.quick_pass(project)
    found = dissent.agreement(dissent.Project(project)).questions
    assert {x: each.votes for x, each in found.items()} == {
        x: len(corpus.votes) for x, corpus in corpora.items()
    }
