"""Label Studio's exports. The full JSON is flattened into the shape of its CSV and JSON-MIN."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dissent.answers.authors import is_copied, is_imported, overwriter, user_id
from dissent.answers.spelling import (
    ON_REGIONS,
    REGION_TAGS,
    VALUE_KEYS,
    items_in,
    regions_of,
    spell,
)
from dissent.choices import Level, Structure
from dissent.domain.content import as_text
from dissent.domain.form import Use
from dissent.errors import DissentError
from dissent.files.structured import parsed, structure_in
from dissent.files.table import Column, Table
from dissent.names import BADGE_CONTROL, is_our_column
from dissent.structured.regions import structure_of

IMPORTED = "annotation_is_imported"
WITH_REGIONS = "answered for each region, and read with those"
OWN_COLUMNS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_NOT_ANSWERS = (*OWN_COLUMNS, "is_ground_truth", IMPORTED, "agreement")
_LABELS = {kind: key for kind, key in VALUE_KEYS.items() if kind != "ranker"}
_ANSWER_KEY = re.compile(r'(labels|"ranker)": ')

MOST_DISTINCT_SHARE = 0.5
"""A column of answers in which more than this share are different is taken for free text."""


@dataclass(frozen=True)
class Flattened:
    """One row for each annotation, or for each task without any. `lines` are the tasks' places."""

    rows: list[dict[str, Any]]
    lines: list[int]
    controls: tuple[str, ...]
    ignored: dict[str, int]
    comments: tuple[str, ...]
    unread: dict[str, str]
    uses: dict[str, Use]


def flatten(tasks: Sequence[Mapping[str, Any]], source: str) -> Flattened | None:
    """Flatten Label Studio tasks, or return None if the records are something else."""
    if all("result" in each and "task" in each for each in tasks):  # A storage has annotations.
        owners = (x["task"] if isinstance(x["task"], dict) else {"id": x["task"]} for x in tasks)
        tasks = [
            {"data": {}, **own, "annotations": [x], "drafts": []}
            for own, x in zip(owners, tasks, strict=True)
        ]
    if not all(isinstance(task.get("data"), dict) for task in tasks):
        return None
    rows, lines = [], []
    controls: Counter[str] = Counter()
    skipped = drafts = saved_over = copied = 0
    emails: dict[str, Any] = {}
    comments, unread, uses = dict[str, None](), dict[str, str](), dict[str, Use]()
    for line, task in enumerate(tasks, 1):
        try:
            annotations = task.get("annotations") or task.get("completions") or []
            copied += sum(map(is_copied, annotations))
            annotations = [a for a in annotations if not is_copied(a)]
            sent = [a for a in annotations if not a.get("was_cancelled")]
            skipped, drafts = (
                skipped + len(annotations) - len(sent),
                drafts + len(task.get("drafts") or []),
            )
            for annotation in sent or [{}]:
                answers, written = _answers(annotation.get("result"), unread, uses)
                controls.update(answers.keys())
                comments |= dict.fromkeys(written)
                rows.append((task["data"], answers | written, _about(task, line, annotation)))
                saved_over += bool(overwriter(annotation))
                if isinstance(author := annotation.get("completed_by"), dict):
                    emails[str(author.get("id"))] = author.get("email")
                lines.append(line)
        except (AttributeError, TypeError):
            raise DissentError(f"{source}, row {line}: its annotations are malformed.") from None
    for _, _, about in rows:
        about["annotator"] = emails.get(str(about["annotator"])) or about["annotator"]
    flat = [
        {key: value for key, value in data.items() if key not in controls and key not in comments}
        | answers
        | about
        for data, answers, about in rows
    ]
    # Labels come first, since a report's top level is about the first question.
    by_use = tuple(sorted(dict(controls.most_common()), key=lambda x: uses[x].tag not in _LABELS))
    ignored = Counter(
        {
            "skipped": skipped,
            "draft": drafts,
            "saved over by a colleague": saved_over,
            "model labelled": copied,
        }
    )
    return Flattened(flat, lines, by_use, dict(+ignored), tuple(comments), unread, uses)


