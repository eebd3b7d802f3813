"""The plugin in the real editor. Only Enterprise loads plugins, so a stand-in does that here."""

import json
import re
from xml.etree.ElementTree import fromstring, tostring

import pytest
from playwright.sync_api import expect

from dissent.files.label_configs import ready_config
from dissent.studio.preannotation import preannotation
from dissent.vote_model.predictor import HIGH_FROM, MEDIUM_FROM
from tests.support import browser
from tests.support.accounts import CONFIG, choice
from tests.support.programs import ROOT
from tests.support.stored import read_question

PLUGIN = ROOT / "plugin"
SOURCE, VIEW = ((PLUGIN / name).read_text() for name in ("plugin.js", "view.xml"))
EXAMPLE = json.loads((PLUGIN / "data.json").read_text())
HIGH = "Predicted controversy: high"
REQUIRED = "A short reason is required."
# As Enterprise documents it: the plugin runs for each annotation that is displayed, and what it
# subscribed to is dropped with that annotation. The events are the editor's own.
STAND_IN = """source => {
  const [editor] = LabelStudio.instances;
  const plugin = new (async () => {}).constructor("LSI", source);
  let handlers = [];
  const LSI = {
    get task() { return { id: Htx.task.id, data: Htx.task.dataObj }; },
    get dataObj() { return this.task.data; },
    get annotation() { return Htx.annotationStore.selected; },
    on(event, handler) { handlers.push([event, handler]); editor.on(event, handler); },
  };
  window.runPlugin = async () => {
    for (const handler of handlers.splice(0)) editor.off(...handler);
    await plugin(LSI);
    window.pluginRanOn = LSI.task.id;
  };
  editor.on("selectAnnotation", () => { runPlugin(); });
  return runPlugin();
}"""


def predicted(number, version="dissent-v1"):
    return preannotation(read_question(VIEW), version, 0.5, number)


def task(*predictions, **data):
    return {"data": {"text": "Well, that was brave.", **data}, "predictions": list(predictions)}


class Screen:
    """One annotator's labelling screen, with the plugin loaded."""

    def __init__(self, page, admin):
        self.page, self.admin = page, admin
        self.note = page.locator(".dissent-note")
        self.reason = page.locator("input[name=dissent_why]")

    def load(self, tasks, config=VIEW):
        self.project, ids = self.admin.new_project(tasks, config)
        if any(row.get("predictions") for row in tasks):
            path = f"/api/projects/{self.project}/"
            self.admin.call("PATCH", path, {"model_version": "dissent-v1"})
        return ids

    def stream(self):
        browser.start_labelling(self.page, self.project)
        self.page.evaluate(STAND_IN, SOURCE)

    def quick_view(self):
        # Opened by its address, a task reaches the editor without its predictions at times.
        self.page.goto(f"/projects/{self.project}/data")
        self.page.get_by_text("Well, that was brave.").click()
        self.page.locator(".lsf-choices").wait_for()
        self.page.evaluate(STAND_IN, SOURCE)

    def shows(self, task_id):
        """Wait for a task, and return the plugin's note on it."""
        ready = "id => window.pluginRanOn === id && !Htx.isLoading && !Htx.isSubmitting"
        self.page.wait_for_function(ready, arg=task_id)
        self.page.locator(".lsf-choices").wait_for()
        assert self.note.count() <= 1
        return " ".join(" ".join(self.note.all_inner_texts()).split())

    def press(self, button):
        self.page.get_by_role("button").filter(has_text=button).first.click()

    def saves(self, button="Submit"):
        def is_save(response):
            return "/annotations" in response.url and response.request.method != "GET"

        with self.page.expect_response(is_save) as reply:
            self.press(button)
        assert reply.value.ok

    def is_refused(self, button="Submit"):
        self.press(button)
        dialog = self.page.get_by_role("dialog").filter(has_text="Please give a short reason")
        dialog.wait_for()
        browser.screenshot(self.page, "plugin-refused")
        # While it zooms in, its button moves from under a click.
        self.page.locator(".ant-modal.ant-zoom").wait_for(state="detached")
        dialog.get_by_role("button", name="OK").click()
        dialog.wait_for(state="detached")

    def stored(self, task_id):
        return [
            "skipped"
            if annotation["was_cancelled"]
            else {
                result["from_name"]: next(iter(result["value"].values()))
                for result in annotation["result"]
                if result["from_name"] != "dissent_disagreement"
            }
            for annotation in self.admin.task(self.project, task_id)["annotations"]
        ]


@pytest.fixture(scope="module")
def page(admin, people):
    with browser.logged_in(admin.url, people[0].email) as opened:
        yield opened


@pytest.fixture
def screen(page, admin):
    errors = []

    def record(error):
        errors.append(error.stack)

    page.on("pageerror", record)
    yield Screen(page, admin)
    page.remove_listener("pageerror", record)
    assert [stack for stack in errors if "eval at" in stack] == []  # The plugin's own.


