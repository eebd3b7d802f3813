"""A real Chromium, logged in to Label Studio."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.accounts import PASSWORD


@contextmanager
def opened(url, *others):
    """Yield a page that can reach only the given servers. `page.refused` lists what else it tried."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed.")

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield _window(browser, url, *others)
        browser.close()


def another_window(page, url, *others):
    """Return a page that shares no login with the first."""
    return _window(page.context.browser, url, *others)


def _window(browser, url, *others):
    def only_local(route):
        # /heidi-tips makes the server itself fetch a file from outside.
        asked = route.request.url
        if asked.startswith((url, *others)) and "heidi-tips" not in asked:
            return route.continue_()
        page.refused.append(asked)
        return route.abort()

    context = browser.new_context(base_url=url, viewport={"width": 1300, "height": 700})
    context.set_default_timeout(90_000)
    context.route("**/*", only_local)
    page = context.new_page()
    page.refused = []
    return page


def log_in(page, email, password=PASSWORD):
    """Fill in Label Studio's login form."""
    page.fill("#email", email)
    page.fill("#password", password)
    page.click("button[type=submit]")


def open_dashboard(page, path, password):
    """Go to a page of the dashboard, by way of its login form."""
    page.goto(path)
    page.locator("input[type=password]").fill(password)
    page.locator("input[type=password]").press("Enter")
    page.wait_for_url(lambda url: "/login" not in url)


def log_in_without_a_page(context, url, email):
    """Closing a page just as the login sends it on can hang, and `close` has no time limit."""
    address = f"{url}/user/login/"
    context.request.get(address)
    [token] = [each["value"] for each in context.cookies(url) if each["name"] == "csrftoken"]
    form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": token}
    assert context.request.post(address, form=form, max_redirects=0).status == 302


@contextmanager
def logged_in(url, email, password=PASSWORD):
    with opened(url) as page:
        page.goto("/user/login/")
        log_in(page, email, password)
        yield page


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


def fits_every_width(page, name):
    """See that a page needs no sideways scrolling, and save it whole as `screenshot` would."""
    for device, width in (("phone", 375), ("desktop", 1300)):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, device)
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{device}.png", full_page=True)
