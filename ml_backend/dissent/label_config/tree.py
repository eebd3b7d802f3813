"""A label config's XML, and the data keys that it names."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from dissent.domain.content import valid
from dissent.errors import DissentError
from dissent.limits import DEEPEST
from dissent.names import is_our_column

_VARIABLE = re.compile(r"\$([\w\[\]]+(?:\.[\w\[\]]+)*)")


def parse(config: str) -> Element:
    """Return the tree, with tags and attributes in lower case, as Label Studio reads them."""
    try:
        root = fromstring(valid(config.strip()))
    except ParseError as error:
        raise DissentError(f"The label config is not valid XML: {error}.") from None
    level = [root]
    for _ in range(DEEPEST):
        level = [child for node in level for child in node]
    if level:
        raise DissentError(f"The label config is nested more than {DEEPEST} deep.")
    for node in root.iter():
        node.attrib = {name.lower(): value for name, value in node.attrib.items()}
        node.attrib["spelt"], node.tag = node.tag, node.tag.lower()
    return root


def is_on(node: Element, attribute: str) -> bool:
    """Say whether a switch is set."""
    return node.get(attribute, "").lower() == "true"


def listed(node: Element, attribute: str) -> list[str]:
    """Return the names in an attribute that has commas between them."""
    return [name.strip() for name in node.get(attribute, "").split(",") if name.strip()]


def data_keys(node: Element) -> list[str]:
    """Return the keys of the task data that a tag shows, less Dissent's own."""
    shown = node.get("valuelist") or node.get("value") or node.text or ""
    names = (name for name in _VARIABLE.findall(shown) if not is_our_column(name))
    may_be_a_price = node.tag in ("choice", "header", "label")
    return [name for name in names if not (may_be_a_price and name[0].isdecimal())]
