"""Files of votes that a manager brings to the dashboard. Nothing of them is stored."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePath

from dissent.errors import DissentError
from dissent.files.dataset import read_questions
from dissent.files.how_read import account
from dissent.files.options import Need, ReadOptions
from dissent.files.shapes.sources import File, table_of
from dissent.reports.agreement import report_on_each
from dissent.reports.agreement_report import agreement_lines
from dissent.reports.source import from_file
from dissent.reports.views import whole
from dissent.reports.views.figures import Document
from dissent.vote_model.predictor import USUAL_PANEL

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 5, 200, 60


def _title(files: Sequence[File]) -> str:
    return PurePath(files[0][0]).name + f" and {len(files) - 1:,} more" * (len(files) > 1)


def looked_at(files: Sequence[File], options: ReadOptions) -> Document:
    """Return the first rows, and how the files were read with their agreement, or else why not."""
    found: Document = {"columns": [], "rows": [], "account": None, "refusal": None}
    try:
        table = table_of(files, _title(files), options)
        rows, cells = range(min(len(table.lines), SHOWN_ROWS)), table.cells[:SHOWN_COLUMNS]
        found["columns"] = table.header[:SHOWN_COLUMNS]
        found["rows"] = [[each[row][:SHOWN_CHARACTERS] for each in cells] for row in rows]
        questions = read_questions(table, options, Need.VOTES)
        report = report_on_each(list(map(from_file, questions)))
    except DissentError as error:
        return found | {"refusal": str(error)}
    return found | {
        "account": account([each.read for each in questions if each.read]),
        "read": report.read and asdict(report.read),
        "notices": list(dict.fromkeys(x for each in questions for x in each.notices)),
        "standings": {
            name: x.standing and x.standing.sentence for name, x in report.questions.items()
        },
        "lines": list(agreement_lines(report)),
    }


def reported(files: Sequence[File], options: ReadOptions, smallest_group: int) -> Document:
    """Return the views of `dissent report`."""
    questions = read_questions(table_of(files, _title(files), options), options, Need.DETAILS)
    return whole.of_file(
        list(map(from_file, questions)), _title(files), USUAL_PANEL, smallest_group
    )
