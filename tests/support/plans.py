"""Plans of made-up tasks."""

from dissent.core.roster import Roster
from dissent.store.tables import Forecast, Task
from dissent.sync.plan import Circumstances, make_plan

MOST_VOTES = 5


def task_row(task_id, votes, overlap=1, **more):
    """Return a task on which the users from 0 up have voted."""
    usual = {"project_id": 1, "texts": ["x"], "stamp": "", "ignored": {}, "columns": {}}
    usual |= dict.fromkeys(("taken", "finishers", "blocking"), votes)
    usual |= {"is_labeled": votes >= overlap, "seen_by": list(range(votes))}
    return Task(task_id=task_id, overlap=overlap, **usual | more)


def plan_of(
    tasks, counts, requests, options, doubt=0.3, figures=None, after=None, people=range(9), **given
):
    """`figures` adds to each task's forecast, and `after` is the plan that came before."""
    forecasts = {
        task.task_id: Forecast(
            **{"project_id": 1, "task_id": task.task_id, "basis": "", "counts": c, "doubt": doubt}
            | {"predicted": 0.2, "expected": 0.2, "value": doubt / 3, "recommended": 3}
            | (figures(task.task_id) if figures else {})
        )
        for task, c in zip(tasks, counts, strict=True)
    }
    standings = {p.task.task_id: p.standing for p in after.tasks} if after else {}
    given = Circumstances(options, MOST_VOTES, Roster(frozenset(people)), **given)
    return make_plan(tasks, forecasts, requests, standings, given)
