"""Scales: which labels are valid, where each one lies, and how fine scales are binned."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from dissent.choices import Level, Structure
from dissent.domain.arrays import Floats, Ints
from dissent.errors import DissentError

MAX_UNBINNED = 10
"""An ordered scale with more points than this is binned before a majority is taken."""
BINS = 5
MOST_CLASSES, SHARED_CLASSES = 24, 8
"""Sets of labels, or very many labels, get a class each for the commonest. The rest share some."""
MOST_LABELS_APART = 60

PATH_MARK = " > "
"""Joins the steps of a path in a taxonomy."""


def as_number(label: str) -> float | None:
    """Return the finite number that a label spells, if any."""
    if "_" in label:  # Python alone reads 1_2 as twelve.
        return None
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def set_label(chosen: Iterable[str]) -> str:
    """Return the label of a multi-select vote: a JSON list, in alphabetical order."""
    return json.dumps(sorted(set(chosen)), ensure_ascii=False)


NOTHING = set_label(())
"""The vote of someone who ticked no label, marked no region or wrote nothing."""
_STRUCTURES = {
    Structure.SPANS: "spans of text",
    Structure.INTERVALS: "intervals of time",
    Structure.BOXES: "boxes",
    Structure.ORDER: "rankings",
    Structure.TEXT: "free text",
}


def members(label: str) -> list[str]:
    """Return what was chosen in a label that `set_label` wrote."""
    chosen: list[str] = json.loads(label)
    return chosen


@dataclass(frozen=True)
class Scale:
    """The valid labels, in order, and their level.

    A scale without `labels` takes any number from `low` to `high`; either bound may be open.
    On a `multiple` scale a vote is any set of the labels, and its value is a hash of that set.
    With a `structure` it is a hash too, and any `labels` are those that a region may have.
    """

    level: Level
    labels: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    multiple: bool = False
    structure: Structure | None = None

    def __post_init__(self) -> None:
        if len(set(self.labels)) != len(self.labels):
            raise DissentError(f"The scale repeats a label: {', '.join(self.labels)}.")
        if self.multiple and self.level is not Level.NOMINAL:
            raise DissentError(f"Multi-select labels are nominal, and cannot be {self.level}.")
        if self.structure and self.level is not Level.NOMINAL:
            raise DissentError(f"The answers are {self.describe()}, and cannot be {self.level}.")
        if self.level in (Level.INTERVAL, Level.RATIO):
            for label in self.labels:
                if as_number(label) is None:
                    raise DissentError(
                        f"The {self.level} level needs numbers, but {label!r} is not one."
                    )

    @cached_property
    def _values(self) -> dict[str, float]:
        if self.level in (Level.INTERVAL, Level.RATIO):
            return {label: float(label) for label in self.labels}
        return {label: float(rank) for rank, label in enumerate(self.labels)}

    @cached_property
    def _by_number(self) -> dict[float | None, float]:
        return {as_number(label): value for label, value in self._values.items()}

    def value(self, label: str) -> float | None:
        """Return a label's place on the scale, or None if the scale lacks it.

        >>> Scale(Level.ORDINAL, ("no", "maybe", "yes")).value("yes")
        2.0
        >>> Scale(Level.INTERVAL, ("10", "20")).value("20.0")
        20.0
        """
        if self.multiple or self.structure:
            return self._hashed(label)
        if label in self._values:
            return self._values[label]
        number = as_number(label)
        if number is None:
            return None
        if self.labels:
            return self._by_number.get(number)
        below = self.low is not None and number < self.low
        above = self.high is not None and number > self.high
        return None if below or above else number

    def _hashed(self, label: str) -> float | None:
        try:
            if self.lacks(label):
                return None
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        if self.structure and label == NOTHING:
            return 0.0
        spelt = label if self.structure else set_label(members(label))
        digest = hashlib.blake2b(spelt.encode(errors="replace"), digest_size=6).digest()
        return float(int.from_bytes(digest))

    def lacks(self, label: str) -> list[str]:
        """Return those of the labels in an answer that the scale does not have."""
        if self.structure is Structure.TEXT:
            return []
        if not (self.multiple or self.structure):
            return [label] * (self.value(label) is None)
        if not isinstance(parts := json.loads(label), list):
            return [label]
        if self.structure and self.structure.has_regions:
            key = "x" if self.structure is Structure.BOXES else "start"
            parts = [part["label"] for part in parts if part[key] is not None and part["label"]]
        is_open = self.structure and not self.labels
        return [] if is_open else [each for each in parts if each not in self._values]

    def declared_values(self) -> Floats:
        """Return the values that belong to the scale even if no vote has them."""
        if self.multiple or self.structure:
            return np.array([])
        bounds = [bound for bound in (self.low, self.high) if bound is not None]
        return np.array([*self._values.values(), *bounds])

    def names(self, labels: Iterable[str] = ()) -> dict[float, str]:
        """Return a label for each declared value, and for the value of each valid label given."""
        given = {v: label for label in set(labels) if (v := self.value(label)) is not None}
        if self.multiple or self.structure:
            return given
        return given | {value: label for label, value in self._values.items()}

    def is_fine(self) -> bool:
        """Say whether it is ordered, and can have too many points for a majority without bins."""
        if self.labels or self.structure:
            return self.level is not Level.NOMINAL and len(self.labels) > MAX_UNBINNED
        return self.low is None or self.high is None or self.high - self.low >= MAX_UNBINNED

    def classes(self, observed: Floats) -> Classes:
        """Return the classes among which a majority is taken.

        Args:
            observed: The values of the votes so far. They stand in for an open bound.
        """
        ordered = self.level is not Level.NOMINAL
        if self.structure:  # No majority is taken of these, so it is just nothing or something.
            return Classes((0.5,), ordered)
        if self.multiple or (not ordered and not 0 < len(self.labels) <= MOST_LABELS_APART):
            values, counts = np.unique(observed, return_counts=True)
            common = np.sort(values[np.argsort(-counts, kind="stable")[:MOST_CLASSES]])
            return Classes((), ordered, tuple(common.tolist()))
        points = self._points(observed)
        if points is not None and (len(points) <= MAX_UNBINNED or not ordered):
            return Classes(tuple(((points[:-1] + points[1:]) / 2).tolist()), ordered)
        if self.labels:
            low, high = min(self._values.values()), max(self._values.values())
        else:
            # Percentiles, so that one mistyped number does not push every vote into one bin.
            seen = np.percentile(observed, [1, 99]) if len(observed) else (0.0, 1.0)
            low = seen[0] if self.low is None else self.low
            high = seen[1] if self.high is None else self.high
        return Classes(tuple(np.linspace(low, high, BINS + 1)[1:-1].tolist()), ordered)

    def _points(self, observed: Floats) -> Floats | None:
        """Return the values that votes can take, or None where they are continuous."""
        if self.labels:
            return np.sort(list(self._values.values()))
        if self.low is None or self.high is None:
            return np.unique(observed) if len(observed) else None
        whole = np.all(np.append(observed, [self.low, self.high]) % 1 == 0)
        few = self.high - self.low < MAX_UNBINNED
        return np.arange(self.low, self.high + 1) if whole and few else None

    def class_names(self, classes: Classes, observed: Floats) -> list[str]:
        """Return a name for each class that has edges: its label, or its bin's range."""
        if self.structure:
            return ["nothing", "something"]
        points, names = self._points(observed), self.names()
        if points is not None and len(points) == len(classes):
            return [names.get(point, f"{point:g}") for point in points.tolist()]
        if points is not None and self.labels:
            held = [points[classes.of(points) == c] for c in range(len(classes))]
            if all(map(len, held)):
                return [f"{names[inside[0]]} to {names[inside[-1]]}" for inside in held]
        edges = [f"{edge:.4g}" for edge in classes.edges]
        inner = [f"{low} to under {high}" for low, high in pairwise(edges)]
        return [f"under {edges[0]}", *inner, f"{edges[-1]} or more"]

    def require_labels(self, work: str) -> None:
        """Refuse some work that cannot be done on answers with a structure."""
        if self.structure:
            raise DissentError(
                f"{work} needs answers that are labels, and these are "
                f"{_STRUCTURES[self.structure]}."
            )

    def describe(self) -> str:
        """Return the scale in a few words."""
        if self.structure and not self.labels:
            return _STRUCTURES[self.structure]
        if not self.labels:
            bounds = [
                f"{w} {n:g}" for w, n in (("from", self.low), ("to", self.high)) if n is not None
            ]
            return " ".join([f"{self.level}: numbers", *bounds])
        shown = self.labels if len(self.labels) <= 8 else (*self.labels[:3], "...", self.labels[-1])
        shown = tuple(f'"{label}"' if "," in label else label for label in shown)
        kind = _STRUCTURES[self.structure] if self.structure else self.level
        return f"{'any of' if self.multiple else kind}: {', '.join(shown)}"


