"""Creating a project from a corpus, with part of its votes."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from dissent.choices import Level
from dissent.domain import Bools, Corpus
from dissent.domain.scale import MAX_UNBINNED, Scale, members
from dissent.errors import NotFoundError
from dissent.progress import Progress, silent
from dissent.studio.client import ONCE, Studio
from dissent.studio.project import ProjectApi

TASKS_PER_IMPORT = 500
CONTROL = "label"


def _takes_choices(scale: Scale) -> bool:
    numeric = scale.level in (Level.INTERVAL, Level.RATIO)
    return bool(scale.labels) and not (numeric and len(scale.labels) > MAX_UNBINNED)


def _data_keys(fields: tuple[str, ...]) -> list[str]:
    return [re.sub(r"\W", "_", field, flags=re.ASCII) for field in fields]


def label_config(corpus: Corpus, template: str) -> str:
    """Return a config for the corpus, with the styles, badge and reason field of a ready one."""
    ready, root = fromstring(template), Element("View")
    root.extend(node for node in ready if node.tag == "Style")
    keys = _data_keys(corpus.fields)
    for place, key in reversed(list(enumerate(keys))):
        SubElement(root, "Text", name=f"context{place}" if place else "text", value=f"${key}")
    common = {"name": CONTROL, "toName": "text", "required": "true"}
    if _takes_choices(corpus.scale):
        how = "multiple" if corpus.scale.multiple else "single-radio"
        choices = SubElement(root, "Choices", common, choice=how, showInline="true")
        for label in corpus.scale.labels:
            SubElement(choices, "Choice", value=label)
    else:
        ends = (corpus.scale.labels[0], corpus.scale.labels[-1]) if corpus.scale.labels else ()
        SubElement(
            root,
            "Number",
            common | dict(zip(("min", "max"), sorted(ends, key=float), strict=False)),
        )
    root.extend(node for node in ready if node.get("className", "").startswith("dissent-"))
    indent(root)
    return tostring(root, encoding="unicode")


def _result(corpus: Corpus, value: float) -> list[dict[str, Any]]:
    answer: dict[str, Any] = {"number": value}
    if _takes_choices(corpus.scale):
        label = corpus.votes.label(value)
        answer = {"choices": members(label) if corpus.scale.multiple else [label]}
    return [{"from_name": CONTROL, "to_name": "text", "type": next(iter(answer)), "value": answer}]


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
    corpus: Corpus,
    open_tasks: Bools,
    progress: Progress = silent,
) -> int:
    """Create a project and return its id. The open tasks get none of their votes."""
    voted, keys = corpus.votes.of_tasks(~open_tasks), _data_keys(corpus.fields)
    accounts = _accounts(studio, voted.annotators, progress)
    tasks: list[dict[str, Any]] = [
        {"data": dict(zip(keys, texts, strict=True)), "annotations": []} for texts in corpus.texts
    ]
    with_votes = [task for task, is_open in zip(tasks, open_tasks, strict=True) if not is_open]
    for task, annotator, value in zip(
        voted.task, voted.annotator, voted.value.tolist(), strict=True
    ):
        vote = {"completed_by": accounts[annotator], "result": _result(corpus, value)}
        with_votes[task]["annotations"].append(vote | {"ground_truth": False})
    with studio.calling("load the project"):
        made = studio.sdk.projects.create(
            title=title[:50], label_config=config, request_options=ONCE
        )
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
