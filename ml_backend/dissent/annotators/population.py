"""Artificial annotators: every combination of some attributes' values, each with its share."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from dissent.annotators.profiles import Group, Profile, Profiles, group_sizes, membership
from dissent.domain import Floats
from dissent.errors import DissentError

Shares = dict[str, dict[str, float]]
"""For each attribute, how common each value is, in any unit."""

MOST_ANNOTATORS = 5000
PAPER_GRID: Shares = {
    "gender": dict.fromkeys(("woman", "man", "transgender", "non-binary"), 1),
    "race": dict.fromkeys(
        (
            "white",
            "black or african american",
            "american indian or alaska native",
            "asian",
            "native hawaiian or other pacific islander",
            "hispanic",
            "other",
        ),
        1,
    ),
    "age": dict.fromkeys(("18-29", "30-39", "40-49", "50-59", "60+"), 1),
}
_SYNONYMS = (
    ("gender", "sex"),
    ("race", "ethnicity", "race or ethnicity"),
    ("age", "age group", "age band", "age range"),
    ("woman", "female", "women", "f"),
    ("man", "male", "men", "m"),
    ("transgender", "trans"),
    ("non-binary", "nonbinary", "non binary"),
    ("white", "caucasian"),
    ("black or african american", "black", "african american"),
    ("american indian or alaska native", "native american", "native"),
    ("native hawaiian or other pacific islander", "pacific islander"),
    ("hispanic", "hispanic or latino", "latino", "hisp"),
)


@dataclass(frozen=True)
class Population:
    """Profiles, and weights that add up to 1. Attributes are independent of each other."""

    people: list[Profile]
    weights: Floats

    @classmethod
    def of(cls, shares: Shares, attributes: Collection[str]) -> Population:
        """Combine the values of those of the attributes that have shares."""
        chosen = {name: values for name, values in shares.items() if name in attributes}
        if (size := math.prod(map(len, chosen.values()))) > MOST_ANNOTATORS:
            raise DissentError(
                f"That makes {size:,} artificial annotators, and the most is {MOST_ANNOTATORS:,}. "
                "Name fewer groups with --population."
            )
        people = [dict(zip(chosen, values, strict=True)) for values in product(*chosen.values())]
        weights = np.array([math.prod(chosen[k][v] for k, v in p.items()) for p in people], float)
        return cls(people, weights / weights.sum())

    @property
    def profiles(self) -> Profiles:
        """The people, under names that no real annotator has."""
        return {f"\0{place}": profile for place, profile in enumerate(self.people)}

    def by_group(self, figures: Floats) -> dict[Group, Floats]:
        """Average a tasks-by-people table over each group."""
        groups = list(dict.fromkeys(group for profile in self.people for group in profile.items()))
        member = membership(self.profiles, list(self.profiles), groups) * self.weights[:, None]
        return dict(zip(groups, (figures @ member / member.sum(axis=0)).T, strict=True))


def pool_of(profiles: Profiles, people: Iterable[str], smallest: int) -> Shares:
    """Return the sizes of those groups of the people that are large enough to show."""
    pool: Shares = {}
    for (attribute, value), size in sorted(group_sizes(profiles, people).items()):
        if size >= smallest:
            pool.setdefault(attribute, {})[value] = size
    return pool


def in_own_words(shares: Shares, pool: Shares) -> Shares:
    """Rename attributes and values to what a project calls them, such as woman to female."""

    def own(word: str, known: Collection[str]) -> str:
        alike = next((words for words in _SYNONYMS if word in words), ())
        return next((other for other in (word, *alike) if other in known), word)

    renamed: Shares = {}
    for attribute, values in shares.items():
        name = own(attribute, pool)
        for value, share in values.items():
            key = own(value, pool.get(name, ()))
            renamed.setdefault(name, {})[key] = renamed.get(name, {}).get(key, 0) + share
    return renamed
