"""Undoing `connect` and all that was published since. An interrupted run can be repeated."""

from contextlib import suppress
from dataclasses import replace

from dissent.core.names import COLUMNS
from dissent.core.question import Question
from dissent.errors import DissentError, NotFoundError
from dissent.store import jobs
from dissent.store.home import DISCONNECTED, LEAVING
from dissent.store.jobs import Kind
from dissent.store.tables import (
    Job,
    OriginalColumns,
    Prediction,
    Project,
    Request,
    Standing,
    Summary,
)
from dissent.studio.project import StudioProject
from dissent.sync import ledger, queue, tabs
from dissent.sync.link import Link
from dissent.sync.pull import as_row

TASKS_PER_READ = 10
"""Data can only be written whole, so each task is read just before it is written."""


def disconnect(link: Link) -> list[str]:
    """Restore the project, and return what was done. Its models and spent budget are kept."""
    with link.home.lock(jobs.lock_name(Kind.SYNC, link.id)):
        project = link.home.find_project(link.id)
        if project is None:
            raise DissentError(f"Project {link.id} was never connected from this DISSENT_HOME.")
        if project.state == DISCONNECTED:
            return []
        try:
            remote = link.read_project(project)
        except NotFoundError:
            done = ["The project is gone from Label Studio, so there was nothing to restore"]
        else:
            link.home.update_project(link.id, state=LEAVING)
            done = _restore(link, project, remote)
        with link.home.database.begin() as db:
            for table in (Job, Prediction, OriginalColumns, Standing, Summary):
                db.delete(table, project_id=link.id)
        link.home.update_project(link.id, state=DISCONNECTED, undo={}, report={}, pulled_until=None)
    return done


def _restore(link: Link, project: Project, remote: StudioProject) -> list[str]:
    done = []
    for webhook in link.project.webhooks():
        if webhook.url == f"{project.undo['backend_url']}/webhook":
            link.project.delete_webhook(webhook.id)
            done.append("Removed the webhook")
    existing, recorded = link.project.tabs(), project.undo.get("tabs", {})
    for title in dict.fromkeys([*(data["title"] for data in tabs.wanted_tabs()), *recorded]):
        if tab := tabs.our_tab(title, existing, recorded):
            link.project.delete_tab(tab.id)
            done.append(f'Removed the tab "{title}"')
    if not project.undo.get("rival"):
        queue.hand_back(link, project, remote)
        done.append("Removed Dissent's backend and predictions, and restored the task order")
    if restored := _restore_tasks(link, project, remote):
        done.append(f"Restored the overlap and data of {restored:,} tasks")
    link.project.recount_columns()
    return done


def _restore_tasks(link: Link, project: Project, remote: StudioProject) -> int:
    with link.home.database.begin() as db:
        requests = {row.task_id: row for row in db.all(Request, project_id=link.id)}
        originals = {r.task_id: r.columns for r in db.all(OriginalColumns, project_id=link.id)}
    # Reopened tasks come first, as those cost money while they stay open.
    task_ids = [*requests, *(task_id for task_id in originals if task_id not in requests)]
    question, restored = Question.read(project.question), 0
    for page in link.tasks.by_id(task_ids, TASKS_PER_READ):
        for task in page:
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
                if request.overlap is not None:
                    own = request.own_overlap
                    fields |= {"overlap": own, "is_labeled": row.finishers >= own}
            if fields:
                with suppress(NotFoundError):
                    link.tasks.update(task.id, **fields)
            with link.home.database.begin() as db:
                db.put(closed)
                db.delete(OriginalColumns, project_id=link.id, task_id=task.id)
            restored += 1
            link.progress("Restoring tasks", restored, len(task_ids))
    return restored
