"""What is peculiar to the shape of each tool's files. `tools` has the rest."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dissent.domain.scale import NOTHING
from dissent.errors import DissentError
from dissent.files.columns import column_key
from dissent.files.formats import as_text
from dissent.files.labels import label_key
from dissent.files.options import ReadOptions
from dissent.files.plausible import could_be_labels
from dissent.files.questions import likely_questions
from dissent.files.shapes.reshaping import (
    ANNOTATOR,
    LABEL,
    by_person,
    first_value,
    grouped,
    item_by_item,
    one_hot,
    opened,
    ticks_in,
    values_of,
)
from dissent.files.structured import parsed, structure_in
from dissent.files.table import Table

_QUALTRICS_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|response(id|type|set)"
    r"|recipient.*|external.*|location.*|distributionchannel|userlanguage|.*(click|pagesubmit|clickcount)"
)
_MANUAL = ("ner_manual", "spans_manual", "image_manual", "audio_manual", "relations")


def _opened_fully(table: Table, name: str) -> Table:
    """Open objects, and the objects in those, into columns such as `name.a.b`."""
    if not isinstance(first_value(table, name), dict):
        return table
    found = opened(table, name, f"{name}.")
    for inner in [each for each in found.header if each not in table.header]:
        found = _opened_fully(found, inner)
    return found


def _with_ticks_folded(table: Table, names: list[str], mark: str) -> tuple[Table, list[str]]:
    """Fold each group of columns of ticks into one. Return what then stands for the names."""
    for question, labels in grouped(names, mark).items():
        ticks = {x: name for x, name in labels.items() if ticks_in(table.column(name)) is not None}
        if ticks and (len(ticks) > 1 or mark != "." or len(labels) > 1):
            table = one_hot(table, question, ticks)
            names = [*(x for x in names if x not in (question, *ticks.values())), question]
    return table, names


def mturk(table: Table, options: ReadOptions) -> Table:
    """Forms may send JSON, a column for each radio button, and several items in a HIT."""
    if packed := table.find(["answertaskanswers"]):
        first = table.column(packed).mapped(lambda x: as_text(next(iter(parsed(x) or [{}]))))
        table = _opened_fully(table.without([packed]).having({"Answer": first}), "Answer")
    answers = [name for name in table.header if name.lower().startswith("answer.")]
    buttons = [name for name in answers if name.count(".") > 1 and not name.lower().endswith(".on")]
    table = _with_ticks_folded(table, buttons, ".")[0]
    boxes = {name[7:-3]: name for name in answers if name.lower().endswith(".on")}
    if len(boxes) > 1 and not options.label_columns:
        table = one_hot(table, "Answer.choice", boxes)

    items: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.header:
        if found := re.fullmatch(r"((?:input|answer)\.\D*?)[_.-]?(\d+)(.*)", name, re.I):
            items[found[2]][found[1] + found[3]] = name
    whole = {n: x for n, x in items.items() if len({name[0].lower() for name in x}) == 2}
    hit = table.find(["hitid"])
    if len(whole) < 2 or not hit:
        return table
    table = item_by_item(table, whole, "item")
    return table.having({"HITId / item": table.column(hit).beside(table.column("item"))})


def toloka(table: Table, _: ReadOptions) -> Table:
    """A control task's right answer is a known answer."""
    golden = {f"gold OUTPUT:{x[7:]}": x for x in table.header if x.upper().startswith("GOLDEN:")}
    return table.without(golden.values()).having(
        {new: table.column(x) for new, x in golden.items()}
    )


def appen(table: Table, _: ReadOptions) -> Table:
    """Its own columns begin with an underscore, and the answers stand among the source data."""
    task, worker = table.find(["unitid"]), table.find(["workerid"])
    if not worker:
        raise DissentError(
            f"{table.source} is Appen's aggregated report, which has no single votes. Download "
            "the full report."
        )
    own = [x for x in table.header if x.startswith("_") and x not in (task, worker)]
    rest = table.without(
        [*own, *(x for x in table.header if re.search(r"^orig_|_gold(_reason)?$", x, re.I))]
    )
    asked = [x for x in rest.header if x not in (task, worker) and could_be_labels(rest, x)]
    asked = [x for x in asked if rest.column(x).varies_within(rest.column(task or ""))]
    return table.read_as("", label_columns=tuple(asked or likely_questions(rest, task, worker)))


