"""Finding spans in the content that they were marked on."""

import json
import re
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any

from dissent.domain.content import as_text
from dissent.structured.regions import Region


class _Visible(HTMLParser):
    text = ""

    def handle_data(self, data: str) -> None:
        self.text += data


def passages_of(content: Any, *, is_html: bool = False) -> dict[str, str]:
    """Return the texts in which offsets count, by `part`: a dialogue's turns, or the one text.

    >>> passages_of([{"author": "Al", "text": "Hi"}]), passages_of("<b>Hi</b>!", is_html=True)
    ({'0': 'Hi'}, {'': 'Hi!'})
    """
    if isinstance(content, str) and content.startswith('[{"'):
        with suppress(ValueError, RecursionError):
            content = json.loads(content)
    if isinstance(content, list):
        return {str(place): _said(turn) for place, turn in enumerate(content)}
    if not is_html:
        return {"": as_text(content)}
    visible = _Visible()
    visible.feed(as_text(content))
    visible.close()
    return {"": visible.text}


def _said(turn: Any) -> str:
    if not isinstance(turn, dict):
        return as_text(turn)
    return (
        as_text(turn["text"])
        if "text" in turn
        else max(map(as_text, turn.values()), key=len, default="")
    )


def placed(span: Region, text: str) -> tuple[int, int] | None:
    """Return where a span lies in a text: at its offsets, or else at the nearest copy of its words.

    Programs count emoji, line ends and markup differently, which moves offsets a little.

    >>> placed({"start": 3, "end": 6, "text": "Ada"}, "😀 Ada")
    (2, 5)
    """
    start, end, words = span["start"], span["end"], span.get("text")
    if end <= len(text) and words in (None, text[start:end]):
        return start, end
    pattern = r"\s*".join(map(re.escape, (words or "").replace("\\n", " ").split()))
    found = (match.span() for match in re.finditer(pattern, text)) if pattern else iter(())
    return min(found, key=lambda ends: abs(ends[0] - start), default=None)
