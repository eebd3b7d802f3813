"""Who has been asked for a vote, and whom to recruit. Only managers read this."""

from collections.abc import Sequence
from typing import Any

from dissent.core.profiles import group_sizes
from dissent.core.voices import read_key
from dissent.reports.source import emails
from dissent.store.home import Home
from dissent.store.profiles import load_profiles
from dissent.store.tables import Project


def routing_status(home: Home, project: Project, labels: Sequence[str]) -> dict[str, Any]:
    """Return each person's open requests, and the kinds of people that tasks wait for in vain."""
    names = emails(home)
    asked, wanted = project.report.get("routed", {}), project.report.get("recruit", {})
    return {
        "asked": {names.get(user, f"user {user}"): tasks for user, tasks in asked.items()},
        "recruit": [
            {"who": _describe(home, key, labels), "tasks": tasks}
            for key, tasks in sorted(wanted.items(), key=lambda pair: -pair[1])
        ],
    }


def _describe(home: Home, key: str, labels: Sequence[str]) -> str:
    voice = read_key(key)
    if isinstance(voice, tuple):
        profiles, smallest = load_profiles(home), home.settings.smallest_group
        if group_sizes(profiles, profiles)[voice] < smallest:
            return (
                f"people of a group too small to name (see DISSENT_SMALLEST_GROUP, now {smallest})"
            )
        return f"people whose {voice[0]} is {voice[1]!r}"
    label = repr(labels[voice]) if voice < len(labels) else "one label"
    return f"people who choose {label} more readily than the rest"
