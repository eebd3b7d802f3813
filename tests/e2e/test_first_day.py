"""A manager's first day, in Chromium, without a terminal. The project's votes are simulated."""

import csv

from dissent.files.label_configs import ready_config
from dissent.studio import loading
from dissent.studio.client import Studio
from tests.support import browser
from tests.support.programs import Dissent

TABS = (
    "Overview",
    "Tasks",
    "Review",
    "Agreement",
    "Annotators",
    "Qualification",
    "Model",
    "Settings",
)


def go(page, tab):
    page.get_by_role("navigation", name="Project").get_by_role("link", name=tab).click()
    page.get_by_role("heading", name=tab, level=1).wait_for()


def look_at_every_page(page, name):
    for tab in TABS:
        go(page, tab)
        browser.fits_every_width(page, f"{name}-{tab.lower()}")
        unnamed = "[...document.querySelectorAll('input:not([type=hidden]), select')].filter(f => !f.labels.length && !f.ariaLabel).length"
        assert page.evaluate(unnamed) == 0


def connect(page, admin, project, **fields):
    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name="Connect a project").click()
    page.get_by_label("Project", exact=True).select_option(str(project))
    for label, value in fields.items():
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Preview the changes").click()
    assert "Add the ML backend" in page.locator("#preview").inner_text()
    if fields:
        page.get_by_role("button", name="Get a quote").click(timeout=180_000)
        assert "no limit" in page.locator("#quote").inner_text()
    assert admin.get("/api/ml/", project=project) == []
    browser.fits_every_width(page, "connect")
    page.get_by_role("button", name="Connect", exact=True).click()


def test_a_managers_first_day(admin, people, sample, exported_encoder, tmp_path):
    config = loading.label_config({"label": sample.corpus}, ready_config("sentiment"))
    studio = Studio(admin.url, admin.token)
    project = loading.load_project(studio, "Reviews", config, {"label": sample.corpus}, sample.test)
    empty, _ = admin.new_project(title="Nothing yet")
    dissent = Dissent(tmp_path / "home", admin, DISSENT_ENCODER=exported_encoder)
    with dissent.serving() as service, browser.opened(service.url, admin.url) as page:
        errors, password = [], dissent.run("password").stdout.strip()
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(error))
        assert password not in service.log.read_text()

        # Log in, by keyboard alone.
        page.goto("/")
        browser.fits_every_width(page, "login")
        page.keyboard.type(f"{password}\n")
        page.get_by_text("No project is connected yet").wait_for()

        # Connect. The pages fill by themselves.
        connect(page, admin, empty)
        page.get_by_text("Import tasks").wait_for()
        look_at_every_page(page, "empty")
        connect(page, admin, project, Budget="0")
        page.get_by_text("A rough guide").wait_for()
        page.get_by_role("link", name="Raise the budget").wait_for()
        dissent.status_when(project, lambda status: status["up_to_date"])
        page.reload()
        before = page.locator("#headline").inner_text()
        assert "260 tasks" in before
        look_at_every_page(page, "sample")
        assert (errors, page.refused) == ([], [])

        # Name the team, who have not started yet.
        go(page, "Annotators")
        for person in people[:3]:
            page.get_by_label("Add a Label Studio member").fill(person.email)
            page.get_by_role("button", name="Add to the roster").click()
            page.get_by_role("button", name=f"Pause {person.email}").wait_for()

        # Find the most controversial task that is open, and vote on it in Label Studio.
        go(page, "Tasks")
        page.get_by_label("Flag").select_option("none")
        page.get_by_label("Search").press("Enter")
        page.wait_for_url("**flag=none**")
        page.locator("table.tasks a").first.click()
        task = int(page.url.rpartition("/")[2])
        unvoted = [t["data"] for t in admin.tasks(project).values() if not t["annotations"]]
        shown = admin.task(project, task)["data"]["dissent_disagreement"]
        assert shown == max(data["dissent_disagreement"] for data in unvoted)
        page.locator("#words table").wait_for()
        watching = page.context.new_page()
        watching.goto(f"/projects/{project}")
        browser.log_in_without_a_page(page.context, admin.url, people[0].email)
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Open in Label Studio").click()
        editor = opened.value
        assert browser.ticked(editor) == 0
        editor.locator(".lsf-choices input").first.click()
        editor.locator("[name=dissent_why]").fill("It is <b>faint</b> praise.")
        with editor.expect_response(
            lambda r: r.request.method == "POST" and "/annotations" in r.url
        ):
            editor.get_by_role("button", name="Submit").first.click()
        editor.close()
        people[1].vote(task, "Positive")

        # Without a reload, the task shows its votes and agreement moves.
        page.get_by_text("It is <b>faint</b> praise.").wait_for()
        watching.locator("#headline", has_text="261 tasks").wait_for()
        watching.close()
        page.get_by_text("The budget is spent").wait_for()
        browser.fits_every_width(page, "sample-task")

        # Set a budget, and ask for a vote on that task, which then comes first.
        go(page, "Settings")
        page.get_by_label("Budget").fill("30")
        page.get_by_label("Budget").press("Enter")
        page.get_by_text("Saved.").wait_for()
        page.goto(f"/projects/{project}/tasks/{task}")
        page.get_by_role("button", name="Ask for another vote").click()
        page.get_by_text("A manager asked for another vote. It is open").wait_for()
        assert admin.task(project, task)["overlap"] == 3
        page.get_by_role("button", name="Undo").click()
        page.get_by_label("Your name").fill("The manager")
        page.get_by_role("button", name="Accept the consensus").click()
        page.get_by_text("A reviewer gave it its final label. It is closed").wait_for()

        # Export.
        go(page, "Settings")
        page.get_by_label("What").select_option("labels")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            rows = {int(row["task_id"]): row for row in csv.DictReader(file)}
        assert (len(rows), rows[task]["votes"], rows[task]["flag"]) == (261, "2", "settled")

        # And leave a project as it was found.
        page.goto(f"/projects/{empty}/settings")
        page.get_by_text("Disconnect this project").click()
        page.get_by_role("button", name="Disconnect").click()
        page.get_by_text("Nothing yet").wait_for(state="detached")
        assert admin.setup_of(empty)["backends"] == []
