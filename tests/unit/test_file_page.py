"""The dashboard's page on which a manager checks a file of votes."""

import html
import io
import threading

import pytest
from werkzeug.serving import make_server

from dissent.limits import LARGEST_UPLOAD
from tests.support import browser
from tests.support.files import CASES, VOTES, table
from tests.support.visitor import Visitor

MARKUP = '"><img src=x onerror=alert(1)>'


@pytest.fixture
def visitor(home):
    found = Visitor(home)
    found.log_in()
    return found


def send(visitor, files, **form):
    uploads = [(io.BytesIO(content), name) for name, content in files.items()]
    form |= {"file": uploads, "csrf_token": visitor.token("/files")}
    return visitor.client.post("/files", data=form)


def test_a_file_for_each_annotator_gives_a_report_and_nothing_is_kept(visitor, home):
    def kept():
        return {
            x: x.stat().st_size for x in home.settings.home.rglob("*") if ".sqlite" not in x.name
        }

    files = {x.name: x.read_bytes() for x in (CASES / "10-one-file-each-ls").iterdir()}
    before = kept()
    assert "Each file is one annotator" in send(visitor, files).text
    report = send(visitor, files, report="")
    assert "attachment" in report.headers["Content-Disposition"]
    assert "0.74" in report.text
    assert (kept(), home.connected_ids()) == (before, [])


def test_what_a_file_holds_stays_text(visitor):
    content = table("task,worker,label", ((t, who + MARKUP, x + MARKUP) for t, who, x, _ in VOTES))
    for form in ({}, {"report": ""}, {"label-column": MARKUP}):
        page = send(visitor, {f"{MARKUP[1:]}.csv": content.encode()}, **form).text
        assert "<img src=x" not in page
        assert "<img src=x" in html.unescape(page)


def test_bad_uploads_name_the_cause(visitor):
    assert "Choose a file first" in send(visitor, {}).text
    assert "is empty" in send(visitor, {"votes.csv": b""}).text
    assert send(visitor, {"votes.csv": bytes(LARGEST_UPLOAD + 10**6)}).status_code == 413


def test_a_manager_drops_a_file_corrects_its_columns_and_downloads_the_report(visitor, home):
    server = make_server("127.0.0.1", 0, visitor.app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        with browser.opened(f"http://127.0.0.1:{server.port}") as page:
            browser.open_dashboard(page, "/", home.password())
            page.locator("a[href$='/files']").first.click()
            page.set_input_files("input[type=file]", CASES / "23-two-column-key.csv")
            assert "“Tasks” doc, system" in page.get_by_role("alert").inner_text()
            browser.fits_every_width(page, "files-refused")
            page.get_by_label("Tasks", exact=True).fill("doc, system")
            page.get_by_role("button", name="Read it").click()
            page.get_by_text("How it was read").wait_for()
            assert "0.74" in page.locator(".lead").inner_text()
            browser.fits_every_width(page, "files-read")
            with page.expect_download() as download:
                page.get_by_role("button", name="Download the report").click()
            assert "doc / system" in download.value.path().read_text()
    finally:
        server.shutdown()
