"""Following which tasks people have open."""

from collections import Counter

from dissent.core.holds import Holds, Lock, follow, holds_of
from dissent.core.question import Options
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.roster import people_of
from dissent.store.tables import Hold, Project, Task


def track(
    home: Home, project: Project, counts: Counter[int] | None, now: float
) -> dict[int, Holds]:
    """Store the locks that Label Studio showed, and return the tasks that are or were just held.

    Args:
        home: The installation.
        project: Its row, with the report of the last pass.
        counts: Each task's locks, read before its votes so that none is missed between the two.
            None if Label Studio did not say.
        now: Its clock.
    """
    settings, promised = home.settings, seconds_in(Options.read(project.options).release_after)
    patience = promised - min(settings.sync_seconds, promised / 4)  # The next pass may be too late.
    # People take their next task as they submit, which dates those taken while nobody looked.
    worked = [p.worked_at or 0 for p in people_of(home, project.id) if not p.imported_only]
    new = Lock(min(max([project.report.get("looked_at", 0), *worked]) or now, now), now)
    found = {}
    with home.database.begin() as db:
        known = {row.task_id: row for row in db.all(Hold, project_id=project.id)}
        if counts is None:
            counts = Counter({task_id: len(row.locks) for task_id, row in known.items()})
        tasks = db.values(Task, "task_id", "seen_by", project_id=project.id, task_id=list(counts))
        for task_id, seen_by in tasks:
            old = known.pop(task_id, None)
            before = [Lock(*lock) for lock in old.locks] if old else []
            # A submit on an abandoned task is more likely by whoever it passed to.
            submitted = min(len(seen_by) - old.submitted, old.active) if old else 0
            locks = follow(before, counts[task_id], submitted, new)
            holds = holds_of(locks, now, patience, settings.task_lock_ttl)
            row = Hold(
                project_id=project.id,
                task_id=task_id,
                locks=list(map(list, locks)),
                submitted=len(seen_by),
                **holds._asdict(),
            )
            db.put([row] * (row != old))
            if any(holds) or (old and (old.active or old.abandoned)):
                found[task_id] = holds
        db.delete(Hold, project_id=project.id, task_id=list(known))
    return found | dict.fromkeys(known, Holds())
