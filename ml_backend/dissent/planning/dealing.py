"""Which tasks each person's link serves: checks, requests for their view, and a hand of others.

A link leads into a filtered stream, which ignores Label Studio's locks. So each place is dealt to
one person. A task can also be *kept* for people: it is then open but full, so that "Label All
Tasks" passes over it, while their links serve it.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from dissent.planning.snapshot import Snapshot, Workers
from dissent.planning.task_plan import TaskPlan
from dissent.schedule import seconds_in

HAND, SMALLEST_HAND = 20, 3
"""A hand is filled up again when half of it is gone."""
LEFT_IN_QUEUE = 3
"""So many tasks are dealt to nobody for each person who uses Label Studio's own queue."""
FIRST_PLACE = 0.0
Dealt = defaultdict[int, list[int]]
"""People, by task id."""


def deal(plans: Sequence[TaskPlan], project: Snapshot, workers: Workers) -> bool:
    """Deal out plans that are in the queue's order. Say whether the next plan has more to deal."""
    dealt: Dealt = defaultdict(list)
    ordinary = [p for p in plans if not p.is_labeled and not _waits(p, project, workers)]
    checks = [plan for plan in plans if plan.task.review.is_check]
    for person, wanted in workers.checks.items():
        if ordinary or person not in project.roster.people:
            for plan in _checks_for(person, checks)[:wanted]:
                _keep(plan)
                dealt[plan.task.id].append(person)
    if workers.queue_check and ordinary:
        _open_a_check(checks, workers)
    more = _deal_hands(ordinary, workers, dealt) if workers.linked else False
    for plan in plans:
        if (people := sorted(dealt.get(plan.task.id, ()))) != plan.state.dealt:
            plan.state = replace(plan.state, dealt=people)
    return more


def _keep(plan: TaskPlan) -> None:
    """Label Studio closes a task that has more takers than places, so each lock gets a place."""
    plan.overlap = plan.task.places.blocking + sum(plan.task.locks)
    plan.is_labeled, plan.is_kept, plan.score = False, True, FIRST_PLACE


def _waits(plan: TaskPlan, project: Snapshot, workers: Workers) -> bool:
    """Say whether a task waits for one person. It is kept if they use a link, or must use one."""
    person, task = plan.state.person, plan.task
    if person is None:
        return False
    is_overdue = plan.state.asked_at <= project.now - seconds_in(project.options.reroute_after)
    if is_overdue and person not in workers.by_link:
        return False
    is_last = task.places.finishers - task.review.set_aside + 1 >= task.most_votes
    others = project.roster.people.difference(task.places.seen_by, plan.fitting)
    if person in workers.linked or (is_last and others):
        _keep(plan)
    return True


def _checks_for(person: int, checks: Sequence[TaskPlan]) -> list[TaskPlan]:
    """Return those that someone has not seen, in their own order, and any that they hold first."""

    def place(plan: TaskPlan) -> tuple[bool, int]:
        return person not in plan.state.dealt, zlib.crc32(f"{person} {plan.task.id}".encode())

    return sorted((p for p in checks if person not in p.task.places.seen_by), key=place)


def _open_a_check(checks: Sequence[TaskPlan], workers: Workers) -> None:
    """Put one at the front of the queue, where whoever is next takes it."""

    def merit(plan: TaskPlan) -> tuple[bool, int, int]:
        places = plan.task.places
        is_open = not places.is_labeled and places.overlap > places.blocking
        return is_open, len(workers.by_queue.difference(places.seen_by)), -places.taken

    if free := [plan for plan in checks if not plan.is_kept and merit(plan)[1]]:
        plan = max(free, key=merit)
        plan.overlap = plan.task.places.blocking + plan.task.locks.abandoned + 1
        plan.is_labeled, plan.score = False, FIRST_PLACE


def _room(plan: TaskPlan) -> int:
    """Return how many places are open and not in anyone's hands."""
    task = plan.task
    shown = plan.overlap - task.places.blocking - task.locks.abandoned
    return min(shown, plan.planned + plan.extra) - task.locks.active


def _deal_hands(queue: Sequence[TaskPlan], workers: Workers, dealt: Dealt) -> bool:
    def unseen(person: int) -> Iterator[TaskPlan]:
        return (p for p in queue if person not in p.task.places.seen_by and _room(p) > 0)

    left = {p.task.id for who in workers.by_queue for p in islice(unseen(who), LEFT_IN_QUEUE)}
    at_work = max(len(workers.by_link) + len(workers.by_queue), 1)
    size = min(max(sum(max(_room(p), 0) for p in queue) // at_work, SMALLEST_HAND), HAND)
    hands, withdrawn = dict.fromkeys(workers.by_link, 0), set()
    for plan in (plan for plan in queue if plan.state.dealt):
        # A lock is that of whoever was dealt the task, unless someone uses the other queue.
        task, held = plan.task, 0 if workers.by_queue else plan.task.locks.active
        for person in (p for p in plan.state.dealt if p not in task.places.seen_by):
            is_wanted = held or (hands.get(person, size) < size and task.id not in left)
            if is_wanted and len(dealt[task.id]) < _room(plan) + held:
                dealt[task.id].append(person)
                hands[person] = hands.get(person, 0) + 1
            else:
                withdrawn.add(task.id)  # They may have been served it just now.

    def is_free(plan: TaskPlan, person: int) -> bool:
        task_id, people = plan.task.id, dealt.get(plan.task.id, [])
        is_spared = task_id in left or task_id in withdrawn
        return not is_spared and person not in people and len(people) < _room(plan)

    short = {p: unseen(p) for p in sorted(workers.by_link) if 2 * hands[p] <= size}
    while short:
        person = min(short, key=hands.__getitem__)
        free = next((plan for plan in short[person] if is_free(plan, person)), None)
        if free:
            dealt[free.task.id].append(person)
            hands[person] += 1
        if not free or hands[person] >= size:
            del short[person]
    return bool(withdrawn and workers.by_link)
