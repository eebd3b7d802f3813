"""What went wrong lately, kept so that `status` can still say it after it has been put right."""

import time
from contextlib import suppress

from dissent.domain.content import storable
from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.tables import INCIDENTS, Incident

SERVICE = 0
"""In place of a project's id, for what concerns them all."""
SHOWN, SHOWN_SECONDS, KEPT, LONGEST = 8, 7 * 86400, 100, 500


def record(home: Home, project_id: int, what: str) -> None:
    """Note it, or count it again. Never raises, as the store may be what has failed."""
    what = storable(what)[:LONGEST]
    with suppress(DissentError), home.database.begin() as db:
        db.put(INCIDENTS, [Incident(what)], replace=False, project_id=project_id)
        db.add(INCIDENTS, "times", 1, project_id=project_id, what=what)
        db.update(INCIDENTS, {"last_at": time.time()}, project_id=project_id, what=what)
        known = sorted(db.all(INCIDENTS, project_id=project_id), key=lambda row: -row.last_at)
        db.delete(INCIDENTS, project_id=project_id, what=[row.what for row in known[KEPT:]])


def recent(home: Home, project_id: int) -> list[dict[str, object]]:
    """Return the last week's incidents of a project and of the service, the newest first."""
    with home.database.begin() as db:
        rows = db.all(INCIDENTS, project_id={SERVICE, project_id})
    lately = (row for row in rows if row.last_at > time.time() - SHOWN_SECONDS)
    newest = sorted(lately, key=lambda row: -row.last_at)[:SHOWN]
    return [row._asdict() for row in newest]
