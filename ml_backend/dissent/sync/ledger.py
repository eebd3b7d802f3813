"""Accounting for the votes that Dissent asks for by raising a task's overlap."""

from dataclasses import replace

from dissent.store.tables import Request, Task


def settle(request: Request, task: Task) -> Request:
    """Bring a task's ledger up to date with what Label Studio shows.

    Places that Dissent added and someone filled are charged. An overlap that Dissent did not
    write was set by the team, and becomes their own.
    """
    written = [n for n in (request.overlap, request.pending_overlap) if n is not None]
    ours = task.overlap in written
    own = request.own_overlap if ours else task.overlap
    offered = task.overlap if ours else max(written, default=0)
    return replace(
        request,
        own_overlap=own,
        overlap=task.overlap if ours else None,
        pending_overlap=None,
        counted=max(own, task.taken),
        bought=request.bought + max(0, min(offered, task.taken) - request.counted),
    )


def own_overlap(request: Request | None, task: Task) -> int:
    """Return the overlap that the team gave the task."""
    return task.overlap if request is None else request.own_overlap


def open_votes(request: Request | None, task: Task) -> int:
    """Return how many votes Dissent has asked for on the task and not yet got."""
    return max(0, task.overlap - max(own_overlap(request, task), task.taken))


def last_open(request: Request) -> int:
    """Return the most votes that a task can still be charged for, by its ledger alone."""
    return max(0, max(request.overlap or 0, request.pending_overlap or 0) - request.counted)


def wanted_state(request: Request | None, task: Task, extra: int) -> tuple[int, bool]:
    """Return the `overlap` and `is_labeled` that leave `extra` places open beyond the team's."""
    own = own_overlap(request, task)
    if extra:
        return max(own, task.taken) + extra, False
    if request is None or request.overlap is None:
        return task.overlap, task.is_labeled
    overlap = max(own, min(task.overlap, task.finishers))
    return overlap, task.finishers >= overlap