@dataclass(frozen=True)
class Classes:
    """A scale cut into classes at `edges`: one class for each label, or for each bin.

    Where there are too many labels, `common` lists the values that get a class each, and the
    others are spread over `SHARED_CLASSES` more.
    """

    edges: tuple[float, ...]
    ordered: bool
    common: tuple[float, ...] | None = None

    def __len__(self) -> int:
        return len(self.edges) + 1 if self.common is None else len(self.common) + SHARED_CLASSES

    def examples(self) -> Floats:
        """Return a value of each class."""
        if self.common is None:
            return np.array([min(self.edges, default=1.0) - 1, *self.edges])
        return np.append(self.common, np.arange(SHARED_CLASSES) - SHARED_CLASSES)

    def of(self, values: Floats | Sequence[float]) -> Ints:
        """Return each value's class."""
        if self.common is None:
            return np.searchsorted(self.edges, values, side="right")
        shared = len(self.common) + np.mod(values, SHARED_CLASSES).astype(np.int64)
        return np.where(np.isin(values, self.common), np.searchsorted(self.common, values), shared)


def infer_scale(labels: Iterable[str], level: Level | None = None) -> Scale:
    """Guess the scale of votes that declare none.

    Three or more distinct numbers are ordered, and many are an interval scale. Anything else is
    nominal, whatever `level` says: the order of words is never taken from the alphabet.
    """
    seen = sorted(set(labels))
    numbers = {n: label for label in reversed(seen) if (n := as_number(label)) is not None}
    if all(as_number(label) is not None for label in seen):
        in_order = tuple(numbers[n] for n in sorted(numbers))
        if len(in_order) > MAX_UNBINNED and level is not Level.NOMINAL:
            return Scale(level or Level.INTERVAL)
        return Scale(level or (Level.ORDINAL if len(in_order) > 2 else Level.NOMINAL), in_order)
    return Scale(Level.NOMINAL, tuple(seen))
