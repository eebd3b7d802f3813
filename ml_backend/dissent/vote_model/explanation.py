"""The words behind a score, found by leaving words out, as in LIME (Ribeiro et al. 2016)."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from dissent.domain import Content, Floats

SAMPLES = 200
MOST_WORDS = 100
"""A text with more distinct words is explained in this many runs of neighbouring words."""
MOST_LEFT_OUT = 0.4
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\s\x00-/:-@\[-`{{-~{_UNSPACED}]|(?<=\w)'(?=\w))+")


@dataclass(frozen=True)
class Effect:
    """By how much something raises a score. Below 0, it lowers it."""

    name: str
    effect: float


def words_of(texts: Content) -> list[str]:
    """Return the distinct words, in lower case and in order.

    >>> words_of(("It's BAD, so bad!", "Very"))
    ["it's", 'bad', 'so', 'very']
    """
    return list(dict.fromkeys(word.lower() for text in texts for word in _WORD.findall(text)))


def without(texts: Content, words: Collection[str]) -> Content:
    """Return the texts with some words left out wherever they occur."""
    gaps = (_WORD.sub(lambda m: "" if m[0].lower() in words else m[0], text) for text in texts)
    return tuple(re.sub(" {2,}", " ", text).strip() for text in gaps) if words else texts


def explain_words(
    texts: Content, score: Callable[[list[Content]], Floats], samples: int = SAMPLES
) -> list[Effect]:
    """Fit a linear model to the scores of shortened texts. The largest effects come first."""
    words = words_of(texts)
    if not words:
        return []
    runs = [
        [words[i] for i in run]
        for run in np.array_split(range(len(words)), min(len(words), MOST_WORDS))
    ]
    rng = np.random.default_rng(0)
    chance = rng.uniform(0, MOST_LEFT_OUT, (samples, 1))
    gone = np.vstack(
        [np.zeros(len(runs)), np.eye(len(runs)), rng.random((samples, len(runs))) < chance]
    )
    shortened = [without(texts, {w for i in np.flatnonzero(row) for w in runs[i]}) for row in gone]
    weight = np.exp(-np.square(gone.mean(axis=1) / MOST_LEFT_OUT))
    weight = np.maximum(weight, 0.05)
    x, y = gone - np.average(gone, axis=0, weights=weight), score(shortened)
    gram = x.T @ (x * weight[:, None]) + 0.01 * np.eye(len(runs))
    effects = -np.linalg.solve(gram, x.T @ (weight * (y - y[0])))
    found = [Effect(" ".join(run), float(e)) for run, e in zip(runs, effects, strict=True)]
    return sorted(found, key=lambda effect: -abs(effect.effect))
