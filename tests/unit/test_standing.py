"""Agreement and warnings where doubtful tasks got more votes, and the sentence that leads."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.choices import Level
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.details import Confusion
from dissent.coefficients.measures import ALPHA, Measures
from dissent.domain import Scale
from dissent.reports import agreement
from dissent.reports.annotators import qualities
from dissent.reports.source import Source
from dissent.reports.standing import standing
from dissent.vote_model.project_model import ProjectModel
from tests.support.simulated import corpus_of, crowd, votes_of
from tests.support.teams import Team

TEAM = Team(tasks=1200, text=0.7, budget=1200)


@pytest.fixture(scope="module")
def source():
    return TEAM.label(TEAM.budget)[1]


def test_the_corrected_alpha_holds_the_truth_and_is_narrower_than_the_audit_samples(source):
    report, truth = agreement.report(source), TEAM.true_alpha()
    ours, audit = report.corrected, report.audit.coefficients[ALPHA]
    assert report.coefficients[ALPHA].high < truth
    assert ours.low < truth < ours.high
    assert ours.high - ours.low < 2 / 3 * (audit.high - audit.low)
    assert (ours.tasks, report.standing.alpha) == (TEAM.tasks, ours)


def test_a_model_that_knows_nothing_is_corrected_by_the_votes(source):
    blind = replace(source, trained=lambda: ProjectModel(TEAM.classes))
    found = agreement.fair_alpha(blind)
    assert found.low < TEAM.true_alpha() < found.high


@given(st.integers(0, 10_000), st.sampled_from([Level.NOMINAL, Level.ORDINAL, Level.INTERVAL]))
def test_where_every_vote_was_planned_it_is_the_usual_alpha(seed, level):
    votes = crowd(np.random.default_rng(seed), 30, 6, (2, 4), 4)
    corpus = replace(corpus_of(votes), scale=Scale(level, tuple("0123")))
    model = ProjectModel(corpus.scale.classes(votes.value))
    source = Source(corpus, None, None, dict, planned=votes.per_task(), trained=lambda: model)
    ours, usual = agreement.fair_alpha(source), Measures(votes, corpus.scale).one(ALPHA)
    assert (ours.value, ours.low, ours.high) == pytest.approx((usual.value, usual.low, usual.high))


def test_the_latest_round_leads_and_counts_its_tasks_with_one_vote(source):
    votes = source.corpus.votes.in_order_cast()
    late, first = votes.task >= 1100, votes.value[votes.turns() == 0]
    value = np.where(late, first[votes.task], votes.value)
    votes = replace(votes, value=value, cast_at=votes.cast_at + 1e6 * late)
    changed = replace(source, corpus=replace(source.corpus, votes=votes), rounds={"v2": 1e6})
    now = agreement.report(changed).standing
    assert (now.round, now.alpha.tasks, now.alpha.value, now.meets) == ("v2", 100, 1, True)
    assert agreement.report(replace(changed, rounds={"v3": 1e9})).standing.meets is False


def test_sound_people_are_not_warned_about_and_a_guesser_is(source):
    people, all_votes = qualities(source), Source(TEAM.corpus, None, None, dict)
    assert [(each.judged, each.warnings) for each in people] == [(True, {})] * TEAM.people
    fair, truth = (np.mean([q.agreement.value for q in x]) for x in (people, qualities(all_votes)))
    raw = np.mean([each.agreement.value for each in qualities(replace(source, planned=None))])
    assert raw + 0.04 < fair == pytest.approx(truth, abs=0.03)
    careless = qualities(TEAM.with_guesser().label(TEAM.budget)[1])
    assert {q.annotator: list(q.warnings) for q in careless if q.warnings} == {"p0": ["random"]}


@pytest.mark.parametrize(
    ("alpha", "meets", "words"),
    [
        ((0.8, 0.597, 0.9), True, "meets the target of 0.60: keep the guidelines"),
        ((0.7, 0.5, 0.9), None, "probably meets"),
        ((0.5, 0.3, 0.7), None, "probably below"),
        ((0.3, 0.2, 0.4), False, "clarify the guidelines where people differ between 'a' and 'b'"),
        ((0.3, None, None), None, "too little to judge"),
        ((None, None, None, "no task has two votes"), None, "as no task has two votes"),
    ],
)
def test_the_sentence_says_where_the_team_is_and_what_to_do(alpha, meets, words):
    found = standing(Coefficient(*alpha), None, 0.6, [Confusion(("a", "b"), 3, 1)])
    assert (found.meets, words in found.sentence) == (meets, True)


def test_five_tasks_that_look_alike_give_no_narrow_interval():
    scale = Scale(Level.INTERVAL)
    votes = votes_of([[1, 2], [2, 1], [4, 5], [5, 4], [5, 4]], scale)
    alpha, icc = Measures(votes, scale).all([ALPHA, "icc_1_1"]).values()
    assert alpha.high - alpha.low > 0.6 * (icc.high - icc.low)
