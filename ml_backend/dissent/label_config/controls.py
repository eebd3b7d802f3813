"""The controls of a label config: which can be questions, on what scale, and when they show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from xml.etree.ElementTree import Element

from dissent.answers.kinds import KINDS
from dissent.choices import Level
from dissent.domain import Question, Scale, as_number
from dissent.domain.question import Condition
from dissent.domain.scale import PATH_MARK
from dissent.label_config.content import OBJECTS, keys_shown_by
from dissent.label_config.tree import data_keys, is_on, listed
from dissent.limits import MOST_LABELS


@dataclass(frozen=True)
class Control:
    """A control's tag, and the tags around it that hide it at times."""

    root: Element
    node: Element
    guards: tuple[Element, ...]

    @property
    def name(self) -> str:
        return self.node.attrib["name"]

    @property
    def is_whole(self) -> bool:
        """Whether it is answered once for the task."""
        each = is_on(self.node, "perregion") or is_on(self.node, "peritem")
        return not (each or "{{" in self.name)

    def obstacle(self) -> str | None:
        """Say why it cannot be a question, if it cannot."""
        node, choices = self.node, _choices(self.node)
        if not self.is_whole:
            return "is answered for each region or item"
        if node.tag == "textarea":
            return "takes free text"
        if node.tag not in KINDS:
            return f"is a {node.attrib['spelt']} control, whose answers Dissent cannot compare"
        if node.tag == "ranker" and not self._options():
            return "ranks no list from the task's data"
        if node.tag in ("choices", "taxonomy"):
            if is_on(node, "allownested"):
                return "has nested choices"
            keyed = [bool(data_keys(each)) for each in choices if not each.get("alias")]
            if node.tag == "taxonomy" and (data_keys(node) or any(keyed) or node.get("apiurl")):
                return "takes its tree from the task or a URL"
            if self._options() and len(choices) > sum(keyed):
                return "mixes fixed choices with the task's own"
            if len(set(_labels(node))) < 2 and not self._options():
                return "has fewer than two choices"
        if max(len(choices), as_number(node.get("maxrating", "")) or 0) > MOST_LABELS:
            return f"has more than {MOST_LABELS:,} labels"
        return None

    def _targets(self) -> list[list[str]]:
        return keys_shown_by(self.root, listed(self.node, "toname"))

    def _options(self) -> tuple[str, ...]:
        if self.node.tag == "ranker":
            return tuple(key for keys in self._targets() for key in keys)
        unnamed = (each for each in _choices(self.node) if not each.get("alias"))
        sources = (self.node, *unnamed) if self.node.tag == "choices" else ()
        return tuple(key for each in sources for key in data_keys(each)[:1])

    def question(self, fields: tuple[str, ...]) -> Question:
        """Return what it asks of some fields. It must have no `obstacle`."""
        node, options = self.node, self._options()
        conditions = [found for guard in self.guards if (found := _condition(guard, self.root))]
        buckets = tuple(each.get("name", "") for each in node.iter("bucket"))
        scale = replace(_scale(node), labels=()) if options else _scale(node)
        # Whether a region was selected is not recorded, so neither is whether this was shown.
        can_be_blank = len(conditions) == len(self.guards) and not is_on(node, "required")
        is_pair = node.tag == "pairwise" and len(self._targets()) == 2 and all(self._targets())
        return Question(
            control=self.name,
            kind=node.tag,
            scale=scale,
            fields=fields,
            aliases={} if options else _aliases(node),
            prompt=self._prompt(),
            shown_when=tuple(conditions),
            counts_blank=scale.multiple and can_be_blank and node.get("maxusages") != "1",
            options=options,
            buckets=buckets,
            sides=tuple(keys[0] for keys in self._targets()) if is_pair else (),
        ).with_places(2)

    def first_fields(self) -> list[str]:
        """Return the data keys that it points at."""
        return [key for keys in self._targets() for key in keys]

    def _prompt(self) -> str:
        """Return the last heading between it and the control before."""
        found = ""
        for node in takewhile(lambda node: node is not self.node, self.root.iter()):
            if node.tag == "header" or _is_control(node):
                found = node.get("value", node.text or "") * (node.tag == "header")
        return found.strip()


def _is_control(node: Element) -> bool:
    asks = node.tag in (*KINDS, "textarea") or "toname" in node.attrib
    return asks and "name" in node.attrib and node.tag not in (*OBJECTS, "filter")


def controls_of(root: Element) -> list[Control]:
    """Return the controls, those that are always shown first, and of those the required ones."""

    def walk(node: Element, guards: tuple[Element, ...]) -> Iterator[Control]:
        when = node.get("visiblewhen", "no-region-selected")
        guards += (node,) * (when != "no-region-selected")
        if _is_control(node):
            yield Control(root, node, guards)
        for child in node:
            yield from walk(child, guards)

    return sorted(walk(root, ()), key=lambda c: (bool(c.guards), not is_on(c.node, "required")))


def _condition(guard: Element, root: Element) -> Condition | None:
    when, name = guard.get("visiblewhen"), guard.get("whentagname")
    if when not in ("choice-selected", "choice-unselected"):
        return None
    source = next((node for node in root.iter() if name and node.get("name") == name), root)
    labels = (_aliases(source).get(each, each) for each in listed(guard, "whenchoicevalue"))
    return Condition(name, tuple(labels), when == "choice-unselected")


def _choices(node: Element) -> list[Element]:
    return [choice for choice in node.iter("choice") if choice.get("value")]


def _aliases(node: Element) -> dict[str, str]:
    return {c.attrib["value"]: c.attrib["alias"] for c in _choices(node) if c.get("alias")}


def _labels(node: Element, path: str = "") -> Iterator[str]:
    """Yield each choice as Label Studio stores it: by its alias, and in a taxonomy by its path."""
    for child in node:
        name = child.get("alias") or child.get("value") if child.tag == "choice" else None
        if name:
            yield path + name
        yield from _labels(child, path + name + PATH_MARK if name else path)


def _scale(node: Element) -> Scale:
    if node.tag == "pairwise":
        return Scale(Level.NOMINAL, ("left", "right"))
    if node.tag == "ranker":
        return Scale(Level.NOMINAL, multiple=node.find(".//bucket") is not None)
    if node.tag == "rating":
        top = int(as_number(node.get("maxrating", "")) or 5)
        return Scale(Level.ORDINAL, tuple(str(stars) for stars in range(1, top + 1)))
    if node.tag == "number":
        low, high = (as_number(node.get(bound, "")) for bound in ("min", "max"))
        return Scale(Level.INTERVAL, low=low, high=high)
    labels = tuple(dict.fromkeys(_labels(node)))  # Choices with one value are stored alike.
    if node.tag == "taxonomy" or node.get("choice", "").lower() == "multiple":
        return Scale(Level.NOMINAL, labels, multiple=True)
    numbers = [n for label in labels if (n := as_number(label)) is not None]
    runs = len(numbers) == len(labels) > 2 and sorted(numbers) in (numbers, numbers[::-1])
    return Scale(Level.ORDINAL if runs else Level.NOMINAL, labels)
