"""Undoing `connect` and all that was published since. An interrupted run can be repeated."""

from contextlib import suppress
from dataclasses import replace

from dissent.domain import Form
from dissent.errors import NotFoundError, UnreachableError
from dissent.manage.actions import begin_leaving, ever_connected
from dissent.names import is_our_column
from dissent.planning import ledger
from dissent.planning.tally import Tally
from dissent.store import jobs
from dissent.store.jobs import Kind
from dissent.store.records import Project, State, SyncState, Undo
from dissent.store.tasks import StoredTasks, is_another
from dissent.studio.project import StudioProject
from dissent.sync import rivals, tabs
from dissent.sync.context import ProjectContext
from dissent.sync.reading import as_stored

TASKS_PER_READ = 10
"""Data can only be written whole, so each task is read just before it is written."""


def disconnect(context: ProjectContext, *, lower_overlaps: bool = False) -> list[str]:
    """Restore the project, and return what was done. Its models and spent budget are kept.

    Args:
        context: The project.
        lower_overlaps: Also lower those that were raised after a restored backup was made.
    """
    project = ever_connected(context.home, context.id)
    if project.state == State.DISCONNECTED and not (lower_overlaps and project.undo.left_raised):
        return []
    with suppress(NotFoundError, UnreachableError):
        context.read_project(project)  # Another server's project of this id must change nothing.
    begin_leaving(context.home, context.id, lower_overlaps=lower_overlaps)
    with context.home.lock(jobs.lock_name(Kind.DISCONNECT, context.id)):
        return finish_leaving(context)


def stop_spending(context: ProjectContext) -> None:
    """Close the tasks that a leaving project is still asking votes for. Hold the sync lock."""
    project = ever_connected(context.home, context.id)
    ledgers = StoredTasks(context.home, project).ledgers.read().items()
    if asking := [i for i, each in ledgers if ledger.stands(each) and ledger.last_open(each)]:
        with suppress(NotFoundError):
            _restore_tasks(context, project, context.read_project(project), asking)


def finish_leaving(context: ProjectContext) -> list[str]:
    """Do all that is left for a leaving project. The caller holds the disconnect lock."""
    with context.home.lock(jobs.lock_name(Kind.SYNC, context.id)):
        project = ever_connected(context.home, context.id)
        if project.state != State.LEAVING:
            return []
        stop_spending(context)
    left: list[int] = []
    try:
        remote = context.read_project(project)
    except NotFoundError:
        done = ["The project is gone from Label Studio, so there was nothing to restore"]
    else:
        done = _restore(context, project, remote)
        if project.undo.restored is not None:
            left = _restore_unrecorded(context, project, remote, done)
        context.project.recount_columns()
    StoredTasks(context.home, project).forget_connection()
    undo = Undo(restored=project.undo.restored, left_raised=left) if left else Undo()
    blank = {"tally": Tally(), "sync": SyncState(), "pulled_until": None}
    context.home.update_project(context.id, state=State.DISCONNECTED, undo=undo, **blank)
    return done


def _restore(context: ProjectContext, project: Project, remote: StudioProject) -> list[str]:
    done = []
    for webhook in context.project.webhooks():
        if webhook.url == f"{project.undo.backend_url}/webhook":
            context.project.delete_webhook(webhook.id)
            done.append("Removed the webhook")
    existing, recorded = context.project.tabs(), project.undo.tabs
    titles = [*(data["title"] for data in tabs.wanted_tabs()), *recorded]
    titles += [tab.data["title"] for tab in existing if tabs.is_personal(tab)]
    for title in dict.fromkeys(titles):
        if tab := tabs.our_tab(title, existing, recorded):
            context.project.delete_tab(tab.id)
            done.append(f'Removed the tab "{title}"')
    if not project.undo.rival and project.undo.backend_url:
        rivals.hand_back(context, project, remote)
        done.append("Removed Dissent's backend and predictions, and restored the task order")
    stored = StoredTasks(context.home, project)
    raised = [i for i, each in stored.ledgers.read().items() if ledger.stands(each)]
    if task_ids := list(dict.fromkeys([*raised, *stored.originals.read()])):
        _restore_tasks(context, project, remote, task_ids)
        done.append(f"Restored the overlap and data of {len(task_ids):,} tasks")
    return done


def _restore_tasks(
    context: ProjectContext, project: Project, remote: StudioProject, task_ids: list[int]
) -> None:
    stored = StoredTasks(context.home, project)
    ledgers, originals = stored.ledgers.read(task_ids), stored.originals.field("columns", task_ids)
    made = stored.tasks.field("created_at", task_ids)
    tasks = (task for page in context.tasks.by_id(task_ids, TASKS_PER_READ) for task in page)
    for restored, task in enumerate(tasks, 1):
        if is_another(made.get(task.id, ""), task.created_at):
            continue
        fields: dict[str, object] = {}
        if task.id in originals:
            data = {k: v for k, v in task.data.items() if not is_our_column(k)} | originals[task.id]
            if data != task.data:
                fields["data"] = data
        closed = {}
        if task.id in ledgers:
            places = as_stored(task, remote.skip_queue, Form(project.questions)).task
            settled = ledger.settle(ledgers[task.id], places)
            closed[task.id] = replace(settled, overlap=None)
            own = settled.own_overlap, places.finishers >= settled.own_overlap
            if settled.overlap is not None and own != (task.overlap, task.is_labeled):
                fields |= {"overlap": own[0], "is_labeled": own[1]}
        if fields:
            with suppress(NotFoundError):
                context.tasks.update(task.id, **fields)
        stored.ledgers.write(closed)
        # After a restore it stays, to tell these from columns that the store knows nothing of.
        if project.undo.restored is None:
            stored.originals.delete([task.id])
        context.progress("Restoring tasks", restored, len(task_ids))


def _restore_unrecorded(
    context: ProjectContext, project: Project, remote: StudioProject, done: list[str]
) -> list[int]:
    """Undo what Dissent wrote after a backup that was restored, and return the tasks left raised.

    An overlap that was raised since may as well be the team's, so it is lowered only on request.
    """
    known, own_overlaps = StoredTasks(context.home, project).originals.read(), project.undo.restored
    lower, raised = project.undo.lower_overlaps, []
    first_run = project.undo.backend_url is not None
    for task in (task for page in context.tasks.pages(size=TASKS_PER_READ * 10) for task in page):
        fields: dict[str, object] = {}
        if first_run and task.id not in known and any(map(is_our_column, task.data)):
            fields["data"] = {k: v for k, v in task.data.items() if not is_our_column(k)}
        own = (own_overlaps or {}).get(task.id, remote.overlap)
        is_labeled = task.finishers(remote.skip_queue) >= min(own, task.overlap)
        if task.overlap > own or task.is_labeled != is_labeled:
            raised.append(task.id)
            fields |= {"overlap": min(own, task.overlap), "is_labeled": is_labeled} if lower else {}
        if fields:
            with suppress(NotFoundError):
                context.tasks.update(task.id, **fields)
    if lower:
        done.append(f"Lowered the overlap of {len(raised):,} tasks")
    return [] if lower else raised
