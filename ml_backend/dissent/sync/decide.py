"""Making a plan from what is stored, and storing what it decided."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dissent.core.corpus import Corpus
from dissent.core.flags import Reason
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.mirror import of_tasks
from dissent.store.tables import Forecast, Request, Standing, Task
from dissent.sync import ledger, routes
from dissent.sync.plan import Circumstances, Plan, make_plan
from dissent.training.knowledge import Knowledge

SHOWN_LABELS = 20


def decide(
    home: Home,
    project_id: int,
    corpus: Corpus,
    knowledge: Knowledge,
    forecast: dict[int, Forecast],
    given: Circumstances,
    task_ids: Collection[int] | None = None,
) -> tuple[Plan, dict[int, Request]]:
    """Return the plan for some tasks or all, and the settled ledger, and remember both."""
    these = of_tasks(project_id, task_ids)
    with home.database.begin() as db:
        tasks = db.all(Task, **these)
        standings = {row.task_id: row for row in db.all(Standing, **these)}
        requests = {row.task_id: row for row in db.all(Request, project_id=project_id)}
        changed = ledger.brought_up_to_date(requests, tasks)
        db.put(list(changed.values()))
    requests |= changed
    plan = make_plan(tasks, forecast, requests, standings, given)
    patience = seconds_in(given.options.reroute_after)
    plans = routes.assign(plan.tasks, corpus, knowledge, time.time(), patience)
    pairs = ((p.standing, standings.get(p.task.task_id)) for p in plans)
    with home.database.begin() as db:
        db.put([new for new, old in pairs if new is not old and new != old])
    return replace(plan, tasks=plans), requests


def account(plan: Plan, given: Circumstances, corpus: Corpus) -> dict[str, Any]:
    """Return what `status` needs of a plan."""
    routed = [p.standing for p in plan.tasks if p.standing.person is not None]
    late = time.time() - seconds_in(given.options.reroute_after)
    overdue = Counter(row.voice for row in routed if row.voice and row.asked_at <= late)
    opened = [p.task for p in plan.tasks if not p.is_labeled]
    seen = Counter(person for task in opened for person in task.seen_by)
    holds = [given.holds[t.task_id] for t in opened if t.task_id in given.holds]
    unknown = Counter[str]()
    for each in (p.task.unknown_labels for p in plan.tasks if p.task.unknown_labels):
        unknown.update(each)
    return {
        "tasks": len(plan.tasks),
        "voted_tasks": int((corpus.votes.per_task() > 0).sum()),
        "votes": len(corpus.votes),
        "annotators": len(corpus.votes.annotators),
        "open_tasks": len(opened),
        "open_to": {str(person): len(opened) - seen[person] for person in given.roster.people},
        "for_newcomers": sum(given.roster.people.issubset(task.seen_by) for task in opened),
        "held": sum(bool(each.active) for each in holds),
        "abandoned": sum(bool(each.abandoned) for each in holds),
        "in_hand": plan.in_hand,
        "nobody_left": sum(p.verdict.reason is Reason.NOBODY_LEFT for p in plan.tasks),
        "unknown_labels": dict(unknown.most_common(SHOWN_LABELS)),
        "provisional": given.awaiting_model,
        "flags": Counter(p.verdict.flag for p in plan.tasks if p.verdict.flag),
        **{name: getattr(plan, name) for name in ("bought", "open", "unasked", "waiting")},
        "score_marks": plan.score_marks,
        "routed": Counter(row.person for row in routed),
        "recruit": plan.nobody_fits + overdue,
    }
