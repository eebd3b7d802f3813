"""Reading a label as a person types it: in a form, a file or a task's data."""

import json
from contextlib import suppress
from typing import Any

from dissent.domain import Question
from dissent.domain.content import as_text, plain
from dissent.domain.scale import set_label


def typed_label(given: Any, question: Question) -> str | None:
    """Return the label that is meant, whatever its case, or None if the scale has no such label.

    A choice may go by its displayed text. Several are a JSON list, or have commas between them.
    """
    scale = question.scale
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
        text, given = given, given.split(",")
        with suppress(ValueError, RecursionError):
            given = json.loads(text)
    label = set_label(map(one, given if isinstance(given, list) else [given]))
    return None if label == "[]" or scale.value(label) is None else label
