"""Multi-select votes in a file: lists, or labels joined by a separator."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from dissent.choices import Level
from dissent.domain.scale import Scale, set_label
from dissent.files.formats import as_text
from dissent.files.labels import Fault, Labels, label_key, read_labels
from dissent.files.options import ReadOptions
from dissent.files.structured import parsed

_JOINERS = {";": "';'", "|": "'|'", ",": "','", "\n": "$'\\n'"}
"""Each as a shell takes it."""


def _as_list(cell: str) -> list[str] | None:
    return list(map(as_text, found)) if isinstance(found := parsed(cell), list) else None


def are_sets(spellings: Iterable[str], options: ReadOptions) -> bool:
    """Say whether the votes are multi-select."""
    lists = (_as_list(spelling) for spelling in spellings if spelling not in options.labels)
    return bool(options.label_separator) or any(x is not None and len(x) != 1 for x in lists)


def single(spelling: str) -> str:
    """Return the one label in a list, or anything else as it is."""
    return listed[0] if (listed := _as_list(spelling)) and len(listed) == 1 else spelling


def joined_notice(spellings: Iterable[str]) -> list[str]:
    """Point out labels that look like two other labels joined."""
    keys = {label_key(spelling): spelling for spelling in spellings if not spelling[:1].isdecimal()}
    for spelling in keys.values():
        for mark, typed in _JOINERS.items():
            parts = spelling.strip().split(mark)
            if parts[1:] and any(label_key(part) in keys for part in parts if part.strip()):
                return [f"{spelling!r} was read as one label. See --label-separator {typed}."]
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
