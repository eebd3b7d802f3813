"""Personal queues, against a model of how Label Studio's two streams serve tasks."""

from hypothesis import given
from hypothesis import strategies as st

from dissent.planning.locks import Locks
from dissent.planning.options import Options
from dissent.planning.snapshot import Workers
from dissent.sync import changes
from tests.support.plans import places, plan_of
from tests.unit.test_spending import PEOPLE, TASKS, World


def work_by_link(world, people):
    """A filtered stream ignores locks, and serves the first task that someone has not done."""
    for person in (person for person in people if world.rng.random() < 0.7):
        if held := next((task for task in world.tasks if person in task.locks), None):
            held.locks.remove(person)
            held.labels[person] = world.rng.integers(2)
            held.is_labeled = held.votes >= held.overlap
        theirs = (world.tasks[p.task.id] for p in world.plan.tasks if person in p.state.meant_for)
        if task := next((t for t in theirs if not t.is_labeled and person not in t.labels), None):
            task.locks.add(person)


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3), st.integers(1, 6))
def test_links_finish_a_project_and_never_share_a_place(seed, budget, own, team):
    world, linked = World(seed, own, imported=0), frozenset(PEOPLE[: max(team, own)])
    for _ in range(150):
        plan = world.read(Options(budget=budget), workers=Workers(linked, linked))
        for each in changes.places(plan.tasks):
            task, world.requests[each.task.id] = world.tasks[each.task.id], each.ledgers()[1]
            task.overlap, task.is_labeled = each.overlap, each.is_labeled
        work_by_link(world, sorted(linked))
        assert world.paid <= budget
    assert [task.votes >= own for task in world.tasks] == [True] * TASKS
    assert all(task.is_labeled or linked.issubset(task.labels) for task in world.tasks)


def test_the_front_of_the_queue_is_left_to_those_who_use_no_link():
    workers = Workers(frozenset({1}), frozenset({1}), frozenset({2}))
    plan = plan_of({i: places(0) for i in range(60)}, [[]] * 60, Options(), workers=workers)
    assert [p.state.dealt for p in plan.tasks[:24]] == [[]] * 3 + [[1]] * 20 + [[]]


def test_a_place_is_kept_for_a_missing_view_if_it_is_the_last_or_a_link_is_used():
    def routed(votes, linked=(), after=None, now=0, **more):
        view = {"unheard": {"v": 0.9}, "missed": "v"}
        given = {"viewpoints": {"v": {8}}, "workers": Workers(frozenset(linked)), "now": now}
        plan = plan_of(
            {0: places(votes)},
            [[votes, 0]],
            Options(),
            0.01,
            lambda _: view,
            after,
            **given,
            **more,
        )
        return plan, (plan.tasks[0].overlap, plan.tasks[0].is_labeled, plan.tasks[0].state.person)

    assert (routed(2)[1], routed(2, {8})[1], routed(4)[1]) == (
        (3, False, 8),
        (2, False, 8),
        (4, False, 8),
    )
    assert routed(4, locks={0: Locks(1)})[1] == (5, False, 8)
    assert routed(4, after=routed(4)[0], now=2 * 86400)[1] == (5, False, 8)
