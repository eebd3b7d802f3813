"""A project's roster, who of it has been asked for a vote, and whom to recruit."""

import time
from collections.abc import Sequence
from typing import Any

from dissent.annotators.profiles import group_sizes
from dissent.annotators.roster import Membership, memberships
from dissent.planning.viewpoints import read_key
from dissent.schedule import seconds_in
from dissent.store import keys
from dissent.store.home import Home
from dissent.store.people import emails, name_of, people_of, roster_of
from dissent.store.profiles import load_profiles
from dissent.store.records import Project
from dissent.text import count, grid, when

MEANINGS = {
    Membership.WORKING: "has worked on it lately",
    Membership.ADDED: "added by a manager",
    Membership.PAUSED: "paused by a manager",
    Membership.IDLE: "has not worked on it lately",
    Membership.REMOVED: "no longer in Label Studio",
    Membership.QUALIFYING: "has yet to qualify",
    Membership.FAILED: "did not qualify",
    Membership.EXCLUDED: "excluded, so their votes do not count",
}


def roster_document(home: Home, project: Project) -> dict[str, Any]:
    """Return everyone who has had a part in a project, those on the roster first."""
    now, idle_after = time.time(), project.options.idle_after
    people, roster = people_of(home, project.id), roster_of(home, project, now)
    status = memberships(people, now, seconds_in(idle_after))
    names, open_to = emails(home), {i: project.tally.open_to.get(i) for i in roster.people}
    links = keys.links(home, project.id)
    rows = [
        {
            "id": person.id,
            "email": name_of(person.id, names),
            "on_roster": person.id in roster.people,
            "status": str(status[person.id]),
            "why": MEANINGS[status[person.id]],
            "worked_at": person.worked_at,
            "qualification": person.score,
            "has_link": person.id in links,
            "open_tasks": open_to.get(person.id),
        }
        for person in people
    ]
    rows.sort(key=lambda row: (not row["on_roster"], row["email"]))
    return {
        "people": rows,
        "expects_more": roster.newcomers > 0,
        "idle_after": idle_after,
        "qualify_tasks": project.options.qualify_tasks,
    }


def roster_lines(project: Project, roster: dict[str, Any]) -> list[str]:
    """Return what `roster_document` gave, for people."""
    rows = [
        [
            person["email"],
            f"{'yes' if person['on_roster'] else 'no'}: {person['why']}",
            person["qualification"] or "",
            when(person["worked_at"]),
            "" if person["open_tasks"] is None else f"{person['open_tasks']:,}",
        ]
        for person in roster["people"]
    ]
    size = count(sum(person["on_roster"] for person in roster["people"]), "annotator")
    header = ["Annotator", "On the roster", "Qualification", "Last worked", "Tasks open to them"]
    return [
        f"Project {project.id} has {size} on its roster.",
        *(grid(header, rows) if rows else []),
        *(
            ["The team is still forming, so tasks stay open for newcomers."]
            * roster["expects_more"]
        ),
        f"Newcomers join by passing a test. Send each `dissent link {project.id} EMAIL`."
        if roster["qualify_tasks"]
        else "Anyone joins by submitting a task. Add someone ahead of that with --add EMAIL.",
    ]


def routing_status(home: Home, project: Project, labels: Sequence[str]) -> dict[str, Any]:
    """Return each person's open requests, and the kinds of people that tasks wait for in vain."""
    names = emails(home)
    asked, wanted = project.tally.routed, project.tally.recruit
    return {
        "asked": {name_of(user, names): tasks for user, tasks in asked.items()},
        "recruit": [
            {"who": _describe(home, key, labels), "tasks": tasks}
            for key, tasks in sorted(wanted.items(), key=lambda pair: -pair[1])
        ],
    }


def _describe(home: Home, key: str, labels: Sequence[str]) -> str:
    viewpoint = read_key(key)
    if isinstance(viewpoint, tuple):
        profiles, smallest = load_profiles(home), home.settings.smallest_group
        if group_sizes(profiles, profiles)[viewpoint] < smallest:
            return (
                f"people of a group too small to name (see DISSENT_SMALLEST_GROUP, now {smallest})"
            )
        return f"people whose {viewpoint[0]} is {viewpoint[1]!r}"
    if isinstance(viewpoint, str):
        return f"people who answer {viewpoint} otherwise than those who have voted"
    label = repr(labels[viewpoint]) if viewpoint < len(labels) else "one label"
    return f"people who choose {label} more readily than the rest"
