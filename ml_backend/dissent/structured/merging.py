"""What merging answers of any structure learns of people, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dissent.domain import Floats, Ints

ANYONE = ""
"""Stands for a newcomer among people's names."""
ByPerson = dict[str, float]


def of_each(values: ByPerson, names: Sequence[str], default: float) -> Floats:
    """Return the values of some people."""
    usual = values.get(ANYONE, default)
    return np.array([values.get(name, usual) for name in names], dtype=float)


@dataclass(frozen=True)
class Habits:
    """All that has been learnt of a question. What is empty is left to the priors.

    Attributes:
        regions: How many regions of each salience a task has.
        keenness: In log-odds, how much likelier than others someone is to mark a region.
        strays: How many regions that nobody else would mark someone adds to a task.
        errors: How often someone is wrong, by what is voted on: such as a label or a word.
        apart: The mean distance to a colleague's answer, for each size of answer.
    """

    regions: list[float] = field(default_factory=list)
    keenness: ByPerson = field(default_factory=dict)
    strays: ByPerson = field(default_factory=dict)
    errors: dict[str, ByPerson] = field(default_factory=dict)
    apart: list[float] = field(default_factory=list)

    def renamed(self, names: Mapping[str, str]) -> "Habits":
        """Return the same, with some people under other names."""

        def new(values: ByPerson) -> ByPerson:
            return {names.get(name, name): value for name, value in values.items()}

        errors = {aspect: new(each) for aspect, each in self.errors.items()}
        return replace(self, keenness=new(self.keenness), strays=new(self.strays), errors=errors)


class Merged(NamedTuple):
    """Each task's merged answer, or None if it has no vote.

    Attributes:
        doubt: The share of it that is expected to be wrong or missing.
        value: How much of that another vote is expected to remove.
        support: How many votes are for its most doubtful part.
        confidences: Of each of its regions, in their order.
    """

    labels: list[str | None]
    doubt: Floats
    value: Floats
    support: Ints
    confidences: list[list[float]] | None = None


def firsts(group: Ints, key: Floats) -> Ints:
    """Return the row with the highest key in each group that has any, in the groups' order."""
    order = np.lexsort((-key, group))
    found: Ints = order[np.diff(group[order], prepend=-1) != 0]
    return found
