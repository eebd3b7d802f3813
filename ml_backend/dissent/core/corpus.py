"""Tasks with their texts and votes: what a data set and a live project both come down to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

from dissent.core.arrays import Bools
from dissent.core.scale import Classes, Scale
from dissent.core.texts import Texts
from dissent.core.votes import Votes


@dataclass(frozen=True)
class Corpus:
    """Task `i` has `task_ids[i]`, `texts[i]`, and the votes whose task number is `i`."""

    task_ids: list[str]
    fields: tuple[str, ...]
    texts: list[Texts]
    votes: Votes
    scale: Scale

    def of_tasks(self, keep: Bools) -> Corpus:
        """Return the kept tasks."""
        return replace(
            self,
            task_ids=list(compress(self.task_ids, keep)),
            texts=list(compress(self.texts, keep)),
            votes=self.votes.of_tasks(keep),
        )

    def label_names(self) -> list[str]:
        """Return a name for each class among which these votes' majorities are taken."""
        return self.class_names(self.scale.classes(self.votes.value))

    def class_names(self, classes: Classes) -> list[str]:
        """Return a name for each of the classes that were cut from these votes."""
        if classes.common is None:
            return self.scale.class_names(classes, self.votes.value)
        rare = range(1, len(classes) - len(classes.common) + 1)
        return [*map(self.votes.label, classes.common), *(f"(rare answers {n})" for n in rare)]
