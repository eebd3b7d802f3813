"""Publishing scores as predictions, which is how Label Studio orders its queue.

The project points at a stored version, not at the backend, so the next task never waits for us.
Each task holds at most one of our predictions.

Label Studio ranks by one version, so a new name means rewriting every open task. The name therefore
follows the model only when most scores must be rewritten anyway.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from dissent.errors import NotFoundError
from dissent.names import is_ours
from dissent.planning.task_plan import TaskPlan
from dissent.store import jobs
from dissent.store.records import Prediction
from dissent.store.tasks import StoredTasks
from dissent.studio.preannotation import preannotation
from dissent.studio.predictions import CLEARED_AT_ONCE
from dissent.sync import changes
from dissent.sync.context import ProjectContext
from dissent.sync.ranking import Ranking

TASKS_PER_SINGLE_WRITE = 300
"""An import recounts the whole project: for each this many tasks, it costs one single write."""
NEXT_FOR_EACH = 3
REPLACED_AT_ONCE, MOST_ROUNDS, ADDED_AT_ONCE = 2000, 4, 100_000
"""For the same reason there are few imports, however large the project."""


@dataclass(frozen=True)
class Scores:
    """A project's predictions, in Label Studio and as the store has recorded them."""

    context: ProjectContext
    stored: StoredTasks

    def publish(
        self,
        plans: list[TaskPlan],
        ranking: Ranking,
        standing: str | None,
        version: str,
        counts: dict[str, int],
        *,
        more_coming: bool,
    ) -> tuple[bool, str]:
        """Write the predictions that changed. Return whether that is finished, and their version.

        Args:
            plans: Most urgent first.
            ranking: Told before predictions are taken away.
            standing: The version that the predictions so far stand under, if there are any.
            version: The serving model's name.
            counts: How many predictions Label Studio has of each version.
            more_coming: Texts are being encoded. An import waits until it doubles what is there.
        """
        context, published = self.context, self._published(counts)
        due = partial(changes.scores, plans, published, self.stored.project.question)
        changed, in_bulk = due(version), context.throttle.allows("slow work")
        if standing and standing != version:
            as_it_stands = due(standing)
            if 2 * len(as_it_stands) < len(changed) or not changed or not in_bulk:
                changed, version = as_it_stands, standing

        # Deleting in bulk takes all of a task's predictions, so beside others' ours are rewritten.
        is_alone = all(map(is_ours, counts))
        if standing and not is_alone:
            changed, version = due(standing), standing
        bulk = [i for i in changed if (in_bulk and is_alone) or i not in published]
        if len(bulk) <= 2 + len(plans) // TASKS_PER_SINGLE_WRITE:
            if standing != version:
                ranking.guard(without=set(changed))
            return self._write_singly(changed, urgent=False), version
        if more_coming and len(bulk) < len(published) and standing:
            self.publish_moves(plans, standing)
            return True, standing  # The end of the encoding brings another pass.
        in_use = self._in_use(plans, published) & set(bulk) if published else set()
        bulk = [task_id for task_id in bulk if task_id not in in_use]
        most = max(REPLACED_AT_ONCE, len(plans) // MOST_ROUNDS)
        replacing = sum(task_id in published for task_id in bulk[:ADDED_AT_ONCE])
        batch = {i: changed[i] for i in bulk[: most if replacing > most else ADDED_AT_ONCE]}
        context.progress("Writing priorities", 0, len(changed))
        replaced = [task_id for task_id in batch if task_id in published]
        ranking.guard(without={*replaced, *in_use})
        self._remove(replaced)
        if batch:
            context.predictions.add_all({i: self._wire(x) for i, x in batch.items()}, len(plans))
        self.stored.predictions.write(batch)
        context.progress("Writing priorities", len(batch), len(changed))
        singly = in_use if is_alone else changed.keys() & published.keys()
        finished = self._write_singly({i: changed[i] for i in changed if i in singly}, urgent=False)
        return finished and len(batch) + len(singly) == len(changed), version

    def _in_use(self, plans: list[TaskPlan], published: dict[int, Prediction]) -> set[int]:
        """Return the tasks that are on someone's screen, or about to be.

        A submit names the prediction that its task came with, and fails if that has been deleted.
        So these are rewritten in place.
        """
        opened = [plan for plan in plans if not plan.is_labeled and plan.task.id in published]
        opened.sort(key=lambda plan: published[plan.task.id].score)
        locks, ahead, found = self.context.tasks.locks() or Counter(), Counter[int](), set[int]()
        for plan in (plan for plan in opened if plan.state.meant_for):
            ahead.update(plan.state.meant_for)
            found |= {plan.task.id for who in plan.state.meant_for if ahead[who] <= NEXT_FOR_EACH}
        front = {plan.task.id for plan in opened[: NEXT_FOR_EACH * len(locks)]}
        return (found | front | set(locks)) & set(published)

    def publish_moves(self, plans: list[TaskPlan], version: str) -> None:
        """Write just the predictions that move a task to the front of the queue, or out of it."""
        opened = (plan for plan in plans if not plan.is_labeled)
        wanting = [plan for plan in opened if plan.decision.wanted or plan.task.review.is_check]
        old = self.stored.predictions.read([plan.task.id for plan in wanting])
        due = changes.scores(wanting, old, self.stored.project.question, version).items()
        self._write_singly({i: n for i, n in due if changes.is_a_move(old.get(i), n)}, urgent=True)

    def prune(self, most: int) -> tuple[int, int]:
        """Remove some predictions of versions that are out of use. Return how many, of how many."""
        current = self.stored.project.sync.label
        published = self._published(counts := self.context.predictions.counts()).items()
        can_go = is_ours(current) and all(map(is_ours, counts))
        old = [i for i, each in published if can_go and each.version != current]
        self._remove(old[:most])
        return len(old[:most]), len(old)

    def _wire(self, new: Prediction) -> dict[str, Any]:
        return preannotation(self.stored.project.question, new.version, new.score, new.badge)

    def _write_singly(self, changed: dict[int, Prediction], *, urgent: bool) -> bool:
        turn = self.context.paced("Writing priorities", list(changed.items()), urgent=urgent)
        for task_id, new in turn:
            with suppress(NotFoundError):
                self.context.predictions.put(task_id, self._wire(new))
            self.stored.predictions.write({task_id: new})
        return turn.finished

    def _remove(self, task_ids: list[int]) -> None:
        # Forgotten first: if a later step fails, the counts differ and the next pass looks again.
        self.stored.predictions.delete(task_ids)
        self.context.predictions.clear(task_ids)

    def _published(self, counts: dict[str, int]) -> dict[int, Prediction]:
        """Return our predictions by task. If the record does not add up, it is read afresh.

        That happens when Label Studio stored a reply of `/predict`, when someone deleted
        predictions, or after a crash.
        """
        recorded = self.stored.predictions.read()
        ours = {version: count for version, count in counts.items() if is_ours(version)}
        if Counter(each.version for each in recorded.values()) == ours:
            return recorded
        recorded = {}
        for found in reversed(self.context.predictions.ours()):
            if found.task_id in recorded:
                with suppress(NotFoundError):
                    self.context.predictions.delete(found.id)
                continue
            badge = found.result[0].get("value", {}).get("number") if found.result else None
            recorded[found.task_id] = Prediction(found.version, found.score, badge)
        self.stored.predictions.delete()
        self.stored.predictions.write(recorded)
        return recorded


def prune_predictions(context: ProjectContext) -> int:
    """Remove the predictions of old versions from finished tasks, and return how many."""
    home, removed = context.home, 0
    while True:  # The lock is let go between batches, so that votes are still followed.
        with home.lock(jobs.lock_name(jobs.Kind.SYNC, context.id)):
            project = home.project(context.id)
            context.read_project(project)
            done, old = Scores(context, StoredTasks(home, project)).prune(5 * CLEARED_AT_ONCE)
        jobs.request(home, jobs.Kind.SYNC, context.id)  # It gives them a current one.
        removed += done
        if done == old:
            return removed
        context.progress("Removing old predictions", removed, removed + old - done)
