"""Finding and ranking a project's tasks in the database, so that a page reads only its own."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Select, and_, func, select

from dissent.core.texts import searchable
from dissent.store.home import Home
from dissent.store.tables import Forecast, OfTask, Standing, Task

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


def _joined(query: Select[Any], table: type[OfTask]) -> Select[Any]:
    same = and_(table.project_id == Forecast.project_id, table.task_id == Forecast.task_id)
    return query.outerjoin(table, same)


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
