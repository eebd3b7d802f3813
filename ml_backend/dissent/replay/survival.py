"""How often each group's view survives in the final labels."""

from dataclasses import dataclass

import numpy as np

from dissent.annotators.profiles import membership
from dissent.domain import Estimate, share_of
from dissent.replay.recorded import Outcome
from dissent.replay.scoring import winners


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
    """Follow each group of the attributes that the first question's model used."""
    first, fixed = outcome.first, outcome.rules.evenly(int(outcome.result.votes.sum()))
    model, votes = first.model, first.corpus.votes
    chosen = np.eye(len(model.classes))[[outcome.result.chosen, fixed.chosen]]
    groups = model.groups
    member = membership(model.profiles, votes.annotators, groups) > 0
    found = []
    for place, (attribute, value) in enumerate(groups):
        inside = member[:, place]
        outside = member[:, [name == attribute for name, _ in groups]].any(axis=1) & ~inside
        own, rest = (
            votes.where(people[votes.annotator]).counts(model.classes)
            for people in (inside, outside)
        )
        differs = own.any(axis=1) & rest.any(axis=1) & ~(winners(own) * winners(rest)).any(axis=1)
        kept = [
            share_of(np.sum(labels * (winners(own) > 0), axis=1)[differs])
            for labels in (*chosen, winners(votes.counts(model.classes)))
        ]
        heard = [
            share_of(bought.where(inside[bought.annotator]).per_task()[differs] > 0)
            for bought in (first.bought, outcome.rules.bought(fixed.votes))
        ]
        people, tasks = int(np.sum(inside)), int(differs.sum())
        found.append(Survival(attribute, value, people, tasks, *kept, *heard))
    return found
