"""Finding and ranking a project's tasks in the database, so that a page reads only its own."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, Text, and_, case, cast, func, or_, select

from dissent.domain.content import search_terms
from dissent.planning.flags import RULED, Flag, Reason
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.store.tables import (
    ASSESSMENTS,
    DECISIONS,
    HOLDS,
    PREDICTIONS,
    STATES,
    TASKS,
    VOTES,
    WHOLE_TASK,
    Table,
)

Order = Literal["expected", "predicted", "observed", "surprise"]
_TASK, _SEEN, _STATE, _HOLD = TASKS.c, ASSESSMENTS.c, STATES.c, HOLDS.c
_ORDERS: dict[Order, Any] = {
    "expected": case((_SEEN.predicted.is_not(None) | _SEEN.consensus.is_not(None), _SEEN.expected)),
    "predicted": _SEEN.predicted,
    "observed": _SEEN.observed,
    "surprise": func.abs(_SEEN.observed - _SEEN.predicted),
}


@dataclass(frozen=True)
class Search:
    """Which tasks to list.

    Attributes:
        q: The beginnings of words, or quoted phrases, that must all occur; or a task's id.
        flag: `none` finds the tasks that have no vote, and `decided` those that were reviewed.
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


def _whole(project: Project) -> str:
    return WHOLE_TASK if project.has_several else project.question.control


def _with_states(query: Select[Any]) -> Select[Any]:
    decided = and_(_same(DECISIONS, ASSESSMENTS), DECISIONS.c.ruling.is_not(None))
    return query.outerjoin(STATES.sql, _same(STATES, ASSESSMENTS)).outerjoin(DECISIONS.sql, decided)


def _has_flag(flag: str) -> ColumnElement[bool]:
    """A decision settles a task at once, before the next sync has flagged it."""
    decided = DECISIONS.c.ruling.is_not(None)
    if flag == "decided":
        return or_(decided, _STATE.reason.in_([Reason.ACCEPTED, *RULED.values()]))
    flagged: ColumnElement[bool] = _STATE.flag == (None if flag == "none" else flag)
    return flagged | decided if flag == Flag.SETTLED else flagged & ~decided


def to_review(home: Home, project: Project, flag: Flag) -> list[int]:
    """Return the undecided tasks with a flag, those whose consensus is likeliest wrong first."""
    own = _SEEN.project_id == project.id, _SEEN.question == project.question.control
    query = _with_states(select(_SEEN.task_id).where(*own)).where(_has_flag(flag))
    query = query.where(DECISIONS.c.ruling.is_(None), _STATE.reason != Reason.NOT_APPLICABLE)
    ranked = query.order_by(_SEEN.doubt.desc(), _SEEN.expected.desc(), _SEEN.task_id)
    with home.database.begin() as db:
        return [row.task_id for row in db.run(ranked)]


def unanimous(home: Home, project: Project, most: int) -> list[tuple[int, str]]:
    """Return the settled tasks with several votes that all agree, and their consensus."""
    own = _SEEN.project_id == project.id, _SEEN.question == project.question.control
    clear = _STATE.reason.in_([Reason.CLEAR, Reason.FULL, Reason.KNOWN]), _SEEN.observed == 0
    query = _with_states(select(_SEEN.task_id, _SEEN.consensus).where(*own)).where(*clear)
    with home.database.begin() as db:
        return list(map(tuple, db.run(query.order_by(_SEEN.doubt, _SEEN.task_id).limit(most))))


def meant_for(home: Home, project: Project, user_id: int) -> list[int]:
    """Return the tasks that the last plan meant for someone."""
    own = _STATE.project_id == project.id, _STATE.question == _whole(project)
    anyone = or_(_STATE.person == user_id, cast(_STATE.dealt, Text) != "[]")
    with home.database.begin() as db:
        rows = db.run(select(_STATE.task_id, _STATE.person, _STATE.dealt).where(*own, anyone))
    return [task_id for task_id, person, dealt in rows if user_id in (person, *dealt)]


def latest_answers(home: Home, project: Project, since: float, most: int) -> list[Any]:
    """Return the task and the author of the answers after a time, the newest first."""
    query = select(VOTES.c.task_id, VOTES.c.annotator).group_by(VOTES.c.task_id, VOTES.c.annotator)
    query = query.order_by(func.max(VOTES.c.cast_at).desc())
    with home.database.begin() as db:
        own = VOTES.c.project_id == project.id, VOTES.c.cast_at >= since
        return list(db.run(query.where(*own).limit(most)))


def find_tasks(
    home: Home, project: Project, search: Search, size: int, *, whole: bool = False
) -> tuple[list[int], int]:
    """Return a page's ids and how many match, by the question in view or the `whole` task."""
    question = _whole(project) if whole else project.question.control
    own = _SEEN.project_id == project.id, _SEEN.question == question
    query = select(_SEEN.task_id).where(*own)
    if search.flag:
        query = _with_states(query).where(_has_flag(search.flag))
    if words := search_terms(search.q):
        match = and_(*(_TASK.search.contains(word, autoescape=True) for word in words))
        if (number := search.q.strip().removeprefix("#")).isdecimal() and len(number) < 16:
            match |= _TASK.task_id == int(number)
        query = query.outerjoin(TASKS.sql, _same(TASKS, ASSESSMENTS)).where(match)
    keys = (each.desc().nulls_last() for each in (_ORDERS[search.order], _SEEN.guess))
    ranked = query.order_by(*keys, _SEEN.task_id)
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
