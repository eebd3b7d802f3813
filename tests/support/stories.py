"""Projects that a simulated team takes to their end. Their votes are simulated too."""

import random

from dissent.reports.status import project_status
from tests.support.team import Team, Worker

MOST = 4
QUICK = ("--release-after", "8s", "--idle-after", "25s", "--max-votes", MOST)


def recorded_votes(task_ids):
    """Return five votes for each task. People split on every second one."""
    rng = random.Random(0)
    return {
        task: [rng.choice(["Negative", "Positive"][: 1 + place % 2]) for _ in range(5)]
        for place, task in enumerate(task_ids)
    }


def texts(tasks, first=0):
    return [f"The tea was number {n}." for n in range(first, first + tasks)]


def mixed_team(owner, project, task_ids, people):
    """Return four people, of whom two skip, one walks away and one joins late."""
    a, b, c, d = people
    workers = [Worker(a, skips=0.15), Worker(b, skips=0.1), Worker(c, leaves_after=2)]
    return Team(owner, project, recorded_votes(task_ids), [*workers, Worker(d, joins_after=15)])


def check_the_end(owner, store, project, team, budget, overlap=1, slack=0):
    """Hold Dissent's account against the team's own record and Label Studio's.

    `slack` is how many places Label Studio served twice, which it can on SQLite.
    """
    tasks, status = owner.tasks(project), project_status(store, project)
    assert team.turned_away == []
    assert [i for i, task in tasks.items() if not task["is_labeled"]] == []
    assert (status["finished"], status["votes"]) == (True, team.votes)
    extra = status["extra_votes"]
    assert extra["cast"] + extra["beyond_plan"] == team.extra_votes(overlap) <= budget + slack
    assert extra["beyond_plan"] <= slack
    assert max(map(len, team.cast.values())) <= MOST + slack
    for task in team.abandoned:
        assert team.cast[task], "Nobody voted on an abandoned task."
    return status, {i: task["data"]["dissent_flag"] for i, task in tasks.items()}
