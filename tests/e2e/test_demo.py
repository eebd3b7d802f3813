"""`dissent demo`, as a new user sees it."""

import re
import sys
from pathlib import Path

from dissent.files.label_configs import ready_config
from tests.support import browser
from tests.support.programs import Dissent, wait_for


def printed_by(demo):
    """Return all that it says once it is ready, and from that its address, project and login."""
    wait_for(lambda: "Commands" in demo.log.read_text() or demo.poll() is not None, 600, 1)
    said = demo.log.read_text()
    assert "votes are simulated" in said
    pattern = r"Open +(\S+)/projects/(\d+)/data\s+Email +(\S+)\s+Password +(\S+)"
    return said, *re.search(pattern, said).groups()


def submit(page):
    """Vote on the task that is shown, and return the next."""
    page.locator(".lsf-choices input").first.click()
    with page.expect_response(lambda response: "id=next_task" in response.url) as served:
        page.get_by_role("button", name="Submit").first.click()
    task = served.value.json()
    page.get_by_text(task["data"]["text"]).last.wait_for()
    return task["id"]


def test_without_redis_two_people_label_the_demos_ranked_tasks_at_once(
    studio_program, sharing_exports, tmp_path
):
    sharing_exports(tmp_path / "home/demo")
    dissent = Dissent(
        tmp_path / "home",
        DISSENT_LABEL_STUDIO_BIN=str(studio_program),
        PATH=str(Path(sys.executable).parent),
    )
    with dissent.started("demo", "--port", 0, "--label-studio-port", 0) as demo:
        said, url, project, email, password = printed_by(demo)
        everything = dissent.json("status")
        [status] = everything["projects"]
        assert "no Redis" in everything["service"]["runner"]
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
            first = browser.start_labelling(page, project)
            assert (first["data"]["dissent_flag"], browser.ticked(page)) == ("needs_more", 0)
            browser.screenshot(page, "labelling")

            other = browser.another_window(page, url)
            other.goto("/user/login/")
            browser.log_in(other, re.search(r"A colleague +(\S+),", said)[1], password)
            held = [first["id"], browser.start_labelling(other, project)["id"]]
            for turn in range(6):
                assert held[0] != held[1]
                held[turn % 2] = submit((page, other)[turn % 2])
            browser.screenshot(other, "colleague")
        votes = status["votes"] + 6
        wait_for(lambda: dissent.json("status")["projects"][0]["votes"] == votes)
        roster = dissent.json("status")["projects"][0]["roster"]["people"]
        assert [person["on_roster"] for person in roster] == [True, True]


def test_a_ready_config_and_the_tabs_work_before_there_is_any_model(admin, people, tmp_path):
    name = "offensiveness"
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
