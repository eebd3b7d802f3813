"""Finding and ranking a project's tasks in the database, so that a page reads only its own."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, and_, func, select

from dissent.core.texts import searchable
from dissent.store.home import Home
from dissent.store.tables import Forecast, Hold, OfTask, Prediction, Standing, Task

Order = Literal["expected", "predicted", "observed", "surprise"]
_ORDERS: dict[Order, Any] = {
    "expected": Forecast.expected,
    "predicted": Forecast.predicted,
    "observed": Forecast.observed,
    "surprise": func.abs(Forecast.observed - Forecast.predicted),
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


def _same(one: type[OfTask], other: type[OfTask]) -> ColumnElement[bool]:
    return and_(one.project_id == other.project_id, one.task_id == other.task_id)


def _joined(query: Select[Any], table: type[OfTask]) -> Select[Any]:
    return query.outerjoin(table, _same(table, Forecast))


def find_tasks(home: Home, project_id: int, search: Search, size: int) -> tuple[list[int], int]:
    """Return the ids on one page, and how many tasks match in all."""
    query = select(Forecast.task_id).where(Forecast.project_id == project_id)
    if search.flag:
        flag = None if search.flag == "none" else search.flag
        query = _joined(query, Standing).where(Standing.flag == flag)
    if words := searchable([search.q]).split():
        match = and_(*(Task.search.contains(word, autoescape=True) for word in words))
        if (number := search.q.strip().removeprefix("#")).isdecimal() and len(number) < 16:
            match |= Task.task_id == int(number)
        query = _joined(query, Task).where(match)
    ranked = query.order_by(_ORDERS[search.order].desc().nulls_last(), Forecast.task_id)
    with home.database.begin() as db:
        ids = [row.task_id for row in db.run(ranked.limit(size).offset((search.page - 1) * size))]
        if search.page == 1 and len(ids) < size:
            return ids, len(ids)
        return ids, db.run(select(func.count()).select_from(query.subquery()))[0][0]


def queue_ahead(home: Home, project_id: int, version: str, most: int) -> tuple[list[Queued], bool]:
    """Return some open tasks that have a prediction of a version, and whether any lacks one.

    Those with the fewest votes come first.
    """
    scored = and_(_same(Prediction, Task), Prediction.version == version)
    is_open = Task.project_id == project_id, Task.is_labeled.is_(False)
    held = func.coalesce(Hold.active + Hold.abandoned, 0)
    ranked = select(Task.task_id, Task.overlap, Task.blocking, Task.seen_by, held)
    ranked = ranked.join(Prediction, scored).outerjoin(Hold, _same(Hold, Task)).where(*is_open)
    bare = select(Task.task_id).outerjoin(Prediction, scored).where(Prediction.task_id.is_(None))
    with home.database.begin() as db:
        rows = db.run(ranked.order_by(Task.taken).limit(most))
        return [Queued(*row) for row in rows], bool(db.run(bare.where(*is_open).limit(1)))
