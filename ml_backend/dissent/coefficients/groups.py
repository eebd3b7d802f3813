"""Agreement within groups of annotators, and between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dissent.choices import Level
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.measures import ALPHA, Measures
from dissent.domain import Bools, Estimate, Floats, Scale, Votes, mean_of, share_of


@dataclass(frozen=True)
class GroupAgreement:
    """One group. Shares are of pairs of votes on a task that match, with fine scales binned.

    Attributes:
        within: Among its members.
        between: Of a member and someone known to be in another group.
        gap: `within` less `between`, on the tasks that have both kinds of pair.
        alpha: Krippendorff's, on its members' votes alone.
    """

    within: Estimate
    between: Estimate
    gap: Estimate
    alpha: Coefficient


def group_agreement(votes: Votes, scale: Scale, members: Bools, others: Bools) -> GroupAgreement:
    """Compare some annotators with each other, and with some others."""
    nominal = scale.level is Level.NOMINAL
    answers = votes.value if nominal else scale.classes(votes.value).of(votes.value)
    distinct, answer = np.unique(answers, return_inverse=True)
    shape = (votes.n_tasks, len(distinct))
    own, rest = (
        sparse.csr_array((people[votes.annotator].astype(float), (votes.task, answer)), shape=shape)
        for people in (members, others)
    )
    size: Floats = own.sum(axis=1)
    inner, outer = size * (size - 1), size * rest.sum(axis=1)
    within = ((own * own).sum(axis=1) - size) / np.maximum(inner, 1)
    between = (own * rest).sum(axis=1) / np.maximum(outer, 1)
    return GroupAgreement(
        share_of(within[inner > 0], "no two of its members share a task"),
        share_of(between[outer > 0], "it shares no task with another group"),
        mean_of(
            (within - between)[(inner > 0) & (outer > 0)], "no task has both kinds of pair", (-1, 1)
        ),
        Measures(votes.where(members[votes.annotator]), scale).one(ALPHA),
    )
