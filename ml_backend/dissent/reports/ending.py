"""Whether a project is finished, and if not, what it waits for."""

from collections.abc import Iterator
from typing import Any

from dissent.annotators.roster import Membership
from dissent.planning.flags import Flag
from dissent.planning.tally import Tally
from dissent.store.home import Home
from dissent.store.people import emails, name_of, people_of
from dissent.store.records import Project
from dissent.text import count

NAMED_PEOPLE = 6


def ending(home: Home, project: Project) -> dict[str, Any]:
    """Return `finished`, and in sentences what it is `waiting_for` or has `left_in_doubt`."""
    waits = list(_waits(home, project))
    doubts = [] if waits else list(_doubts(project.tally))
    return {"finished": not waits, "waiting_for": waits, "left_in_doubt": doubts}


def _waits(home: Home, project: Project) -> Iterator[str]:
    tally = project.tally
    if not project.sync.planned:
        yield "The first sync, which reads the project."
        return
    if not tally.tasks:
        yield "Tasks. The project has none yet."
    if tally.open_tasks:
        yield from _open_tasks(home, project)
    elif tally.in_hand and tally.waiting.keys() & {"budget", "reserve"}:
        yield f"{count(tally.in_hand, 'vote')} that someone began before the task was closed."
    if tally.unknown_labels:
        yield "Your word on the votes whose label is not in the label config."
    if tally.provisional:
        yield "The first model, which decides which tasks need more votes."
    elif not tally.open_tasks and not project.sync.up_to_date:
        yield "The last sync and training, which may still reopen a task."


def _open_tasks(home: Home, project: Project) -> Iterator[str]:
    tally, names = project.tally, emails(home)
    others = ((n - tally.kept.get(user, 0), user) for user, n in tally.open_to.items())
    able = sorted(((n, user) for n, user in others if n), reverse=True)
    if tasks := tally.open_tasks - tally.for_newcomers - tally.kept_tasks:
        who = [f"{n:,} open to {name_of(user, names)}" for n, user in able[:NAMED_PEOPLE]]
        if more := len(able[NAMED_PEOPLE:]):
            who.append(f"some to {count(more, 'other')}")
        yield f"Votes on {count(tasks, 'task')}. Of those, {', '.join(who)}."
    if tasks := tally.for_newcomers:
        why = (
            "Everyone on the roster has seen those."
            if tally.open_to
            else "People join by submitting a task."
        )
        if any(p.choice is Membership.QUALIFYING for p in people_of(home, project.id)):
            why += " They stay open while a newcomer has yet to qualify."
        yield f"A new annotator, for {count(tasks, 'task')}. {why}"
    if kept := sorted(tally.kept.items(), key=lambda pair: -pair[1])[:NAMED_PEOPLE]:
        who = [f"{n:,} for {name_of(user, names)}" for user, n in kept]
        yield f"Tasks that only a personal link serves: {', '.join(who)}. Send them their links."
    if tally.held:
        release = project.options.release_after
        yield (
            f"People who have {count(tally.held, 'task')} open on their screens. "
            f"A task that is left open passes to others within {release}."
        )


def _doubts(tally: Tally) -> Iterator[str]:
    flags = tally.flags
    if tasks := flags.get(Flag.CONTESTED):
        yield f"Contested, and so for you to review: {count(tasks, 'task')}."
    if tasks := flags.get(Flag.NEEDS_MORE, 0) + flags.get(Flag.NEEDS_DIFFERENT, 0):
        yield f"Closed, though another vote was wanted: {count(tasks, 'task')}."
    if tasks := tally.nobody_left:
        yield f"Settled only because nobody else on the roster could vote: {count(tasks, 'task')}."
