"""Other models' answers. They can be evidence, and are never votes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dissent.domain.arrays import Bools
from dissent.domain.votes import Votes


@dataclass(frozen=True)
class PreLabels:
    """The pre-labels on some tasks.

    Attributes:
        labels: Its `annotators` are the models. Each has one label on a task at most.
        prefilled: The tasks on which some annotator began from a pre-label.
    """

    labels: Votes
    prefilled: Bools

    def of_tasks(self, keep: Bools) -> PreLabels:
        """Return those on the kept tasks."""
        return PreLabels(self.labels.on_tasks(keep), self.prefilled[keep])

    def followed_by(self, later: PreLabels) -> PreLabels:
        """Return these and then those on further tasks, which number their models alike."""
        prefilled = np.append(self.prefilled, later.prefilled)
        moved = replace(later.labels, task=later.labels.task + len(self.prefilled))
        return PreLabels(replace(self.labels.followed_by(moved), n_tasks=len(prefilled)), prefilled)

    def unseen(self) -> Votes:
        """Return those that the task's votes owe nothing to."""
        return self.labels.where(~self.prefilled[self.labels.task])
