"""Buying votes from a sealed box by the live loop's rules: what a replay and a plan both do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.budget import Claim, share_out
from dissent.core.flags import Rules, Verdict, judge
from dissent.core.outlook import Outlook, look_ahead
from dissent.core.routing import worth_of_each
from dissent.core.scene import Scene
from dissent.core.voices import Voice
from dissent.core.votes import Votes

ROUNDS_PER_VOTE = 100
"""Tasks are ranked afresh this often while each gets, on average, one more vote."""


@dataclass(frozen=True)
class Box:
    """Votes that are hidden until bought.

    Attributes:
        rosters: For each task, who has a vote in the box, in the order in which they would come.
        reveal: Returns the value of a person's vote on a task.
        panel: If who is on a roster may not be known in advance, the size of a full panel.
    """

    rosters: Sequence[Ints]
    reveal: Callable[[int, int], float]
    panel: int | None = None


class Buyer:
    """Gives each next vote to the task where it is worth most.

    Attributes:
        votes: Those that it began with, then those bought, in order.
        shares: Each task's estimate; see `Appraisal`, also for `wins`.
    """

    def __init__(self, box: Box, votes: Votes, rules: Sequence[Rules], *, picks: bool = False):
        """Begin with some votes or none. If it `picks`, it also chooses who votes."""
        self._box, self._rules, self._picks = box, rules, picks
        self._left = [list(roster.tolist()) for roster in box.rosters]
        self._outlooks = [Outlook([], 0.0)] * votes.n_tasks
        self.votes, self.spent = votes, 0
        self.verdicts = [Verdict(None)] * votes.n_tasks

    def adopt(self, scene: Scene, voices: Sequence[Voice] = ()) -> None:
        """Plan with this model from now on. It must be called before any buying."""
        self._scene, self._voices = scene, voices if self._picks else ()
        self._members: dict[str | None, set[int]] = {v.key: set(v.members) for v in self._voices}
        self.shares: Floats = np.zeros_like(scene.lean)
        self.wins: Floats = np.zeros_like(scene.lean)
        self._review(np.ones(self.votes.n_tasks, dtype=bool))

    def buy(self, total: float, *, spend_all: bool = False) -> None:
        """Buy until `total` votes are bought in all, or no task wants another.

        With `spend_all`, value alone decides, and settled tasks get what is left.
        """
        while self.spent < total and (claims := self._claims(spend_all)):
            owed = sum(claim.votes for claim in claims if claim.owed)
            at_once = owed or max(1, self.votes.n_tasks // ROUNDS_PER_VOTE)
            granted = share_out(claims, int(min(at_once, total - self.spent)))
            self._take([task for task, votes in granted.items() for _ in range(votes)])

    def _claims(self, spend_all: bool) -> list[Claim]:
        claims = []
        for task, (verdict, outlook) in enumerate(zip(self.verdicts, self._outlooks, strict=True)):
            rules, cast = self._rules[task], sum(outlook.counts)
            room = min(len(self._left[task]), rules.max_votes - cast)
            if room <= 0:
                continue
            if not cast:  # A first vote comes before an audit task's second.
                claims.append(Claim(task, 1, 1 + outlook.value, owed=True))
            elif verdict.wanted and (verdict.or_anyone or self._fitting(task, verdict.voice)):
                claims.append(Claim(task, min(verdict.wanted, room), verdict.need, 0, verdict.owed))
            elif spend_all:
                claims.append(Claim(task, 1, outlook.value))
        return claims

    def _fitting(self, task: int, voice: str | None) -> list[int]:
        """Return who of a voice is left on a task's roster."""
        return [person for person in self._left[task] if person in self._members.get(voice, ())]

    def _take(self, tasks: list[int]) -> None:
        changed = np.isin(np.arange(self.votes.n_tasks), tasks)
        scene, place = self._scene.of_tasks(changed), np.cumsum(changed) - 1
        posterior = scene.posterior(self.votes.on_tasks(changed)) if self._picks else None
        people = []
        for task in tasks:
            left = self._left[task]
            person = left[0]
            by_lot = sum(self._outlooks[task].counts) < self._rules[task].audit_votes
            if posterior is not None and not by_lot:
                worths = worth_of_each(scene, place[task], posterior, np.array(left))
                fitting = self._fitting(task, self.verdicts[task].voice)
                person = max(fitting or left, key=lambda p: worths[left.index(p)])
            left.remove(person)
            people.append(person)
        values = np.array(list(map(self._box.reveal, tasks, people)))
        new = replace(self.votes, task=np.array(tasks), annotator=np.array(people), value=values)
        self.votes = self.votes.followed_by(new)
        self.spent += len(tasks)
        self._review(changed)

    def _review(self, changed: Bools) -> None:
        tasks = np.flatnonzero(changed).tolist()
        known = [np.array(sorted(self._left[task]), dtype=np.int64) for task in tasks]
        outlooks, found = look_ahead(
            self._scene.of_tasks(changed),
            self.votes.on_tasks(changed),
            self._rules[0].goal,
            self._box.panel or known,
            self._voices,
        )
        self.shares[changed], self.wins[changed] = found.shares, found.wins
        for task, outlook in zip(tasks, outlooks, strict=True):
            old = self.verdicts[task]
            same_votes = outlook.counts == self._outlooks[task].counts
            before = old.flag if same_votes else None
            absent = [key for key in outlook.unheard if not self._fitting(task, key)]
            self.verdicts[task] = judge(outlook, self._rules[task], before, old.voice, absent)
            self._outlooks[task] = outlook
