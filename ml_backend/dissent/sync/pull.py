"""Making the store equal Label Studio."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from dissent.core.answers import read_answers, read_texts, unknown_labels, worked_at
from dissent.core.limits import LONGEST_TEXT
from dissent.core.names import COLUMNS
from dissent.core.question import Question
from dissent.core.texts import searchable
from dissent.store import incidents, roster
from dissent.store.database import Transaction
from dissent.store.tables import (
    Decision,
    Forecast,
    Hold,
    OriginalColumns,
    Prediction,
    Project,
    Request,
    Standing,
    Task,
    Vote,
)
from dissent.studio.client import Member
from dissent.studio.project import StudioProject
from dissent.studio.tasks import StudioTask
from dissent.sync import ledger
from dissent.sync.link import Link
from dissent.sync.people import refresh_users

CLOCK_MARGIN = 10
"""Seconds read again on each pull, for writes that were stamped before they were committed."""
LONGEST_ATTRIBUTE = 100
CHECK_SECONDS = 600
"""How often every task is compared. Some changes leave a task's `updated_at` as it was."""
MEMBERS_PATIENCE, WHILE_VOTING = 20, 120
"""A worker spends one part in so many of Label Studio's time on listing its users."""


class Pulled(NamedTuple):
    """The users, the ids of the tasks that are new or have changed, and whether any has gone."""

    members: list[Member]
    changed: set[int]
    lost_tasks: bool


def pull(
    link: Link,
    project: Project,
    remote: StudioProject,
    question: Question,
    *,
    check: bool,
    recent_members: bool = False,
) -> Pulled:
    """Pull users, tasks and votes.

    Args:
        link: The project.
        project: Its stored row.
        remote: Its settings now.
        question: What counts as a vote.
        check: Compare every task now, even if that is not due.
        recent_members: A list of users that was read a moment ago will do.
    """

    def lacks_someone(members: list[Member]) -> bool:
        return not set(project.mirror.get("members", [])) <= {member.id for member in members}

    patience = WHILE_VOTING if link.pace.gentle else MEMBERS_PATIENCE
    members = link.studio.recent_members(patience) if recent_members else []
    if is_fresh := not members or lacks_someone(members):
        members = refresh_users(link.home, link.studio)
    began = link.studio.now()
    mirror = {
        "question": question.to_json(),
        "overlap": remote.overlap,
        "cohort": remote.cohort_percentage,
        "skip_queue": remote.skip_queue,
    }
    known = {key: value for key, value in project.mirror.items() if key != "members"}
    # Deleting a user clears the author of their annotations, and marks no task as changed.
    if someone_left := lacks_someone(members):
        what = "A user was deleted in Label Studio. Their annotations no longer count as votes."
        incidents.record(link.home, link.id, what)
    if "question" in known and Question.read(known["question"]) != question:
        what = "The label config, control or label map changed, so every task was read again."
        incidents.record(link.home, link.id, what)

    copier = _Copier(link, remote, question, watched=project.pulled_until is not None)
    changes: dict[str, object] = {"checked_at": began}
    if project.pulled_until is None or known != mirror or someone_left:
        link.home.update_project(link.id, question=question.to_json(), pulled_until=None)
        copier.keep_only(copier.copy(link.tasks.pages(), remote.tasks))
    else:
        copier.copy(link.tasks.pages(since=project.pulled_until - CLOCK_MARGIN))
        with link.home.database.begin() as db:
            miscounted = db.count(Task, project_id=link.id) != remote.tasks
        due = began - project.checked_at > CHECK_SECONDS and not link.pace.gentle
        if check or miscounted or due:
            copier.check()
        else:
            changes = {}
    if not is_fresh and copier.tasks_by_others_than(members):
        # A newcomer must be listed now. Else, were they deleted soon, their votes would stay.
        members = refresh_users(link.home, link.studio)
        if lacks_someone(members):
            return pull(link, project, remote, question, check=check)
        copier.copy(link.tasks.by_id(copier.tasks_by_others_than(members)))
    mirror["members"] = sorted(member.id for member in members)
    link.home.update_project(
        link.id, title=remote.title, mirror=mirror, pulled_until=began, **changes
    )
    return Pulled(members, copier.changed, copier.lost_tasks)


def as_row(task: StudioTask, remote: StudioProject, question: Question) -> tuple[Task, list[Vote]]:
    """Return a task and its votes as the store keeps them."""
    answers, ignored = read_answers(task.annotations, question)
    texts = [text[:LONGEST_TEXT] for text in read_texts(task.data, question.fields)]
    row = Task(
        project_id=remote.id,
        task_id=task.id,
        texts=texts,
        stamp=task.stamp,
        overlap=task.overlap,
        is_labeled=task.is_labeled,
        taken=task.taken(remote.skip_queue),
        finishers=task.finishers(remote.skip_queue),
        blocking=task.blocking(remote.skip_queue),
        seen_by=task.seen_by(remote.skip_queue),
        ignored=ignored,
        columns={name: task.data[name] for name in COLUMNS if name in task.data},
        attributes=_attributes(task.data, question),
        reasons={str(answer.annotator): answer.reason for answer in answers if answer.reason},
        search=searchable(texts),
        created_at=task.created_at,
        unknown_labels=unknown_labels(task.annotations, question)
        if "unknown_label" in ignored
        else {},
    )
    kept = ({k: v for k, v in vars(answer).items() if k != "reason"} for answer in answers)
    return row, [Vote(project_id=remote.id, task_id=task.id, **vote) for vote in kept]


