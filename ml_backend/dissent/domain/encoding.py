"""What fixes an embedding besides its content, and the rule for long texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import repeat
from typing import Literal

import numpy as np

Precision = Literal["int8", "float32"]
LAYERS = 6
MAX_TOKENS = 512
PASSAGES, PASSAGE_CHARACTERS = 8, 2000


class Medium(StrEnum):
    """What a field holds. All but a `TEXT` are addresses, and an `OTHER` one is never opened.

    No field holds an `ANSWER`. That is a zero-shot model's, to all of a task's texts together.
    """

    TEXT = "text"
    TEXT_FILE = "text by address"
    IMAGE = "image"
    AUDIO = "audio"
    OTHER = "other"
    ANSWER = "answer"


def media_of(kinds: Iterable[Medium]) -> tuple[Medium, ...]:
    """Return the medium of each field as it is stored: as none at all, if each is a text."""
    found = tuple(kinds)
    return found if set(found) - {Medium.TEXT} else ()


def with_media(values: Sequence[str], media: Sequence[Medium]) -> list[tuple[Medium, str]]:
    """Pair a task's fields, or their values, with what `media_of` gave."""
    return list(zip(media or repeat(Medium.TEXT), values, strict=False))


def briefly(medium: Medium, value: str) -> str:
    """Return a text as it is, and of an address the file's name.

    >>> briefly(Medium.IMAGE, "https://example.com/cats/1.jpg?signature=abc")
    '1.jpg'
    """
    if medium is Medium.TEXT:
        return value
    if value.startswith("data:"):
        return f"({medium})"
    return ", ".join(x.rpartition("/")[2].partition("?")[0] or x for x in value.splitlines())


def texts_of(values: Sequence[str], media: Sequence[Medium]) -> tuple[str, ...]:
    """Return those of a task's values that are texts, and not addresses."""
    return tuple(value for medium, value in with_media(values, media) if medium is Medium.TEXT)


@dataclass(frozen=True)
class Asking:
    """What a zero-shot model is asked of each task's text. It has a label for each class."""

    model: str
    question: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Encoding:
    """The encoders, and how they are run. The defaults are those of models of format 1.

    Attributes:
        name: The text encoder's hub name, or an absolute path. Without one, no text is encoded.
        whole_text: Read a long text in windows of `MAX_TOKENS`, and not just its first.
        media: See `media_of`. Those that have no encoder here are not read.
        asking: If given, a zero-shot model's answer ends each embedding.
        inner: Earlier layers of the text encoder, whose means come before the last one's.
    """

    name: str
    layers: int = LAYERS
    precision: Precision = "float32"
    whole_text: bool = False
    media: tuple[Medium, ...] = ()
    image_encoder: str | None = None
    audio_encoder: str | None = None
    asking: Asking | None = None
    inner: tuple[int, ...] = ()

    def reads(self, medium: Medium) -> bool:
        """Say whether a medium has an encoder."""
        by_file = {Medium.IMAGE: self.image_encoder, Medium.AUDIO: self.audio_encoder}
        return medium is not Medium.OTHER and bool(by_file.get(medium, self.name))

    @property
    def reads_nothing(self) -> bool:
        """Whether no field can be read."""
        return bool(self.media) and not any(map(self.reads, self.media))


def is_sampled(text: str) -> bool:
    """Say whether a text is too long to be read whole."""
    return len(text) > PASSAGES * PASSAGE_CHARACTERS


def passages(text: str) -> list[str]:
    """Return the text, or of a very long one evenly spaced passages from its start to its end."""
    if not is_sampled(text):
        return [text]
    starts = np.linspace(0, len(text) - PASSAGE_CHARACTERS, PASSAGES).astype(int)
    return [text[start : start + PASSAGE_CHARACTERS] for start in starts]