def qualtrics(table: Table, options: ReadOptions) -> Table:
    """A row is one person's, below one or two more rows of headings. Each task is a column."""
    ids = table.column(table.find(["responseid"]) or "")
    headings = ids.holds(lambda x: column_key(x) == "responseid")
    if ids.holds(lambda x: x.startswith("R_")).any():  # The headings may be in any language.
        headings[:2] |= ~ids.holds(lambda x: x.startswith("R_"))[:2]
    for row in range(min(len(ids), 2)):
        headings[: row + 1] |= any("importid" in cells[row].lower() for cells in table.cells)
    titled = [0] if headings[:1].any() and "importid" not in ids[0].lower() else []
    titles = {name: table.column(name)[row] for row in titled for name in table.header}
    table = table.take(np.flatnonzero(~headings))
    names = list(map(table.resolve, options.label_columns)) or _survey_tasks(table, titles)
    if len(names) < 2:
        raise table.problem(
            "has no two questions that are answered alike: name each with --label-column."
        )
    left = [
        x for x in table.header if x not in names and not _QUALTRICS_OWN.fullmatch(column_key(x))
    ]
    table = item_by_item(table.without(left), {name: {LABEL: name} for name in names}, "column")
    notice = f"The tasks are the columns {_some(names)}" + f", and not {_some(left)}" * bool(left)
    texts = {"text": table.column("column").mapped(titles.__getitem__)} if titles else {}
    return table.having(texts).read_as(
        "", f"{notice}. Choose with --label-column or --ignore-column."
    )


def _some(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]])


def _survey_tasks(table: Table, titles: dict[str, str]) -> list[str]:
    """Return the largest set of columns that share their answers, and a matrix, loop or wording."""
    names = [x for x in table.header if not _QUALTRICS_OWN.fullmatch(column_key(x))]
    names = [x for x in names if not re.search(r"_(TEXT|DO)(_|$)", x)]
    used = {x: {label_key(cell) for cell in table.column(x).values} - {""} for x in names}
    users = Counter(label for each in used.values() for label in each)
    commonest = {label for label, n in users.items() if 4 * n >= max(users.values()) and n > 1}
    alike = [x for x in names if used[x] and 2 * len(used[x] & commonest) >= len(used[x])]

    def stem(name: str) -> str:
        return re.sub(r"^\d+_|_\d+$", "", name) if "_" in name else name

    def opening(name: str) -> str:
        return " ".join(titles.get(name, name).casefold().split()[:2])

    for kind in (stem, opening):
        [(usual, columns)] = Counter(map(kind, alike)).most_common(1) or [("", 0)]
        if columns > max(len(alike) / 4, 2):
            return [name for name in alike if kind(name) == usual]
    return alike


def prodigy(table: Table, options: ReadOptions) -> Table:
    """`answer` is the vote only in a binary recipe. In others it says whether the work counts."""
    views = set(table.column(name).values) if (name := table.find(["viewid"])) else set()
    asked = [name for key in ("accept", "userinput") if (name := table.find([key]))]
    for spans in filter(None, map(table.find, (["spans"], ["audiospans"]))):
        if views & {*_MANUAL, "blocks"} or not (views or table.find(["label"])):
            table = table.having({spans: table.column(spans).mapped(lambda x: x or NOTHING)})
            asked += [spans] * bool(structure_in(table.column(spans).values))
    answer = table.resolve("answer")
    for value, cause in (("ignore", "ignored"), ("reject", "rejected"))[: 1 + bool(asked)]:
        if not options.keep_rejected:
            table = table.leaving_out(table.column(answer).holds(value.__eq__), cause)
    task = table.find(["inputhash", "taskhash"][:: 1 if asked else -1]) or ""
    if own := table.find(["id"]):
        ids, hashes = table.column(own), table.column(task)
        task = task if ids.varies_within(hashes) or hashes.varies_within(ids) else own
    written = tuple(name for name in asked if column_key(name) == "userinput")
    found = table.read_as(
        "",
        task_column=task,
        label_columns=tuple([x for x in asked if x not in written] or asked or [answer]),
    )
    return replace(found, comments=written)


