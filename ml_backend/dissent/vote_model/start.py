"""What is known before this project's votes, and how far those bear it out."""

from dataclasses import dataclass

import numpy as np

from dissent.domain import Classes, Floats
from dissent.vote_model.model import VoteModel

EXPECTED_WEIGHT = 0.7
"""What an earlier model's signals are taken to be worth before any vote, give or take as much."""


@dataclass(frozen=True)
class Start:
    """What a question's model begins with, besides the priors.

    Attributes:
        earlier: Another project's model. Its annotators are named as they are here.
        reads_alike: Its embeddings are the first part of ours.
    """

    earlier: VoteModel | None = None
    reads_alike: bool = False

    def projection(self, classes: Classes, width: int) -> Floats:
        """Return the earlier model's, from embeddings of a width to signals, or else zeros."""
        found, earlier = np.zeros((width, len(classes) + 1)), self.earlier
        if earlier and earlier.head and self.reads_alike and earlier.classes == classes:
            found[: len(earlier.head.projection)] = earlier.head.projection
        return found


NO_START = Start()


def borne_out(projection: Floats, embeddings: Floats, targets: Floats, weight: Floats) -> Floats:
    """Return a projection, scaled by how well it gives the targets of some weighted rows."""
    if not (projection.any() and weight.any()):
        return EXPECTED_WEIGHT * projection
    said, targets = (
        each - np.average(each, axis=0, weights=weight)
        for each in (embeddings @ projection.astype(np.float32), targets)
    )
    noise = np.average(np.square(targets).mean(axis=1), weights=weight) + 1e-3
    share = weight / weight[weight > 0].mean() / noise
    pull = share @ (said * targets).sum(axis=1) + 1 / EXPECTED_WEIGHT
    return float(pull / (share @ np.square(said).sum(axis=1) + EXPECTED_WEIGHT**-2)) * projection
