"""Whether a project is finished, and if not, what it waits for."""

from collections.abc import Iterator
from typing import Any

from dissent.core.flags import Flag
from dissent.core.question import Options
from dissent.reports.source import emails
from dissent.reports.text import count
from dissent.store.home import Home
from dissent.store.tables import Project

NAMED_PEOPLE = 6


def ending(home: Home, project: Project) -> dict[str, Any]:
    """Return `finished`, and in sentences what it is `waiting_for` or has `left_in_doubt`."""
    waits = list(_waits(home, project))
    doubts = [] if waits else list(_doubts(project.report))
    return {"finished": not waits, "waiting_for": waits, "left_in_doubt": doubts}


def _waits(home: Home, project: Project) -> Iterator[str]:
    report = project.report
    if "open_to" not in report:
        yield "The first sync, which reads the project."
        return
    if not report["tasks"]:
        yield "Tasks. The project has none yet."
    if report["open_tasks"]:
        yield from _open_tasks(home, project)
    elif report["in_hand"] and report["waiting"].keys() & {"budget", "reserve"}:
        yield f"{count(report['in_hand'], 'vote')} that someone began before the task was closed."
    if report["unknown_labels"]:
        yield "Your word on the votes whose label is not in the label config."
    if report["provisional"]:
        yield "The first model, which decides which tasks need more votes."
    elif not report["open_tasks"] and not report.get("up_to_date"):
        yield "The last sync and training, which may still reopen a task."


def _open_tasks(home: Home, project: Project) -> Iterator[str]:
    report, names = project.report, emails(home)
    able = sorted(((n, user) for user, n in report["open_to"].items() if n), reverse=True)
    if tasks := report["open_tasks"] - report["for_newcomers"]:
        who = [f"{n:,} to {names.get(user) or f'user {user}'}" for n, user in able[:NAMED_PEOPLE]]
        if others := len(able[NAMED_PEOPLE:]):
            who.append(f"some to {count(others, 'other')}")
        yield f"Votes on {count(tasks, 'task')}. Open are: {', '.join(who)}."
    if tasks := report["for_newcomers"]:
        why = (
            "Everyone on the roster has seen those."
            if report["open_to"]
            else "The roster is empty."
        )
        yield f"A new annotator, for {count(tasks, 'task')}. {why}"
    if report["held"]:
        release = Options.read(project.options).release_after
        yield (
            f"People who have {count(report['held'], 'task')} open on their screens. "
            f"A task that is left open passes to others within {release}."
        )


def _doubts(report: dict[str, Any]) -> Iterator[str]:
    flags = report["flags"]
    if tasks := flags.get(Flag.CONTESTED):
        yield f"Contested, and so for you to review: {count(tasks, 'task')}."
    if tasks := flags.get(Flag.NEEDS_MORE, 0) + flags.get(Flag.NEEDS_DIFFERENT, 0):
        yield f"Closed, though another vote was wanted: {count(tasks, 'task')}."
    if tasks := report["nobody_left"]:
        yield f"Settled only because nobody else on the roster could vote: {count(tasks, 'task')}."