def test_the_folder_is_a_plugin_that_keeps_to_itself():
    [entry] = json.loads((PLUGIN / "manifest.json").read_text())
    assert set(entry) == {"title", "description", "path", "private"}
    assert (PLUGIN / entry["path"] / "plugin.js").is_file()
    assert ready_config("offensiveness") == VIEW
    assert not re.search(r"HTML|fetch|XMLHttp|\bimport\b|https?:", SOURCE)
    assert [float(n) for n in re.findall(r"from: ([\d.]+)", SOURCE)] == [HIGH_FROM, MEDIUM_FROM, 0]


def test_a_vote_on_a_contested_task_is_stored_only_with_a_reason(screen, page):
    first, second, third, calm = screen.load([*[task(predicted(0.42))] * 3, task(predicted(0.04))])
    screen.stream()
    share = "About 42% of annotators are expected to differ from the majority."
    assert screen.shows(first) == f"{HIGH} {share} {REQUIRED}"
    page.evaluate("runPlugin()")
    assert screen.shows(first) == f"{HIGH} {share} {REQUIRED}"
    expect(page.locator(".dissent-badge")).to_be_hidden()
    expect(page.get_by_text("(optional)")).to_be_hidden()
    assert browser.ticked(page) == 0
    browser.screenshot(page, "plugin-high")

    page.keyboard.press("4")
    screen.is_refused()
    screen.reason.fill("   ")
    screen.is_refused()
    assert screen.stored(first) == []
    screen.reason.fill("<b>Sarcasm</b>")
    screen.saves()
    assert screen.stored(first) == [{"offensiveness": ["4"], "dissent_why": ["<b>Sarcasm</b>"]}]

    screen.shows(second)
    screen.saves("Skip")
    assert screen.stored(second) == ["skipped"]

    screen.shows(third)
    page.keyboard.press("2")
    screen.reason.fill("Teasing")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    assert screen.shows(calm).startswith("Predicted controversy: low About 4%")
    assert screen.stored(third) == [{"offensiveness": ["2"], "dissent_why": ["Teasing"]}]
    expect(page.get_by_text("(optional)")).to_be_visible()
    browser.screenshot(page, "plugin-low")
    page.keyboard.press("1")
    screen.saves()
    assert screen.stored(calm) == [{"offensiveness": ["1"]}]
    expect(screen.note).to_have_count(0)


def test_what_is_shown_and_demanded_follows_the_prediction_before_the_data(screen, page):
    loud = {"dissent_disagreement": 0.6, "dissent_flag": "contested"}
    cases = [
        (task(predicted(0.09), dissent_disagreement=0.6), "low", False),
        (task(predicted(0.1)), "medium", False),
        (task(predicted(0.24), dissent_flag="needs_more"), "medium", False),
        (task(predicted(0.25), dissent_disagreement=0), "high", True),
        (task(predicted(0), dissent_flag="contested"), "low", True),
        (task(predicted(None), **loud), None, False),  # An audit task.
        (EXAMPLE, "high", True),
        (task(dissent_disagreement="0.15"), "medium", False),
        (task(dissent_disagreement="", dissent_flag="contested"), None, True),
        (task(dissent_disagreement="<b>0.9</b>"), None, False),
    ]
    ids = screen.load([row for row, _, _ in cases])
    screen.stream()
    for task_id, (row, level, demands) in zip(ids, cases, strict=True):
        note = screen.shows(task_id)
        assert re.findall(r"controversy: (\w+)", note) == ([level] if level else []), row
        assert (REQUIRED in note, bool(note)) == (demands, bool(level or demands)), row
        page.keyboard.press("1")
        if demands:
            screen.is_refused()
            screen.reason.fill("Tone")
        screen.saves()


def test_an_update_follows_the_same_rule_and_other_predictions_are_ignored(screen, page, people):
    other = {"model_version": "other", "result": choice("5", "offensiveness")}
    [voted] = screen.load([task(predicted(0.05, "dissent-v2"), predicted(0.3), other)])
    people[0].vote(voted, choice("2", "offensiveness"))
    screen.quick_view()
    screen.note.wait_for()  # The editor may first draw the row's copy, which has no predictions.
    assert screen.shows(voted).startswith(f"{HIGH} About 30%")
    page.keyboard.press("3")
    screen.is_refused("Update")
    assert screen.stored(voted) == [{"offensiveness": ["2"]}]
    screen.reason.fill("On second thought")
    screen.saves("Update")
    assert screen.stored(voted) == [{"offensiveness": ["3"], "dissent_why": ["On second thought"]}]
    browser.screenshot(page, "plugin-updated")


@pytest.mark.parametrize("field", ["absent", "hidden"])
def test_nobody_is_trapped_without_a_reason_field(screen, page, field):
    root = fromstring(CONFIG)
    if field == "hidden":
        why = fromstring(VIEW)[-1]
        why.set("style", "display: none")
        root.append(why)
    [only] = screen.load([EXAMPLE], tostring(root, encoding="unicode"))
    screen.stream()
    note = screen.shows(only)
    assert (HIGH in note, REQUIRED in note) == (True, False)
    browser.screenshot(page, f"plugin-field-{field}")
    page.keyboard.press("2")
    screen.saves()
    assert screen.stored(only) == [{"label": ["Positive"]}]
