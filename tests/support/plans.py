"""Plans of made-up tasks."""

from dataclasses import replace

from dissent.annotators.roster import Roster
from dissent.planning.assessment import Assessment
from dissent.planning.audit import Audit
from dissent.planning.ledger import Places
from dissent.planning.locks import NO_LOCKS
from dissent.planning.planner import make_plan
from dissent.planning.snapshot import Snapshot, TaskSnapshot

MOST_VOTES = 5


def places(votes, overlap=1, **more):
    """Return those of a task on which the users from 0 up have voted."""
    return replace(Places(overlap, votes >= overlap, *[votes] * 3, list(range(votes))), **more)


def plan_of(
    tasks,
    counts,
    options,
    doubt=0.3,
    figures=None,
    after=None,
    ledgers=None,
    locks=None,
    people=range(9),
    **given,
):
    """`tasks` are places by id, `figures` adds to each assessment, and `after` is the plan before."""
    states = {p.task.id: p.state for p in after.tasks} if after else {}
    usual, audit = (
        Assessment([], doubt, 0, doubt / 3, 0.2, 0.2, recommended=3),
        given.get("audit", Audit()),
    )
    seen = [
        TaskSnapshot(
            i,
            each,
            replace(usual, counts=tally, **(figures(i) if figures else {})),
            MOST_VOTES,
            audit.has(i),
            states.get(i),
            (ledgers or {}).get(i),
            locks=(locks or {}).get(i, NO_LOCKS),
        )
        for (i, each), tally in zip(tasks.items(), counts, strict=True)
    ]
    return make_plan(Snapshot(seen, options, Roster(frozenset(people)), **given))
