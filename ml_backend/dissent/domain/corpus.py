"""Tasks with their texts and votes: what a data set and a live project both come down to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

from dissent.domain.arrays import Bools
from dissent.domain.content import Content, Medium
from dissent.domain.prelabels import PreLabels
from dissent.domain.scale import Classes, Scale
from dissent.domain.votes import Votes


@dataclass(frozen=True)
class Corpus:
    """Task `i` has `task_ids[i]`, `texts[i]`, and the votes whose task number is `i`.

    Attributes:
        kind: The tag of the control that was answered, which names the `AnswerKind`.
        media: What the `fields` hold. See `media_of`.
    """

    task_ids: list[str]
    fields: tuple[str, ...]
    texts: list[Content]
    votes: Votes
    scale: Scale
    kind: str = "choices"
    media: tuple[Medium, ...] = ()
    prelabels: PreLabels | None = None

    def of_tasks(self, keep: Bools) -> Corpus:
        """Return the kept tasks."""
        return replace(
            self,
            task_ids=list(compress(self.task_ids, keep)),
            texts=list(compress(self.texts, keep)),
            votes=self.votes.of_tasks(keep),
            prelabels=self.prelabels and self.prelabels.of_tasks(keep),
        )

    def followed_by(self, later: Corpus) -> Corpus:
        """Return these tasks and then others, whose votes number their annotators alike."""
        tasks = len(self.texts) + len(later.texts)
        moved = replace(later.votes, task=later.votes.task + len(self.texts))
        votes = replace(self.votes.followed_by(moved), n_tasks=tasks)
        ids, texts = self.task_ids + later.task_ids, self.texts + later.texts
        both = self.prelabels and later.prelabels and self.prelabels.followed_by(later.prelabels)
        return replace(self, task_ids=ids, texts=texts, votes=votes, prelabels=both)

    def label_names(self) -> list[str]:
        """Return a name for each class among which these votes' majorities are taken."""
        return self.class_names(self.scale.classes(self.votes.value))

    def class_names(self, classes: Classes) -> list[str]:
        """Return a name for each of the classes that were cut from these votes."""
        if classes.common is None:
            return self.scale.class_names(classes, self.votes.value)
        rare = range(1, len(classes) - len(classes.common) + 1)
        return [*map(self.votes.label, classes.common), *(f"(rare answers {n})" for n in rare)]
