"""The page on which a manager checks files of votes, and gets their report. It keeps nothing."""

import io
import re
import threading

from flask import Blueprint, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ServiceUnavailable

from dissent.choices import Level, Structure
from dissent.errors import DissentError
from dissent.files.options import ReadOptions, split_names
from dissent.jobs.dashboard import file_report, look_at_files
from dissent.limits import LARGEST_UPLOAD
from dissent.web import site

routes = Blueprint("files", __name__)
_reading = threading.Semaphore(2)
FIELDS = {
    "task-column": "Tasks",
    "annotator-column": "Annotators",
    "label-column": "Labels",
    "annotator-columns": "A column for each annotator",
    "count-columns": "A count for each label",
    "ignore-column": "Columns to ignore",
    "exclude": "Annotators to leave out",
    "labels": "Every label, in order",
    "missing": "Stands for no vote",
    "label-separator": "Joins several labels",
    "level": "Level",
    "kind": "Kind of answer",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "blank-is-no-vote": "Blank is no vote in",
    "annotators-in-rows": "Rows are annotators",
    "no-header": "There is no header",
    "keep-rejected": "Count rejected work",
    "day-first": "Dates have the day first",
    "month-first": "Dates have the month first",
}
"""What the form calls each option of the commands."""


def _options() -> ReadOptions:
    form = request.form

    def one(name: str) -> str | None:
        return form.get(name, "").strip() or None

    def many(name: str) -> tuple[str, ...]:
        return split_names(" ".join(form.get(name, "").splitlines()))

    level, kind = one("level"), one("kind")
    if (
        level not in (None, *Level)
        or kind not in (None, *Structure)
        or one("decimal") not in (None, ".", ",")
    ):
        raise DissentError("Reload the page.")
    return ReadOptions(
        level=Level(level) if level else None,
        kind=Structure(kind) if kind else None,
        task_column=next(iter(many("task-column")), None),
        more_task_columns=many("task-column")[1:],
        annotator_column=one("annotator-column"),
        label_columns=many("label-column"),
        annotator_columns=many("annotator-columns"),
        count_columns=many("count-columns"),
        ignore_columns=many("ignore-column"),
        exclude=many("exclude"),
        labels=many("labels"),
        missing=many("missing"),
        blank_is_no_vote=many("blank-is-no-vote"),
        label_separator=one("label-separator"),
        encoding=one("encoding"),
        sheet=one("sheet"),
        decimal=one("decimal"),
        annotators_in_rows="annotators-in-rows" in form,
        header="no-header" not in form,
        keep_rejected="keep-rejected" in form,
        day_first="day-first" in form or (False if "month-first" in form else None),
    )


def in_fields(message: str) -> str:
    """Return a reader's message with the form's fields for the options that it names."""
    message = re.sub(r"(--([a-z-]+) \S+) --\2 ", r"\1, ", message)  # A field takes several.
    message = re.sub(r"\bpass (?=--)", "use ", re.sub(r"\bPass (?=--)", "Use ", message))
    return re.sub(
        r"--([a-z-]+)", lambda m: f"“{FIELDS[m[1]]}”" if m[1] in FIELDS else m[0], message
    )


@routes.route("/files", methods=["GET", "POST"])
def files() -> ResponseReturnValue:
    """Show how files are read, or send their report."""
    found = None
    given = [(x.filename[-200:], x.read()) for x in request.files.getlist("file") if x.filename]
    if given and not _reading.acquire(blocking=False):
        raise ServiceUnavailable("Other files are being read. Try again in a moment.")
    try:
        if given and "report" in request.form:
            page = io.BytesIO(file_report(site.current().home, given, _options()))
            return send_file(page, "text/html", as_attachment=True, download_name="report.html")
        if request.method == "POST" and not given:
            raise DissentError("Choose a file first.")
        found = look_at_files(given, _options()) if given else None
    except DissentError as error:
        found = {"columns": [], "rows": [], "account": None, "refusal": str(error)}
    finally:
        if given:
            _reading.release()
    shown = {"fields": FIELDS, "in_fields": in_fields, "megabytes": LARGEST_UPLOAD // 10**6}
    page_of = site.page(
        "files", "Check a file of votes", None, found=found, form=request.form, **shown
    )
    return page_of, 422 if found and found["refusal"] else 200
