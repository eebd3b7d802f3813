"""Noticing texts that an English-only encoder would read badly."""

import re
from collections.abc import Sequence

from dissent.domain import Content
from dissent.encoders.naming import is_english_only

SAMPLED, SHORTEST = 200, 20
ADVICE = " Use one that does, such as FacebookAI/xlm-roberta-base."
_PLAINLY_ENGLISH = re.compile(r"\b(the|and|you|that|this|with|have|are|not|it's|they|for)\b", re.I)
_ENGLISH = ("en", "pcm", "sco")
"""The identifier often takes informal English for Nigerian Pidgin or Scots."""


def language_warning(encoder: str, tasks: Sequence[Content], advice: str = ADVICE) -> str | None:
    """Return a warning if the encoder knows only English, and most texts are not in it."""
    sample = (" ".join(texts)[:500] for texts in tasks[:: max(1, len(tasks) // SAMPLED)])
    telling = [text for text in sample if len(text.encode(errors="replace")) >= SHORTEST]
    unclear = [text for text in telling if not _PLAINLY_ENGLISH.search(text)]
    if 2 * len(unclear) <= len(telling) or not is_english_only(encoder):
        return None
    import py3langid  # It takes a second, which English projects are spared.

    foreign = sum(py3langid.classify(text)[0] not in _ENGLISH for text in unclear)
    if 2 * foreign <= len(telling):
        return None
    return (
        f"About {foreign / len(telling):.0%} of the texts are not in English, and the encoder "
        f"knows no other language.{advice}"
    )
