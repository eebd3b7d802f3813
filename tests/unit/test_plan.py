from collections import Counter

import numpy as np
import pytest
from scipy import stats

from dissent.choices import Goal
from dissent.planning import ledger
from dissent.planning.audit import Audit
from dissent.planning.flags import Flag, Reason
from dissent.planning.ledger import Ledger
from dissent.planning.locks import Locks
from dissent.planning.options import Options
from dissent.studio.tasks import selection
from tests.support.plans import places, plan_of


def test_an_overlap_that_the_team_sets_later_becomes_their_own():
    request = Ledger(own_overlap=1, overlap=2, counted=1)
    settled = ledger.settle(request, places(1, overlap=4))
    assert (settled.own_overlap, settled.overlap, settled.bought) == (4, None, 0)


@pytest.mark.parametrize(
    ("options", "extra", "cause"),
    [
        (Options(advise_only=True), {}, "advise_only"),
        (Options(budget=0), {}, "budget"),
        (Options(), {"has_cohort": True}, "cohort"),
        (Options(), {"awaiting_model": True}, "first_model"),
    ],
)
def test_a_task_that_is_not_reopened_is_counted_by_cause(options, extra, cause):
    plan = plan_of({1: places(1)}, [[1, 0]], options, **extra)
    assert (plan.waiting, plan.open, plan.tasks[0].overlap) == ({cause: 1}, 0, 1)


def test_an_empty_selection_is_never_sent():
    with pytest.raises(ValueError, match="every task"):
        selection([])


def test_votes_beyond_the_plan_are_counted_but_not_those_that_were_there_first():
    first = plan_of({1: places(3), 2: places(0)}, [[3, 0], [0, 0]], Options(), 0)
    tasks, counts = {1: places(4), 2: places(3)}, [[4, 0], [3, 0]]
    later = plan_of(tasks, counts, Options(), 0, after=first)
    assert [sum(p.unasked for p in plan.tasks) for plan in (first, later)] == [0, 3]
    assert later.bought == 0


def test_early_tasks_leave_later_ones_most_of_a_tight_budget_but_a_tie_goes_ahead():
    def plan(started, split):
        counts = [split if i < started else [0, 0] for i in range(100)]
        tasks = {i: places(sum(c), sum(split)) for i, c in enumerate(counts)}
        return plan_of(tasks, counts, Options(budget=40, goal=Goal.LABEL))

    assert (plan(25, [1, 0]).open, plan(25, [1, 0]).waiting) == (3, {"reserve": 22})
    assert (plan(100, [1, 0]).open, plan(100, [1, 0]).waiting) == (40, {"budget": 60})
    assert plan(25, [1, 1]).open == 25


def test_audit_tasks_take_random_places_show_no_badge_and_get_three_votes_whatever_they_say():
    audit, predicted = Audit("salt", 0.1), np.random.default_rng(0).beta(1, 5, 3000)
    tasks = dict.fromkeys(range(3000), places(0))
    plan = plan_of(
        tasks, [[0, 0]] * 3000, Options(), 0, lambda i: {"predicted": predicted[i]}, audit=audit
    )
    where = {p.task.id: n for n, p in enumerate(plan.tasks) if p.task.audited}
    assert sorted(where) == np.flatnonzero(audit.among(range(3000))).tolist()
    assert 250 < len(where) < 350
    assert stats.kstest(np.array(list(where.values())) / 3000, "uniform").pvalue > 0.05
    assert abs(stats.spearmanr(predicted[list(where)], list(where.values())).statistic) < 0.15

    tasks = dict.fromkeys(range(3000), places(1))
    plan = plan_of(tasks, [[1, 0]] * 3000, Options(), doubt=0, audit=audit)
    assert {(p.task.id in where, p.overlap) for p in plan.tasks} == {(True, 3), (False, 1)}


