"""Making the store equal Label Studio."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from operator import attrgetter
from typing import NamedTuple

from dissent.answers.annotations import worked_at
from dissent.domain import Form
from dissent.store import incidents, people
from dissent.store.home import Home
from dissent.store.records import Mirror, Project, User
from dissent.store.tasks import StoredTasks
from dissent.studio.client import Member, Studio
from dissent.studio.project import StudioProject
from dissent.studio.tasks import StudioTask
from dissent.sync.context import ProjectContext
from dissent.sync.reading import Read, as_stored

CLOCK_MARGIN = 10
"""Seconds read again on each pull, for writes that were stamped before they were committed."""
CHECK_SECONDS = 600
"""How often every task is compared. Some changes leave a task's `updated_at` as it was."""


class Pulled(NamedTuple):
    """The users, the ids of the tasks that are new or have changed, and whether any has gone."""

    members: list[Member]
    changed: set[int]
    lost_tasks: bool


def refresh_users(home: Home, studio: Studio) -> list[Member]:
    """Store Label Studio's users, and return them."""
    members = studio.members()
    people.save_users(home, [User(**vars(member)) for member in members])
    return members


def pull(
    context: ProjectContext, project: Project, remote: StudioProject, *, check: bool
) -> Pulled:
    """Pull users, tasks and the votes on the project's form. `check` compares every task."""
    home, known = context.home, project.mirror

    def lacks_someone(members: list[Member]) -> bool:
        return not set(known.members) <= {member.id for member in members}

    patience = context.throttle.members_patience
    members = context.studio.recent_members(patience) if patience else []
    if is_fresh := not members or lacks_someone(members):
        members = refresh_users(home, context.studio)
    began = context.studio.now()
    mirror = Mirror(project.form, remote.overlap, remote.cohort_percentage, remote.skip_queue)
    # Deleting a user clears the author of their annotations, and marks no task as changed.
    if someone_left := lacks_someone(members):
        what = "A user was deleted in Label Studio. Their annotations no longer count as votes."
        incidents.record(home, context.id, what)
    if known.form and known.form.questions != project.questions:
        what = "The label config, or how it is read, changed. So every task was read again."
        incidents.record(home, context.id, what)

    asked = {"question": project.question, "form": project.form}
    copier, checked_at = _Copier(context, StoredTasks(home, project), remote), began
    if project.pulled_until is None or known != mirror or someone_left:
        home.update_project(context.id, **asked, pulled_until=None)
        copier.keep_only(copier.copy(context.tasks.pages(), remote.tasks))
    else:
        copier.copy(context.tasks.pages(since=project.pulled_until - CLOCK_MARGIN))
        due = began - project.checked_at > CHECK_SECONDS and context.throttle.allows("slow work")
        if check or due or copier.stored.tasks.count() != remote.tasks:
            copier.check()
        else:
            checked_at = project.checked_at
    if (form := copier.fitting) != project.form:  # A task has more choices than any before.
        grown = replace(project, form=form, question=form.questions[0], mirror=Mirror())
        return pull(context, grown, remote, check=check)
    if not is_fresh and copier.tasks_by_others_than(members):
        # A newcomer must be listed now. Else, were they deleted soon, their votes would stay.
        members = refresh_users(home, context.studio)
        if lacks_someone(members):
            return pull(context, project, remote, check=check)
        copier.copy(context.tasks.by_id(copier.tasks_by_others_than(members)))
    mirror = replace(mirror, members=sorted(member.id for member in members))
    times = {"pulled_until": began, "checked_at": checked_at}
    home.update_project(context.id, title=remote.title, mirror=mirror, **asked, **times)
    return Pulled(members, copier.changed, copier.lost_tasks)


class _Copier:
    def __init__(self, context: ProjectContext, stored: StoredTasks, remote: StudioProject) -> None:
        self._context, self.stored, self._remote = context, stored, remote
        self.fitting = stored.project.form
        self._read = partial(as_stored, skip_queue=remote.skip_queue, form=self.fitting)
        self._authors: dict[int, list[int]] = {}
        self.changed: set[int] = set()
        self.lost_tasks = False

    def tasks_by_others_than(self, members: list[Member]) -> list[int]:
        """Return the copied tasks that hold an annotation by someone who is not listed."""
        listed = {member.id for member in members}
        return [task for task, authors in self._authors.items() if not listed.issuperset(authors)]

    def copy(self, pages: Iterable[list[StudioTask]], total: int = 0) -> set[int]:
        """Store each page's tasks, replacing their votes as a set, and return their ids."""
        copied: set[int] = set()
        for page in pages:
            read = {task.id: self._read(task) for task in page}
            if any(question.options for question in self.fitting.questions):
                self.fitting = reduce(Form.fitting, (task.data for task in page), self.fitting)
            self._note_work(page)
            self._replace(list(read), read)
            copied.update(read)
            self._authors |= {task_id: each.task.seen_by for task_id, each in read.items()}
            if total:
                self._context.progress("Reading tasks", len(copied), max(total, len(copied)))
        return copied

    def _note_work(self, page: list[StudioTask]) -> None:
        work: dict[int, tuple[float, bool]] = {}
        for annotation in (each for task in page for each in task.annotations):
            if found := worked_at(annotation, self._remote.creator):
                at, imported = work.get(annotation["completed_by"], found)
                work[annotation["completed_by"]] = max(at, found[0]), imported and found[1]
        project = self.stored.project
        tests = bool(project.options.qualify_tasks and project.synced_at)
        people.note_work(self._context.home, project.id, work, tests=tests)

    def _replace(self, task_ids: list[int], read: dict[int, Read]) -> None:
        tasks = {task_id: each.task for task_id, each in read.items()}
        names = [question.control for question in self.stored.project.questions]
        votes = {q: [vote for each in read.values() for vote in each.votes[q]] for q in names}
        data = {task_id: each.own_data for task_id, each in read.items() if each.own_data.data}
        truths = {q: {i: x.truths[q] for i, x in read.items() if q in x.truths} for q in names}
        self.stored.replace_details(task_ids, data, truths)
        watched = self.stored.project.pulled_until is not None
        changed, lost = self.stored.replace(task_ids, tasks, votes, watched=watched)
        self.changed |= changed
        if lost and not self.lost_tasks:
            self.lost_tasks = True
            what = "Tasks were deleted in Label Studio, and so here too, with their votes."
            incidents.record(self._context.home, self._context.id, what)

    def keep_only(self, task_ids: set[int]) -> None:
        """Forget every other task."""
        self._replace(list(self.stored.tasks.field("taken").keys() - task_ids), {})

    def check(self) -> None:
        """Compare every task without its annotations, and copy those that differ."""
        compared = attrgetter("stamp", "overlap", "is_labeled", "texts", "columns", "attributes")
        present, different = set[int](), []
        for page in self._context.tasks.pages(annotations=False):
            old = self.stored.tasks.read([task.id for task in page])
            for task in page:
                present.add(task.id)
                if task.id not in old or compared(old[task.id]) != compared(self._read(task)[0]):
                    different.append(task.id)
            total = max(self._remote.tasks, len(present))
            self._context.progress("Checking tasks", len(present), total)
        self.copy(self._context.tasks.by_id(different), len(different))
        self.keep_only(present)
