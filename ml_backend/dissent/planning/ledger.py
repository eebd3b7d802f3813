"""Accounting for the places that Dissent opens on a task by changing its overlap."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise


@dataclass(frozen=True)
class Places:
    """How Label Studio counts a task's places. See `StudioTask` for the last four."""

    overlap: int
    is_labeled: bool
    taken: int
    finishers: int
    blocking: int
    seen_by: list[int]


@dataclass(frozen=True)
class Ledger:
    """The account of a task whose places Dissent answers for. It outlives a disconnect.

    Attributes:
        own_overlap: The team's overlap, which `disconnect` restores.
        overlap: What Dissent last set. None while the team's own value stands.
        pending_overlap: Recorded before a write, so that a crash cannot pass it off as the team's.
        counted: How many of the task's places were taken, or the team's, at the last count.
        bought: Places beyond the team's that someone filled.
        target: Up to how many filled places Dissent is asking for.
    """

    own_overlap: int
    overlap: int | None = None
    pending_overlap: int | None = None
    counted: int = 0
    bought: int = 0
    target: int = 0


def opened(task: Places) -> Ledger:
    """Return the first ledger of a task, whose overlap is still the team's."""
    return Ledger(task.overlap, counted=max(task.overlap, task.taken))


def settle(ledger: Ledger, task: Places) -> Ledger:
    """Bring a task's ledger up to date with what Label Studio shows.

    While Dissent's overlap stands, every place beyond the team's that is filled is charged, asked
    for or not: whoever holds a task can submit it, even after its place was withdrawn. An overlap
    that Dissent did not write was set by the team, and becomes their own.
    """
    ours = task.overlap in (ledger.overlap, ledger.pending_overlap)
    own = ledger.own_overlap if ours else task.overlap
    charged = task.taken if ours else min(ledger.target, task.taken)
    return Ledger(
        own_overlap=own,
        overlap=task.overlap if ours else None,
        counted=max(own, task.taken),
        bought=ledger.bought + max(0, charged - ledger.counted),
        target=ledger.target if ours and ledger.target > task.taken else 0,
    )


def current(ledger: Ledger | None, task: Places) -> Ledger | None:
    """Return a task's settled ledger, if it has one or needs one from now on."""
    if ledger:
        return settle(ledger, task)
    # Label Studio would serve such a task to more people at once than it has places.
    miscounted = not task.is_labeled and task.blocking < task.taken
    return replace(opened(task), overlap=task.overlap) if miscounted else None


def for_collision(
    task: Places, spans: Iterable[tuple[float, float | None]], taken_before: int
) -> Ledger | None:
    """Return a ledger that charges a task's new surplus, if it was open to two people at once.

    On SQLite, Label Studio can serve one place to two who ask in the same instant, and with
    Dissent's order they ask for the same task. `spans` are when each vote was cast, and how long
    it took.
    """
    counted, cast = max(task.overlap, taken_before), sorted(spans, key=lambda span: span[0])
    at_once = any(took and at - took < earlier for (earlier, _), (at, took) in pairwise(cast))
    if task.taken <= counted or not at_once:
        return None
    return replace(opened(task), overlap=task.overlap, counted=counted)


def stands(ledger: Ledger) -> bool:
    """Say whether a task's overlap is, or may be, Dissent's."""
    return ledger.overlap is not None or ledger.pending_overlap is not None


def own_overlap(ledger: Ledger | None, task: Places) -> int:
    """Return the overlap that the team gave the task."""
    return task.overlap if ledger is None else ledger.own_overlap


def open_votes(ledger: Ledger | None, task: Places) -> int:
    """Return how many votes Dissent has asked for on the task and not yet got."""
    return 0 if ledger is None or task.is_labeled else last_open(ledger)


def last_open(ledger: Ledger) -> int:
    """Return the votes that a task was waiting for when its ledger was last settled."""
    return max(0, ledger.target - ledger.counted)


def asking(ledger: Ledger, extra: int, overlap: int) -> tuple[Ledger, Ledger]:
    """Return the ledger to store before a write that asks for `extra` votes, and that for after."""
    target = ledger.counted + extra if extra else 0
    before = replace(ledger, pending_overlap=overlap, target=max(target, ledger.target))
    return before, replace(ledger, overlap=overlap, target=target)


def wanted_state(
    ledger: Ledger | None, task: Places, extra: int, abandoned: int, most: int, *, hopeless: bool
) -> tuple[int, bool]:
    """Return the `overlap` and `is_labeled` that leave just the right places open.

    Label Studio serves a task while its locks and `blocking` annotations are fewer than its
    overlap, and closes it when a submit brings its `finishers` up to that.

    Args:
        ledger: The task's ledger.
        task: The task.
        extra: Places beyond the team's.
        abandoned: Locks that must not count.
        most: The most votes that it may get.
        hopeless: Nobody is left who could fill a place.
    """
    own, ours = own_overlap(ledger, task), ledger is not None and ledger.overlap is not None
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
