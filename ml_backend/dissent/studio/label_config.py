"""Reading the question from a label config.

The SDK's `LabelInterface` drops nesting and gives no scale for ratings or numbers, so this reads
the XML itself.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from xml.etree.ElementTree import Element, ParseError, fromstring

from dissent.answers.kinds import KINDS
from dissent.answers.spelling import PATH_MARK
from dissent.choices import Level
from dissent.domain import Question, Scale, as_number
from dissent.domain.content import valid
from dissent.errors import DissentError, Option
from dissent.limits import DEEPEST, MOST_LABELS
from dissent.names import BADGE_CONTROL, COLUMNS

SUPPORTED = (
    "Dissent supports Choices (single or multiple), Taxonomy, Rating, Number and Pairwise, each "
    "for the whole task, on text from Text, HyperText, Markdown or Paragraphs."
)
_TEXT_TAGS = ("text", "hypertext", "markdown", "paragraphs")
_VARIABLE = re.compile(r"\$([\w\[\]]+(?:\.[\w\[\]]+)*)")


def read_question(config: str, control: str | None = None, level: Level | None = None) -> Question:
    """Return the question that a config asks.

    Args:
        config: The XML.
        control: The name of the control to use. By default: the first supported one, preferring
            those that are always shown, and then those that are required.
        level: Overrides the level that the control implies.
    """
    try:
        root = fromstring(valid(config.strip()))
    except ParseError as error:
        raise DissentError(f"The label config is not valid XML: {error}.") from None
    level_nodes = [root]
    for _ in range(DEEPEST):
        level_nodes = [child for node in level_nodes for child in node]
    if level_nodes:
        raise DissentError(f"The label config is nested more than {DEEPEST} deep.")
    for node in root.iter():  # Label Studio ignores the case of tags and attributes.
        node.tag = node.tag.lower()
        node.attrib = {name.lower(): value for name, value in node.attrib.items()}

    controls = sorted(_controls(root), key=lambda c: (c[1], not _is_on(c[0], "required")))
    found = {node.attrib["name"]: node for node, _ in controls}
    badge = found.pop(BADGE_CONTROL, None)
    usable = [name for name, node in found.items() if _obstacle(node) is None]
    if control is not None and control not in usable:
        why = _obstacle(found[control]) if control in found else "is not in the label config"
        choose = "Choose with ", Option("control"), f": {', '.join(usable)}."
        raise DissentError(f"The control {control!r} {why}. ", *(choose if usable else [SUPPORTED]))
    if not usable:
        faults = "; ".join(f"{name!r} {_obstacle(node)}" for name, node in found.items())
        raise DissentError(
            f"The label config has no control that Dissent can use ({faults or 'it has none'}). "
            f"{SUPPORTED}"
        )

    chosen = found[control or usable[0]]
    scale = _scale(chosen)
    if level is Level.NOMINAL and not scale.labels:
        raise DissentError("A Number control cannot be nominal. Use Choices for codes.")
    return Question(
        control=chosen.attrib["name"],
        kind=chosen.tag,
        scale=replace(scale, level=level or scale.level),
        fields=_fields(root, chosen),
        aliases={c.attrib["value"]: c.attrib["alias"] for c in _choices(chosen) if c.get("alias")},
        badge_for=badge.get("toname") if badge is not None and badge.tag == "number" else None,
        other_controls=tuple(name for name in usable if name != chosen.attrib["name"]),
        prompt=_prompt(root, chosen),
    )


def _prompt(root: Element, control: Element) -> str:
    above = takewhile(lambda node: node is not control, root.iter())
    return ["", *(node.get("value", "") for node in above if node.tag == "header")][-1]


def _controls(node: Element, conditional: bool = False) -> Iterator[tuple[Element, bool]]:
    conditional = conditional or "visiblewhen" in node.attrib
    if "name" in node.attrib and "toname" in node.attrib:
        yield node, conditional
    for child in node:
        yield from _controls(child, conditional)


def _is_on(node: Element, attribute: str) -> bool:
    return node.get(attribute, "").lower() == "true"


def _choices(node: Element) -> list[Element]:
    return [choice for choice in node.iter("choice") if choice.get("value")]


def _labels(node: Element, path: str = "") -> Iterator[str]:
    """Yield each choice as Label Studio stores it: by its alias, and in a taxonomy by its path."""
    for child in node:
        name = child.get("alias") or child.get("value") if child.tag == "choice" else None
        if name:
            yield path + name
        yield from _labels(child, path + name + PATH_MARK if name else path)


def _obstacle(node: Element) -> str | None:
    if node.tag not in KINDS:
        return f"is a {node.tag} control"
    if _is_on(node, "perregion") or _is_on(node, "peritem") or "{{" in node.attrib["name"]:
        return "is answered for each region or item"
    if node.tag in ("choices", "taxonomy"):
        if _is_on(node, "allownested"):
            return "has nested choices"
        labels = list(_labels(node))
        elsewhere = "$" in node.get("value", "") or node.get("apiurl")
        if elsewhere or any(re.match(r"\$[^\W\d]", label) for label in labels):
            return "takes its choices from the task or a URL"
        if len(labels) < 2:
            return "has fewer than two choices"
    if max(len(_choices(node)), as_number(node.get("maxrating", "")) or 0) > MOST_LABELS:
        return f"has more than {MOST_LABELS:,} labels"
    return None


def _scale(node: Element) -> Scale:
    if node.tag == "pairwise":
        return Scale(Level.NOMINAL, ("left", "right"))
    if node.tag == "rating":
        top = int(as_number(node.get("maxrating", "")) or 5)
        return Scale(Level.ORDINAL, tuple(str(stars) for stars in range(1, top + 1)))
    if node.tag == "number":
        low, high = (as_number(node.get(bound, "")) for bound in ("min", "max"))
        return Scale(Level.INTERVAL, low=low, high=high)
    labels = tuple(_labels(node))
    if node.tag == "taxonomy" or node.get("choice", "").lower() == "multiple":
        return Scale(Level.NOMINAL, labels, multiple=True)
    numbers = [n for label in labels if (n := as_number(label)) is not None]
    runs = len(numbers) == len(labels) > 2 and sorted(numbers) in (numbers, numbers[::-1])
    return Scale(Level.ORDINAL if runs else Level.NOMINAL, labels)


def _fields(root: Element, control: Element) -> tuple[str, ...]:
    """Return every text that annotators see, those that the control points at first."""
    targets = [name.strip() for name in control.attrib["toname"].split(",")]
    texts = [n for n in root.iter() if n.tag in _TEXT_TAGS and n.get("valuetype") != "url"]
    order = {name: place for place, name in enumerate(targets)}
    texts.sort(key=lambda node: order.get(node.get("name", ""), len(order)))
    names = [name for n in texts for name in _VARIABLE.findall(n.get("value") or n.text or "")]
    fields = tuple(name for name in dict.fromkeys(names) if name not in COLUMNS)
    if not fields:
        raise DissentError(f"The label config shows no text from the task's data. {SUPPORTED}")
    return fields
