"""Writing a plan's places and columns to Label Studio. Each says whether it has finished."""

from contextlib import suppress
from dataclasses import replace

from dissent.errors import NotFoundError
from dissent.planning.task_plan import TaskPlan
from dissent.store.records import OriginalColumns, Task
from dissent.store.tasks import StoredTasks
from dissent.sync import changes
from dissent.sync.context import ProjectContext


def publish_places(context: ProjectContext, stored: StoredTasks, plans: list[TaskPlan]) -> bool:
    """Reopen and close tasks."""
    turn = context.paced("Reopening and closing tasks", changes.places(plans), urgent=True)
    for plan in turn:
        meanwhile, after = plan.ledgers()
        if not stored.before_places(plan.task.id, meanwhile):
            return False
        with suppress(NotFoundError):  # Deleted since the pull.
            context.tasks.update(plan.task.id, overlap=plan.overlap, is_labeled=plan.is_labeled)
        stored.after_places(plan.task.id, after, is_labeled=plan.is_labeled)
    return turn.finished


def publish_column(
    context: ProjectContext,
    stored: StoredTasks,
    plans: list[TaskPlan],
    tasks: dict[int, Task],
    column: str,
    place: int | None = 0,
    *,
    urgent: bool = False,
) -> bool:
    """Write one column, with a call for each distinct value. `tasks` is kept up to date."""
    calls = changes.cells(plans, tasks, column, place)
    turn = context.paced(f"Writing {column}", calls, urgent=urgent)
    # After a restore, columns that the store does not know of were written by Dissent too.
    restored = stored.project.undo.restored is not None
    for value, task_ids in turn:
        these = stored.tasks.read(task_ids)
        originals = {i: OriginalColumns({} if restored else t.columns) for i, t in these.items()}
        stored.originals.write(originals, replace=False)
        context.tasks.set_column(task_ids, column, value)
        these = {i: replace(t, columns=t.columns | {column: value}) for i, t in these.items()}
        stored.tasks.write(these)
        tasks |= these
    return turn.finished
