"""Cells that hold regions, a ranking or free text."""

import ast
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from dissent.choices import Structure
from dissent.domain import Scale, Votes
from dissent.domain.scale import NOTHING
from dissent.files.labels import Fault, Labels
from dissent.files.table import Column
from dissent.structured.passages import placed
from dissent.structured.regions import Region, regions_in, spell_regions, structure_of
from dissent.structured.structures import spell

LOOKED_AT = 200
_LONGEST_LITERAL = 100_000


def parsed(cell: str) -> Any:
    """Return the list or object in a cell, as JSON or Python writes one, or else None."""
    if (text := cell.strip()).startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval)[: 1 + (len(text) < _LONGEST_LITERAL)]:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
    return None


def _ranking(value: Any) -> Any:
    """Return the one list of a ranker's answer. One with buckets has several."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    lists = value.get("ranker") if isinstance(value, dict) else None
    return next(iter(lists.values())) if isinstance(lists, dict) and len(lists) == 1 else None


def _regions(value: Any) -> Any:
    """Return a list of regions. Each may be just its start, its end and its label."""
    listed = [value] if isinstance(value, dict) else value

    def named(each: Any) -> Any:
        is_triple = isinstance(each, list | tuple) and len(each) == 3 and isinstance(each[2], str)
        is_triple = is_triple and all(isinstance(end, int | float) for end in each[:2])
        return dict(zip(("start", "end", "label"), each, strict=True)) if is_triple else each

    return list(map(named, listed)) if isinstance(listed, list) else None


def structure_in(cells: Iterable[str]) -> Structure | None:
    """Return what the answers in a column are made of, if they show that they are no labels."""
    values = list(
        map(parsed, islice((x for x in cells if x.strip() not in ("", NOTHING)), LOOKED_AT))
    )
    if any(map(_ranking, values)):
        return Structure.ORDER
    found = Counter(structure_of(each) for value in values for each in _regions(value) or [None])
    if 2 * found[None] >= found.total():
        return None
    return next(x for x in (Structure.BOXES, Structure.INTERVALS, Structure.SPANS) if found[x])


def are_orders(cells: Column, tasks: Column) -> bool:
    """Say whether each task's votes list the same three items or more, in different orders."""

    def items(cell: str) -> list[str]:
        listed = value if isinstance(value := parsed(cell), list) else cell.split(">")
        return [str(each).strip() for each in listed]

    if not all(len(items(cell)) > 2 for cell in cells.values[:LOOKED_AT] if cell.strip()):
        return False
    rows = np.flatnonzero(cells.holds(str.strip))
    orders, tasks = cells.where(rows).mapped(lambda x: json.dumps(items(x))), tasks.where(rows)
    sets = orders.mapped(lambda x: json.dumps(sorted(set(json.loads(x)))))
    return orders.varies_within(tasks) and not sets.varies_within(tasks)


def read_structured(
    spellings: Iterable[str], scale: Scale, mark: str | None, fault: Fault
) -> Labels:
    """Spell every answer. A ranking may be its items with a `mark`, `>` or commas between."""
    structure, labels = scale.structure, dict[str, str | None]()
    assert structure
    for cell in spellings:
        given = value = cell if structure is Structure.TEXT else parsed(cell)
        if structure.has_regions:
            given = _regions(value)
        elif structure is Structure.ORDER:
            given = _ranking(value) or value or cell.split(mark or (">" if ">" in cell else ","))
        try:
            labels[cell] = label = spell(given, structure) if cell.strip() else None
        except ValueError as error:
            raise fault(cell, f"cannot be read as {structure}: {error}.") from None
        if label and scale.labels and (lacking := scale.lacks(label)):
            raise fault(
                cell, f"has the label {lacking[0]!r}, which is not among {scale.describe()}."
            )
    if structure.has_regions and not scale.labels:
        used = {each["label"] for x in labels.values() if x for each in regions_in(x)}
        scale = replace(scale, labels=tuple(sorted(used - {""})))
    return Labels(scale, labels, [])


def marked_field(votes: Votes, texts: Sequence[Sequence[str]]) -> int:
    """Return the place of the field in which most spans are where they say."""
    some = islice(zip(votes.task.tolist(), votes.value.tolist(), strict=True), LOOKED_AT)
    spans = [(task, each) for task, value in some for each in regions_in(votes.label(value))]
    fits = [
        sum(placed(x, own[task]) == (x["start"], x["end"]) for task, x in spans) for own in texts
    ]
    return int(np.argmax(fits))


def with_words(votes: Votes, scale: Scale, texts: Sequence[str]) -> tuple[Votes, list[str]]:
    """Give spans their words, which trims any spaces at their ends. Say if some lie outside."""
    labels, outside = [], 0
    for task, value in zip(votes.task.tolist(), votes.value.tolist(), strict=True):
        spans = regions_in(label := votes.label(value))
        if bare := [each for each in spans if not each.keys() & {"text", "part", "anchor"}]:
            text = texts[task]
            if "\r\n" in text:
                text = max(text, text.replace("\r\n", "\n"), key=partial(_whole_words, bare))
            outside += sum(each["start"] >= len(text) for each in bare)
            for each in (each for each in bare if each["start"] < len(text)):
                each["text"] = words = text[each["start"] : each["end"]]
                each["end"] = each["start"] + len(words)
            label = spell_regions(spans, Structure.SPANS)
        labels.append(label)
    names = scale.names(labels)
    values = {label: value for value, label in names.items()}
    found = replace(
        votes, value=np.array([values[x] for x in labels]), labels={**votes.labels, **names}
    )
    return found, [f"{outside:,} of the spans begin beyond the end of their text."] * bool(outside)


def _whole_words(spans: list[Region], text: str) -> int:
    """A spreadsheet may have changed the line ends after the offsets were counted."""
    ends = (end for each in spans for end in (each["start"], each["end"]))
    return sum(
        text[max(end - 1, 0) : end].isalnum() != text[end : end + 1].isalnum() for end in ends
    )
