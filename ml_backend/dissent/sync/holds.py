"""Following which tasks people have open."""

from collections import Counter

from dissent.planning.locks import NO_LOCKS, Lock, Locks, follow, holds_of
from dissent.schedule import seconds_in
from dissent.store.people import people_of
from dissent.store.records import Hold
from dissent.store.tasks import StoredTasks


def track(stored: StoredTasks, counts: Counter[int] | None, now: float) -> dict[int, Locks]:
    """Store the locks that Label Studio showed, and return the tasks that are or were just held.

    Args:
        stored: The project, as the last pass left it.
        counts: Each task's locks, read before its votes so that none is missed between the two.
            None if Label Studio did not say.
        now: Its clock.
    """
    home, project, known = stored.home, stored.project, stored.holds.read()
    promised = seconds_in(project.options.release_after)
    patience = promised - min(
        home.settings.sync_seconds, promised / 4
    )  # The next pass may be late.
    # People take their next task as they submit, which dates those taken while nobody looked.
    worked = [p.worked_at or 0 for p in people_of(home, project.id) if not p.imported_only]
    new = Lock(min(max([project.sync.looked_at, *worked]) or now, now), now)
    if counts is None:
        counts = Counter({task_id: len(hold.locks) for task_id, hold in known.items()})
    found, changed = {}, {}
    for task_id, seen_by in stored.tasks.field("seen_by", counts).items():
        old = known.pop(task_id, Hold([], 0, 0, 0))
        # A submit on an abandoned task is more likely by whoever it passed to.
        submitted = min(len(seen_by) - old.submitted, old.active)
        locks = follow(list(map(Lock._make, old.locks)), counts[task_id], submitted, new)
        live = holds_of(locks, now, patience, home.settings.task_lock_ttl)
        if (hold := Hold(list(map(list, locks)), len(seen_by), *live)) != old:
            changed[task_id] = hold
        if any(live) or old.active or old.abandoned:
            found[task_id] = live
    stored.holds.write(changed)
    stored.holds.delete(known)
    return found | dict.fromkeys(known, NO_LOCKS)