def _answers(
    result: Any, unread: dict[str, str], uses: dict[str, Use]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the answers and the comments. Note each control's use, and those that are `unread`."""
    answers, comments, items = dict[str, Any](), {}, items_in(result)
    marking = [x for x in items if x.get("type") in REGION_TAGS and _marks(x)]
    regions = {each.get("id") for each in marking}
    for item in items:
        name, kind, value = item.get("from_name"), str(item.get("type")), item["value"]
        if not isinstance(name, str) or name == BADGE_CONTROL:
            continue
        if name not in uses:
            uses[name] = Use(name, True, "", kind, str(item.get("to_name", "")))
        is_whole = len(value) == 1 and "item_index" not in item
        if kind in REGION_TAGS and _marks(item):
            answers[name] = answers.get(name) or regions_of(result, name)
        elif not is_whole and kind in (*ON_REGIONS, "labels") and item.get("id") in regions:
            unread[name] = WITH_REGIONS
        elif kind == "ranker" and structure_in([json.dumps(value)]):
            answers[name] = value
        elif kind not in (*_LABELS, "textarea"):
            unread.setdefault(name, f"{kind}, which Dissent cannot compare")
        elif not is_whole:
            unread.setdefault(name, f"{kind} for each region or item")
        elif kind == "textarea":
            comments[name] = as_text(value.get("text"))
        else:
            answers[name] = value
    if any(isinstance(each, dict) and each.get("type") == "relation" for each in result or ()):
        unread["relations"] = "links between regions, which Dissent cannot compare"
    return answers, comments


def _marks(item: Mapping[str, Any]) -> bool:
    """Labels with a box's place only name another control's region."""
    found = structure_of(item["value"])
    return found is not None and not (found is Structure.BOXES and item["type"] == "labels")


def _about(task: Mapping[str, Any], line: int, annotation: Mapping[str, Any]) -> dict[str, Any]:
    author = annotation.get("completed_by")
    email = author.get("email") if isinstance(author, dict) else None
    return {
        "id": task.get("id", line),
        "annotator": overwriter(annotation) or email or user_id(author),
        "annotation_id": annotation.get("id"),
        "updated_at": annotation.get("updated_at") or annotation.get("created_at"),
        "lead_time": annotation.get("lead_time"),
        "is_ground_truth": annotation.get("ground_truth"),
        IMPORTED: is_imported(annotation, task.get("created_at")),
    }


def unwrap(cell: str) -> str:
    """Return the label in a cell such as `[{"rating": 4}]`. Any other cell is returned as it is."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return cell
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    for kind, key in _LABELS.items():
        if isinstance(value, dict) and key in value and not structure_of(value):
            several = kind == "taxonomy" or (kind == "choices" and _is_several(value[key]))
            return spell(value[key], kind, multiple=several) or ""
    return cell


def level_of(cells: Sequence[str]) -> Level | None:
    """Return the level of the control whose answers these are, if it is an ordered one."""
    levels = {"rating": Level.ORDINAL, "number": Level.INTERVAL}
    found = next((re.match(r'\[?\{"(\w+)"', cell) for cell in cells if cell), None)
    return levels.get(found[1]) if found else None


def _is_several(answer: Any) -> bool:
    return isinstance(answer, list) and len(answer) > 1


def _is_about(name: str) -> bool:
    return name.casefold() in _NOT_ANSWERS or is_our_column(name.casefold())


def answer_columns(table: Table) -> list[str]:
    """Return the columns of an export that may hold the votes, the likeliest first.

    CSV and JSON-MIN mix answers with task data. Only answers can differ within a task.
    """
    if table.controls:
        return list(table.controls)
    tasks, found, structured = table.column("id"), [], []
    for name in table.header:
        cells = table.column(name)
        if _is_about(name):
            continue
        given = [(task, cell) for task, cell in zip(tasks, cells, strict=True) if cell]
        varies = len(set(given)) > len(dict(given))
        distinct = len({cell for _, cell in given})
        wrapped = any(unwrap(cell) != cell for cell in cells.values[:20])
        if structure_in(cells.values) and (
            varies or _ANSWER_KEY.search("".join(cells.values[:20]))
        ):
            structured.append(name)
        elif wrapped or (varies and distinct <= max(10, MOST_DISTINCT_SHARE * len(given))):
            found.append((-len(given), name))
    # A column with a list of answers has one for each region, and does not say for which.
    whole = (
        name for _, name in sorted(found) if not (structured and _is_per_region(table.column(name)))
    )
    return [*whole, *structured]


def _is_per_region(cells: Column) -> bool:
    values = map(parsed, cells.values[:200])
    return any(isinstance(x, list) and (len(x) > 1 or any(map(structure_of, x))) for x in values)


def data_columns(table: Table) -> list[str]:
    """Return the columns of an export that hold task data."""
    answers = answer_columns(table)
    return [n for n in table.header if not _is_about(n) and n not in (*answers, *table.comments)]