def _attributes(data: dict[str, Any], question: Question) -> dict[str, str]:
    skipped = (*COLUMNS, *question.fields)
    plain = (n for n, v in data.items() if n not in skipped and isinstance(v, str | int | float))
    return {name: str(data[name]) for name in plain if len(str(data[name])) <= LONGEST_ATTRIBUTE}


def is_another(stored: str, now: str) -> bool:
    """Say whether two `created_at` show that an id was given to a new task, as SQLite does."""
    return stored not in ("", now)


def forget_tasks(db: Transaction, project_id: int, task_ids: list[int]) -> None:
    """Forget what was decided about tasks that are gone. What was spent on them stays spent."""
    these = {"project_id": project_id, "task_id": task_ids}
    spent = sum(row.bought for row in db.values(Request, "bought", **these))
    db.add(Project, "bought_before", spent, id=project_id)
    for table in (Forecast, Prediction, OriginalColumns, Standing, Decision, Hold, Request):
        db.delete(table, **these)


def _charge_collisions(
    db: Transaction, rows: list[tuple[Task, list[Vote]]], taken_before: dict[int, int]
) -> None:
    for task, votes in rows:
        if new := ledger.for_collision(task, votes, taken_before[task.task_id]):
            old = db.one(Request, project_id=task.project_id, task_id=task.task_id)
            if old is None or not ledger.stands(old):
                db.put([replace(new, bought=old.bought if old else 0)])


class _Copier:
    def __init__(
        self, link: Link, remote: StudioProject, question: Question, *, watched: bool
    ) -> None:
        """`watched` says that the project has been connected since its tasks were stored."""
        self._watched = watched
        self._link, self._remote, self._question = link, remote, question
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
            rows = [as_row(task, self._remote, self._question) for task in page]
            self._note_work(page)
            self._replace([task.id for task in page], rows)
            copied.update(task.id for task in page)
            self._authors |= {task.task_id: task.seen_by for task, _ in rows}
            if total:
                self._link.progress("Reading tasks", len(copied), max(total, len(copied)))
        return copied

    def _note_work(self, page: list[StudioTask]) -> None:
        work: dict[int, tuple[float, bool]] = {}
        for annotation in (each for task in page for each in task.annotations):
            if found := worked_at(annotation, self._remote.creator):
                at, imported = work.get(annotation["completed_by"], found)
                work[annotation["completed_by"]] = max(at, found[0]), imported and found[1]
        roster.note_work(self._link.home, self._link.id, work)

    def _replace(self, task_ids: list[int], rows: list[tuple[Task, list[Vote]]]) -> None:
        project_id = self._link.id
        votes = [vote for _, votes in rows for vote in votes]
        with self._link.home.database.begin() as db:
            these = {"project_id": project_id, "task_id": task_ids}
            old = {tuple(row) for row in db.values(Vote, "task_id", "annotator", "label", **these)}
            new = {(vote.task_id, vote.annotator, vote.label) for vote in votes}
            stored = db.values(Task, "task_id", "stamp", "created_at", "taken", **these)
            made = {task.task_id: task.created_at for task, _ in rows}
            gone = {i for i, _, at, _ in stored if i not in made or is_another(at, made[i])}
            if gone:
                forget_tasks(db, project_id, list(gone))
            taken = {row.task_id: row.taken for row in stored if row.task_id not in gone}
            if self._watched:
                _charge_collisions(db, [row for row in rows if row[0].task_id in taken], taken)
            stamps = {row.task_id: row.stamp for row in stored}
            self.changed |= {t.task_id for t, _ in rows if stamps.get(t.task_id) != t.stamp}
            self.changed |= {vote[0] for vote in old ^ new}
            db.delete(Vote, **these)
            db.delete(Task, **these)
            db.put([task for task, _ in rows])
            db.put(votes)
            db.add(Project, "vote_changes", len({vote[:2] for vote in old ^ new}), id=project_id)
        if gone and not self.lost_tasks:
            self.lost_tasks = True
            what = "Tasks were deleted in Label Studio, and so here too, with their votes."
            incidents.record(self._link.home, project_id, what)

    def keep_only(self, task_ids: set[int]) -> None:
        """Forget every other task."""
        with self._link.home.database.begin() as db:
            stored = db.values(Task, "task_id", project_id=self._link.id)
        self._replace([row.task_id for row in stored if row.task_id not in task_ids], [])

    def check(self) -> None:
        """Compare every task without its annotations, and copy those that differ."""
        compared = ("stamp", "overlap", "is_labeled", "texts", "columns", "attributes")
        with self._link.home.database.begin() as db:
            rows = db.values(Task, "task_id", *compared, project_id=self._link.id)
        stored = {row.task_id: tuple(row[1:]) for row in rows}
        present, different = set(), []
        for page in self._link.tasks.pages(annotations=False):
            for task in page:
                row, _ = as_row(task, self._remote, self._question)
                present.add(task.id)
                if stored.get(task.id) != tuple(getattr(row, name) for name in compared):
                    different.append(task.id)
            self._link.progress(
                "Checking tasks", len(present), max(self._remote.tasks, len(present))
            )
        self.copy(self._link.tasks.by_id(different), len(different))
        self.keep_only(present)
