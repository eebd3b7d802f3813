"""The annotation tools whose files are known by their columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce

from dissent.files.columns import column_key
from dissent.files.options import ReadOptions
from dissent.files.plausible import could_be_labels
from dissent.files.shapes import dialects
from dissent.files.shapes.reshaping import ANNOTATOR, split_at
from dissent.files.table import Column, Table

Rejected = dict[str, dict[str, str]]
"""For a column's key, the values that mark work that is not to count, each with its name."""


@dataclass(frozen=True)
class Tool:
    """Patterns match a whole column name, in any case. Of several, the first that matches counts.

    Attributes:
        marks: Each matches a column of its files.
        answers: Matches the columns that may be questions. Without it, the reader looks for them.
        content: Matches the tasks' own columns. They tell tasks apart where no `task` matches.
        joiner: What joins the labels of a multi-select.
        reshape: Brings its files to a row for each annotation, where they have another shape.
    """

    name: str
    marks: tuple[str, ...]
    task: tuple[str, ...] = ()
    annotator: tuple[str, ...] = (ANNOTATOR,)
    answers: str | None = None
    content: str | None = None
    rejected: Rejected = field(default_factory=dict)
    joiner: str | None = None
    reshape: Callable[[Table, ReadOptions], Table] = lambda table, _: table
    day_first: bool | None = None


def _each(*values: str) -> dict[str, str]:
    return {value: value for value in values}


_REJECTED = {
    "assignmentstatus": _each("rejected", "skipped", "expired", "active"),
    "tainted": {"true": "tainted", "1": "tainted"},
}
"""MTurk's, Toloka's and Appen's. They mean the same in a file that was cut down from those."""
TOOLS = (
    Tool(
        "an MTurk batch",
        marks=("WorkerId", r"Answer\..+"),
        task=("HITId / item", "HITId"),
        annotator=("WorkerId",),
        answers=r"Answer\..+",
        content=r"Input\..+",
        joiner="|",
        reshape=dialects.mturk,
    ),
    Tool(
        "a Toloka pool",
        marks=("INPUT:.+", "OUTPUT:.+"),
        task=("ASSIGNMENT:task_id",),
        annotator=("ASSIGNMENT:(worker|user)_id",),
        answers="OUTPUT:.+",
        content="INPUT:.+",
        reshape=dialects.toloka,
    ),
    Tool(
        "an Appen (CrowdFlower) report",
        marks=("_unit_id", "_worker_id|_trusted_judgments"),
        task=("_unit_id",),
        annotator=("_worker_id",),
        joiner="\n",
        reshape=dialects.appen,
        day_first=False,
    ),
    Tool(
        "a Qualtrics survey",
        marks=("Response ?Id", "Start ?Date|Finished|Progress|RecordedDate"),
        task=("column",),
        annotator=("Response ?Id",),
        answers="label",
        rejected={
            "status": dict.fromkeys(("1", "17", "surveypreview", "offlinesurveypreview"), "preview")
            | dict.fromkeys(("2", "surveytest"), "test")
            | dict.fromkeys(("8", "9", "12", "spam", "previewspam", "importedspam"), "spam")
        },
        reshape=dialects.qualtrics,
    ),
    Tool(
        "a Prodigy data set",
        marks=("_input_hash|_task_hash", "answer"),
        annotator=("_annotator_id", "_session_id"),
        reshape=dialects.prodigy,
    ),
    Tool(
        "Argilla's records",
        marks=(r".+\.responses\.users|responses", r".+\.responses|fields"),
        task=("id", "task"),
        rejected={"responsestatus": _each("discarded", "draft")},
        reshape=dialects.argilla,
    ),
    Tool(
        "Potato's output",
        marks=(
            ".+:::.+|label_annotations|instance_id",
            ".+:::.+|label_annotations|user_id",
            r".+:::.+|label_annotations|[^_].*\.\D.*",
        ),
        task=("instance_id", "id"),
        annotator=("user", "user_id"),
        content="displayed_text",
        reshape=dialects.potato,
    ),
    Tool(
        "a doccano export",
        marks=("id", "text|data", "label|entities|cats", "(?-i:Comments)"),
        task=("id",),
        annotator=(),
        answers="label|entities|cats",
        content="text|data",
        joiner="#",
        reshape=dialects.doccano,
    ),
)


def _matching(table: Table, *patterns: str) -> list[str]:
    """Return the columns that the first fitting pattern matches."""
    found = ([x for x in table.header if re.fullmatch(each, x.strip(), re.I)] for each in patterns)
    return next(filter(None, found), [])


def as_its_tool_means(table: Table, options: ReadOptions) -> Table:
    """Give a known tool's table its columns' roles, and leave out rejected work."""
    tool = next((x for x in TOOLS if all(_matching(table, mark) for mark in x.marks)), None)
    if table.layout or table.uses:
        return table
    if tool is None:
        return _without_rejected(table, _REJECTED, options)
    table = _without_rejected(tool.reshape(table, options), _REJECTED | tool.rejected, options)
    content = _matching(table, tool.content) if tool.content else []
    task = table.roles.get("task_column") or _first(table, tool.task)
    if content and not task:
        task = " / ".join(content)
        key = reduce(Column.beside, [table.column(name) for name in content])
        table = table.having({task: key}) if content[1:] else table
    answers = table.roles.get("label_columns") or _questions(table, tool)
    if tool.joiner:
        for name in (*answers, *options.label_columns):
            table = split_at(table, table.resolve(name), tool.joiner)
    roles = {
        "task_column": task,
        "annotator_column": _first(table, tool.annotator),
        "label_columns": tuple(answers),
        "text_columns": tuple(_shown(table, content)),
        "day_first": tool.day_first,
    }
    given = {name: x for name, x in roles.items() if x or x is False}
    return replace(table.read_as(tool.name), roles=given | table.roles)


def _first(table: Table, patterns: tuple[str, ...]) -> str | None:
    return next(iter(_matching(table, *patterns)), None)


def _without_rejected(table: Table, rejected: Rejected, options: ReadOptions) -> Table:
    for key, causes in ({} if options.keep_rejected else rejected).items():
        for cause in dict.fromkeys(causes.values()) if (name := table.find([key])) else ():
            marks = {mark for mark, own in causes.items() if own == cause}
            said = table.column(name or "").mapped(column_key).holds(marks.__contains__)
            table = table.leaving_out(said, cause)
    hint = "To count rejected, tainted or ignored work, pass --keep-rejected."
    return table.read_as("", hint) if table.ignored else table


def _questions(table: Table, tool: Tool) -> list[str]:
    """Return the answers that are no remarks. If all are free text, the reader says so."""
    names = _matching(table, tool.answers) if tool.answers else []
    return [name for name in names if could_be_labels(table, name)] or names[:1]


def _shown(table: Table, content: list[str]) -> list[str]:
    """Return those of the tasks' own columns that hold words or an address, and not just a code."""
    return [
        x
        for x in content
        if any(
            re.search(r"\S\s+\S|://|\.\w{3,4}$|[^\x00-\u2e7f]", cell)
            for cell in table.column(x).values[:20]
        )
    ]
