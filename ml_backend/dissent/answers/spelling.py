"""How Label Studio spells answers."""

import json
from collections import defaultdict
from typing import Any

from dissent.domain.scale import PATH_MARK, set_label
from dissent.structured.regions import BOX, LABEL_KEYS
from dissent.structured.texts import spell_text

VALUE_KEYS = {
    "choices": "choices",
    "rating": "rating",
    "number": "number",
    "pairwise": "selected",
    "taxonomy": "taxonomy",
    "ranker": "ranker",
}
"""For each supported control, the key of a result's `value` that holds the answer."""
REGION_TAGS = (*LABEL_KEYS, "rectangle")
"""The controls with which people mark regions that Dissent can compare."""
ON_REGIONS = {tag: VALUE_KEYS[tag] for tag in ("choices", "rating", "number", "taxonomy")}
ON_REGIONS["textarea"] = "text"
"""Like `VALUE_KEYS`, for the controls that can be answered on a region."""


def items_in(result: Any) -> list[dict[str, Any]]:
    """Return those parts of an annotation's result that have a value."""
    items = result if isinstance(result, list) else []
    return [x for x in items if isinstance(x, dict) and isinstance(x.get("value"), dict)]


def values_in(result: Any, control: str | None) -> list[dict[str, Any]]:
    """Return what was submitted for a control, or with None for any."""
    return [x["value"] for x in items_in(result) if control in (None, x.get("from_name"))]


def regions_of(result: Any, control: str) -> list[dict[str, Any]]:
    """Return a control's regions, each with all that other controls say of it."""

    def region(item: dict[str, Any]) -> str:
        where = (item["value"].get(key) for key in ("start", "end", "startOffset", *BOX))
        return str(item.get("id") or list(where))

    items, said = items_in(result), defaultdict(list)
    for item in (item for item in items if item.get("from_name") != control):
        said[region(item)].append(item)
    found = []
    for item in (item for item in items if item.get("from_name") == control):
        value, choices = dict(item["value"]), {}
        for other in said.get(region(item), ()) if said else ():
            tag, answer = str(other.get("type")), other["value"]
            if tag == "labels" and not value.keys() & LABEL_KEYS:
                value["labels"] = answer.get("labels")
            elif (given := answer.get(ON_REGIONS.get(tag))) not in (None, [], ""):
                choices[str(other.get("from_name"))] = _on_a_region(given, tag)
        sizes = ("original_width", "original_height") if "x" in value else ()
        place = {"item_index": item["item_index"]} if "item_index" in item else {}
        found.append(
            value
            | {key: item.get(key) for key in sizes}
            | place
            | ({"choices": choices} if choices else {})
        )
    return found


def _on_a_region(answer: Any, tag: str) -> Any:
    if tag == "textarea":
        return spell_text(answer)
    if tag == "choices" and isinstance(answer, list):
        return answer[0] if len(answer) == 1 else sorted(answer, key=str)
    return answer


def spell(answer: Any, kind: str, *, multiple: bool = False) -> str | None:
    """Return a control's answer as a label, or None if it was left blank or cleared.

    >>> spell([["Food", "Soup"], ["Drink"]], "taxonomy", multiple=True)
    '["Drink", "Food > Soup"]'
    """
    if multiple and answer:
        chosen = answer if isinstance(answer, list) else [answer]
        return set_label(
            PATH_MARK.join(map(str, x)) if isinstance(x, list) else str(x) for x in chosen
        )
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if answer in (None, "", []) or (kind, answer) in (("rating", 0), ("pairwise", "none")):
        return None
    if isinstance(answer, float) and answer.is_integer():
        answer = int(answer)
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
