"""Creating a project from a data set, with part of its votes."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

import numpy as np

from dissent.answers.results import result_of
from dissent.choices import Level, Structure
from dissent.domain import Bools, Corpus
from dissent.domain.encoding import Medium, with_media
from dissent.domain.form import Use
from dissent.domain.scale import MAX_UNBINNED, NOTHING, Scale
from dissent.domain.votes import aligned
from dissent.errors import DissentError, NotFoundError
from dissent.progress import Progress, silent
from dissent.studio.client import ONCE, Studio
from dissent.studio.project import ProjectApi

TASKS_PER_IMPORT, FILES_PER_UPLOAD = 500, 50
_TAGS = {Medium.IMAGE: "Image", Medium.AUDIO: "Audio"}

Local = Callable[[str], bytes | None]
"""Given an address, returns its file if that has to be uploaded."""


def _takes_choices(scale: Scale) -> bool:
    numeric = scale.level in (Level.INTERVAL, Level.RATIO)
    return bool(scale.labels) and not (numeric and len(scale.labels) > MAX_UNBINNED)


def _data_keys(fields: tuple[str, ...]) -> list[str]:
    return [re.sub(r"\W", "_", field, flags=re.ASCII) for field in fields]


def label_config(corpora: Mapping[str, Corpus], template: str) -> str:
    """Return a config for some questions, with the styles, badge and comment of a ready one."""
    ready, root, first = fromstring(template), Element("View"), next(iter(corpora.values()))
    root.extend(node for node in ready if node.tag == "Style")
    shown = enumerate(with_media(_data_keys(first.fields), first.media))
    for place, (medium, key) in reversed(list(shown)):
        by_address = {"valueType": "url"} if medium is Medium.TEXT_FILE else {}
        name = f"context{place}" if place else "text"
        SubElement(root, _TAGS.get(medium, "Text"), by_address, name=name, value=f"${key}")
    for name, corpus in corpora.items():
        if len(corpora) > 1:
            SubElement(root, "Header", value=name)
        _add_control(root, control_name(name), corpus, is_required=corpus is first)
    root.extend(node for node in ready if node.get("className", "").startswith("dissent-"))
    indent(root)
    return tostring(root, encoding="unicode")


def control_name(question: str) -> str:
    """Return a name for a question's control that no object has."""
    [name] = _data_keys((question,))
    return f"{name}_label" if re.fullmatch(r"text|context\d+", name) else name


def _add_control(root: Element, name: str, corpus: Corpus, *, is_required: bool) -> None:
    scale, can_be_blank = corpus.scale, NOTHING in corpus.votes.labels.values()
    common = {
        "name": name,
        "toName": "text",
        "required": str(is_required and not can_be_blank).lower(),
    }
    if scale.structure is Structure.SPANS:
        labels = SubElement(root, "Labels", common | {"required": "false"})
        labels.extend(Element("Label", value=label) for label in scale.labels)
    elif scale.structure:
        raise DissentError(
            f"The demo can load labels and spans, and {name!r} has {scale.describe()}."
        )
    elif _takes_choices(scale):
        how = "multiple" if scale.multiple else "single-radio"
        choices = SubElement(root, "Choices", common, choice=how, showInline="true")
        for label in scale.labels:
            SubElement(choices, "Choice", value=label)
    else:
        ends = sorted((scale.labels[0], scale.labels[-1]) if scale.labels else (), key=float)
        SubElement(root, "Number", common | dict(zip(("min", "max"), ends, strict=False)))


def _result(control: Element, corpus: Corpus, value: float) -> list[dict[str, Any]]:
    """Return one vote as the editor would submit it."""
    if math.isnan(value):
        return []
    use = Use(control.attrib["name"], True, "", control.tag.lower(), control.attrib["toName"])
    return result_of(corpus.votes.label(value), corpus.scale, use, {})


