"""Regions as Dissent spells them: a JSON list, in which equal answers are equal texts.

A span or an interval has a `start` and an `end`. A box has `x`, `y`, `width` and `height`: in
percent if it has an `original_width`, as in Label Studio, and else in pixels. Each has a `label`,
which may be empty, and can have these too:

- `text`: A span's words.
- `part`: The paragraph, page or channel that it lies in.
- `choices`: What was said of it, by control.
- `anchor`: Its ends as the editor wrote them, where those are no plain numbers.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC
from typing import Any

from dateutil import parser

from dissent.choices import Structure

Region = dict[str, Any]
LABEL_KEYS = ("labels", "rectanglelabels", "hypertextlabels", "paragraphlabels", "timeserieslabels")
BOX = ("x", "y", "width", "height")
_ANCHOR = ("start", "end", "startOffset", "endOffset")
_LARGEST = 1e15


def structure_of(value: Any) -> Structure | None:
    """Return the kind of region that something spells, if any."""
    if not isinstance(value, Mapping):
        return None
    if all(key in value for key in BOX):
        return Structure.BOXES
    if "start_offset" in value and "end_offset" in value:
        return Structure.SPANS
    if "start" not in value or "end" not in value:
        return None
    in_time = value.keys() & {"channel", "instant", "timeserieslabels"}
    in_text = isinstance(value["start"], int) and isinstance(value["end"], int) and not in_time
    return Structure.SPANS if in_text or "startOffset" in value else Structure.INTERVALS


def regions_in(label: str) -> list[Region]:
    """Return the regions of a label that `spell_regions` wrote."""
    found: list[Region] = json.loads(label)
    return found


def spell_regions(
    values: Iterable[Any], structure: Structure, names: Mapping[str, str] | None = None
) -> str:
    """Return the label of an answer, with its labels under any new `names`.

    Raises:
        ValueError: If one of the values is no such region.

    >>> spell_regions([{"start": 0, "end": 4, "text": "Ada ", "labels": ["PER"]}], Structure.SPANS)
    '[{"start": 0, "end": 3, "label": "PER", "text": "Ada"}]'
    """
    try:
        found = [region for value in values for region in _read(value, structure, names or {})]
    except KeyError as error:
        raise ValueError(f"a region has no {error}") from None
    except (TypeError, AttributeError, OverflowError):
        raise ValueError(f"it is no list of {structure}") from None
    return spelt({json.dumps(each): each for each in found}.values())


def tidied(region: Region, structure: Structure) -> Region:
    """Return a region with its numbers and keys as `spell_regions` has them."""
    return next(_read(region, structure, {}))


def spelt(regions: Iterable[Region]) -> str:
    """Return the label of regions that are in Dissent's form already."""
    return json.dumps(sorted(regions, key=place_of), ensure_ascii=False)


def place_of(region: Region) -> tuple[Any, ...]:
    """Return what regions are sorted by."""
    part = region.get("part", "")
    return len(part), part, *bounds(region), region["label"]


def bounds(region: Region) -> tuple[float, float, float, float]:
    """Return its left, right, top and bottom. For a turned box, those of the box around it."""
    if "x" not in region:
        return region["start"], region["end"], 0, 1
    x, y, width, height = region["x"], region["y"], region["width"], region["height"]
    if "rotation" not in region:
        return x, x + width, y, y + height
    across, down = zip(*corners(region), strict=True)
    return min(across), max(across), min(down), max(down)


def corners(box: Region) -> list[tuple[float, float]]:
    """Return a box's corners. It is turned about the first, and in pixels."""
    x, y, width, height = (box[key] for key in BOX)
    shape = (box.get("original_width") or 1) / (box.get("original_height") or 1)
    angle = math.radians(box.get("rotation", 0))
    cos, sin = math.cos(angle), math.sin(angle)
    steps = (0, 0), (width, 0), (width, height), (0, height)
    return [(x + a * cos - b * sin / shape, y + a * sin * shape + b * cos) for a, b in steps]


def _read(value: Any, structure: Structure, names: Mapping[str, str]) -> Iterator[Region]:
    """Yield a region for each of a value's labels."""
    read = {Structure.BOXES: _box, Structure.SPANS: _span}.get(structure, _interval)
    where, more = read(value)
    if "item_index" in value or value.get("part"):
        more["part"] = str(value.get("part") or value["item_index"])
    if value.get("choices") and isinstance(value["choices"], dict):
        more["choices"] = dict(sorted(value["choices"].items()))
    given = next((value[key] for key in (*LABEL_KEYS, "label") if key in value), None)
    for label in (given if isinstance(given, list) else [given]) or [None]:
        name = "" if label is None else str(label)
        if where:
            yield where | {"label": names.get(name, name)} | dict(sorted(more.items()))


def _number(value: Any) -> float:
    number = round(float(value), 4)
    if not abs(number) < _LARGEST:
        raise ValueError(f"{value!r} is no position")
    return int(number) if number.is_integer() else number


def _box(value: Any) -> tuple[Region, Region]:
    x, y, width, height = (_number(value[key]) for key in BOX)
    sides = x + min(width, 0), y + min(height, 0), abs(width), abs(height)
    more: Region = {"rotation": turn} if (turn := _number(value.get("rotation") or 0)) else {}
    if "original_width" in value or "rectanglelabels" in value:
        for key in ("original_width", "original_height"):
            more[key] = max(_number(value.get(key) or 0), 0) or None
    return dict(zip(BOX, map(_number, sides), strict=True)), more


def _span(value: Any) -> tuple[Region, Region]:
    more: Region = {"anchor": dict(value["anchor"])} if value.get("anchor") else {}
    text, keys = value.get("text"), ("start", "end")
    if "startOffset" in value and (whole := value.get("globalOffsets")):
        more["anchor"], value = {key: value[key] for key in _ANCHOR}, whole
    elif "startOffset" in value:
        more["part"], keys = str(value["start"]), _ANCHOR[2:]
    elif "start_offset" in value:
        keys = "start_offset", "end_offset"
    start, end = (_number(value[key]) for key in keys)
    if "part" in more and value["start"] != value["end"]:  # It runs on into another part.
        end = start + len(text or " ")
    if start % 1 or end % 1 or not 0 <= start <= end:
        raise ValueError(f"a span cannot run from {start} to {end}")
    if isinstance(text, str) and text:
        if not (words := text.strip()):
            return {}, {}
        start, end = start + len(text) - len(text.lstrip()), end - len(text) + len(text.rstrip())
        more["text"] = words
    return {"start": start, "end": end} if start < end else {}, more


def _interval(value: Any) -> tuple[Region, Region]:
    more: Region = {"anchor": dict(value["anchor"])} if value.get("anchor") else {}
    try:
        ends = [_number(value[key]) for key in _ANCHOR[:2]]
    except ValueError:
        more["anchor"] = {key: value[key] for key in _ANCHOR[:2]}
        moments = (parser.parse(str(x), ignoretz=True) for x in more["anchor"].values())
        ends = [_number(each.replace(tzinfo=UTC).timestamp()) for each in moments]
    if value.get("channel"):
        more["part"] = str(value["channel"])
    return dict(zip(_ANCHOR, sorted(ends), strict=False)), more
