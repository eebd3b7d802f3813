"""Undoing `connect` and all that was published since. An interrupted run can be repeated."""

from contextlib import suppress
from dataclasses import replace

from dissent.core.names import COLUMNS
from dissent.core.question import Question
from dissent.errors import NotFoundError, UnreachableError
from dissent.store import jobs
from dissent.store.home import DISCONNECTED, LEAVING
from dissent.store.jobs import Kind
from dissent.store.tables import (
    Hold,
    Job,
    OriginalColumns,
    Prediction,
    Project,
    Request,
    Standing,
    Summary,
    Task,
)
from dissent.studio.project import StudioProject
from dissent.sync import ledger, queue, tabs
from dissent.sync.link import Link
from dissent.sync.pull import as_row, is_another
from dissent.sync.steering import begin_leaving, ever_connected

TASKS_PER_READ = 10
"""Data can only be written whole, so each task is read just before it is written."""


def disconnect(link: Link, *, lower_overlaps: bool = False) -> list[str]:
    """Restore the project, and return what was done. Its models and spent budget are kept.

    Args:
        link: The project.
        lower_overlaps: Also lower those that were raised after a restored backup was made.
    """
    project = ever_connected(link.home, link.id)
    if project.state == DISCONNECTED and not (lower_overlaps and project.undo.get("left_raised")):
        return []
    with suppress(NotFoundError, UnreachableError):
        link.read_project(project)  # Another server's project of this id must change nothing.
    begin_leaving(link.home, link.id, lower_overlaps=lower_overlaps)
    with link.home.lock(jobs.lock_name(Kind.DISCONNECT, link.id)):
        return finish_leaving(link)


def stop_spending(link: Link) -> None:
    """Close the tasks that a leaving project is still asking votes for. Hold the sync lock."""
    project = ever_connected(link.home, link.id)
    with link.home.database.begin() as db:
        requests = db.all(Request, project_id=link.id)
    if asking := [r.task_id for r in requests if ledger.stands(r) and ledger.last_open(r)]:
        with suppress(NotFoundError):
            _restore_tasks(link, project, link.read_project(project), asking)


def finish_leaving(link: Link) -> list[str]:
    """Do all that is left for a leaving project. The caller holds the disconnect lock."""
    with link.home.lock(jobs.lock_name(Kind.SYNC, link.id)):
        project = ever_connected(link.home, link.id)
        if project.state != LEAVING:
            return []
        stop_spending(link)
    left: list[int] = []
    try:
        remote = link.read_project(project)
    except NotFoundError:
        done = ["The project is gone from Label Studio, so there was nothing to restore"]
    else:
        done = _restore(link, project, remote)
        if "restored" in project.undo:
            left = _restore_unrecorded(link, project, remote, done)
        link.project.recount_columns()
    with link.home.database.begin() as db:
        for table in (Job, Prediction, OriginalColumns, Standing, Summary, Hold):
            db.delete(table, project_id=link.id)
    undo = {"restored": project.undo["restored"], "left_raised": left} if left else {}
    link.home.update_project(link.id, state=DISCONNECTED, undo=undo, report={}, pulled_until=None)
    return done


def _restore(link: Link, project: Project, remote: StudioProject) -> list[str]:
    done = []
    for webhook in link.project.webhooks():
        if webhook.url == f"{project.undo.get('backend_url')}/webhook":
            link.project.delete_webhook(webhook.id)
            done.append("Removed the webhook")
    existing, recorded = link.project.tabs(), project.undo.get("tabs", {})
    titles = [*(data["title"] for data in tabs.wanted_tabs()), *recorded]
    titles += [tab.data["title"] for tab in existing if tabs.is_personal(tab)]
    for title in dict.fromkeys(titles):
        if tab := tabs.our_tab(title, existing, recorded):
            link.project.delete_tab(tab.id)
            done.append(f'Removed the tab "{title}"')
    if not project.undo.get("rival") and "backend_url" in project.undo:
        queue.hand_back(link, project, remote)
        done.append("Removed Dissent's backend and predictions, and restored the task order")
    with link.home.database.begin() as db:
        raised = [r.task_id for r in db.all(Request, project_id=link.id) if ledger.stands(r)]
        written = [row.task_id for row in db.values(OriginalColumns, "task_id", project_id=link.id)]
    if task_ids := list(dict.fromkeys([*raised, *written])):
        _restore_tasks(link, project, remote, task_ids)
        done.append(f"Restored the overlap and data of {len(task_ids):,} tasks")
    return done


def _restore_tasks(
    link: Link, project: Project, remote: StudioProject, task_ids: list[int]
) -> None:
    these, question = {"project_id": link.id, "task_id": task_ids}, Question.read(project.question)
    with link.home.database.begin() as db:
        requests = {row.task_id: row for row in db.all(Request, **these)}
        originals = {row.task_id: row.columns for row in db.all(OriginalColumns, **these)}
        made = dict(db.values(Task, "task_id", "created_at", **these))
    tasks = (task for page in link.tasks.by_id(task_ids, TASKS_PER_READ) for task in page)
    for restored, task in enumerate(tasks, 1):
        if is_another(made.get(task.id, ""), task.created_at):
            continue
        fields: dict[str, object] = {}
        if task.id in originals:
            data = {k: v for k, v in task.data.items() if k not in COLUMNS} | originals[task.id]
            if data != task.data:
                fields["data"] = data
        closed = []
        if task.id in requests:
            row, _ = as_row(task, remote, question)
            request = ledger.settle(requests[task.id], row)
            closed = [replace(request, overlap=None)]
            own = request.own_overlap, row.finishers >= request.own_overlap
            if request.overlap is not None and own != (task.overlap, task.is_labeled):
                fields |= {"overlap": own[0], "is_labeled": own[1]}
        if fields:
            with suppress(NotFoundError):
                link.tasks.update(task.id, **fields)
        with link.home.database.begin() as db:
            db.put(closed)
            # After a restore it stays, to tell these from columns that the store knows nothing of.
            if "restored" not in project.undo:
                db.delete(OriginalColumns, project_id=link.id, task_id=task.id)
        link.progress("Restoring tasks", restored, len(task_ids))


def _restore_unrecorded(
    link: Link, project: Project, remote: StudioProject, done: list[str]
) -> list[int]:
    """Undo what Dissent wrote after a backup that was restored, and return the tasks left raised.

    An overlap that was raised since may as well be the team's, so it is lowered only on request.
    """
    with link.home.database.begin() as db:
        known = {row.task_id for row in db.values(OriginalColumns, "task_id", project_id=link.id)}
    lower, raised = project.undo.get("lower_overlaps"), []
    first_run = "backend_url" in project.undo
    for task in (task for page in link.tasks.pages(size=TASKS_PER_READ * 10) for task in page):
        fields: dict[str, object] = {}
        if first_run and task.id not in known and task.data.keys() & COLUMNS:
            fields["data"] = {k: v for k, v in task.data.items() if k not in COLUMNS}
        own = project.undo["restored"].get(str(task.id), remote.overlap)
        is_labeled = task.finishers(remote.skip_queue) >= min(own, task.overlap)
        if task.overlap > own or task.is_labeled != is_labeled:
            raised.append(task.id)
            fields |= {"overlap": min(own, task.overlap), "is_labeled": is_labeled} if lower else {}
        if fields:
            with suppress(NotFoundError):
                link.tasks.update(task.id, **fields)
    if lower:
        done.append(f"Lowered the overlap of {len(raised):,} tasks")
    return [] if lower else raised
