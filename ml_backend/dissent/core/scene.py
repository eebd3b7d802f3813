"""Particular tasks and particular people, as a vote model and their profiles see them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.profile_model import ProfileModel, reliability
from dissent.core.profiles import Profiles, membership
from dissent.core.vote_model import MAX_LOGIT, Batch, Evidence, VoteModel, in_batches
from dissent.core.votes import Votes

STRANGER = -1
"""The number of a person of whom nothing is known. Each table of people ends with their row."""


@dataclass(frozen=True)
class Scene:
    """All that is needed to say how any of the people would vote on any of the tasks.

    Attributes:
        people: Their names. Votes given to a scene must number their annotators the same way.
        lean: Tasks by classes: the log-odds from the text.
        tilts: Tasks by groups by classes: what a group's members add on that text.
        activity: How many votes the model learnt from, for each person.
        membership: People by groups.
    """

    model: VoteModel
    people: tuple[str, ...]
    lean: Floats
    tilts: Floats
    effects: Floats
    lapses: Floats
    habits: Floats
    activity: Floats
    membership: Floats

    @classmethod
    def of(
        cls,
        model: VoteModel,
        people: tuple[str, ...],
        lean: Floats,
        profiles: Profiles | None = None,
        by_profile: ProfileModel | None = None,
        tilts: Floats | None = None,
    ) -> Scene:
        """Set the scene. The fewer votes a person has cast, the more their profile counts."""
        by_profile = by_profile or ProfileModel.empty(len(model.classes))
        names = (*people, "")
        effects, lapses, habits = model.voters(names)
        cast = dict(zip(model.annotators, model.activity.tolist(), strict=True))
        activity = np.array([cast.get(name, 0.0) for name in names])
        member = membership(profiles or {}, names, by_profile.groups)
        effects = effects + (1 - reliability(activity))[:, None] * (member @ by_profile.effects)
        tilts = by_profile.tilts(len(lean)) if tilts is None else tilts
        return cls(model, people, lean, tilts, effects, lapses, habits, activity, member)

    def of_tasks(self, keep: Bools | Ints) -> Scene:
        """Return the same people, with some of the tasks."""
        return replace(self, lean=self.lean[keep], tilts=self.tilts[keep])

    def logits(self, task: Ints, person: Ints) -> Floats:
        """Return the log-odds of each class, for task and person numbers that broadcast."""
        tilted = (self.membership[person][..., None, :] @ self.tilts[task])[..., 0, :]
        logits: Floats = self.lean[task] + self.effects[person] + tilted
        return logits

    def chances(self, task: Ints, person: Ints) -> Floats:
        """Like `logits`, but the chance of each class under each hidden leaning."""
        heeded = under_leanings(self.logits(task, person), self.model.leanings)
        lapse = self.lapses[person][..., None, None].astype(np.float32)
        habit = self.habits[person][..., None, :].astype(np.float32)
        chances: Floats = heeded + lapse * (habit - heeded)
        return chances

    def weigh(self, votes: Votes) -> Iterator[tuple[Batch, Evidence]]:
        """Weigh each task's votes under each hidden leaning, a batch of tasks at a time."""
        for batch in in_batches(votes, self.model.classes):
            who = batch.annotator
            logits = self.logits(batch.task + batch.tasks.start, who)
            lapse, habit = self.lapses[who], self.habits[who, batch.chosen]
            yield batch, Evidence(batch, logits, self.model.leanings, lapse, habit)

    def posterior(self, votes: Votes) -> Floats:
        """Return the probability of each hidden leaning, for each task."""
        return np.concatenate([evidence.posterior for _, evidence in self.weigh(votes)])


def under_leanings(logits: Floats, leanings: Floats) -> Floats:
    """Return the softmax of log-odds plus each leaning, with the leanings as last axis but one."""
    own, hidden = (
        np.exp(np.maximum(special.log_softmax(odds, axis=-1), -MAX_LOGIT)).astype(np.float32)
        for odds in (logits, leanings)
    )
    chances: Floats = own[..., None, :] * hidden / (own @ hidden.T)[..., None]
    return chances
