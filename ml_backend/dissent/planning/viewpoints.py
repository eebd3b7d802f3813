"""Viewpoints: kinds of annotator who see tasks differently, and the tasks that lack one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dissent.annotators.profiles import Group
from dissent.domain import Bools, Floats, Ints, Votes
from dissent.vote_model.chances import VoteChances
from dissent.vote_model.probabilities import VoteProbabilities

FEWEST_VOTES = 10
"""With fewer, a person's history says too little to place them."""
MOST_GUESSING = 0.3
SMALLEST_SHARE = 0.2
"""Of the people, for a viewpoint that only their history shows. A lone outlier is none."""
FAR_APART = 1.0
"""In log-odds, for two such viewpoints: about 25 points on a task that splits the team evenly."""
LIKELY, MORE_LIKELY = 0.3, 0.15
"""A viewpoint is missing if it is this likely to prefer another label, and this much more so than
anyone who has voted."""
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Viewpoint:
    """People who share a profile's group, or whose history shows that they favour a class."""

    members: Ints
    group: Group | None = None
    favours: int | None = None

    @property
    def key(self) -> str:
        """A name that outlasts the model. It may hold a profile's value, so is never published."""
        return json.dumps(self.group or self.favours)


def on_question(key: str, about: str) -> str:
    """Return a key that holds across questions. A favoured class means nothing outside its own."""
    return json.dumps(about) if about and isinstance(read_key(key), int) else key


def read_key(key: str) -> Group | int | str:
    """Return the group, the favoured class, or the questions that a viewpoint's key names."""
    named = json.loads(key)
    return named if isinstance(named, int | str) else (named[0], named[1])


@dataclass(frozen=True)
class Coverage:
    """Tasks by viewpoints.

    Attributes:
        chance: That a few members of the viewpoint would prefer another label than the leading one.
        unheard: No member has voted.
        missing: Unheard, and likely to differ from those who have voted.
    """

    keys: list[str]
    chance: Floats
    unheard: Bools
    missing: Bools

    def on(self, task: int) -> tuple[dict[str, float], str | None]:
        """Return each unheard viewpoint's `chance` on a task, and the one most missed, if any."""
        chances = dict(zip(self.keys, self.chance[task].tolist(), strict=True))
        missing = compress(self.keys, self.missing[task].tolist())
        unheard = {key: chances[key] for key in compress(self.keys, self.unheard[task].tolist())}
        return unheard, max(missing, key=chances.__getitem__, default=None)


def viewpoints_of(probs: VoteProbabilities, groups: Sequence[Group]) -> list[Viewpoint]:
    """Return the viewpoints among the people: one for each group, and two from their history."""
    attentive = probs.guess_rates < MOST_GUESSING
    found = [
        Viewpoint(np.flatnonzero(attentive & (probs.membership[:, place] > 0)), group)
        for place, group in enumerate(groups)
    ]
    placed = attentive & ((probs.activity >= FEWEST_VOTES) | probs.membership.any(axis=1))
    for viewpoint in _two_sides(probs, np.flatnonzero(placed)):
        if not any(np.array_equal(viewpoint.members, other.members) for other in found):
            found.append(viewpoint)
    return [viewpoint for viewpoint in found if len(viewpoint.members)]


def _two_sides(probs: VoteProbabilities, people: Ints) -> list[Viewpoint]:
    """Split people where they differ most: 2-means along their effects' main direction."""
    if len(people) < 2 or len(probs.model.classes) < 2:
        return []
    effects = probs.effects[people] - probs.effects[people].mean(axis=1, keepdims=True)
    effects -= effects.mean(axis=0)
    way = np.linalg.eigh(effects.T @ effects)[1][:, -1]
    order = np.argsort(effects @ way, kind="stable")
    below = np.arange(1, len(people))
    between = np.cumsum((effects @ way)[order])[:-1] ** 2 / (below * below[::-1])
    allowed = np.minimum(below, below[::-1]) >= SMALLEST_SHARE * len(people)
    cut = below[np.argmax(np.where(allowed, between, -1))]
    if np.ptp(effects[order[cut:]].mean(axis=0) - effects[order[:cut]].mean(axis=0)) < FAR_APART:
        return []
    ends = [int(way.argmin()), int(way.argmax())]
    if probs.model.classes.ordered:
        ends = sorted([0, len(way) - 1], reverse=ends[0] > ends[1])
    sides = np.split(people[order], [cut])
    return [Viewpoint(np.sort(side), favours=end) for side, end in zip(sides, ends, strict=True)]


def coverage(
    probs: VoteProbabilities, viewpoints: Sequence[Viewpoint], votes: Votes, leader: Ints
) -> Coverage:
    """Say which viewpoints each task lacks, given its votes and the leading class."""
    shape = (votes.n_tasks, len(viewpoints))
    chance, unheard = np.zeros(shape), np.ones(shape, dtype=bool)
    heard = np.zeros(votes.n_tasks)
    if viewpoints:
        posterior = probs.posterior(votes)
        logits = probs.logits(votes.task, votes.annotator)
        np.maximum.at(heard, votes.task, _differs(probs, logits, votes.task, posterior, leader))
    for place, viewpoint in enumerate(viewpoints):
        tilt = probs.membership[viewpoint.members].mean(axis=0) @ probs.tilts
        logits = probs.text_logits + probs.effects[viewpoint.members].mean(axis=0) + tilt
        chance[:, place] = _differs(probs, logits, np.arange(shape[0]), posterior, leader)
        unheard[votes.task[np.isin(votes.annotator, viewpoint.members)], place] = False
    likely = (chance >= LIKELY) & (chance >= heard[:, None] + MORE_LIKELY)
    missing = unheard & likely & (votes.per_task() > 0)[:, None]
    return Coverage([viewpoint.key for viewpoint in viewpoints], chance, unheard, missing)


def _differs(
    probs: VoteProbabilities, logits: Floats, task: Ints, posterior: Floats, leader: Ints
) -> Floats:
    """Return the chance that people with these log-odds would settle on another label.

    Doubling the log-odds stands for taking the majority of a few of them.
    """
    found = np.empty(len(task))
    for start in range(0, len(task), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        view = VoteChances(2 * logits[rows], 2 * probs.model.task_effects)
        agrees = view.of_chosen(leader[task[rows]])[1]
        found[rows] = 1 - np.sum(posterior[task[rows]] * agrees, axis=1)
    return found
