"""A real Chromium, logged in to Label Studio."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.accounts import PASSWORD


@contextmanager
def logged_in(url, email, password=PASSWORD):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed.")

    def only_local(route):
        # /heidi-tips makes the server itself fetch a file from outside.
        allowed = route.request.url.startswith(url) and "heidi-tips" not in route.request.url
        return route.continue_() if allowed else route.abort()

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        page = browser.new_page(base_url=url, viewport={"width": 1300, "height": 700})
        page.set_default_timeout(90_000)
        page.route("**/*", only_local)
        page.goto("/user/login/")
        page.fill("#email", email)
        page.fill("#password", password)
        page.click("button[type=submit]")
        yield page
        browser.close()


def start_labelling(page, project):
    """Press "Label All Tasks", and return the task that is served."""
    page.goto(f"/projects/{project}/data")
    with page.expect_response(lambda response: "id=next_task" in response.url) as served:
        page.get_by_text("Label All Tasks").click()
    page.get_by_role("button", name="Submit").first.wait_for()
    return served.value.json()


def ticked(page):
    page.locator(".lsf-choices input").first.wait_for(state="attached")
    return page.locator(".lsf-choices input:checked").count()


def screenshot(page, name):
    """Save a picture, if TEST_SCREENSHOTS names a folder."""
    if folder := os.environ.get("TEST_SCREENSHOTS"):
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder) / f"{name}.png")