def argilla(table: Table, _: ReadOptions) -> Table:
    """A row is a record. Its responses are objects, or lists beside lists of their users."""
    if nested := table.find(["responses"]):
        table = opened(table, table.resolve("fields"))
        used = [nested]
        answers = [
            (row, each.get("user_id"), question, each.get("value"), each.get("status"))
            for row, record in enumerate(values_of(table, nested))
            for question, responses in (record if isinstance(record, dict) else {}).items()
            for each in (responses if isinstance(responses, list) else ())
            if isinstance(each, dict)
        ]
    else:
        used = [name for name in table.header if ".responses" in name]
        answers = [
            x for name in used if name.endswith(".responses") for x in _flat_responses(table, name)
        ]
    cells = [each[:4] for each in answers] + [
        (row, who, "response status", x) for row, who, _, _, x in answers
    ]
    found, questions = by_person(table, cells, used), dict.fromkeys(each[2] for each in answers)
    aliases = {x: ANNOTATOR if x.endswith(".users") else x.partition(".responses")[0] for x in used}
    asked = [name for name in questions if could_be_labels(found, name)] or list(questions)
    return replace(found, aliases=aliases).read_as("", label_columns=tuple(asked))


def _flat_responses(table: Table, name: str) -> Iterator[tuple[int, Any, str, Any, Any]]:
    status = f"{name}.status"
    states = values_of(table, status) if status in table.header else [None] * len(table.lines)
    lists = zip(values_of(table, name), values_of(table, f"{name}.users"), states, strict=True)
    for row, (given, users, said) in enumerate(lists):
        if not all(
            isinstance(x, list) and len(x) == len(given or []) for x in (given or [], users or [])
        ):
            raise table.fault(row, f"its {name!r} does not have one user for each response.")
        for place, value in enumerate(given or ()):
            state = said[place] if isinstance(said, list) and place < len(said) else None
            yield row, users[place], name.removesuffix(".responses"), value, state


def potato(table: Table, options: ReadOptions) -> Table:
    """A column for each label of each scheme, or an object of those. Spans have their own."""
    if nested := table.find(["labelannotations"]):
        table = opened(table, nested, "\0")
        for scheme in [name for name in table.header if name.startswith("\0")]:
            table = opened(table, scheme, f"{scheme[1:]}:::")
    marked = [x for x in table.header if re.match(r"span_annotations?($|:::)|.*\._spans$", x)]
    mark = ":::" if any(":::" in name for name in table.header) else "."
    if mark == "." and options.label_columns and not marked:
        return table
    names = [x for x in table.header if mark in x and x not in marked and "._" not in x]
    table, names = _with_ticks_folded(table, names, mark)
    asked = [name for name in names if could_be_labels(table, name)]
    spans = [
        [x for each in row for x in each or ()]
        for row in zip(*(values_of(table, x) for x in marked), strict=True)
    ]
    if any(spans):
        named = [
            json.dumps(
                [
                    x | {"label": x.get("annotation") or x.get("name") or x.get("label")}
                    for x in each
                    if isinstance(x, dict)
                ]
            )
            for each in spans
        ]
        table, asked = table.without(marked).having({"spans": named}), [*asked, "spans"]
    return table.read_as("", label_columns=tuple(asked))


def doccano(table: Table, options: ReadOptions) -> Table:
    """Each person's file has every text, so an empty list is a text that they did not label.

    Among spans it may also be a text with nothing to mark, which it is taken for.
    """
    for name in (name for name in table.header if name.lower() in ("label", "cats", "entities")):
        cells = table.column(name)
        if not structure_in(cells.values) or name in options.blank_is_no_vote:
            table = table.having({name: cells.mapped(lambda x: "" if x.strip() == NOTHING else x)})
        elif NOTHING in cells.values:
            notice = (
                "A text with no span counts as an answer. If those were not done, pass "
                f"--blank-is-no-vote {name}."
            )
            table = table.read_as("", notice)
    return table
