"""Accounting for the places that Dissent opens on a task by changing its overlap."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from dissent.store.tables import Request, Task, Vote


def opened(task: Task) -> Request:
    """Return the first ledger of a task, whose overlap is still the team's."""
    return Request(
        project_id=task.project_id,
        task_id=task.task_id,
        own_overlap=task.overlap,
        counted=max(task.overlap, task.taken),
    )


def settle(request: Request, task: Task) -> Request:
    """Bring a task's ledger up to date with what Label Studio shows.

    While Dissent's overlap stands, every place beyond the team's that is filled is charged, asked
    for or not: whoever holds a task can submit it, even after its place was withdrawn. An overlap
    that Dissent did not write was set by the team, and becomes their own.
    """
    ours = task.overlap in (request.overlap, request.pending_overlap)
    own = request.own_overlap if ours else task.overlap
    charged = task.taken if ours else min(request.target, task.taken)
    return replace(
        request,
        own_overlap=own,
        overlap=task.overlap if ours else None,
        pending_overlap=None,
        counted=max(own, task.taken),
        bought=request.bought + max(0, charged - request.counted),
        target=request.target if ours and request.target > task.taken else 0,
    )


def brought_up_to_date(
    requests: Mapping[int, Request], tasks: Iterable[Task]
) -> dict[int, Request]:
    """Return those of some tasks' ledgers that have changed, or that are needed from now on."""
    found = {}
    for task in tasks:
        if (old := requests.get(task.task_id)) and (new := settle(old, task)) != old:
            found[task.task_id] = new
        elif old is None and not task.is_labeled and task.blocking < task.taken:
            # Label Studio would serve it to more people at once than it has places.
            found[task.task_id] = replace(opened(task), overlap=task.overlap)
    return found


def for_collision(task: Task, votes: Sequence[Vote], taken_before: int) -> Request | None:
    """Return a ledger that charges a task's new surplus, if it was open to two people at once.

    On SQLite, Label Studio can serve one place to two who ask in the same instant, and with
    Dissent's order they ask for the same task.
    """
    counted, cast = max(task.overlap, taken_before), sorted(votes, key=lambda vote: vote.cast_at)
    at_once = any(
        later.seconds is not None and later.cast_at - later.seconds < earlier.cast_at
        for earlier, later in pairwise(cast)
    )
    if task.taken <= counted or not at_once:
        return None
    return replace(opened(task), overlap=task.overlap, counted=counted)


def stands(request: Request) -> bool:
    """Say whether a task's overlap is, or may be, Dissent's."""
    return request.overlap is not None or request.pending_overlap is not None


def own_overlap(request: Request | None, task: Task) -> int:
    """Return the overlap that the team gave the task."""
    return task.overlap if request is None else request.own_overlap


def open_votes(request: Request | None, task: Task) -> int:
    """Return how many votes Dissent has asked for on the task and not yet got."""
    return 0 if request is None or task.is_labeled else last_open(request)


def last_open(request: Request) -> int:
    """Return the votes that a task was waiting for when its ledger was last settled."""
    return max(0, request.target - request.counted)


def asking(request: Request, extra: int, overlap: int) -> tuple[Request, Request]:
    """Return the ledger to store before a write that asks for `extra` votes, and that for after."""
    target = request.counted + extra if extra else 0
    before = replace(request, pending_overlap=overlap, target=max(target, request.target))
    return before, replace(request, overlap=overlap, target=target)


def wanted_state(
    request: Request | None, task: Task, extra: int, abandoned: int, most: int, *, hopeless: bool
) -> tuple[int, bool]:
    """Return the `overlap` and `is_labeled` that leave just the right places open.

    Label Studio serves a task while its locks and `blocking` annotations are fewer than its
    overlap, and closes it when a submit brings its `finishers` up to that.

    Args:
        request: The task's ledger.
        task: The task.
        extra: Places beyond the team's.
        abandoned: Locks that must not count.
        most: The most votes that it may get.
        hopeless: Nobody is left who could fill a place.
    """
    own, ours = own_overlap(request, task), request is not None and request.overlap is not None
    if task.is_labeled and not ours and not extra:
        return task.overlap, True
    planned = max(0, own - task.taken)
    if hopeless or not planned + extra:
        overlap = max(own, min(task.overlap, task.finishers))
        return overlap, hopeless or task.finishers >= overlap
    exact = task.blocking + planned + extra + abandoned
    # Below the team's own overlap, the next submit closes it. That will do only for their last.
    may_lower = planned <= 1 and (extra or task.taken + own - task.blocking > most)
    return exact if may_lower else max(exact, own), False
