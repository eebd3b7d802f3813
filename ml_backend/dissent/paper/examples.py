"""Examples for regressing on a rate of disagreement, as Wan, Kim and Kang (2023) define them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissent.annotators.profiles import Profile, Profiles
from dissent.choices import Grouping, Inputs, Setup, Style, Target
from dissent.domain import Bools, Content, Corpus, Floats, Ints, disagreement

_LAST = ("politics", "race", "gender")
"""The paper's order: the age, any other attributes, then these."""


@dataclass(frozen=True)
class Examples:
    """Rows to regress on.

    Attributes:
        panels: For each row, the profiles that go into its input.
        rates: From 0 (unanimous) to 1 (as divided as its panel can be).
    """

    fields: tuple[str, ...]
    texts: list[Content]
    panels: list[tuple[Profile, ...]]
    rates: Floats
    test: Bools

    def targets(self, target: Target) -> Floats:
        """Return what is to be predicted."""
        return self.rates if target is Target.CONTINUOUS else (self.rates > 0).astype(float)

    def where(self, keep: Bools) -> Examples:
        """Return the kept rows."""
        rows = np.flatnonzero(keep).tolist()
        texts, panels = [self.texts[row] for row in rows], [self.panels[row] for row in rows]
        return replace(
            self, texts=texts, panels=panels, rates=self.rates[keep], test=self.test[keep]
        )


def largest_disagreement(votes: Ints, classes: int) -> Floats:
    """Return the most that 1 - the majority's share can be.

    >>> largest_disagreement(np.array([3, 5, 6]), classes=3).round(2).tolist()
    [0.67, 0.6, 0.67]
    """
    largest: Floats = 1 - np.ceil(votes / classes) / votes
    return largest


def examples_of(corpus: Corpus, test: Bools, profiles: Profiles, setup: Setup) -> Examples:
    """Return a row for each task with two votes or more, or for each vote on such a task."""
    repeated = corpus.votes.per_task() > 1
    corpus, test = corpus.of_tasks(repeated), test[repeated]
    votes = corpus.votes
    counts = votes.counts(corpus.scale.classes(votes.value))
    largest = largest_disagreement(votes.per_task(), max(counts.shape[1], 2))
    voters = [tuple(profiles.get(votes.annotators[p], {}) for p in row) for row in votes.voters()]
    personal = setup.inputs is not Inputs.TEXT and setup.grouping is Grouping.PERSONAL
    rows = [
        (task, (profile,) if personal else panel)
        for task, panel in enumerate(voters)
        for profile in (panel if personal or setup.split_by_vote else panel[:1])
    ]
    tasks = [task for task, _ in rows]
    return Examples(
        corpus.fields,
        [corpus.texts[task] for task in tasks],
        [panel for _, panel in rows],
        (disagreement(counts) / largest)[tasks],
        test[tasks],
    )


def describe(profile: Profile, style: Style) -> str:
    """Put a profile into words.

    >>> someone = {"gender": "woman", "race": "white", "age": "22", "politics": "liberal"}
    >>> describe(someone, Style.TEMPLATE)
    'age: 22, politics: liberal, race: white, gender: woman.'
    >>> describe({"gender": "woman", "race": "white", "age": "36"}, Style.SENTENCE)
    'The annotator is a 36 years old white woman.'
    """
    names = sorted(profile, key=lambda n: (n != "age", _LAST.index(n) if n in _LAST else -1, n))
    if style is Style.TEMPLATE:
        return (", ".join(f"{name}: {profile[name]}" for name in names) or "unknown") + "."
    words = [profile[name] + " years old" * (name == "age") for name in names]
    return f"The annotator is a {' '.join(words + ['person'] * ('gender' not in profile))}."


def network_input(texts: Content, panel: Sequence[Profile], setup: Setup) -> Content:
    """Return the one or two segments that the paper's network reads."""
    if setup.inputs is Inputs.TEXT:
        return (" ".join(texts),)
    chosen = ({k: v for k, v in p.items() if k in (setup.attributes or p)} for p in panel)
    people = " ".join(describe(profile, setup.style) for profile in chosen)
    return (people,) if setup.inputs is Inputs.PROFILES else (people, " ".join(texts))
