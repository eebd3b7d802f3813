"""Reading a label as a person types it: in a form, a file or a task's data."""

import json
from contextlib import suppress
from typing import Any

from dissent.choices import Structure
from dissent.domain import Question
from dissent.domain.content import as_text, plain
from dissent.domain.scale import NOTHING, set_label
from dissent.errors import DissentError
from dissent.structured.structures import spell


def typed_label(given: Any, question: Question) -> str | None:
    """Return the label that is meant, whatever its case, or None if the scale has no such label.

    A choice may go by its displayed text. Several are a JSON list, or have commas between them.
    Where ticking nothing is an answer, that is `none` or `[]`.
    """
    scale = question.scale
    if scale.structure:
        return _structured(given, scale.structure, question)
    names = {label: label for label in scale.labels}
    names = question.aliases | question.renamed | names
    loose = {plain(name): label for name, label in names.items()}

    def one(value: Any) -> str:
        text = as_text(value).strip()
        return names.get(text) or loose.get(plain(text), text)

    if not scale.multiple:
        value = scale.value(one(given))
        return None if value is None else scale.names().get(value, f"{value:.15g}")
    if isinstance(given, str) and one(given) not in scale.labels:
        if plain(given) == "none":
            return NOTHING if question.counts_blank else None
        text, given = given, given.split(",")
        with suppress(ValueError, RecursionError):
            given = json.loads(text)
    label = set_label(map(one, given if isinstance(given, list) else [given]))
    is_valid = question.counts_blank if label == NOTHING else scale.value(label) is not None
    return label if is_valid else None


def _structured(given: Any, structure: Structure, question: Question) -> str | None:
    """Regions and rankings are JSON lists."""
    try:
        is_json = isinstance(given, str) and structure is not Structure.TEXT
        label = spell(json.loads(given) if is_json else given, structure, question.renamed)
    except (ValueError, RecursionError):
        return None
    return None if question.scale.value(label) is None else label


def valid_label(given: str, question: Question, task_id: int) -> str:
    """Return `typed_label`, or refuse it."""
    if label := typed_label(given, question):
        return label
    scale = question.scale.describe()
    raise DissentError(f"Task {task_id}: {given[:80]!r} is not on the scale ({scale}).")
