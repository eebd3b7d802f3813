"""Writing a label back as the result that Label Studio's editor would submit."""

from collections.abc import Mapping, Sequence
from typing import Any

from dissent.answers.spelling import ON_REGIONS, VALUE_KEYS
from dissent.choices import Structure
from dissent.domain import Scale, as_number
from dissent.domain.form import Use
from dissent.domain.scale import NOTHING, PATH_MARK, members
from dissent.errors import DissentError
from dissent.structured.regions import BOX, Region, regions_in

Item = dict[str, Any]


def _item(use: Use, value: Item, **more: Any) -> Item:
    return {
        "from_name": use.control,
        "to_name": use.target,
        "type": use.tag,
        "value": value,
        **more,
    }


def result_of(
    label: str,
    scale: Scale,
    use: Use,
    controls: Mapping[str, Use],
    confidences: Sequence[float] = (),
) -> list[Item]:
    """Return one control's part of a result. The other `controls` take what is said of regions."""
    if label == NOTHING:
        return []
    if scale.structure and scale.structure.has_regions:
        scores = [{"score": each} for each in confidences]
        return [
            item | {"id": f"{use.control}-{place}"} | (scores[place] if scores else {})
            for place, region in enumerate(regions_in(label))
            for item in _region(region, scale.structure, use, controls)
        ]
    chosen: Any = (
        members(label) if scale.multiple or scale.structure is Structure.ORDER else [label]
    )
    if use.tag == "textarea":
        chosen = label.splitlines()
    elif use.tag == "ranker" and scale.structure:
        chosen = {use.control: chosen}
    elif use.tag == "ranker":
        pairs = [each.partition(": ")[::2] for each in chosen]
        chosen = {bucket: [x for own, x in pairs if own == bucket] for bucket, _ in pairs}
    elif use.tag == "taxonomy":
        chosen = [each.split(PATH_MARK) for each in chosen]
    elif use.tag != "choices":
        number = as_number(label)
        chosen = label if number is None else int(number) if number.is_integer() else number
    return [_item(use, {(VALUE_KEYS | ON_REGIONS)[use.tag]: chosen})]


def _region(
    region: Region, structure: Structure, use: Use, controls: Mapping[str, Use]
) -> list[Item]:
    where, about = _where(region, structure, use)
    labels = [region["label"]] * bool(region["label"])
    found = [_item(use, where if use.tag == "rectangle" else where | {use.tag: labels}, **about)]
    if use.tag == "rectangle" and labels:
        naming = (x for x in controls.values() if (x.tag, x.target) == ("labels", use.target))
        own = next(naming, Use("label", False, tag="labels", target=use.target))
        found.append(_item(own, where | {"labels": labels}, **about))
    for name, answer in region.get("choices", {}).items():
        own = controls.get(name) or Use(name, False, tag="choices", target=use.target)
        is_listed = own.tag in ("choices", "textarea") and not isinstance(answer, list)
        said = {ON_REGIONS.get(own.tag, "choices"): [answer] if is_listed else answer}
        found.append(_item(own, where | said, **about))
    return found


def _where(region: Region, structure: Structure, use: Use) -> tuple[Item, Item]:
    """Return a region's place as its value has it, and what stands beside that value."""
    part, ends = region.get("part", ""), {key: region.get(key) for key in ("start", "end")}
    about: Item = {"item_index": int(part)} if part.isdecimal() else {}
    if structure is Structure.BOXES:
        if "original_width" not in region:
            raise DissentError(
                "Label Studio needs boxes in percent of their image, and these are in pixels of "
                "images whose size is unknown. Choose --format coco."
            )
        about |= {key: region[key] for key in ("original_width", "original_height") if region[key]}
        return {key: region[key] for key in BOX} | {"rotation": region.get("rotation", 0)}, about
    if structure is Structure.INTERVALS:
        is_series = use.tag == "timeserieslabels"
        more = (
            {"instant": region["start"] == region["end"]}
            if is_series
            else {"channel": about.get("item_index", 0)}
        )
        return region.get("anchor", ends) | more, {}
    text = {"text": region["text"]} if "text" in region else {}
    if "anchor" in region:
        return region["anchor"] | {"globalOffsets": ends} | text, {}
    if part:
        return {
            "start": part,
            "end": part,
            "startOffset": ends["start"],
            "endOffset": ends["end"],
        } | text, {}
    return ends | text, {}
