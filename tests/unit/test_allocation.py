"""The value of a vote, flags, and the sharing of a budget."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.core.appraisal import appraise
from dissent.core.budget import HOLDING, Claim, share_out
from dissent.core.fitting import fit_without_text
from dissent.core.flags import Flag, Reason, Rules, Verdict, judge, priority
from dissent.core.goal import Goal
from dissent.core.outlook import Outlook, look_ahead
from dissent.core.scale import Classes
from dissent.core.scene import Scene
from dissent.core.votes import Votes
from tests.support.simulated import simulate


@pytest.fixture(scope="module")
def model():
    votes, _, _ = simulate(classes=3, leniency=np.linspace(-1.5, 1.5, 8))
    return fit_without_text(votes, Classes((0.5, 1.5), ordered=True))


def scene_of(model, lean):
    return Scene.of(model, model.annotators, model.base + np.array(lean, dtype=float))


def cast(model, rows, tasks=1):
    task, person, value = np.array(rows, dtype=int).reshape(-1, 3).T
    return Votes(task, person, value.astype(float), model.annotators, tasks)


@given(st.integers(0, 10_000), st.integers(0, 3), st.integers(1, 3), st.integers(0, 1))
def test_an_appraisal_matches_the_sum_over_every_ending(model, seed, known, seats, spare):
    rng = np.random.default_rng(seed)
    scene, people = scene_of(model, rng.normal(size=(1, 3))), rng.permutation(8)
    votes = cast(model, [(0, p, rng.integers(3)) for p in people[:known]])
    bench, counts = people[known : known + seats + spare], votes.counts(model.classes)
    posterior = scene.posterior(votes)
    found = appraise(scene, counts, posterior, [bench], np.array([seats]))

    orders = list(permutations(bench, seats))
    chances = scene.chances(np.array(0), np.arange(8))
    endings = [(order, labels) for order in orders for labels in product(range(3), repeat=seats)]
    p = np.array([posterior[0] @ chances[o, :, v].prod(axis=0) for o, v in endings]) / len(orders)
    final = np.array([counts[0] + np.bincount(v, minlength=3) for _, v in endings]) / (
        known + seats
    )
    mean, top = p @ final, final == final.max(axis=1, keepdims=True)
    nexts = np.array([order[0] * 3 + labels[0] for order, labels in endings])
    gain = 0
    for person in bench:
        own = nexts // 3 == person
        centre = p[own] @ final[own] / p[own].sum()
        for rows in (nexts == 3 * person + label for label in range(3)):
            gain += p[rows].sum() * np.square(p[rows] @ final[rows] / p[rows].sum() - centre).sum()

    assert found.shares[0] == pytest.approx(mean, abs=1e-4)
    assert found.error[0] == pytest.approx(p @ np.square(final - mean).sum(axis=1), abs=1e-4)
    assert found.shares_value[0] == pytest.approx(gain, abs=1e-4)
    assert found.wins[0] == pytest.approx(p @ (top / top.sum(axis=1, keepdims=True)), abs=0.04)
    assert found.disagreement[0] == pytest.approx(1 - p @ final.max(axis=1), abs=0.02)


def test_a_vote_is_worth_most_where_it_decides_and_nothing_where_it_cannot(model):
    splits = [[0, 0, 2, 2], [0, 2], [0, 0], [0, 0, 0], [0, 0, 0, 2, 2]]
    rows = [(t, 2 + i, label) for t, labels in enumerate(splits) for i, label in enumerate(labels)]
    scene, votes = scene_of(model, np.zeros((5, 3))), cast(model, rows, 5)
    _, found = look_ahead(scene, votes, Goal.LABEL, 5)
    assert found.label_value[0] > found.label_value[1] > found.label_value[2] > 0
    assert found.label_value[3:].tolist() == [0, 0]
    assert found.doubt(votes.counts(model.classes))[3:].tolist() == [0, 0]
    assert found.shares_value[3] > found.shares_value[4] == 0
    assert (found.shares[4].tolist(), found.disagreement[4]) == ([0.6, 0, 0.4], 0.4)
    alone, _ = look_ahead(scene.of_tasks([1]), votes.on_tasks(np.arange(5) == 1), Goal.LABEL, 5)
    assert alone[0].value == pytest.approx(found.value(Goal.LABEL)[1], abs=1e-3)


@pytest.mark.parametrize(
    ("counts", "figures", "rules", "flag", "reason"),
    [
        ([0, 0], (0.4,), Rules(1, 5), None, None),
        ([1, 0], (0.05,), Rules(1, 5), Flag.SETTLED, Reason.CLEAR),
        ([1, 0], (0.05,), Rules(1, 5, confidence=0.99), Flag.NEEDS_MORE, Reason.DOUBTFUL),
        ([1, 0], (0.0,), Rules(2, 5), Flag.NEEDS_MORE, Reason.MINIMUM),
        ([2, 0], (0.0,), Rules(1, 5, audit_votes=3), Flag.NEEDS_MORE, Reason.AUDIT),
        ([2, 2], (0.01,), Rules(1, 5), Flag.NEEDS_MORE, Reason.TIED),
        ([4, 1], (0,), Rules(1, 5), Flag.SETTLED, Reason.FULL),
        ([2, 1, 1, 1], (0,), Rules(1, 5), Flag.CONTESTED, Reason.SPLIT),
        ([2, 1], (0.3,), Rules(1, 5, anyone_left=False), Flag.CONTESTED, Reason.SPLIT),
        ([6, 5], (0.4, 0, 0.04), Rules(1, 20), Flag.CONTESTED, Reason.STUCK),
        ([3, 3], (0.5, 0, 0.5), Rules(1, 7), Flag.NEEDS_MORE, Reason.TIED),
        ([3, 0], (0, 0.06), Rules(1, 9, Goal.SHARES), Flag.NEEDS_MORE, Reason.VAGUE),
        ([2, 1], (0.3, 0.02), Rules(1, 5, Goal.SHARES), Flag.SETTLED, Reason.KNOWN),
    ],
)
def test_flags_and_their_reasons(counts, figures, rules, flag, reason):
    verdict = judge(Outlook(counts, *figures), rules)
    assert (verdict.flag, verdict.reason) == (flag, reason)
    assert bool(verdict.wanted) == (flag is Flag.NEEDS_MORE)


@given(
    st.lists(st.integers(0, 4), min_size=2, max_size=3),
    st.sampled_from(Goal),
    st.lists(st.floats(0.55, 1.9), min_size=2, max_size=12),
)
def test_retrains_that_wobble_about_a_threshold_never_move_a_flag(counts, goal, wobbles):
    flags = [None]
    for wobble in wobbles:
        outlook = Outlook(counts, 0.1 * wobble, 0.045 * wobble, 0.05 * wobble)
        flags.append(judge(outlook, Rules(1, 10, goal), flags[-1]).flag)
    assert len(set(flags[1:])) == 1


def test_a_clear_change_of_mind_does_move_it():
    assert judge(Outlook([1, 0], 0.3), Rules(1, 5), Flag.SETTLED).flag is Flag.NEEDS_MORE
    assert judge(Outlook([1, 0], 0.02), Rules(1, 5), Flag.NEEDS_MORE).flag is Flag.SETTLED


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_task_that_needs_a_vote_is_served_before_any_other(need, disagreement):
    reopened = priority(Verdict(Flag.NEEDS_MORE, Reason.DOUBTFUL, 1, need), None)
    assert 0 <= reopened < priority(Verdict(None), disagreement) <= 1


@given(
    st.lists(st.tuples(st.integers(1, 4), st.floats(0, 1), st.integers(0, 4), st.booleans())),
    st.integers(-5, 30),
    st.integers(0, 10),
)
def test_the_budget_is_used_up_and_never_exceeded(wishes, available, reserve):
    claims = [Claim(task, *wish) for task, wish in enumerate(wishes)]
    wished = sum(claim.votes for claim in claims)
    assert sum(share_out(claims, available).values()) == min(max(available, 0), wished)
    claims = [replace(claim, in_hand=claim.held) for claim in claims]
    granted = share_out(claims, available, reserve)
    assert min(available - reserve, wished) <= sum(granted.values()) <= max(available, 0)
    if available >= sum(min(claim.votes, claim.held) for claim in claims):
        assert all(granted[claim.task] >= min(claim.votes, claim.held) for claim in claims)


def test_an_open_request_gives_way_only_if_nobody_holds_it_and_to_a_far_better_one():
    held = [Claim(1, 1, 0.02, held=1, in_hand=1), Claim(2, 1, 0.01, held=1)]
    assert share_out([*held, Claim(3, 1, 0.009 * HOLDING)], 2)[3] == 0
    assert share_out([*held, Claim(3, 2, 0.5)], 2) == {1: 1, 2: 0, 3: 1}
