"""First guesses at disagreement. Votes have not confirmed them, so they only order the queue."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dissent.domain import Floats
from dissent.vote_model.predictor import Predictor

ZERO_SHOT_WORTH, START_WORTH = 50, 25
"""In the order, each hint counts for as much as the votes on so many tasks. Those votes cannot test
it: the queue follows the hint, so the voted tasks hardly differ in what it says."""
MIDDLE, SPREAD = 0.3, 0.1
"""Of a guess's values, so that its scores lie far enough apart to be published."""


@dataclass(frozen=True)
class Guess:
    """A weighted `predictor`, plus a projection of the end of each embedding, plus an offset."""

    predictor: Predictor | None = None
    weight: float = 1.0
    projection: Floats = field(default_factory=lambda: np.zeros(1))
    offset: float = 0.0

    def of(self, embeddings: Floats) -> Floats:
        """Return a number from 0 to 0.9 for each task."""
        found = embeddings[:, -len(self.projection) :] @ self.projection + self.offset
        if self.predictor and (head := self.predictor.model.head):
            signals = head.signals(embeddings[:, : len(head.projection)])
            found += self.weight * self.predictor.predict(signals).disagreement
        clipped: Floats = np.clip(found, 0, 0.9)
        return clipped


ZERO_SHOT = Guess(projection=np.ones(1))
"""The zero-shot model's own doubt."""


def mixed(
    predictor: Predictor, signals: Floats, embeddings: Floats, hints: Sequence[tuple[Floats, int]]
) -> Guess:
    """Mix an unproven model with hints, given the tasks that it learnt from. The hints fade.

    Each hint projects an embedding onto something that should grow with disagreement, and has a
    worth in tasks.
    """
    a_task = SPREAD / (len(signals) + sum(worth for _, worth in hints))
    projection = np.zeros(embeddings.shape[1])
    for each, worth in hints:
        projection += a_task * worth * each / (np.std(embeddings @ each) + 1e-3)
    predicted = predictor.predict(signals).disagreement
    weight = a_task * len(signals) / (float(predicted.std()) + 1e-3)
    offset = MIDDLE - weight * predicted.mean() - np.mean(embeddings @ projection)
    return Guess(predictor, weight, projection, float(offset))
