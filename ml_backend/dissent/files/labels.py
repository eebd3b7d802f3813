"""From the spellings in a file to labels on a scale."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from shlex import quote

from rapidfuzz.distance import OSA

from dissent.choices import Level
from dissent.domain.scale import Scale, as_number, infer_scale
from dissent.files.columns import GAPS, MISSING, column_key
from dissent.files.options import ReadOptions

Fault = Callable[[str, str], Exception]
"""Returns the error for a spelling and a cause, naming the first row that has that spelling."""

MOST_COMPARED = 100
_GAP_CODE = re.compile(r"-1|-?9+|-?9+[78]")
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


def _code(spelling: str, key: str) -> str:
    """Return a number as the code that it may be: 1.10 is not 1.1, nor 01 1. But 1.0 is 1."""
    written = re.sub(r"[.,]0+$", "", spelling.strip()).replace(",", ".")
    return (
        written
        if written.replace(".", "", 1).isdecimal() and as_number(written) == as_number(key)
        else key
    )


def _are_codes(keys: dict[str, str]) -> bool:
    """Say whether two spellings of one number could be different codes."""
    return len({_code(*each) for each in keys.items()}) > len(set(keys.values()))


def read_labels(
    spellings: Counter[str], declared: Scale | None, options: ReadOptions, fault: Fault
) -> Labels:
    """Place every spelling on the declared scale, or on the one that the spellings imply."""
    level = declared.level if declared else options.level
    keys = _keys(spellings, options, level is not Level.NOMINAL, fault)
    named = {label_key(each) for each in options.missing}
    gaps = (named if "" in named else named | GAPS) - {
        label_key(x) for x in (declared.labels if declared else ())
    }
    given = {s: key for s, key in keys.items() if key and not {key, label_key(s)} & gaps}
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
        if not ordered and _are_codes(given):
            given, numeric = (
                {s: _code(s, key) for s, key in given.items() if key not in MISSING or not numeric},
                False,
            )
            level = Level.NOMINAL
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
        return Labels(Scale(Level.INTERVAL), labels, _notices(spellings, labels))
    codes = not (numeric or words or declared)
    scale = declared or infer_scale(names.values(), level)
    if codes and len(scale.labels) < len(names):
        scale = Scale(Level.NOMINAL, tuple(sorted(names.values())))
    for spelling, label in labels.items():
        if label and scale.level is Level.RATIO and float(label) < 0:
            raise fault(spelling, "is negative, which the ratio level does not allow.")
    return Labels(
        scale,
        labels,
        [*_notices(spellings, labels), *_doubts(spellings, labels) * (not options.labels)],
    )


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
        notices.append(f"Read as no vote: {listed} (cells: {cells:,}). See --missing and --labels.")
    return notices


def _doubts(spellings: Counter[str], labels: dict[str, str | None]) -> list[str]:
    """Point out labels that may be gaps, or another label mistyped."""
    used: Counter[str] = Counter()
    for spelling, label in labels.items():
        used.update({label: spellings[spelling]} if label else {})
    numbers = sorted(number for label in used if (number := as_number(label)) is not None)
    ends = [x for x in numbers[:1] if x < 0 and numbers[1:2] >= [0]]
    ends += [x for x in numbers[-1:] if len(numbers) > 2 and x > 2 * numbers[-2]]
    odd = [
        x
        for x in used
        if label_key(x) in MISSING or (as_number(x) in ends and _GAP_CODE.fullmatch(x))
    ]
    found = [
        f"Read as a label: {x!r} (cells: {used[x]:,}). If it stands for no vote, pass "
        f"--missing {quote(x)}."
        for x in odd
    ]
    common = [label for label, _ in used.most_common(MOST_COMPARED)]
    pairs = [f"{a!r} and {b!r}" for a, b in combinations(common, 2) if _are_near(a, b, used)]
    if pairs:
        found.append(
            f"Counted as different labels, though they look alike: {'; '.join(pairs[:5])}. If they "
            "are the same, correct the file"
            + ", or give --level for numbers." * bool(numbers)
            + "." * (not numbers)
        )
    return found


def _are_near(usual: str, rarer: str, used: Counter[str]) -> bool:
    if as_number(usual) is not None or as_number(rarer) is not None:
        return as_number(usual) == as_number(rarer)
    one, other = column_key(usual), column_key(rarer)
    is_slip = len(one) > 3 and 5 * used[rarer] <= used[usual] and OSA.distance(one, other) == 1
    return bool(one) and (one == other or (is_slip and (one + other).isalpha()))
