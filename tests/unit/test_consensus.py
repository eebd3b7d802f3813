"""The goal `consensus`: the pool's answer, its confidence, and the value of more votes."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.choices import Goal, Level
from dissent.domain import Corpus, Scale, Votes
from dissent.planning.assessment import Assessment, assess
from dissent.planning.flags import Flag, Reason, Rules, decide_flag
from dissent.planning.options import Options
from dissent.replay.recorded import Replay, ReplayOptions
from dissent.reports.replay import summarise
from dissent.vote_model.consensus import merge, soft_labels
from dissent.vote_model.pool import _value
from dissent.vote_model.project_model import from_votes_alone
from tests.support.plans import places, plan_of
from tests.support.simulated import GivenEmbeddings, votes_of
from tests.support.teams import Team


def corpus_of(votes, scale):
    return Corpus(list(map(str, range(votes.n_tasks))), (), [()] * votes.n_tasks, votes, scale)


@pytest.mark.parametrize("size", [2, 5, 40])
def test_it_beats_the_majority_and_knows_how_sure_it_is(size):
    rng, tasks = np.random.default_rng(0), 1000
    truth, care = rng.integers(size, size=tasks), rng.uniform(0.2, 1, 20)
    task, who = np.repeat(np.arange(tasks), 4), rng.random((tasks, 20)).argsort(1)[:, :4].ravel()
    careful = rng.random(len(task)) < care[who]
    value = np.where(careful, truth[task], rng.integers(size, size=len(task)))
    votes = Votes(task, who, value.astype(float), tuple(map(str, range(20))), tasks)
    corpus = corpus_of(votes, Scale(Level.NOMINAL, tuple(map(str, range(size)))))
    found = merge(corpus, from_votes_alone(corpus), Goal.CONSENSUS, 5)
    right = np.mean(np.array(found.labels, dtype=int) == truth)
    counts = np.zeros((tasks, size))
    np.add.at(counts, (task, value), 1)
    assert right > np.mean((counts + rng.random(counts.shape) / 2).argmax(axis=1) == truth) + 0.01
    assert found.confidence.mean() == pytest.approx(right, abs=0.05)


def test_a_multi_select_majority_is_surer_than_a_tie():
    scale, sets = (
        Scale(Level.NOMINAL, tuple("ABCD"), multiple=True),
        ['["A"]', '["B", "C"]', '["C"]'],
    )
    unanimous = [[chosen] * 3 for chosen in sets] * 6
    corpus = corpus_of(votes_of([[sets[0], sets[0], sets[1]], sets, *unanimous], scale), scale)
    model = from_votes_alone(corpus)
    found = merge(corpus, model, Goal.CONSENSUS, 5)
    assert found.labels[0] == sets[0]
    assert found.confidence[0] > found.confidence[1] + 0.2
    assert [round(x[3]) for x in soft_labels(corpus, model, found).values()] == [0, 1, 1, 0]


@given(st.integers(0, 10_000))
def test_the_value_of_votes_is_that_of_the_best_rule_for_stopping(seed):
    """Of two votes at most, each rule says after which first votes the second is bought."""
    rng = np.random.default_rng(seed)
    posterior, yes = rng.dirichlet(np.ones(6)), rng.uniform(0.05, 0.95, 6)
    chances, wins = np.column_stack([1 - yes, yes]), np.column_stack([yes < 0.5, yes >= 0.5]) * 1.0
    rates = []
    for again in product((False, True), repeat=2):
        right, spent = 0, 1
        for first in range(2):
            joint = posterior * chances[:, first]
            endings = joint * chances.T if again[first] else joint[None]
            right, spent = (
                right + (endings @ wins).max(axis=1).sum(),
                spent + again[first] * joint.sum(),
            )
        rates.append((right - (posterior @ wins).max()) / spent)
    assert _value(posterior[None], chances[None], wins[None], 2)[0] == pytest.approx(
        max(rates), abs=1e-5
    )


@pytest.mark.parametrize("goal", Goal)
def test_the_planner_and_the_export_have_one_consensus_and_one_confidence(goal):
    corpus = Team(tasks=120, labels=3).corpus
    corpus = replace(
        corpus, votes=corpus.votes.where(corpus.votes.turns() <= corpus.votes.task % 5)
    )
    model = from_votes_alone(corpus)
    planned, merged = assess(corpus, model, goal, np.full(120, 5)), merge(corpus, model, goal, 5)
    assert [task.consensus for task in planned] == merged.labels
    assert [task.confidence for task in planned] == pytest.approx(merged.confidence, abs=1e-4)


@pytest.mark.parametrize(
    ("task", "flag", "reason"),
    [
        (Assessment([1, 0], 0.05), Flag.SETTLED, Reason.CLEAR),
        (Assessment([0, 1], 0.05, outvoted=True), Flag.NEEDS_MORE, Reason.DOUBTFUL),
        (Assessment([2, 2], 0.4, value=0.01, divided=0.7), Flag.CONTESTED, Reason.DIVIDED),
        (Assessment([2, 2], 0.4, value=0.1, divided=0.7), Flag.NEEDS_MORE, Reason.TIED),
        (Assessment([5, 2], 0.15), Flag.CONTESTED, Reason.UNSURE),
        (Assessment([5, 2], 0.05), Flag.SETTLED, Reason.FULL),
    ],
)
def test_its_flags(task, flag, reason):
    assert decide_flag(task, Rules(1, 7, Goal.CONSENSUS))[:2] == (flag, reason)


@given(
    st.lists(st.integers(0, 4), min_size=2, max_size=3),
    st.floats(0, 1),
    st.sampled_from([None, *Flag]),
    st.booleans(),
)
def test_no_task_is_settled_below_the_confidence_asked_for(counts, doubt, before, anyone_left):
    rules = Rules(1, 7, Goal.CONSENSUS, anyone_left=anyone_left)
    flag = decide_flag(Assessment(counts, doubt), rules, before).flag
    assert flag is not Flag.SETTLED or doubt <= 0.1


def test_a_team_that_fits_in_the_full_panel_is_its_own_pool():
    assert [Options().goal_for(people, 5) for people in (5, 6)] == [Goal.LABEL, Goal.CONSENSUS]


def test_ties_that_are_not_worth_a_vote_do_not_open_the_reserve():
    tasks = {i: places(2 * (i < 10)) for i in range(100)}
    counts = [[1, 1] if i < 10 else [] for i in tasks]
    assert plan_of(tasks, counts, Options(budget=40)).open <= 2
    assert plan_of(tasks, counts, Options(budget=40, goal=Goal.LABEL)).open == 10


def test_judged_by_outside_votes_it_beats_the_rules_and_keeps_its_promise(monkeypatch):
    monkeypatch.setattr("dissent.replay.recorded.SYNCS_A_ROUND", 10)
    team = Team(tasks=1500, people=40, panel=40, text=0.7)
    stage = Replay(
        {"label": team.corpus}, np.arange(1500) >= 100, {}, GivenEmbeddings(team._own[0])
    )
    found = summarise(stage.run(ReplayOptions(2)), 3)
    assert found.outside_votes == 1400 * 33
    assert found.best_rule.votes_range[0] > found.bought_votes
    assert found.settled.tasks > 400
    assert found.settled.confidence == pytest.approx(found.settled.right.value, abs=0.03)
    assert found.dissent.majority_found.value > found.dissent.right.value
