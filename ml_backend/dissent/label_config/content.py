"""The content that a label config shows."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from dissent.domain import Medium
from dissent.domain.parts import Part, Shape
from dissent.label_config.tree import data_keys

_TEXTS = dict.fromkeys(("text", "hypertext", "markdown", "header", "choice"), Shape.PLAIN) | {
    "paragraphs": Shape.CHAT,
    "chat": Shape.CHAT,
    "table": Shape.TABLE,
    "list": Shape.LIST,
    "choices": Shape.LIST,
}
_FILES = {"image": Medium.IMAGE, "audio": Medium.AUDIO, "audioplus": Medium.AUDIO}
OBJECTS = {*_FILES, *_TEXTS, "video", "pdf", "timeseries"} - {"choices", "choice", "header"}
"""The tags that show something, and ask nothing."""


def parts_of(root: Element) -> tuple[Part, ...]:
    """Return every data key that annotators see, in order. Any other tag's is of another medium."""
    found: dict[str, Part] = {}
    for part in (part for node in root.iter() for part in _shown(node)):
        known = found.setdefault(part.field, part)
        if known.medium is Medium.OTHER or known.tag.lower() == "header":
            found[part.field] = part  # Such as a video's sound, or an address above its image.
    return tuple(part for part in found.values() if "{{" not in part.field)


def _shown(node: Element) -> Iterator[Part]:
    is_control = "toname" in node.attrib and node.tag not in (*OBJECTS, "choices")
    if is_control or (node.tag not in (*OBJECTS, *_TEXTS) and "name" not in node.attrib):
        return
    medium = _FILES.get(node.tag, Medium.TEXT if node.tag in _TEXTS else Medium.OTHER)
    if medium is Medium.TEXT and node.get("valuetype", "").lower() == "url":
        medium = Medium.TEXT_FILE
    turns = ("role", "content")
    if node.tag == "paragraphs":
        turns = node.get("namekey", "author"), node.get("textkey", "text")
    shape = _TEXTS.get(node.tag, Shape.PLAIN)
    yield from (Part(key, medium, shape, node.attrib["spelt"], *turns) for key in data_keys(node))


def keys_shown_by(root: Element, names: list[str]) -> list[list[str]]:
    """Return the data keys of each of some named objects."""
    nodes = {node.get("name"): node for node in root.iter() if node.tag in OBJECTS}
    return [data_keys(nodes[name]) if name in nodes else [] for name in names]
