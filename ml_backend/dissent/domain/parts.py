"""The pieces of a task's content, and how each is put into one text."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from dissent.domain.content import Medium, as_text, look_up

_ITEM_KEYS = ("title", "body", "value", "html", "id")


class Shape(StrEnum):
    """How a text is laid out."""

    PLAIN = "plain"
    CHAT = "chat"
    TABLE = "table"
    LIST = "list"


@dataclass(frozen=True)
class Part:
    """One key of the task data that annotators see.

    Attributes:
        tag: The tag that shows it.
        speaker: In a chat, the key of each turn's author; `said` is that of its text.
    """

    field: str
    medium: Medium = Medium.TEXT
    shape: Shape = Shape.PLAIN
    tag: str = "Text"
    speaker: str = "role"
    said: str = "content"

    def rows(self, value: Any) -> list[tuple[str, str]] | None:
        """Return a chat's turns, a table's cells or a list's items, each after its name.

        >>> Part("item", shape=Shape.TABLE).rows({"Age": 3})
        [('Age', '3')]
        """
        if self.shape is Shape.TABLE:
            records = value if isinstance(value, list) else [value]
            if all(isinstance(record, dict) for record in records):
                return [(str(k), as_text(v)) for record in records for k, v in record.items()]
        if self.shape is Shape.PLAIN or not isinstance(value, list):
            return None
        if self.shape is Shape.CHAT:
            return list(map(self._turn, value))
        return [(str(place), item_text(item)) for place, item in enumerate(value, 1)]

    def _turn(self, turn: Any) -> tuple[str, str]:
        if isinstance(turn, dict) and self.said in turn:
            return as_text(turn.get(self.speaker)), as_text(turn[self.said])
        return "", as_text(turn)

    def text(self, data: Mapping[str, Any]) -> str:
        """Return it as one text, with a line for each of its rows or addresses."""
        value = look_up(data, self.field)
        if (rows := self.rows(value)) is None:
            return as_text(value)
        return "\n".join(f"{name}: {text}" if name else text for name, text in rows)


def item_text(item: Any) -> str:
    """Return the words of an item of a list, or else its markup or its id."""
    if not isinstance(item, dict):
        return as_text(item)
    found = [text for key in _ITEM_KEYS if (text := as_text(item.get(key)))]
    return " ".join(found[: 2 if item.get("title") and item.get("body") else 1]) or as_text(item)
