"""How often each group's view survives in the final labels."""

from dataclasses import dataclass

import numpy as np

from dissent.annotators.profiles import membership
from dissent.domain import Estimate, share_of
from dissent.replay.recorded import Outcome
from dissent.replay.scoring import matches


@dataclass(frozen=True)
class Survival:
    """A group, on the tasks where its recorded majority is not that of the other groups.

    Attributes:
        kept: The share of those tasks whose final label is the group's.
        kept_by_fixed: The same for a fixed overlap with as many votes.
        kept_by_all: The same for every recorded vote, a tie counting as a coin toss.
        heard: The share of those tasks on which one of its members' votes was bought.
    """

    attribute: str
    value: str
    people: int
    tasks: int
    kept: Estimate
    kept_by_fixed: Estimate
    kept_by_all: Estimate
    heard: Estimate
    heard_by_fixed: Estimate


def survival(outcome: Outcome) -> list[Survival]:
    """Follow each group of the attributes that the model used."""
    model, votes, fixed = outcome.model, outcome.corpus.votes, outcome.fixed
    groups = model.groups
    member = membership(model.profiles, votes.annotators, groups) > 0
    spent, found = len(outcome.bought), []
    for place, (attribute, value) in enumerate(groups):
        inside = member[:, place]
        outside = member[:, [name == attribute for name, _ in groups]].any(axis=1) & ~inside
        own, rest = (
            votes.where(people[votes.annotator]).counts(model.classes)
            for people in (inside, outside)
        )
        differs = own.any(axis=1) & rest.any(axis=1) & (matches(own.astype(float), rest) == 0)
        kept = [
            share_of(matches(shares, own)[differs])
            for shares in (outcome.estimate.shares, fixed.shares(spent), fixed.panel.astype(float))
        ]
        heard = [
            share_of(bought.where(inside[bought.annotator]).per_task()[differs] > 0)
            for bought in (outcome.bought, fixed.bought(spent))
        ]
        people, tasks = int(np.sum(inside)), int(differs.sum())
        found.append(Survival(attribute, value, people, tasks, *kept, *heard))
    return found
