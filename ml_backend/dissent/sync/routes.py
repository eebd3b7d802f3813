"""Naming a person for each task that waits for a voice, and giving that person a tab."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissent.core.corpus import Corpus
from dissent.core.roster import Roster
from dissent.core.routing import Route, reroute, stands, worth_of_each
from dissent.store.tables import Standing
from dissent.studio.client import Member
from dissent.sync import tabs
from dissent.sync.link import Link
from dissent.sync.plan import TaskPlan
from dissent.training.knowledge import Knowledge

NEWCOMER = 0.5
"""Someone who has not voted in the project yet may be slow to, so counts for this much."""


def available_voices(knowledge: Knowledge, roster: Roster) -> dict[str, set[int]]:
    """Return, for each voice, those of its members who are on the roster."""
    here = set(map(str, roster.people))
    scene = knowledge.scene(knowledge.read([]), ())
    return {
        voice.key: {int(scene.people[p]) for p in voice.members if scene.people[p] in here}
        for voice in knowledge.voices(scene)
    }


def _route(standing: Standing) -> Route | None:
    if standing.person is None:
        return None
    return Route(standing.person, standing.asked_at, tuple(standing.passed))


def assign(
    plans: list[TaskPlan], corpus: Corpus, knowledge: Knowledge, now: float, patience: float
) -> list[TaskPlan]:
    """Return the plans, with a person in the standing of just those that someone fits."""
    waiting = [plan for plan in plans if plan.fitting]
    routes = {
        plan.task.task_id: route
        for plan in waiting
        if (route := _route(plan.standing)) and stands(route, plan.fitting, now, patience)
    }
    load = Counter(route.person for route in routes.values())
    if new := {str(p.task.task_id): p for p in waiting if p.task.task_id not in routes}:
        part = corpus.of_tasks(np.array([task_id in new for task_id in corpus.task_ids]))
        scene = knowledge.scene(knowledge.read(part.texts), part.votes.annotators)
        posterior = scene.posterior(part.votes)
        number = {int(name): place for place, name in enumerate(scene.people)}
        for task, task_id in sorted(
            enumerate(part.task_ids), key=lambda t: -new[t[1]].verdict.need
        ):
            plan, users = new[task_id], sorted(new[task_id].fitting)
            people = np.array([number[user] for user in users])
            worths = worth_of_each(scene, task, posterior, people)
            worths *= np.where(scene.activity[people] > 0, 1, NEWCOMER)
            by_user = dict(zip(users, worths.tolist(), strict=True))
            routes[plan.task.task_id] = reroute(_route(plan.standing), by_user, load, now)
    return [_with_route(plan, routes.get(plan.task.task_id)) for plan in plans]


def _with_route(plan: TaskPlan, route: Route | None) -> TaskPlan:
    if route == _route(plan.standing):
        return plan
    if route is None:
        return replace(plan, standing=replace(plan.standing, person=None))
    asked = replace(plan.standing, person=route.person, asked_at=route.asked_at)
    return replace(plan, standing=replace(asked, passed=list(route.passed)))


def give_tabs(link: Link, people: Sequence[Member]) -> None:
    """Add a tab for each of the people who lacks one."""
    if people:
        tabs.add_missing(link, list(map(tabs.personal_tab, people)))
