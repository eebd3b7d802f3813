"""Multi-select votes in a file: lists, or labels joined by a separator."""

import ast
import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from dissent.choices import Level
from dissent.domain.scale import Scale, set_label
from dissent.files.formats import as_text
from dissent.files.labels import Fault, Labels, label_key, read_labels
from dissent.files.options import ReadOptions

_JOINERS = ";|,"
_LONGEST_LITERAL = 10_000


def _as_list(cell: str) -> list[str] | None:
    """Read a JSON list, or a list as Python prints it."""
    text = cell.strip()
    if text.startswith("[") and text.endswith("]") and len(text) < _LONGEST_LITERAL:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [as_text(item) for item in parse(text)]
    return None


def are_sets(spellings: Iterable[str], options: ReadOptions) -> bool:
    """Say whether the votes are multi-select."""
    lists = (_as_list(spelling) for spelling in spellings if spelling not in options.labels)
    return bool(options.label_separator) or any(x is not None and len(x) != 1 for x in lists)


def joined_notice(spellings: Iterable[str]) -> list[str]:
    """Point out labels that look like two other labels joined."""
    keys = {label_key(spelling): spelling for spelling in spellings if not spelling[:1].isdecimal()}
    for key, spelling in keys.items():
        for mark in _JOINERS:
            if mark in key and any(
                part.strip() in keys for part in key.split(mark) if part.strip()
            ):
                return [f"{spelling!r} was read as one label. See --label-separator '{mark}'."]
    return []


def read_sets(
    spellings: Counter[str], declared: Scale | None, options: ReadOptions, fault: Fault
) -> Labels:
    """Place every spelling on a multi-select scale. `[]` is a vote for none of the labels."""
    mark, chosen = options.label_separator, {}
    used: Counter[str] = Counter()
    for spelling, cells in spellings.items():
        listed = _as_list(spelling)
        if listed is None and spelling.strip():
            listed = [part.strip() for part in spelling.split(mark)] if mark else [spelling]
        if listed is not None:
            chosen[spelling] = listed
            used.update(dict.fromkeys(listed, cells))
    level = declared.level if declared else options.level
    if level not in (None, Level.NOMINAL):
        raise fault(next(iter(chosen)), f"is a multi-select vote, which cannot be {level}.")

    def member_fault(label: str, cause: str) -> Exception:
        return fault(
            next(s for s, listed in chosen.items() if label in listed),
            f"holds a label that {cause}",
        )

    single = read_labels(used, declared, replace(options, level=Level.NOMINAL), member_fault)
    labels: dict[str, str | None] = dict.fromkeys(spellings)
    for spelling, listed in chosen.items():
        valid = [label for item in listed if (label := single.of[item]) is not None]
        labels[spelling] = set_label(valid) if valid or not listed else None
    return Labels(Scale(Level.NOMINAL, single.scale.labels, multiple=True), labels, single.notices)
