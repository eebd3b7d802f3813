"""`dissent demo`, as a new user sees it."""

import re

import pytest

from dissent.files.label_configs import ready_config
from tests.support import browser
from tests.support.programs import Dissent, wait_for


def test_the_demo_prints_a_login_that_leads_to_ranked_and_flagged_tasks(studio_program, tmp_path):
    dissent = Dissent(tmp_path / "home", DISSENT_LABEL_STUDIO_BIN=str(studio_program))
    with dissent.started("demo", "--port", 0, "--label-studio-port", 0) as demo:
        wait_for(lambda: "Commands" in demo.log.read_text() or demo.poll() is not None, 600, 1)
        said = demo.log.read_text()
        assert "votes are simulated" in said
        url, project, email, password = re.search(
            r"Open +(\S+)/projects/(\d+)/data\s+Email +(\S+)\s+Password +(\S+)", said
        ).groups()
        [status] = dissent.json("status")["projects"]
        assert "simulated" in status["title"]
        assert status["model"]["card"]["signal"]
        assert status["flags"]["needs_more"] == status["extra_votes"]["open"] > 0

        with browser.logged_in(url, email, password) as page:
            page.goto(f"/projects/{project}/data")
            page.get_by_text("Tasks: 360 / 360").wait_for()
            browser.screenshot(page, "most-controversial")
            page.get_by_text("Needs more annotators").click()
            page.get_by_text(f"Tasks: {status['flags']['needs_more']} / 360").wait_for()
            browser.screenshot(page, "needs-more")
            assert browser.start_labelling(page, project)["data"]["dissent_flag"] == "needs_more"
            assert browser.ticked(page) == 0
            browser.screenshot(page, "labelling")


@pytest.mark.parametrize("name", ["sentiment", "offensiveness"])
def test_a_ready_config_and_the_tabs_work_before_there_is_any_model(admin, people, tmp_path, name):
    project, _ = admin.new_project(["The tea was adequate."], ready_config(name))
    dissent = Dissent(tmp_path / "home", admin)
    with dissent.serving(), browser.logged_in(admin.url, people[0].email) as page:
        dissent.run("connect", project)
        dissent.run("sync", project)
        page.goto(f"/projects/{project}/data")
        page.get_by_text("Tasks: 1 / 1").wait_for()
        page.get_by_text("Needs more annotators").click()
        page.get_by_text("Tasks: 0 / 1").wait_for()
        page.get_by_text("No tasks found").wait_for()
        browser.screenshot(page, f"{name}-empty-tab")
        browser.start_labelling(page, project)
        assert browser.ticked(page) == 0
        assert not page.locator("input[name=dissent_disagreement]").is_visible()
        browser.screenshot(page, f"{name}-no-model")