def test_a_missing_viewpoint_is_waited_for_until_it_votes_and_only_if_someone_has_it():
    def plan(votes, members, after=None, **figures):
        viewpoints = {"viewpoints": {"theirs": members}, "after": after}
        tasks = {1: places(votes)}
        return plan_of(tasks, [[votes, 0]], Options(), 0, lambda _: figures, **viewpoints)

    first = plan(1, {0, 7}, unheard={"theirs": 0.6}, missed="theirs")
    [asked] = first.tasks
    assert (asked.decision.flag, asked.overlap) == (Flag.NEEDS_DIFFERENT, 2)
    assert (asked.fitting, asked.score) == ([7], 1.0)
    # Others take it, and make the viewpoint less likely to differ.
    still = plan(3, {7}, first, unheard={"theirs": 0.1})
    assert (still.tasks[0].decision.flag, still.tasks[0].overlap) == (Flag.NEEDS_DIFFERENT, 4)
    assert plan(5, {7}, still, unheard={"theirs": 0.1}).waiting == {"max_votes": 1}
    assert plan(4, {7}, still).tasks[0].decision.flag is Flag.SETTLED

    nobody = plan(1, set(), unheard={"theirs": 0.6}, missed="theirs")
    assert (nobody.open, nobody.waiting, nobody.tasks[0].fitting) == (0, {"voice": 1}, [])


def test_requests_are_spread_and_pass_on_when_unanswered():
    def plan(tasks, worths, now=0, after=None):
        given = {"viewpoints": {"theirs": set(worths)}, "now": now, "after": after}
        given["worth"] = lambda asked: {i: [worths[p] for p in each] for i, each in asked.items()}
        missing = {"unheard": {"theirs": 0.6}, "missed": "theirs"}
        voted, options = dict.fromkeys(range(tasks), places(1)), Options(reroute_after="60s")
        return plan_of(voted, [[1, 0]] * tasks, options, 0, lambda _: missing, **given)

    load = Counter(p.state.person for p in plan(60, {1: 0.3, 2: 0.2, 3: 0.1}).tasks)
    assert load == {1: 30, 2: 20, 3: 10}

    asked, last = [], None
    for now in (0, 59, 60, 1000):  # Nobody is left after the second, so it stays with them.
        last = plan(1, {1: 0.9, 2: 0.1}, now, last)
        asked.append(last.tasks[0].state.person)
    assert asked == [1, 1, 2, 2]
    assert plan(1, {3: 0.1}, 1001, last).tasks[0].state.person == 3


@pytest.mark.parametrize(
    ("counts", "overlap", "flag", "reason"),
    [
        ([1, 1], 1, Flag.CONTESTED, Reason.SPLIT),
        ([2, 0], 1, Flag.SETTLED, Reason.NOBODY_LEFT),
        ([2, 0], 3, Flag.SETTLED, Reason.NOBODY_LEFT),
        ([0, 0], 1, Flag.CONTESTED, Reason.SKIPPED),
    ],
)
def test_a_task_that_the_whole_roster_has_seen_is_closed(counts, overlap, flag, reason):
    task = places(sum(counts), overlap, seen_by=[0, 1])
    [closed] = plan_of(
        {1: task}, [counts], Options(min_votes=3, goal=Goal.LABEL), people={0, 1}
    ).tasks
    assert (closed.decision.flag, closed.decision.reason, closed.is_labeled) == (flag, reason, True)
    [reopened] = plan_of({1: task}, [counts], Options(min_votes=3), people={0, 1, 2}).tasks
    assert not reopened.is_labeled


def test_an_abandoned_task_gets_another_place_that_costs_nothing():
    plan = plan_of({1: places(0)}, [[0, 0]], Options(budget=0), locks={1: Locks(0, 1)})
    assert (plan.tasks[0].overlap, plan.open, plan.bought) == (2, 0, 0)


def test_a_settled_task_stays_so_when_the_last_who_could_vote_on_it_leaves():
    def flag(after, doubt=0.01):
        plan = plan_of({1: places(3)}, [[2, 1]], Options(), doubt, after=after, people=range(3))
        return plan.tasks[0].decision.flag

    settled = plan_of({1: places(3)}, [[2, 1]], Options(), 0.01)
    assert (flag(settled), flag(settled, 0.4), flag(None)) == ("settled", "contested", "contested")


def test_the_lock_of_a_vote_that_has_come_does_not_pay_for_a_new_place():
    """The last vote moves from task 2 to task 1, but someone may have taken task 2 just now."""
    asked = Ledger(1, overlap=2, counted=1, target=2)
    plan = plan_of(
        {1: places(2, overlap=2), 2: places(1, overlap=2)},
        [[1, 1], [1, 0]],
        Options(budget=2),
        figures=lambda task: {"value": 0.5 if task == 1 else 0.1},
        ledgers={1: asked, 2: asked},
        locks={1: Locks(1)},
    )
    assert ([each.extra for each in plan.tasks], plan.deferred) == ([0, 0], True)
