"""Whether Label Studio may follow Dissent's scores just now.

While some open task has a score, it looks at no other, and if colleagues hold all that have one,
it says that no task is left. So whenever that could happen, the project points at no version, and
tasks come in random order.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dissent.names import is_ours
from dissent.store.listing import Queued, queue_ahead
from dissent.sync.context import ProjectContext

LOOKED_AT = 1000
SPARE_TASKS, SPARE_EACH = 5, 2
"""So many tasks, and so many more for each person, last until the next pass."""


def is_safe(ranked: Sequence[Queued], people: Collection[int], *, unranked: bool) -> bool:
    """Say whether everyone is sure to be served, if they can be.

    Args:
        ranked: The open tasks that have a score.
        people: The roster.
        unranked: Some open task has none. Even if not, an import can bring one at any moment.
    """
    free = [task for task in ranked if task.blocking + task.held < task.overlap]
    if len(free) == len(ranked) and not (unranked and ranked):
        return True
    seen = Counter(person for task in free for person in task.seen_by)
    fewest = len(free) - max((seen[person] for person in people), default=0)
    return fewest >= (SPARE_TASKS + SPARE_EACH * len(people) if unranked else 1)


@dataclass
class Ranking:
    """A project's `model_version`, as it stands in Label Studio."""

    context: ProjectContext
    people: Collection[int]
    shown: str

    def _is_safe(self, version: str, without: Collection[int]) -> bool:
        ranked, unranked = queue_ahead(
            self.context.home, self.context.id, version, LOOKED_AT + len(without)
        )
        kept = [task for task in ranked if task.task_id not in without]
        if ranked and not kept:  # They go one by one, and the last ones may be held.
            return False
        return is_safe(kept, self.people, unranked=unranked or len(kept) < len(ranked))

    def _show(self, version: str) -> None:
        self.context.project.update(model_version=version)
        self.shown = version

    def guard(self, without: Collection[int] = ()) -> None:
        """Stop following the scores if that is not safe, or would not be without some tasks'."""
        if is_ours(self.shown) and not self._is_safe(self.shown, without):
            self._show("")

    def follow(self, version: str) -> None:
        """Follow a version's scores, if that is safe and it has any."""
        wanted = version != self.shown and self._is_safe(version, ())
        if wanted and version in self.context.predictions.counts():
            self._show(version)
        else:
            self.guard()
