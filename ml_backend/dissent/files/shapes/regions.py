"""Tables with a row for each region that someone marked."""

import json

import numpy as np

from dissent.domain import as_number
from dissent.files import columns
from dissent.files.layout import named
from dissent.files.options import ReadOptions
from dissent.files.shapes.reshaping import LABEL
from dissent.files.table import Table
from dissent.structured.regions import BOX

_ENDS = {end: (end, f"{end}offset", f"{end}char", f"{end}time") for end in ("start", "end")}
_SIDES = {side: (side,) for side in BOX}
SHARED = 0.95
"""If everyone has so many of their task's regions, those were given, and not marked."""


def _places(table: Table) -> dict[str, str]:
    """Return the columns that say where a region lies, under the keys that a region has."""
    for keys in (_SIDES, _ENDS):
        found = {key: name for key, usual in keys.items() if (name := table.find(usual))}
        cells = (cell for name in found.values() for cell in table.column(name).values)
        if len(found) == len(keys) and all(as_number(x.strip() or "0") is not None for x in cells):
            return found
    return {}


def with_regions_folded(table: Table, options: ReadOptions) -> Table:
    """Return a row for each person's answer. A row that says nowhere is an answer of nothing."""
    if not (places := _places(table)):
        return table
    task = named(table, options.task_column, columns.TASK)
    person = named(table, options.annotator_column, columns.ANNOTATOR)
    if not (task and person):
        return table
    tasks = table.column(task)
    answers, regions = tasks.beside(table.column(person)), tasks
    for name in places.values():
        regions = regions.beside(table.column(name))
    firsts = np.unique(answers.codes, return_index=True)[1]
    voters = np.bincount(tasks.codes[firsts])[tasks.codes]
    are_given = np.mean(np.bincount(regions.codes)[regions.codes] == voters) > SHARED
    if not options.kind and (are_given or len(firsts) == len(tasks)):
        return table
    label = named(table, next(iter(options.label_columns), None), columns.LABEL)
    marked: list[list[dict[str, object]]] = [[] for _ in firsts]
    labels = table.column(label) if label else [""] * len(tasks)
    for answer, name, *ends in zip(
        answers.codes.tolist(), labels, *map(table.column, places.values()), strict=True
    ):
        if any(map(str.strip, ends)):
            numbers = (int(x) if x.strip().isdecimal() else as_number(x) for x in ends)
            marked[answer].append(dict(zip(places, numbers, strict=True)) | {"label": name})
    order = np.argsort(firsts)
    found = table.without(places.values()).take(firsts[order])
    found = found.having({label or LABEL: [json.dumps(marked[x]) for x in order.tolist()]})
    notice = "Someone who marked nothing on a task needs a row with no place, or they do not count."
    return found.read_as("a row for each region", notice, label_columns=(label or LABEL,))
