"""Particular tasks and particular people, as a vote model and their profiles see them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dissent.annotators.profiles import Profiles, membership
from dissent.domain import Floats, Ints, Votes
from dissent.vote_model.chances import VOTES_AT_ONCE, Evidence, VoteChances, in_batches
from dissent.vote_model.groups import ProfileModel, reliability
from dissent.vote_model.model import VoteModel

STRANGER = -1
"""The number of a person of whom nothing is known. Each table of people ends with their row."""


@dataclass(frozen=True)
class VoteProbabilities:
    """All that is needed to say how any of the people would vote on any of the tasks.

    Attributes:
        people: Their names. Votes that are weighed must number their annotators the same way.
        text_logits: Tasks by classes: the log-odds from the text.
        tilts: Tasks by groups by classes: what a group's members add on that text.
        activity: How many votes the model learnt from, for each person.
        membership: People by groups.
    """

    model: VoteModel
    people: tuple[str, ...]
    text_logits: Floats
    tilts: Floats
    effects: Floats
    guess_rates: Floats
    habits: Floats
    activity: Floats
    membership: Floats

    @classmethod
    def of(
        cls,
        model: VoteModel,
        people: tuple[str, ...],
        text_logits: Floats,
        profiles: Profiles | None = None,
        by_profile: ProfileModel | None = None,
        tilts: Floats | None = None,
    ) -> VoteProbabilities:
        """Take the given people, and after them all others that are known.

        The fewer votes a person has cast, the more their profile counts.
        """
        people = tuple(dict.fromkeys((*people, *model.annotators, *sorted(profiles or ()))))
        by_profile = by_profile or ProfileModel.empty(len(model.classes))
        names = (*people, "")
        effects, guess_rates, habits = model.voters(names)
        cast = dict(zip(model.annotators, model.activity.tolist(), strict=True))
        activity = np.array([cast.get(name, 0.0) for name in names])
        member = membership(profiles or {}, names, by_profile.groups)
        effects = effects + (1 - reliability(activity))[:, None] * (member @ by_profile.effects)
        tilts = by_profile.tilts(len(text_logits)) if tilts is None else tilts
        return cls(
            model, people, text_logits, tilts, effects, guess_rates, habits, activity, member
        )

    def logits(self, task: Ints, person: Ints) -> Floats:
        """Return the log-odds of each class, for task and person numbers that broadcast."""
        logits: Floats = self.text_logits[task] + self.effects[person]
        if self.tilts.size:
            logits += (self.membership[person][..., None, :] @ self.tilts[task])[..., 0, :]
        return logits

    def vote(self, task: Ints, person: Ints) -> VoteChances:
        """Return how those people would vote on those tasks."""
        guessing = self.guess_rates[person], self.habits[person]
        return VoteChances(self.logits(task, person), self.model.task_effects, guessing)

    def weigh(self, votes: Votes) -> Iterator[Evidence]:
        """Weigh the votes, a batch of tasks at a time."""
        for batch in in_batches(votes, self.model.classes):
            yield Evidence(batch, self.vote(batch.task + batch.tasks.start, batch.annotator))

    def beside(self, votes: Votes) -> Floats:
        """Return how a stranger would vote on each vote's task, judged by that vote alone."""
        chosen, found = self.model.classes.of(votes.value), []
        for rows in _in_parts(len(votes)):
            task = votes.task[rows]
            likely = self.vote(task, votes.annotator[rows]).of_chosen(chosen[rows])[1]
            found.append(self.vote(task, np.full(len(task), STRANGER)).averaged(likely))
        return np.concatenate(found)

    def in_place_of(self, votes: Votes) -> Floats:
        """Return how a careful stranger would vote in each vote's place, given the other votes."""
        chosen, posterior, found = self.model.classes.of(votes.value), self.posterior(votes), []
        for rows in _in_parts(len(votes)):
            task, person = votes.task[rows], votes.annotator[rows]
            without = posterior[task] / self.vote(task, person).of_chosen(chosen[rows])[1]
            careful = VoteChances(self.text_logits[task], self.model.task_effects)
            found.append(careful.averaged(without))
        return np.concatenate(found)

    def posterior(self, votes: Votes) -> Floats:
        """Return the probability of each task effect, for each task."""
        return np.concatenate([evidence.posterior for evidence in self.weigh(votes)])


def _in_parts(size: int) -> list[Ints]:
    return np.split(np.arange(size), range(VOTES_AT_ONCE, size, VOTES_AT_ONCE))
