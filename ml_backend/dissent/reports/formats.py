"""Labels in the layouts that other programs read: Label Studio's tasks, CoNLL and COCO."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from dissent.answers.results import result_of
from dissent.choices import Format, Structure
from dissent.domain import Medium
from dissent.domain.content import UNSPACED, look_up
from dissent.domain.encoding import with_media
from dissent.domain.form import Use
from dissent.errors import DissentError, Option
from dissent.reports.export import Columns
from dissent.reports.source import Source
from dissent.structured.passages import passages_of, placed
from dissent.structured.regions import Region, bounds, regions_in
from dissent.text import count

_TOKEN = re.compile(rf"[^\s!-/:-@\[-`{{-¿\u2000-\u2bff\uff00-\uff0f{UNSPACED}]+|\S")
"""A run of anything but spaces and punctuation, or one other character."""
_TAGS = {
    Structure.SPANS: "labels",
    Structure.INTERVALS: "labels",
    Structure.BOXES: "rectanglelabels",
    Structure.ORDER: "ranker",
    Structure.TEXT: "textarea",
}


class Written(NamedTuple):
    """A file's text, how many tasks it has, and what to say of it."""

    text: str
    tasks: int
    notices: list[str]


class _Labelled(NamedTuple):
    """A task that has a label."""

    task_id: str
    data: dict[str, Any]
    label: str
    regions: list[Region]


def _labelled(source: Source, table: Columns) -> Iterator[_Labelled]:
    corpus, own = source.corpus, source.own_columns()
    number = {task_id: place for place, task_id in enumerate(corpus.task_ids)}
    regions = table.get("regions", [None] * len(table["task_id"]))
    for task_id, label, marked in zip(
        table["task_id"], table.get("chosen", table["label"]), regions, strict=True
    ):
        if label is not None:
            task = number[task_id]
            data = dict(zip(corpus.fields, corpus.texts[task], strict=False))
            data |= {name: cells[task] for name, cells in own.items() if cells[task] is not None}
            yield _Labelled(
                task_id, {k: _unpacked(v) for k, v in data.items()}, label, marked or []
            )


def _unpacked(value: Any) -> Any:
    """A file's cell holds a dialogue or a list of items as JSON."""
    if isinstance(value, str) and value.startswith(('[{"', '["')):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _use(source: Source) -> Use:
    """Return a question's control. What a file does not say is as in Label Studio's templates."""
    scale, known = (
        source.corpus.scale,
        source.controls.get(source.question, Use(source.question, True)),
    )
    field = known.field or next(iter(source.corpus.fields), "text")
    tag = _TAGS[scale.structure] if scale.structure else "choices" if scale.labels else "number"
    return known._replace(tag=known.tag or tag, target=known.target or field, field=field)


def written(layout: Format, sources: Sequence[Source], tables: Mapping[str, Columns]) -> Written:
    """Return the tasks that have a label, given each question's table of labels."""
    if layout is Format.LABEL_STUDIO:
        return _studio_tasks(sources, tables)
    wanted = Structure.SPANS if layout is Format.CONLL else Structure.BOXES
    fitting = [each for each in sources if each.corpus.scale.structure is wanted]
    if not fitting:
        kinds = "; ".join(f"{x.question} has {x.corpus.scale.describe()}" for x in sources)
        raise DissentError(f"The format {layout} is for {wanted}, and {kinds}.")
    if fitting[1:]:
        names = ", ".join(each.question for each in fitting)
        raise DissentError(
            f"The format {layout} holds one question. Give ",
            Option("question"),
            f" one of: {names}.",
        )
    tasks = list(_labelled(fitting[0], tables[fitting[0].question]))
    return (_conll if layout is Format.CONLL else _coco)(fitting[0], tasks)


def _studio_tasks(sources: Sequence[Source], tables: Mapping[str, Columns]) -> Written:
    found: dict[str, tuple[dict[str, Any], list[Any]]] = {}
    for source in sources:
        use, table = _use(source), tables[source.question]
        if use.tag == "pairwise":
            table = {name: cells for name, cells in table.items() if name != "chosen"}
        for task in _labelled(source, table):
            sure = [each["confidence"] for each in task.regions if each["confidence"] is not None]
            result = result_of(task.label, source.corpus.scale, use, source.controls, sure)
            found.setdefault(task.task_id, (task.data, []))[1].extend(result)
    tasks = [
        {
            "data": data,
            "meta": {"task_id": task_id},
            "annotations": [{"result": result, "ground_truth": False}],
        }
        for task_id, (data, result) in found.items()
    ]
    notice = "Import them into a new project. Each annotation is credited to whoever imports it."
    return Written(json.dumps(tasks), len(tasks), [notice])


