"""What profiles add to a vote model.

It is kept apart from the vote model, which never sees a profile. So erasing a profile needs no
retraining, and no older version of a model can bring it back.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dissent.annotators.profiles import Group
from dissent.domain import Floats

VOTES_WORTH_A_PROFILE = 8
"""After this many votes, a person's own record counts as much as what their profile suggests."""


def reliability(activity: Floats) -> Floats:
    """Return how far each person's own votes fix their effect, from 0 to 1."""
    return activity / (activity + VOTES_WORTH_A_PROFILE)


@dataclass(frozen=True)
class ProfileModel:
    """The log-odds that belonging to a group adds: on every text, and on some more than others.

    Attributes:
        groups: Those of the attributes that helped on held-out votes.
        effects: Groups by classes.
        tilt_weights: Embedding by groups by classes. It has no rows if no group's view depends
            on the text.
        tilt_offset: Groups by classes.
    """

    groups: tuple[Group, ...]
    effects: Floats
    tilt_weights: Floats
    tilt_offset: Floats

    @classmethod
    def empty(cls, classes: int) -> ProfileModel:
        """Return the one that adds nothing."""
        nothing = np.zeros((0, classes))
        return cls((), nothing, np.zeros((0, 0, classes)), nothing)

    @property
    def reads_text(self) -> bool:
        """Whether any group's view depends on the text."""
        return len(self.tilt_weights) > 0

    def tilts(self, n_tasks: int, embeddings: Floats | None = None) -> Floats:
        """Return tasks-by-groups-by-classes log-odds. Without embeddings, texts are average."""
        if embeddings is None or not self.reads_text:
            return np.zeros((n_tasks, *self.effects.shape), dtype=np.float32)
        tilts = np.tensordot(embeddings.astype(np.float32), self.tilt_weights, 1)
        return (tilts + self.tilt_offset).astype(np.float32)
