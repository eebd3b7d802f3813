"""Voices: kinds of annotator who see tasks differently, and the tasks that have not heard one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.profiles import Group
from dissent.core.scene import Scene, under_leanings
from dissent.core.votes import Votes

FEWEST_VOTES = 10
"""With fewer, a person's history says too little to place them."""
MOST_LAPSES = 0.3
SMALLEST_SHARE = 0.2
"""Of the people, for a voice that only their history shows. A lone outlier in a crowd is none."""
FAR_APART = 1.0
"""In log-odds, for two such voices: about 25 points on a task that splits the team evenly."""
LIKELY, MORE_LIKELY = 0.3, 0.15
"""A voice is missing if it is this likely to prefer another label, and this much more so than
anyone who has voted."""
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Voice:
    """People who share a profile's group, or whose history shows that they favour a class."""

    members: Ints
    group: Group | None = None
    favours: int | None = None

    @property
    def key(self) -> str:
        """A name that outlasts the model. It may hold a profile's value, so is never published."""
        return json.dumps(self.group or self.favours)


def read_key(key: str) -> Group | int:
    """Return the group, or the favoured class, that a voice's key names."""
    named = json.loads(key)
    return int(named) if isinstance(named, int) else (named[0], named[1])


@dataclass(frozen=True)
class Hearing:
    """Tasks by voices.

    Attributes:
        chance: That a few members of the voice would prefer another label than the leading one.
        unheard: No member has voted.
        missing: Unheard, and likely to differ from those who have voted.
    """

    keys: list[str]
    chance: Floats
    unheard: Bools
    missing: Bools

    def unheard_on(self, task: int) -> dict[str, float]:
        """Return the `chance` of each voice that a task has not heard."""
        places = np.flatnonzero(self.unheard[task])
        return {self.keys[place]: float(self.chance[task, place]) for place in places}

    def most_missed_on(self, task: int) -> str | None:
        """Return the missing voice that is likeliest to differ, if there is one."""
        if not self.missing[task].any():
            return None
        return self.keys[int(np.argmax(self.missing[task] * self.chance[task]))]


def voices_of(scene: Scene, groups: Sequence[Group]) -> list[Voice]:
    """Return the voices among a scene's people: one for each group, and two from their history."""
    attentive = scene.lapses < MOST_LAPSES
    found = [
        Voice(np.flatnonzero(attentive & (scene.membership[:, place] > 0)), group)
        for place, group in enumerate(groups)
    ]
    placed = attentive & ((scene.activity >= FEWEST_VOTES) | scene.membership.any(axis=1))
    for voice in _two_sides(scene, np.flatnonzero(placed)):
        if not any(np.array_equal(voice.members, other.members) for other in found):
            found.append(voice)
    return [voice for voice in found if len(voice.members)]


def _two_sides(scene: Scene, people: Ints) -> list[Voice]:
    """Split people where they differ most: 2-means along their effects' main direction."""
    if len(people) < 2 or len(scene.model.classes) < 2:
        return []
    effects = scene.effects[people] - scene.effects[people].mean(axis=1, keepdims=True)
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
    if scene.model.classes.ordered:
        ends = sorted([0, len(way) - 1], reverse=ends[0] > ends[1])
    sides = np.split(people[order], [cut])
    return [Voice(np.sort(side), favours=end) for side, end in zip(sides, ends, strict=True)]


def hear(
    scene: Scene, voices: Sequence[Voice], votes: Votes, posterior: Floats, leader: Ints
) -> Hearing:
    """Say which voices each task lacks, given its votes, their posterior and the leading class."""
    shape = (votes.n_tasks, len(voices))
    chance, unheard = np.zeros(shape), np.ones(shape, dtype=bool)
    heard = np.zeros(votes.n_tasks)
    if voices:
        logits = scene.logits(votes.task, votes.annotator)
        np.maximum.at(heard, votes.task, _differs(scene, logits, votes.task, posterior, leader))
    for place, voice in enumerate(voices):
        tilt = scene.membership[voice.members].mean(axis=0) @ scene.tilts
        logits = scene.lean + scene.effects[voice.members].mean(axis=0) + tilt
        chance[:, place] = _differs(scene, logits, np.arange(shape[0]), posterior, leader)
        unheard[votes.task[np.isin(votes.annotator, voice.members)], place] = False
    likely = (chance >= LIKELY) & (chance >= heard[:, None] + MORE_LIKELY)
    missing = unheard & likely & (votes.per_task() > 0)[:, None]
    return Hearing([voice.key for voice in voices], chance, unheard, missing)


def _differs(scene: Scene, logits: Floats, task: Ints, posterior: Floats, leader: Ints) -> Floats:
    """Return the chance that people with these log-odds would settle on another label.

    Doubling the log-odds stands for taking the majority of a few of them.
    """
    found = np.empty(len(task))
    for start in range(0, len(task), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        view = under_leanings(2 * logits[rows], 2 * scene.model.leanings)
        agrees = view[np.arange(len(view)), :, leader[task[rows]]]
        found[rows] = 1 - np.sum(posterior[task[rows]] * agrees, axis=1)
    return found
