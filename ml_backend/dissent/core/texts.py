"""The identity of a task's text, and which texts are held out for good."""

import hashlib
import unicodedata
from collections.abc import Sequence

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints

Texts = tuple[str, ...]
"""A task's text fields, in order."""

HELD_OUT_ONE_IN = 5
"""Stored models are compared on the held-out texts, so this share and the hash never change."""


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
    """Return texts as they are searched."""
    return storable(plain(" ".join(texts)))


def text_key(texts: Texts) -> int:
    """Return a number that is equal for texts differing only in case, spacing or Unicode form."""
    joined = "\n".join(map(plain, texts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(joined, digest_size=7, person=b"dissent").digest())


def text_keys(tasks: Sequence[Texts]) -> Ints:
    """Return each task's `text_key`."""
    return np.array([text_key(texts) for texts in tasks], dtype=np.int64)


def sum_by_text(keys: Ints, values: Floats | Ints) -> Floats:
    """Add up a figure of each row over the rows that share a text, in the order of the keys."""
    return np.bincount(np.unique(keys, return_inverse=True)[1], values).astype(float)


def held_out(keys: Ints) -> Bools:
    """Return which texts are kept for judging models."""
    return np.equal(keys % HELD_OUT_ONE_IN, 0)
