"""What fixes an embedding besides its text, and the rule for long texts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Precision = Literal["int8", "float32"]
LAYERS = 6
MAX_TOKENS = 512
PASSAGES, PASSAGE_CHARACTERS = 8, 2000


@dataclass(frozen=True)
class Encoding:
    """An encoder, and how it is run. The defaults are those of models of format 1.

    Attributes:
        name: A hub name, or an absolute path.
        whole_text: Read a long text in windows of `MAX_TOKENS`, and not just its first.
    """

    name: str
    layers: int = LAYERS
    precision: Precision = "float32"
    whole_text: bool = False


def is_sampled(text: str) -> bool:
    """Say whether a text is too long to be read whole."""
    return len(text) > PASSAGES * PASSAGE_CHARACTERS


def passages(text: str) -> list[str]:
    """Return the text, or of a very long one evenly spaced passages from its start to its end."""
    if not is_sampled(text):
        return [text]
    starts = np.linspace(0, len(text) - PASSAGE_CHARACTERS, PASSAGES).astype(int)
    return [text[start : start + PASSAGE_CHARACTERS] for start in starts]
