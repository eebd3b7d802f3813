"""One task's structured answers as its page draws them. People are known by their places."""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from dissent.choices import Structure
from dissent.domain import Votes
from dissent.domain.parts import item_text
from dissent.domain.scale import NOTHING, members
from dissent.structured.merged_regions import weigh
from dissent.structured.merging import Habits
from dissent.structured.passages import passages_of, placed
from dissent.structured.regions import Region, corners, place_of, regions_in
from dissent.structured.structures import merge
from dissent.structured.texts import aligned, words_of

Document = dict[str, Any]
MOST_DRAWN, LONGEST_DRAWN = 8, 20_000
"""The people whose regions are drawn, and the characters of a text. The table has all."""


def picture(
    votes: Votes, structure: Structure, habits: Habits, content: Any, final: str | None
) -> Document | None:
    """Return the `people`, their `answers`, and what the structure's template draws.

    The reviewer's form starts from the final label, or else from the merge.
    """
    if not len(votes):
        return None
    votes = votes.in_order_cast()
    answers = list(map(votes.label, votes.value.tolist()))
    [merged] = merge(votes, structure, habits, np.zeros(1, dtype=np.int64)).labels
    assert merged is not None
    found: Document = {
        "people": [votes.annotators[person] for person in votes.annotator],
        "answers": answers,
    }
    if structure is Structure.ORDER:
        return found | _orders(answers, final or merged, content)
    if structure is Structure.TEXT:
        return found | _texts(answers, final or merged)
    clusters = _clusters(votes, structure, habits)
    draw = {Structure.SPANS: _passages, Structure.BOXES: _pages}.get(structure, _lanes)
    marks = [
        {"region": region, "person": person, "number": each["number"], "differs": each["differs"]}
        for each in clusters
        for person, region in each.pop("members").items()
        if person < MOST_DRAWN
    ]
    clusters = clusters if final is None else _as_decided(clusters, regions_in(final))
    return (
        found | {"clusters": clusters, "drawn": min(len(votes), MOST_DRAWN)} | draw(marks, content)
    )


def _clusters(votes: Votes, structure: Structure, habits: Habits) -> list[Document]:
    """Return each region that anyone marked, with the versions that a reviewer can choose from."""
    found = weigh(votes, structure, habits)
    own = found.salience.clusters
    theirs: list[dict[int, Region]] = [{} for _ in found.regions]
    for cluster, vote, row in zip(own.cluster, own.vote.tolist(), own.row, strict=True):
        theirs[cluster][vote] = own.shapes.regions[row]
    order, clusters = sorted(range(len(theirs)), key=lambda x: place_of(found.regions[x])), []
    for number, place in enumerate(order, 1):
        versions: dict[str, list[int]] = {_value(found.regions[place]): []}
        for person, region in theirs[place].items():
            versions.setdefault(_value(region), []).append(person)
        clusters.append(
            {
                "number": number,
                "kept": next(iter(versions)) if found.kept[place] else None,
                "confidence": float(found.belongs[place] * found.right[place]),
                "differs": bool(found.support[place] < len(votes)),
                "missed_by": [
                    person for person in range(len(votes)) if person not in theirs[place]
                ],
                "versions": [
                    {"value": value, "words": _in_words(json.loads(value)), "people": people}
                    for value, people in versions.items()
                ],
                "members": theirs[place],
            }
        )
    return clusters


def _as_decided(clusters: list[Document], final: list[Region]) -> list[Document]:
    """Keep the final label's versions. One that is no cluster's gets a row of its own."""
    left, found = list(final), []
    for each in clusters:
        kept = next((x["value"] for x in each["versions"] if json.loads(x["value"]) in left), None)
        if kept:
            left.remove(json.loads(kept))
        found.append(each | {"kept": kept})
    for number, region in enumerate(left, len(clusters) + 1):
        version = {"value": _value(region), "words": _in_words(region), "people": []}
        own = {"number": number, "kept": version["value"], "confidence": None, "differs": False}
        found.append(own | {"missed_by": [], "versions": [version]})
    return found


