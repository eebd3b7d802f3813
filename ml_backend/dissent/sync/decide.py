"""Making a plan from what is stored, and storing what it decided."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from dissent.core.corpus import Corpus
from dissent.schedule import seconds_in
from dissent.store.home import Home
from dissent.store.mirror import of_tasks
from dissent.store.tables import Forecast, Request, Standing, Task
from dissent.sync import ledger, routes
from dissent.sync.plan import Circumstances, Plan, make_plan
from dissent.training.knowledge import Knowledge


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
        settled = [ledger.settle(requests[t.task_id], t) for t in tasks if t.task_id in requests]
        changed = [row for row in settled if row != requests[row.task_id]]
        db.put(changed)
    requests |= {row.task_id: row for row in changed}
    plan = make_plan(tasks, forecast, requests, standings, given)
    patience = seconds_in(given.options.reroute_after)
    plans = routes.assign(plan.tasks, corpus, knowledge, time.time(), patience)
    pairs = ((p.standing, standings.get(p.task.task_id)) for p in plans)
    with home.database.begin() as db:
        db.put([new for new, old in pairs if new is not old and new != old])
    return replace(plan, tasks=plans), requests


def account(plan: Plan, given: Circumstances, corpus: Corpus) -> dict[str, object]:
    """Return what `status` needs of a plan."""
    routed = [p.standing for p in plan.tasks if p.standing.person is not None]
    late = time.time() - seconds_in(given.options.reroute_after)
    overdue = Counter(row.voice for row in routed if row.voice and row.asked_at <= late)
    return {
        "tasks": len(plan.tasks),
        "voted_tasks": int((corpus.votes.per_task() > 0).sum()),
        "votes": len(corpus.votes),
        "annotators": len(corpus.votes.annotators),
        "open_tasks": sum(not p.is_labeled for p in plan.tasks),
        "flags": Counter(
            p.verdict.flag for p in plan.tasks if p.verdict.flag and not p.provisional
        ),
        **{name: getattr(plan, name) for name in ("bought", "open", "unasked", "waiting")},
        "score_marks": plan.score_marks,
        "routed": Counter(row.person for row in routed),
        "recruit": plan.nobody_fits + overdue,
    }
