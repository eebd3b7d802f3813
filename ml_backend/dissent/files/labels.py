"""From the spellings in a file to labels on a scale."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from dissent.choices import Level
from dissent.domain.scale import Scale, as_number, infer_scale
from dissent.files.columns import MISSING
from dissent.files.options import ReadOptions

Fault = Callable[[str, str], Exception]
"""Returns the error for a spelling and a cause, naming the first row that has that spelling."""

_WITH_MARKS = re.compile(r"[+-]?\d[\d.,]*")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


@dataclass(frozen=True)
class Labels:
    """The scale, and for each spelling its label there, or None if it is no vote."""

    scale: Scale
    of: dict[str, str | None]
    notices: list[str]


def label_key(spelling: str) -> str:
    """Return what is left of a label without case, spacing, or the way a number is written.

    Spellings with one key are one label.
    """
    text = " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())
    if text.startswith(("'=", "'+", "'-", "'@")):  # As spreadsheet-safe files guard them.
        text = text[1:]
    number = as_number(text.replace("\N{MINUS SIGN}", "-"))
    # Long codes of digits stay as they are: a float would merge those that differ at the end.
    return text if number is None or (text.isdecimal() and len(text) > 15) else _spell(number)


def _spell(number: float) -> str:
    return str(int(number)) if number.is_integer() else repr(number)


def _decimal_mark(spellings: list[str], options: ReadOptions, ordered: bool, fault: Fault) -> str:
    commas = [s for s in spellings if "," in s]
    if options.decimal or not commas:
        return options.decimal or "."
    for spelling in commas:
        if "." in spelling:
            return max(".,", key=spelling.rfind)
    if not all(_GROUPED[","].fullmatch(s.strip()) for s in commas):
        return ","
    if any("." in s or s.count(",") > 1 for s in spellings) or not ordered:
        return "."
    raise fault(commas[0], "could be a decimal or have a thousands separator. Pass --decimal.")


def _keys(
    spellings: Counter[str], options: ReadOptions, ordered: bool, fault: Fault
) -> dict[str, str]:
    keys = {spelling: label_key(spelling) for spelling in spellings}
    given = [s for s, key in keys.items() if key and key not in MISSING]
    if not all(_WITH_MARKS.fullmatch(s.strip()) or as_number(keys[s]) is not None for s in given):
        return keys
    mark = _decimal_mark(given, options, ordered, fault)
    other = "." if mark == "," else ","
    plain = {}
    for spelling in given:
        whole, _, fraction = spelling.strip().partition(mark)
        whole = whole.replace(other, "") if _GROUPED[other].fullmatch(whole) else whole
        plain[spelling] = label_key(f"{whole}.{fraction}" if fraction else whole)
    return keys | plain if all(as_number(key) is not None for key in plain.values()) else keys


def read_labels(
    spellings: Counter[str], declared: Scale | None, options: ReadOptions, fault: Fault
) -> Labels:
    """Place every spelling on the declared scale, or on the one that the spellings imply."""
    level = declared.level if declared else options.level
    keys = _keys(spellings, options, level is not Level.NOMINAL, fault)
    given = {s: key for s, key in keys.items() if key}
    words = [s for s, key in given.items() if key not in MISSING and as_number(key) is None]
    ordered = level not in (None, Level.NOMINAL)
    numeric = not words and (ordered or not set(given.values()) <= MISSING)

    if declared and declared.labels:
        names = {label_key(label): label for label in declared.labels}
        exact = {label: label for label in declared.labels}
    else:
        if words and ordered:
            advice = " To order words, pass --labels." if level is Level.ORDINAL else ""
            raise fault(words[0], f"is not a number, which the {level} level needs.{advice}")
        names, exact = {}, {}
        for spelling in sorted(given, key=lambda s: (-spellings[s], s)):
            if not (numeric and given[spelling] in MISSING):
                name = given[spelling] if numeric else " ".join(spelling.split())
                names.setdefault(given[spelling], name)

    labels: dict[str, str | None] = dict.fromkeys(spellings)
    for spelling, key in given.items():
        labels[spelling] = exact.get(spelling.strip(), names.get(key))
        if labels[spelling] is None and key not in MISSING:
            raise fault(spelling, f"is not on the scale ({declared and declared.describe()}).")
    if not names:
        return Labels(Scale(Level.INTERVAL), labels, [])
    scale = declared or infer_scale(names.values(), level)
    for spelling, label in labels.items():
        if label and scale.level is Level.RATIO and float(label) < 0:
            raise fault(spelling, "is negative, which the ratio level does not allow.")
    return Labels(scale, labels, _notices(spellings, labels))


def _notices(spellings: Counter[str], labels: dict[str, str | None]) -> list[str]:
    notices = []
    merged = [
        f"{spelling!r} into {label!r}"
        for spelling, label in labels.items()
        if label and spelling != label and (as_number(label) is None or spelling.strip() == label)
    ]
    if merged:
        more = f", and {len(merged) - 5} more" if len(merged) > 5 else ""
        notices.append(
            f"Merged labels that differ only in case or spaces: {', '.join(merged[:5])}{more}."
        )
    if blanks := [s for s, label in labels.items() if label is None and s.strip()]:
        cells = sum(spellings[spelling] for spelling in blanks)
        listed = ", ".join(map(repr, blanks))
        notices.append(f"Not on the scale, so read as no vote: {listed} (cells: {cells:,}).")
    return notices
