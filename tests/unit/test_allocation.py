"""The value of a vote, flags, and the sharing of a budget."""

from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dissent.choices import Goal
from dissent.domain.scale import Classes
from dissent.domain.votes import Votes
from dissent.planning.assessment import Assessment, assess
from dissent.planning.budget import HOLDING, VoteRequest, share_out
from dissent.planning.flags import Flag, Override, Reason, Rules, decide_flag
from dissent.planning.queue import reopened_score, unvoted_score
from dissent.vote_model.fitting import fit_without_text
from dissent.vote_model.panels import draw_votes, full_panels
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.project_model import ProjectModel
from tests.support.simulated import corpus_of, simulate


@pytest.fixture(scope="module")
def model():
    votes, _, _ = simulate(classes=3, leniency=np.linspace(-1.5, 1.5, 8))
    return fit_without_text(votes, Classes((0.5, 1.5), ordered=True))


def probs_of(model, text_logits):
    return VoteProbabilities.of(
        model, model.annotators, model.base + np.array(text_logits, dtype=float)
    )


def cast(model, rows, tasks=1):
    task, person, value = np.array(rows, dtype=int).reshape(-1, 3).T
    return Votes(task, person, value.astype(float), model.annotators, tasks)


@given(st.integers(0, 10_000), st.integers(0, 3), st.integers(1, 3), st.integers(0, 1))
def test_a_full_panel_matches_the_sum_over_every_ending(model, seed, known, seats, spare):
    rng = np.random.default_rng(seed)
    probs, people = probs_of(model, rng.normal(size=(1, 3))), rng.permutation(8)
    votes = cast(model, [(0, p, rng.integers(3)) for p in people[:known]])
    bench, counts = people[known : known + seats + spare], votes.counts(model.classes)
    posterior = probs.posterior(votes)
    team = np.isin(np.arange(9), people[: known + seats + spare])
    found = full_panels(replace(probs, activity=probs.activity * team), votes, known + seats)

    orders = list(permutations(bench, seats))
    chances = probs.vote(np.array(0), np.arange(8)).of_all()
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
    probs, votes = probs_of(model, np.zeros((5, 3))), cast(model, rows, 5)
    found, corpus = full_panels(probs, votes, 5), corpus_of(votes, ("0", "1", "2"))
    known = ProjectModel(model.classes, fitted=model)
    together = assess(corpus, known, Goal.LABEL, np.full(5, 5))
    assert found.label_value[0] > found.label_value[1] > found.label_value[2] > 0
    assert found.label_value[3:].tolist() == [0, 0]
    assert [task.doubt for task in together[3:]] == [0, 0]
    assert found.shares_value[3] > found.shares_value[4] == 0
    assert (found.shares[4].tolist(), found.disagreement[4]) == ([0.6, 0, 0.4], 0.4)
    [alone] = assess(corpus.of_tasks(np.arange(5) == 1), known, Goal.LABEL, np.array([5]))
    assert alone.value == pytest.approx(together[1].value, abs=1e-6)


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
    decision = decide_flag(Assessment(counts, *figures), rules)
    assert (decision.flag, decision.reason) == (flag, reason)
    assert bool(decision.wanted) == (flag is Flag.NEEDS_MORE)


@given(
    st.lists(st.integers(0, 4), min_size=2, max_size=3),
    st.sampled_from(Goal),
    st.lists(st.floats(0.55, 1.9), min_size=2, max_size=12),
)
@example([3, 3, 4], Goal.CONSENSUS, [1.2, 0.75])
def test_retrains_that_wobble_about_a_threshold_can_only_unsettle_a_task(counts, goal, wobbles):
    flags = [None]
    for wobble in wobbles:
        task = Assessment(counts, 0.1 * wobble, 0.045 * wobble, 0.05 * wobble)
        flags.append(decide_flag(task, Rules(1, 10, goal), flags[-1]).flag)
    changes = [(old, new) for old, new in pairwise(flags[1:]) if old != new]
    assert [old for old, _ in changes] in ([], [Flag.SETTLED] * (goal is not Goal.SHARES))


@given(st.integers(1, 6), st.sampled_from([0, 3]), st.none() | st.integers(1, 7))
def test_an_override_never_touches_the_audit_and_ends_when_its_vote_comes(votes, audited, target):
    task, rules = Assessment([votes, 0]), Rules(1, 9, audit_votes=audited)
    found = decide_flag(task, rules, override=Override(target))
    if votes < audited or (target and votes >= target):
        assert found == decide_flag(task, rules)
    else:
        assert (found.wanted, found.owed) == ((1, True) if target else (0, False))


def test_drawn_votes_follow_what_the_full_panel_is_expected_to_say(model):
    probs = probs_of(model, np.tile([1.0, 0, -1], (4000, 1)))
    votes = cast(model, [(task, 0, 2) for task in range(4000)], 4000)
    drawn = draw_votes(probs, votes, 10, np.random.default_rng(0))
    assert {len({0, *people}) for people in drawn.voters()} == {10}
    shares = votes.followed_by(drawn).counts(model.classes).mean(axis=0) / 10
    assert shares == pytest.approx(full_panels(probs, votes, 10).shares[0], abs=0.015)


def test_a_clear_change_of_mind_does_move_it():
    assert decide_flag(Assessment([1, 0], 0.3), Rules(1, 5), Flag.SETTLED).flag is Flag.NEEDS_MORE
    assert decide_flag(Assessment([1, 0], 0.02), Rules(1, 5), Flag.NEEDS_MORE).flag is Flag.SETTLED


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_task_that_needs_a_vote_is_served_before_any_other(need, disagreement):
    reopened = reopened_score(need)
    assert 0 <= reopened < unvoted_score(disagreement) <= 1


@given(
    st.lists(st.tuples(st.integers(1, 4), st.floats(0, 1), st.integers(0, 4), st.booleans())),
    st.integers(-5, 30),
    st.integers(0, 10),
)
def test_the_budget_is_used_up_and_never_exceeded(wishes, available, reserve):
    claims = [VoteRequest(task, *wish) for task, wish in enumerate(wishes)]
    wished = sum(claim.votes for claim in claims)
    assert sum(share_out(claims, available).values()) == min(max(available, 0), wished)
    claims = [claim._replace(in_hand=claim.held) for claim in claims]
    granted = share_out(claims, available, reserve)
    assert min(available - reserve, wished) <= sum(granted.values()) <= max(available, 0)
    if available >= sum(min(claim.votes, claim.held) for claim in claims):
        assert all(granted[claim.task] >= min(claim.votes, claim.held) for claim in claims)


def test_an_open_request_gives_way_only_if_nobody_holds_it_and_to_a_far_better_one():
    held = [VoteRequest(1, 1, 0.02, held=1, in_hand=1), VoteRequest(2, 1, 0.01, held=1)]
    assert share_out([*held, VoteRequest(3, 1, 0.009 * HOLDING)], 2)[3] == 0
    assert share_out([*held, VoteRequest(3, 2, 0.5)], 2) == {1: 1, 2: 0, 3: 1}
