from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.core.budget import Claim, share_out
from dissent.core.flags import Flag, Verdict, judge, priority
from dissent.core.question import Options
from dissent.store.tables import Forecast, Request, Task
from dissent.studio.tasks import selection
from dissent.sync import ledger
from dissent.sync.plan import make_plan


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


def plan_of(tasks, counts, requests, options, doubt=0.3, members=range(9), awaiting_model=False):
    forecasts = {
        task.task_id: Forecast(
            project_id=1,
            task_id=task.task_id,
            basis="",
            counts=c,
            predicted=0.2,
            expected=0.2,
            doubt=doubt,
        )
        for task, c in zip(tasks, counts, strict=True)
    }
    return make_plan(
        tasks, forecasts, requests, options, panel=5, members=members, awaiting_model=awaiting_model
    )


@pytest.mark.parametrize(
    ("counts", "doubt", "flag"),
    [
        ([0, 0], 0.4, None),
        ([1, 0], 0.05, Flag.SETTLED),
        ([1, 0], 0.2, Flag.NEEDS_MORE),
        ([2, 2], 0.01, Flag.NEEDS_MORE),
        ([4, 1], 0, Flag.SETTLED),
        ([3, 3], 0.5, Flag.CONTESTED),
        ([2, 1, 1, 1], 0, Flag.CONTESTED),
    ],
)
def test_flags(counts, doubt, flag):
    assert judge(counts, doubt, 1, 5).flag is flag


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_task_that_needs_a_vote_is_served_before_any_other(need, disagreement):
    reopened = priority(Verdict(Flag.NEEDS_MORE, 1, need), None)
    assert 0 <= reopened < priority(Verdict(None), disagreement) <= 1


@given(
    st.lists(st.tuples(st.integers(1, 4), st.floats(0, 1), st.integers(0, 4))), st.integers(-5, 30)
)
def test_the_budget_is_used_up_and_never_exceeded(wishes, available):
    claims = [Claim(task, *wish) for task, wish in enumerate(wishes)]
    granted = share_out(claims, available)
    assert sum(granted.values()) == min(max(available, 0), sum(claim.votes for claim in claims))
    if available >= sum(min(claim.votes, claim.held) for claim in claims):
        assert all(granted[claim.task] >= min(claim.votes, claim.held) for claim in claims)


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3), st.integers(1, 4))
def test_over_a_whole_project_no_more_is_bought_than_the_budget(seed, budget, own, min_votes):
    """Votes arrive, some are deleted, and a write may be cut off before or after it lands."""
    rng, options = np.random.default_rng(seed), Options(budget=budget, min_votes=min_votes)
    counts, overlaps, requests, paid = [[0, 0] for _ in range(8)], [own] * 8, {}, 0
    for _ in range(25):
        tasks = [task_row(i, sum(c), overlaps[i]) for i, c in enumerate(counts)]
        requests = {i: ledger.settle(request, tasks[i]) for i, request in requests.items()}
        plan = plan_of(tasks, counts, requests, options, doubt=rng.choice([0.05, 0.3]))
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
