"""A task's content: how it is read and told apart, and what is held out for good."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from dissent.domain.arrays import Bools, Floats, Ints
from dissent.domain.encoding import Encoding
from dissent.domain.encoding import Medium as Medium
from dissent.limits import DEEPEST
from dissent.progress import Progress, silent

Content = tuple[str, ...]
"""The values that a task shows, one for each field: a text, or a line for each file's address."""

_ACCENTS = re.compile("[\u0300-\u036f]")
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff"
"""Scripts that have no spaces between words. They are taken letter by letter."""
_WORDS = re.compile(rf"[^\W{UNSPACED}]+|\S")
HELD_OUT_ONE_IN = 5
"""Stored models are compared on the held-out texts, so this share and the hash never change."""


class ContentEncoder(Protocol):
    """Embeds tasks' content, and keeps the embeddings. Models see nothing else of a task."""

    encoding: Encoding

    def tuned_on(self) -> Ints:
        """Return the `text_key` of each task whose votes the encoder has seen."""

    def is_cached(self, tasks: Sequence[Content]) -> Bools:
        """Return which tasks can be read without encoding anything."""

    def fill(self, tasks: Sequence[Content], progress: Progress = silent) -> bool:
        """Encode what is not cached, and say whether all of it now is."""

    def read(self, tasks: Sequence[Content]) -> Floats:
        """Return one row for each of one or more tasks. What is not cached passes for average."""

    def embed(self, tasks: Sequence[Content], progress: Progress = silent) -> Floats:
        """Fill, and then read."""

    def embed_once(self, tasks: Sequence[Content]) -> Floats:
        """Return rows for made-up content, which is not worth keeping."""


def look_up(data: Mapping[str, Any], name: str) -> Any:
    """Return a value of a task's data, or None. The name `a.b` looks inside `a`.

    >>> look_up({"post": {"title": "Hi"}}, "post.title")
    'Hi'
    """
    if name in data:
        return data[name]
    value: Any = data
    for step in name.replace("[", ".").replace("]", "").split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def as_text(value: Any, depth: int = 0) -> str:
    """Return any value of a task's data as text."""
    if value is None or isinstance(value, str) or depth > DEEPEST:
        return value if isinstance(value, str) else ""
    if isinstance(value, list):
        return "\n".join(as_text(item, depth + 1) for item in value)
    if isinstance(value, dict):  # A turn of a dialogue.
        return ": ".join(as_text(item, depth + 1) for item in value.values())
    return json.dumps(value)


def plain(text: str) -> str:
    """Return text without differences of case, spacing and Unicode form. Stored keys rest on it."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def valid(text: str) -> str:
    """Return text that can be encoded: without halves of surrogate pairs."""
    return text.encode(errors="replace").decode()


def storable(text: str) -> str:
    """Return text without what a database would refuse."""
    return valid(text.replace("\0", ""))


def searchable(texts: Sequence[str]) -> str:
    """Return texts as they are searched: without case or accents, and with each word spaced.

    >>> searchable(["Café, 100%", "寿司"])
    ' cafe , 100 % 寿 司 '
    """
    text = plain(" ".join(texts))
    bare = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return storable(f" {' '.join(_WORDS.findall(bare))} ")


def search_terms(query: str) -> list[str]:
    """Return what a `searchable` text must hold: each word's beginning, and each quoted phrase.

    >>> search_terms('rice "too hot"')
    [' rice', ' too hot ']
    """
    parts = re.findall(r'["“„]([^"“”]+)["“”]|(\S+)', query)
    terms = (searchable([phrase]) if phrase else searchable([word])[:-1] for phrase, word in parts)
    return [term for term in terms if term.strip()]


def text_key(texts: Content) -> int:
    """Return a number that is equal for texts differing only in case, spacing or Unicode form."""
    joined = "\n".join(map(plain, texts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(joined, digest_size=7, person=b"dissent").digest())


def text_keys(tasks: Sequence[Content]) -> Ints:
    """Return each task's `text_key`."""
    return np.array([text_key(texts) for texts in tasks], dtype=np.int64)


def sum_by_text(keys: Ints, values: Floats | Ints) -> Floats:
    """Add up a figure of each row over the rows that share a text, in the order of the keys."""
    return np.bincount(np.unique(keys, return_inverse=True)[1], values).astype(float)


def held_out(keys: Ints) -> Bools:
    """Return which texts are kept for judging models."""
    return np.equal(keys % HELD_OUT_ONE_IN, 0)
