"""Finding and ranking a project's tasks in the database, so that a page reads only its own."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, and_, func, select

from dissent.domain.content import searchable
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.store.tables import ASSESSMENTS, HOLDS, PREDICTIONS, STATES, TASKS, Table

Order = Literal["expected", "predicted", "observed", "surprise"]
_TASK, _SEEN, _STATE, _HOLD = TASKS.c, ASSESSMENTS.c, STATES.c, HOLDS.c
_ORDERS: dict[Order, Any] = {
    "expected": _SEEN.expected,
    "predicted": _SEEN.predicted,
    "observed": _SEEN.observed,
    "surprise": func.abs(_SEEN.observed - _SEEN.predicted),
}


@dataclass(frozen=True)
class Search:
    """Which tasks to list.

    Attributes:
        q: Words that must all occur in the texts, or a task's id.
        flag: `none` finds the tasks that have no vote.
        order: The highest come first. `surprise` is the gap between predicted and observed.
    """

    q: str = ""
    flag: str = ""
    order: Order = "expected"
    page: int = 1


class Queued(NamedTuple):
    """An open task: see `Task`. It has `held` locks that have not expired."""

    task_id: int
    overlap: int
    blocking: int
    seen_by: list[int]
    held: int


def _same(one: Table[Any], other: Table[Any]) -> ColumnElement[bool]:
    shared = (key.name for key in one.sql.primary_key if key.name in other.c)
    return and_(*(one.c[name] == other.c[name] for name in shared))


def find_tasks(home: Home, project: Project, search: Search, size: int) -> tuple[list[int], int]:
    """Return the ids on one page, and how many tasks match in all."""
    own = _SEEN.project_id == project.id, _SEEN.question == project.question.control
    query = select(_SEEN.task_id).where(*own)
    if search.flag:
        flag = None if search.flag == "none" else search.flag
        query = query.outerjoin(STATES.sql, _same(STATES, ASSESSMENTS)).where(_STATE.flag == flag)
    if words := searchable([search.q]).split():
        match = and_(*(_TASK.search.contains(word, autoescape=True) for word in words))
        if (number := search.q.strip().removeprefix("#")).isdecimal() and len(number) < 16:
            match |= _TASK.task_id == int(number)
        query = query.outerjoin(TASKS.sql, _same(TASKS, ASSESSMENTS)).where(match)
    ranked = query.order_by(_ORDERS[search.order].desc().nulls_last(), _SEEN.task_id)
    with home.database.begin() as db:
        ids = [row.task_id for row in db.run(ranked.limit(size).offset((search.page - 1) * size))]
        if search.page == 1 and len(ids) < size:
            return ids, len(ids)
        return ids, db.run(select(func.count()).select_from(query.subquery()))[0][0]


def queue_ahead(home: Home, project_id: int, version: str, most: int) -> tuple[list[Queued], bool]:
    """Return some open tasks that have a prediction of a version, and whether any lacks one.

    Those with the fewest votes come first.
    """
    scored = PREDICTIONS.sql, and_(_same(PREDICTIONS, TASKS), PREDICTIONS.c.version == version)
    is_open = _TASK.project_id == project_id, _TASK.is_labeled.is_(False)
    held = func.coalesce(_HOLD.active + _HOLD.abandoned, 0)
    ranked = select(_TASK.task_id, _TASK.overlap, _TASK.blocking, _TASK.seen_by, held)
    ranked = ranked.select_from(TASKS.sql.join(*scored).outerjoin(HOLDS.sql, _same(HOLDS, TASKS)))
    bare = select(_TASK.task_id).outerjoin(*scored).where(PREDICTIONS.c.task_id.is_(None))
    with home.database.begin() as db:
        rows = db.run(ranked.where(*is_open).order_by(_TASK.taken).limit(most))
        return [Queued(*row) for row in rows], bool(db.run(bare.where(*is_open).limit(1)))
