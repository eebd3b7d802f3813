"""Telling which regions on a task are several people's tries at the same one."""

from dataclasses import dataclass

import numpy as np

from dissent.choices import Structure
from dissent.domain import Bools, Floats, Ints, Votes
from dissent.structured.overlaps import Shapes
from dissent.structured.regions import regions_in

SAME_LABEL = 0.1
"""Added to the IoU of two regions with one label, so that they are joined first."""


@dataclass(frozen=True)
class Clusters:
    """A cluster holds at most one region of each vote. A region in one is a *member*.

    Attributes:
        row: Each member's row in the `shapes`. The next two are its vote and its cluster.
        closeness: The sum of each member's IoU with the others of its cluster.
        task: Each cluster's.
        nested: For each task, whether someone's own regions overlap.
    """

    votes: Votes
    shapes: Shapes
    row: Ints
    vote: Ints
    cluster: Ints
    closeness: Floats
    task: Ints
    nested: Bools

    @property
    def size(self) -> Ints:
        """Each cluster's members."""
        return np.bincount(self.cluster, minlength=len(self.task))

    def middles(self) -> Floats:
        """Return each cluster's median bounds."""
        size, bounds = self.size, self.shapes.bounds[self.row]
        start = np.cumsum(size) - size
        ranked = np.column_stack([side[np.lexsort((side, self.cluster))] for side in bounds.T])
        found: Floats = (ranked[start + (size - 1) // 2] + ranked[start + size // 2]) / 2
        return found


def clusters_of(votes: Votes, structure: Structure) -> Clusters:
    """Join the closest regions first, as long as nobody then has two in one cluster."""
    labels, answer = votes.distinct()
    shapes = Shapes(list(map(regions_in, labels)), structure)
    row, vote = shapes.rows_of(answer)
    found = shapes.overlapping(row, votes.task[vote])
    own = vote[found.left] == vote[found.right]
    nested = np.bincount(votes.task[vote[found.left[own]]], minlength=votes.n_tasks) > 0
    found = found.where(~own & shapes.near(found.iou))
    alike = shapes.label[row[found.left]] == shapes.label[row[found.right]]
    order = np.argsort(-found.iou - SAME_LABEL * alike, kind="stable")

    leader, voters = list(range(len(row))), [1 << turn for turn in votes.turns()[vote].tolist()]

    def head(member: int) -> int:
        while leader[member] != member:
            leader[member] = member = leader[leader[member]]
        return member

    for pair in zip(found.left[order].tolist(), found.right[order].tolist(), strict=True):
        one, other = map(head, pair)
        if not voters[one] & voters[other]:
            leader[other] = one
            voters[one] |= voters[other]
    heads, cluster = np.unique(np.fromiter(map(head, range(len(row))), int), return_inverse=True)
    inside = found.where(cluster[found.left] == cluster[found.right])
    closeness = np.bincount(np.append(*inside[:2]), np.tile(inside.iou, 2), len(row)).astype(float)
    return Clusters(votes, shapes, row, vote, cluster, closeness, votes.task[vote[heads]], nested)