def _value(region: Region) -> str:
    return json.dumps(region, ensure_ascii=False)


def _in_words(region: Region) -> str:
    if "x" in region:
        where = "{width:.0f} by {height:.0f} at {x:.0f}, {y:.0f}".format_map(region)
    else:
        ends = (region.get("anchor", region)[key] for key in ("start", "end"))
        where = " to ".join(x if isinstance(x, str) else f"{round(x, 2):.15g}" for x in ends)
    said = (f"{name}: {answer}" for name, answer in region.get("choices", {}).items())
    where = f"“{region['text'][:120]}”" if "text" in region else where
    return ", ".join(filter(None, (region["label"], where, *said)))


def _passages(marks: list[Document], content: Any) -> Document:
    """Cut each text wherever someone's span begins or ends."""
    found, is_html = [], any("anchor" in each["region"] for each in marks)
    for part, whole in passages_of(content, is_html=is_html).items():
        text, starting = whole[:LONGEST_DRAWN], dict[int, list[Document]]()
        for each in (each for each in marks if each["region"].get("part", "") == part):
            if ends := placed(each["region"], text):
                starting.setdefault(ends[0], []).append(each | {"end": ends[1]})
        cuts = {0, len(text), *starting, *(x["end"] for each in starting.values() for x in each)}
        pieces, covering, last = [], list[Document](), dict[int, int]()
        for each in (each for spans in starting.values() for each in spans):
            last[each["number"]] = max(each["end"], last.get(each["number"], 0))
        for start, end in pairwise(sorted(cuts)):
            covering = [each for each in covering if each["end"] > start] + starting.get(start, [])
            pieces.append(
                {
                    "text": text[start:end],
                    "people": sorted({each["person"] for each in covering}),
                    "differs": any(each["differs"] for each in covering),
                    "numbers": sorted({x["number"] for x in covering if last[x["number"]] == end}),
                }
            )
        found.append({"part": part, "pieces": pieces, "cut": len(whole) > len(text)})
    return {"passages": found}


def _pages(marks: list[Document], _: Any) -> Document:
    """Return each image's outlines. Its `size` is 100 if they are in percent of it."""
    pages: dict[str, list[Document]] = {}
    for each in marks:
        points = [(round(x, 2), round(y, 2)) for x, y in corners(each["region"])]
        pages.setdefault(each["region"].get("part", "0"), []).append(each | {"points": points})
    return {"pages": pages or {"0": []}}


def _lanes(marks: list[Document], _: Any) -> Document:
    """Return each interval's ends in percent of the time that all of them take."""
    first = min((each["region"]["start"] for each in marks), default=0)
    length = max((each["region"]["end"] for each in marks), default=0) - first or 1
    for each in marks:
        each["start"], each["end"] = (
            round(100 * (each["region"][x] - first) / length, 2) for x in ("start", "end")
        )
    return {"bars": marks}


def _orders(answers: list[str], merged: str, content: Any) -> Document:
    """Return each item in the merged order, with the place that each person gave it."""
    items = (
        each for each in (content if isinstance(content, list) else ()) if isinstance(each, dict)
    )
    texts, orders = (
        {str(each.get("id")): item_text(each) for each in items},
        list(map(members, answers)),
    )
    return {
        "ranked": [
            {
                "id": item,
                "text": texts.get(item, item),
                "places": [each.index(item) + 1 if item in each else None for each in orders],
            }
            for item in members(merged)
        ]
    }


def _texts(answers: list[str], merged: str) -> Document:
    """Return each person's words, and whether each differs from the merge. A gap is a caret."""
    base, found = words_of(merged), []
    for own in map(words_of, answers):
        words = []
        for place, there in sorted(aligned(base, own).items()):
            is_same = place % 2 and [own.keys[x] for x in there] == [base.keys[place // 2]]
            words.append(("".join(own.written[x] for x in there) or "‸ ", not is_same))
        found.append(words)
    return {"words": found, "draft": "" if merged == NOTHING else merged}
