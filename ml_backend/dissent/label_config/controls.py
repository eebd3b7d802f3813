"""The controls of a label config: which can be questions, on what scale, and when they show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from xml.etree.ElementTree import Element

from dissent.answers.spelling import ON_REGIONS, REGION_TAGS, VALUE_KEYS
from dissent.choices import Level, Structure
from dissent.domain import Question, Scale, as_number
from dissent.domain.question import Condition
from dissent.domain.scale import PATH_MARK
from dissent.label_config.content import OBJECTS, keys_shown_by
from dissent.label_config.tree import data_keys, is_on, listed
from dissent.limits import MOST_LABELS

_MARKED = dict.fromkeys(("text", "hypertext", "paragraphs"), Structure.SPANS)
_MARKED |= dict.fromkeys(("audio", "audioplus", "timeseries"), Structure.INTERVALS)
"""What labels mark, by the tag that they point at."""
ON_A_REGION = "belongs to the regions"
_BOXES = ("rectanglelabels", "rectangle")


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

    @property
    def target(self) -> Element | None:
        """The object that it points at."""
        names = listed(self.node, "toname")
        return next(
            (x for x in self.root.iter() if x.tag in OBJECTS and x.get("name") in names), None
        )

    @property
    def structure(self) -> Structure | None:
        """What its answers are made of, if they are no labels."""
        tag, target = self.node.tag, "" if self.target is None else self.target.tag
        if tag in _BOXES:
            return Structure.BOXES if target == "image" else None
        if tag in REGION_TAGS:
            return _MARKED.get(target)
        if tag == "ranker" and self.node.find(".//bucket") is None:
            return Structure.ORDER
        return Structure.TEXT if tag == "textarea" else None

    def _beside(self, *tags: str) -> list[Element]:
        """Return the controls of some kinds that point at the same object."""
        same = (x for x in self.root.iter() if x.get("toname") == self.node.get("toname"))
        return [each for each in same if each.tag in tags]

    def belongs_to(self) -> list[str]:
        """Return the controls whose regions it says something of."""
        if self.node.tag == "labels" and not self.structure:
            return [each.get("name", "") for each in self._beside("rectangle")]
        if self.node.tag in ON_REGIONS and is_on(self.node, "perregion"):
            owners = (Control(self.root, each, ()) for each in self._beside(*REGION_TAGS))
            return [each.node.get("name", "") for each in owners if each.structure]
        return []

    def obstacle(self) -> str | None:
        """Say why it cannot be a question, if it cannot."""
        node, choices = self.node, _choices(self.node)
        if owners := self.belongs_to():
            return f"{ON_A_REGION} of {' and '.join(map(repr, owners))}"
        if not self.is_whole:
            return "is answered for each region or item"
        if node.tag not in VALUE_KEYS and not self.structure:
            is_on_other = node.tag in REGION_TAGS and self.target is not None
            on = (
                f" on {self.target.attrib['spelt']}"
                if self.target is not None and is_on_other
                else ""
            )
            return f"is a {node.attrib['spelt']} control{on}, whose answers Dissent cannot compare"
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
        if self.structure:
            named = self._beside("labels") if node.tag == "rectangle" else [node]
            return Question(
                self.name,
                node.tag,
                Scale(Level.NOMINAL, _region_labels(named), structure=self.structure),
                fields,
                {
                    x.attrib["value"]: x.attrib["alias"]
                    for each in named
                    for x in each.iter("label")
                    if x.get("value") and x.get("alias")
                },
                prompt=self._prompt(),
                shown_when=tuple(conditions),
                counts_blank=self.structure is not Structure.ORDER
                and (can_be_blank or self.structure.has_regions),
            )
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
    asks = node.tag in (*VALUE_KEYS, "textarea") or "toname" in node.attrib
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


def _region_labels(controls: list[Element]) -> tuple[str, ...]:
    """Return the labels as they are stored, or none if each task can bring its own."""
    labels = [each for control in controls for each in control.iter("label") if each.get("value")]
    if any(map(data_keys, (*controls, *labels))):
        return ()
    return tuple(dict.fromkeys(each.get("alias") or each.attrib["value"] for each in labels))


def _scale(node: Element) -> Scale:
    if node.tag == "pairwise":
        return Scale(Level.NOMINAL, ("left", "right"))
    if node.tag == "ranker":
        return Scale(Level.NOMINAL, multiple=True)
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
