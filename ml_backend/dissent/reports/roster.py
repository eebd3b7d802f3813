"""A project's roster, as a manager sees it."""

import time
from typing import Any

from dissent.core.question import Options
from dissent.core.roster import Membership, memberships
from dissent.reports.text import count, grid, when
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.roster import people_of, roster_of
from dissent.store.tables import Project, User

MEANINGS = {
    Membership.WORKING: "has worked on it lately",
    Membership.ADDED: "added by a manager",
    Membership.PAUSED: "paused by a manager",
    Membership.IDLE: "has not worked on it lately",
    Membership.REMOVED: "no longer in Label Studio",
}


def roster_document(home: Home, project: Project) -> dict[str, Any]:
    """Return everyone who has had a part in a project, those on the roster first."""
    now, idle_after = time.time(), Options.read(project.options).idle_after
    people, roster = people_of(home, project.id), roster_of(home, project, now)
    status = memberships(people, now, seconds_in(idle_after))
    with home.database.begin() as db:
        emails = dict(db.values(User, "id", "email", id=list(status)))
    rows = [
        {
            "id": person.id,
            "email": emails.get(person.id) or f"user {person.id}",
            "on_roster": person.id in roster.people,
            "status": str(status[person.id]),
            "why": MEANINGS[status[person.id]],
            "worked_at": person.worked_at,
            "open_tasks": project.report.get("open_to", {}).get(str(person.id)),
        }
        for person in people
    ]
    rows.sort(key=lambda row: (not row["on_roster"], row["email"]))
    return {"people": rows, "expects_more": roster.newcomers > 0, "idle_after": idle_after}


def roster_lines(project: Project, roster: dict[str, Any]) -> list[str]:
    """Return what `roster_document` gave, for people."""
    rows = [
        [
            person["email"],
            f"{'yes' if person['on_roster'] else 'no'}: {person['why']}",
            when(person["worked_at"]),
            "" if person["open_tasks"] is None else f"{person['open_tasks']:,}",
        ]
        for person in roster["people"]
    ]
    size = count(sum(person["on_roster"] for person in roster["people"]), "annotator")
    header = ["Annotator", "On the roster", "Last worked", "Tasks open to them"]
    return [
        f"Project {project.id} has {size} on its roster.",
        *(grid(header, rows) if rows else []),
        *(
            ["The team is still forming, so tasks stay open for newcomers."]
            * roster["expects_more"]
        ),
        "Anyone joins by submitting a task. Add someone ahead of that with --add EMAIL.",
    ]
