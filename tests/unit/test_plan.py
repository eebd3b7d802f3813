from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dissent.core.audit import Audit
from dissent.core.flags import Flag
from dissent.core.question import Options
from dissent.core.routing import Route, reroute, stands
from dissent.store.tables import Forecast, Request, Task
from dissent.studio.tasks import selection
from dissent.sync import ledger
from dissent.sync.plan import Circumstances, make_plan


def task_row(task_id, votes, overlap=1):
    return Task(
        project_id=1,
        task_id=task_id,
        texts=["x"],
        stamp="",
        overlap=overlap,
        is_labeled=votes >= overlap,
        taken=votes,
        finishers=votes,
        seen_by=list(range(votes)),
        ignored={},
        columns={},
    )


def plan_of(tasks, counts, requests, options, doubt=0.3, figures=None, after=None, **given):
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
    given = Circumstances(options, 5, **{"members": range(9)} | given)
    return make_plan(tasks, forecasts, requests, standings, given)


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3), st.integers(1, 4))
def test_over_a_whole_project_no_more_is_bought_than_the_budget(seed, budget, own, min_votes):
    """Votes arrive, some are deleted, and a write may be cut off before or after it lands."""
    rng, options = np.random.default_rng(seed), Options(budget=budget, min_votes=min_votes)
    counts, overlaps, requests, paid = [[0, 0] for _ in range(8)], [own] * 8, {}, 0
    plan = None
    for _ in range(25):
        tasks = [task_row(i, sum(c), overlaps[i]) for i, c in enumerate(counts)]
        requests = {i: ledger.settle(request, tasks[i]) for i, request in requests.items()}
        doubts = rng.choice([0.01, 0.15, 0.6], 8)
        plan = plan_of(
            tasks,
            counts,
            requests,
            options,
            figures=lambda i, doubts=doubts: {"doubt": doubts[i], "value": doubts[i]},
            after=plan,
            audit=Audit(str(seed), 0.2),
            members=range(5, 7 + seed % 5),
        )
        assert plan.unasked == 0
        assert plan.bought == paid
        assert plan.bought + plan.open <= budget
        assert all(request.own_overlap == own for request in requests.values())
        for wanted in sorted(plan.tasks, key=lambda p: p.overlap > p.task.overlap):
            i, task = wanted.task.task_id, wanted.task
            assert own <= wanted.overlap <= 5
            if wanted.overlap != task.overlap:
                new = Request(
                    project_id=1, task_id=i, own_overlap=own, counted=max(own, task.taken)
                )
                requests[i] = replace(requests.get(i, new), pending_overlap=wanted.overlap)
                if rng.random() < 0.1:
                    break
                overlaps[i] = wanted.overlap
        for i, task_counts in enumerate(counts):
            if sum(task_counts) < overlaps[i] and rng.random() < 0.7:
                paid += sum(task_counts) >= own
                task_counts[rng.integers(2)] += 1
            elif sum(task_counts) == overlaps[i] == own and rng.random() < 0.1:
                task_counts[np.argmax(task_counts)] -= 1


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3))
def test_plans_of_only_some_tasks_keep_to_the_budget_too(seed, budget, own):
    """The others' ledgers are not settled meanwhile, though votes come for them."""
    rng, options = np.random.default_rng(seed), Options(budget=budget, min_votes=3)
    counts, overlaps, requests, paid = [[0, 0] for _ in range(8)], [own] * 8, {}, 0
    for _ in range(25):
        chosen = np.flatnonzero(rng.random(8) < 0.4).tolist()
        tasks = {i: task_row(i, sum(counts[i]), overlaps[i]) for i in chosen}
        requests |= {i: ledger.settle(requests[i], tasks[i]) for i in tasks.keys() & requests}
        plan = plan_of(
            list(tasks.values()), [counts[i] for i in chosen], requests, options, reserve=seed % 3
        )
        for wanted in (p for p in plan.tasks if p.overlap != p.task.overlap):
            i, counted = wanted.task.task_id, max(own, wanted.task.taken)
            new = Request(project_id=1, task_id=i, own_overlap=own, counted=counted)
            requests[i] = replace(requests.get(i, new), pending_overlap=wanted.overlap)
            overlaps[i] = wanted.overlap
        still_open = sum(
            max(0, n - max(own, sum(c))) for n, c in zip(overlaps, counts, strict=True)
        )
        assert paid + still_open == plan.bought + plan.open <= budget
        for i, task_counts in enumerate(counts):
            if sum(task_counts) < overlaps[i] and rng.random() < 0.7:
                paid += sum(task_counts) >= own
                task_counts[rng.integers(2)] += 1


def test_an_overlap_that_the_team_sets_later_becomes_their_own():
    request = Request(project_id=1, task_id=1, own_overlap=1, overlap=2, counted=1)
    settled = ledger.settle(request, task_row(1, votes=1, overlap=4))
    assert (settled.own_overlap, settled.overlap, settled.bought) == (4, None, 0)


