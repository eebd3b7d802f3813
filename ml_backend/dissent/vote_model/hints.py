"""What is known of a text before this project's votes, and how far those bear it out.

A hint has the form of a head's signals: which labels a text draws, and how divisive it is. The
votes decide each part's weight, and a ridge then learns what the hints leave unexplained.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dissent.domain import Classes, Floats, Ints, Scale
from dissent.vote_model.model import VoteModel


@dataclass(frozen=True)
class Hint:
    """A projection from embeddings to signals.

    Attributes:
        weight: What it is expected to be worth before any vote, and as much more or less.
    """

    projection: Floats
    weight: float


@dataclass(frozen=True)
class Start:
    """What a question's model begins with, besides the priors.

    Attributes:
        earlier: Another project's model, with the same classes. Its annotators are named as here.
        reads_alike: Its embeddings are the first part of ours.
        answered: The class of each label whose chance a zero-shot model adds to the embeddings.
    """

    earlier: VoteModel | None = None
    reads_alike: bool = False
    answered: tuple[int, ...] = ()

    def hints(self, classes: Classes, width: int) -> list[Hint]:
        """Return those for embeddings of a width."""
        found, earlier, shape = [], self.earlier, (width, len(classes) + 1)
        if earlier and earlier.head and self.reads_alike and earlier.classes == classes:
            found.append(Hint(np.zeros(shape), 0.7))
            found[-1].projection[: len(earlier.head.projection)] = earlier.head.projection
        if self.answered:
            found.append(Hint(np.zeros(shape), 0.4))
            found[-1].projection[
                -len(self.answered) - 1 + np.arange(len(self.answered) + 1), [*self.answered, -1]
            ] = 1
        return found


NO_START = Start()


def answered_classes(scale: Scale) -> tuple[int, ...]:
    """Return `Start.answered` for a scale with a class for each label."""
    values = np.array([scale.value(label) for label in scale.labels])
    places: Ints = scale.classes(values).of(values)
    return tuple(places.tolist())


def weighed(
    hints: Sequence[Hint], columns: slice, embeddings: Floats, targets: Floats, weight: Floats
) -> Floats:
    """Return the mix of some columns of the hints' projections that best gives the targets."""
    if not hints:
        return np.zeros((embeddings.shape[1], targets.shape[1]))
    parts = np.array([hint.projection[:, columns] for hint in hints])
    expected = np.array([hint.weight for hint in hints])
    if not weight.any():
        return np.tensordot(expected / len(hints), parts, 1)
    said = embeddings.astype(np.float32) @ parts.astype(np.float32)
    said -= np.average(said, axis=1, weights=weight, keepdims=True)
    targets = targets - np.average(targets, axis=0, weights=weight)
    noise = np.average(np.square(targets).mean(axis=1), weights=weight) + 1e-3
    share = weight / weight[weight > 0].mean() / noise
    known = np.einsum("htc,gtc,t->hg", said, said, share) + np.diag(expected**-2.0)
    pull = np.einsum("htc,tc,t->h", said, targets, share) + 1 / expected / len(hints)
    return np.tensordot(np.linalg.solve(known, pull), parts, 1)