def upload(studio: Studio, project_id: int, files: Mapping[str, bytes]) -> list[str]:
    """Store a few named files in a project, and return their addresses. They make no tasks."""
    path = f"/api/projects/{project_id}"
    with studio.calling("upload files"):
        sent = studio.request("POST", f"{path}/import?commit_to_project=false", files=files)
        listed = studio.request("GET", f"{path}/file-uploads?ids={sent['file_upload_ids']}")
    stored = {each["id"]: each["file"].rpartition("upload/")[2] for each in listed}
    return [f"/data/upload/{stored[number]}" for number in sent["file_upload_ids"]]


def _uploaded(
    studio: Studio, project_id: int, corpus: Corpus, local: Local, progress: Progress
) -> dict[str, str]:
    """Upload the corpus's local files, and return the address of each."""
    values = (pair for task in corpus.texts for pair in with_media(task, corpus.media))
    paths = list(dict.fromkeys(x for medium, x in values if medium is not Medium.TEXT))
    found: dict[str, str] = {}
    for start in range(0, len(paths), FILES_PER_UPLOAD):
        data = {x: file for x in paths[start : start + FILES_PER_UPLOAD] if (file := local(x))}
        named = {f"{start + n}{Path(x).suffix}": file for n, (x, file) in enumerate(data.items())}
        found |= zip(data, upload(studio, project_id, named) if data else (), strict=True)
        progress("Uploading files", len(found), len(paths))
    return found


def _accounts(studio: Studio, names: tuple[str, ...], progress: Progress) -> list[int]:
    """Return a user for each name. Such users can be credited with votes, but cannot log in."""
    known, ids = {member.email: member.id for member in studio.members()}, []
    for place, name in enumerate(names, 1):
        plain = re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,50}", name)
        email = f"{name if plain else f'annotator.{place}'}@votes.example.com"
        if email not in known:
            with studio.calling("add an annotator"):
                made = studio.sdk.users.create(email=email, username=email, first_name=name[:100])
            known[email] = made.id
        ids.append(known[email])
        progress("Adding annotators", place, len(names))
    return ids


def load_project(
    studio: Studio,
    title: str,
    config: str,
    corpora: Mapping[str, Corpus],
    open_tasks: Bools,
    progress: Progress = silent,
    local: Local = lambda _: None,
) -> int:
    """Create a project and return its id. The open tasks get none of their votes."""
    first, nodes = next(iter(corpora.values())), fromstring(config).iter()
    controls = {node.get("name"): node for node in nodes if "toName" in node.attrib}
    each = aligned([x.votes.where(~open_tasks[x.votes.task]) for x in corpora.values()])
    voted, keys = each[0].of_tasks(np.ones(len(open_tasks), bool)), _data_keys(first.fields)
    accounts = _accounts(studio, voted.annotators, progress)
    annotations: list[list[dict[str, Any]]] = [[] for _ in first.texts]
    for row, (task, annotator) in enumerate(zip(voted.task, voted.annotator, strict=True)):
        answers = zip(corpora.items(), (float(votes.value[row]) for votes in each), strict=True)
        result = [
            x for (q, corpus), v in answers for x in _result(controls[control_name(q)], corpus, v)
        ]
        annotations[task].append(
            {"completed_by": accounts[annotator], "result": result, "ground_truth": False}
        )
    with studio.calling("load the project"):
        made = studio.sdk.projects.create(
            title=title[:50], label_config=config, request_options=ONCE
        )
        addresses = _uploaded(studio, made.id, first, local, progress)
        tasks = [
            {
                "data": {k: addresses.get(x, x) for k, x in zip(keys, texts, strict=True)},
                "annotations": own,
            }
            for texts, own in zip(first.texts, annotations, strict=True)
        ]
        for start in range(0, len(tasks), TASKS_PER_IMPORT):
            batch = tasks[start : start + TASKS_PER_IMPORT]
            studio.sdk.projects.import_tasks(made.id, request=batch, request_options=ONCE)
            progress("Loading tasks", start + len(batch), len(tasks))
    return int(made.id)


def exists(studio: Studio, project_id: int) -> bool:
    """Say whether a project is still there."""
    try:
        ProjectApi(studio, project_id).read()
    except NotFoundError:
        return False
    return True