@pytest.mark.parametrize(
    ("options", "extra", "cause"),
    [
        (Options(advise_only=True), {}, "advise_only"),
        (Options(budget=0), {}, "budget"),
        (Options(), {"members": {0}}, "annotators"),
        (Options(), {"awaiting_model": True}, "first_model"),
    ],
)
def test_a_task_that_is_not_reopened_is_counted_by_cause(options, extra, cause):
    plan = plan_of([task_row(1, votes=1)], [[1, 0]], {}, options, **extra)
    assert (plan.waiting, plan.open, plan.tasks[0].overlap) == ({cause: 1}, 0, 1)


def test_an_empty_selection_is_never_sent():
    with pytest.raises(ValueError, match="every task"):
        selection([])


def test_votes_beyond_the_plan_are_counted_but_not_those_that_were_there_first():
    first = plan_of([task_row(1, votes=3), task_row(2, 0)], [[3, 0], [0, 0]], {}, Options(), 0)
    tasks, counts = [task_row(1, votes=4), task_row(2, votes=3)], [[4, 0], [3, 0]]
    later = plan_of(tasks, counts, {}, Options(), 0, after=first)
    assert (first.unasked, later.unasked, later.bought) == (0, 3, 0)


def test_early_tasks_leave_later_ones_their_share_of_the_budget_but_a_tie_goes_ahead():
    def plan(started, split):
        counts = [split if i < started else [0, 0] for i in range(100)]
        tasks = [task_row(i, sum(c), sum(split)) for i, c in enumerate(counts)]
        return plan_of(tasks, counts, {}, Options(budget=40))

    assert (plan(25, [1, 0]).open, plan(25, [1, 0]).waiting) == (10, {"reserve": 15})
    assert (plan(100, [1, 0]).open, plan(100, [1, 0]).waiting) == (40, {"budget": 60})
    assert plan(25, [1, 1]).open == 25


def test_audit_tasks_take_random_places_show_no_badge_and_get_three_votes_whatever_they_say():
    audit, predicted = Audit("salt", 0.1), np.random.default_rng(0).beta(1, 5, 3000)
    tasks = [task_row(i, 0) for i in range(3000)]
    plan = plan_of(
        tasks, [[0, 0]] * 3000, {}, Options(), 0, lambda i: {"predicted": predicted[i]}, audit=audit
    )
    places = {p.task.task_id: n for n, p in enumerate(plan.tasks) if p.shown is None}
    assert sorted(places) == np.flatnonzero(audit.among(range(3000))).tolist()
    assert 250 < len(places) < 350
    assert stats.kstest(np.array(list(places.values())) / 3000, "uniform").pvalue > 0.05
    assert abs(stats.spearmanr(predicted[list(places)], list(places.values())).statistic) < 0.15

    tasks = [task_row(i, 1) for i in range(3000)]
    plan = plan_of(tasks, [[1, 0]] * 3000, {}, Options(), doubt=0, audit=audit)
    assert {(p.task.task_id in places, p.overlap) for p in plan.tasks} == {(True, 3), (False, 1)}


def test_a_missing_voice_is_waited_for_until_it_votes_and_only_if_someone_has_it():
    def plan(votes, members, after=None, **figures):
        voices = {"voices": {"theirs": members}, "after": after}
        tasks = [task_row(1, votes)]
        return plan_of(tasks, [[votes, 0]], {}, Options(), 0, lambda _: figures, **voices)

    first = plan(1, {0, 7}, unheard={"theirs": 0.6}, missed="theirs")
    [asked] = first.tasks
    assert (asked.verdict.flag, asked.overlap) == (Flag.NEEDS_DIFFERENT, 2)
    assert (asked.fitting, asked.score) == ({7}, 1.0)
    # Others take it, and make the voice less likely to differ.
    still = plan(3, {7}, first, unheard={"theirs": 0.1})
    assert (still.tasks[0].verdict.flag, still.tasks[0].overlap) == (Flag.NEEDS_DIFFERENT, 4)
    assert plan(5, {7}, still, unheard={"theirs": 0.1}).waiting == {"max_votes": 1}
    assert plan(4, {7}, still).tasks[0].verdict.flag is Flag.SETTLED

    nobody = plan(1, set(), unheard={"theirs": 0.6}, missed="theirs")
    assert (nobody.open, nobody.waiting, nobody.nobody_fits) == (0, {"voice": 1}, {"theirs": 1})


def test_requests_are_spread_and_pass_on_when_unanswered():
    load = Counter()
    for _ in range(60):
        reroute(None, {1: 0.3, 2: 0.2, 3: 0.1}, load, now=0)
    assert load == {1: 30, 2: 20, 3: 10}

    route = Route(1, asked_at=0)
    assert stands(route, {1, 2}, now=59, patience=60)
    assert not stands(route, {1, 2}, now=60, patience=60)
    assert not stands(route, {2}, now=1, patience=60)
    route = reroute(route, {1: 0.9, 2: 0.1}, Counter(), now=60)
    assert route == Route(2, 60, (1,))
    assert stands(route, {1, 2}, now=1000, patience=60)