def _conll(source: Source, tasks: list[_Labelled]) -> Written:
    corpus, use = source.corpus, _use(source)
    if (Medium.TEXT, use.field) not in with_media(corpus.fields, corpus.media):
        raise DissentError(
            "The format conll needs the texts themselves, and these tasks do not hold them."
        )
    is_html = use.tag == "hypertextlabels" or any("anchor" in x for t in tasks for x in t.regions)
    blocks, lost = [], Counter[str]()
    for task in tasks:
        passages = passages_of(look_up(task.data, use.field), is_html=is_html)
        lost["are not in their text"] += sum(
            x.get("part", "") not in passages for x in task.regions
        )
        for part, text in passages.items():
            spans = [each for each in task.regions if each.get("part", "") == part]
            blocks.append("".join(f"{word}\t{tag}\n" for word, tag in _tagged(text, spans, lost)))
    notices = [f"Left out {count(n, 'span')} that {why}." for why, n in (+lost).items()]
    return Written("\n".join(filter(None, blocks)), len(tasks), notices)


def _tagged(text: str, spans: list[Region], lost: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yield each word with its BIO tag. A word is cut where a span begins or ends inside it."""
    found = [(ends, each["label"]) for each in spans if (ends := placed(each, text))]
    lost["are not in their text"] += len(spans) - len(found)
    cuts, labels = [0], list[str | None]()
    for (start, end), label in sorted(found, key=lambda each: (each[0][0], -each[0][1])):
        if start < cuts[-1]:
            lost["overlap another, which CoNLL cannot hold"] += 1
        else:
            cuts, labels = [*cuts, start, end], [*labels, None, "_".join(label.split()) or "SPAN"]
    for (start, end), name in zip(pairwise([*cuts, len(text)]), [*labels, None], strict=True):
        for place, word in enumerate(_TOKEN.findall(text[start:end])):
            yield word, f"{'I' if place else 'B'}-{name}" if name else "O"


def _coco(source: Source, tasks: list[_Labelled]) -> Written:
    votes, field = source.corpus.votes, _use(source).field
    used = {each["label"] for task in tasks for each in task.regions}
    names = list(dict.fromkeys([*source.corpus.scale.labels, *sorted(used)]))
    sizes = {
        (source.corpus.task_ids[task], each.get("part", "0")): (
            each["original_width"],
            each["original_height"],
        )
        for task, value in zip(votes.task.tolist(), votes.value.tolist(), strict=True)
        for each in regions_in(votes.label(value))
        if each.get("original_width") and each.get("original_height")
    }
    images, boxes = list[dict[str, Any]](), list[dict[str, Any]]()
    for task in tasks:
        files = look_up(task.data, field) or task.task_id
        for part, name in enumerate(files if isinstance(files, list) else [files]):
            size = sizes.get((task.task_id, str(part)))
            about = dict(zip(("width", "height"), size, strict=True)) if size else {}
            images.append(
                {"id": len(images) + 1, "file_name": name, "task_id": task.task_id} | about
            )
            for each in (x for x in task.regions if x.get("part", "0") == str(part)):
                box = _in_pixels(each, size, task.task_id)
                about = {
                    "id": len(boxes) + 1,
                    "image_id": len(images),
                    "category_id": names.index(each["label"]) + 1,
                }
                score = {} if each["confidence"] is None else {"score": each["confidence"]}
                said = {"attributes": each["choices"]} if "choices" in each else {}
                shape = {
                    "bbox": box,
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                    "segmentation": [],
                }
                boxes.append(about | shape | score | said)
    categories = [{"id": place, "name": name or "object"} for place, name in enumerate(names, 1)]
    unsized = sum("width" not in each for each in images)
    notice = f"The size of {count(unsized, 'image')} is left out, as no vote records it."
    found = {"info": {}, "images": images, "annotations": boxes, "categories": categories}
    return Written(json.dumps(found), len(tasks), [notice] * bool(unsized))


def _in_pixels(box: Region, size: tuple[float, float] | None, task_id: str) -> list[float]:
    left, right, top, bottom = bounds(box)
    if "original_width" in box and size is None:
        raise DissentError(
            f"The boxes of task {task_id} are in percent, and no vote records the size of its "
            "image, so they cannot be put in pixels."
        )
    across, down = (each / 100 for each in size) if size and "original_width" in box else (1, 1)
    return [
        round(x, 2)
        for x in (left * across, top * down, (right - left) * across, (bottom - top) * down)
    ]
