"""The coefficients against other libraries, and on awkward votes."""

import itertools
import json
import tracemalloc
from dataclasses import asdict

import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from nltk.metrics import AnnotationTask, jaccard_distance, masi_distance
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from dissent.choices import Level
from dissent.coefficients import cohen, details, icc
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.measures import ALPHA, KAPPAS, Measures, in_words
from dissent.domain.scale import Scale, set_label
from dissent.domain.votes import Votes
from tests.support.simulated import crowd, votes_of

POINTS = [0, 1, 2, 7]
FIVE = Scale(Level.ORDINAL, tuple("01234"))
NUMBERS = Scale(Level.INTERVAL)


def tables(cells, width=4, fewest=2):
    return st.lists(st.lists(cells, min_size=width, max_size=width), min_size=fewest, max_size=12)


def measures(table, level=Level.ORDINAL, labels=POINTS):
    scale = Scale(level, tuple(map(str, labels)))
    return Measures(votes_of(table, scale), scale)


@given(tables(st.sampled_from([*POINTS, None])), st.sampled_from(Level))
def test_alpha_equals_the_krippendorff_package(table, level):
    alpha = measures(table, level).one(ALPHA).value
    assume(alpha is not None)
    peer = krippendorff.alpha(np.array(table, dtype=float).T, level_of_measurement=level)
    assert alpha == pytest.approx(peer)


@given(tables(st.frozensets(st.sampled_from("ABCD"), min_size=1), width=3))
def test_alpha_on_sets_equals_nltk(table):
    scale = Scale(Level.NOMINAL, tuple("ABCD"), multiple=True)
    found = Measures(votes_of([map(set_label, row) for row in table], scale), scale)
    rows = [(a, t, chosen) for t, row in enumerate(table) for a, chosen in enumerate(row)]
    assume(found.coded.varies)
    for name, distance in ((ALPHA, masi_distance), (f"{ALPHA}_jaccard", jaccard_distance)):
        assert found.one(name).value == pytest.approx(AnnotationTask(rows, distance).alpha())


@given(tables(st.sampled_from(POINTS)))
def test_fleiss_equals_statsmodels(table):
    kappa = measures(table).one("fleiss_kappa").value
    assume(kappa is not None)
    assert kappa == pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table)[0]))


@given(tables(st.sampled_from(POINTS), width=3), st.sampled_from(list(KAPPAS)))
def test_cohen_equals_scikit_learn_for_each_pair_and_averaged(table, name):
    columns = np.array(table).T
    assume(all(len(set(column)) > 1 for column in columns))
    weights = None if KAPPAS[name] == "plain" else KAPPAS[name]
    peers = [
        cohen_kappa_score(a, b, labels=POINTS, weights=weights)
        for a, b in itertools.combinations(columns, 2)
    ]
    found = measures(table)
    pairs = details.by_pair(found.coded.votes, found.coded.scale)
    assert [pair.coefficients[name].value for pair in pairs] == pytest.approx(peers)
    assert found.one(name).value == pytest.approx(np.mean(peers))


@pytest.mark.parametrize("seed", range(15))
def test_the_iccs_and_their_intervals_equal_pingouin(seed, monkeypatch):
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    rng = np.random.default_rng(seed)
    people = int(rng.integers(2, 6))
    votes = crowd(rng, int(rng.integers(12, 30)), people, (people, people), spread=2.5)
    frame = pd.DataFrame({"t": votes.task, "a": votes.annotator, "x": votes.value})
    peer, found = pingouin.intraclass_corr(frame, "t", "a", "x"), Measures(votes, NUMBERS)
    for name, value, interval in zip(icc.NAMES, peer["ICC"], peer.iloc[:, -1], strict=True):
        ours = found.one(name)
        assert (ours.value, ours.low, ours.high) == pytest.approx((value, *interval), abs=0.006)
        assert ours.value == pytest.approx(value)


@given(tables(st.sampled_from([*POINTS, None]), fewest=0), st.sampled_from(Level))
def test_any_votes_give_a_value_inside_its_interval_or_a_reason(table, level):
    for found in measures(table, level).all().values():
        json.dumps(asdict(found), allow_nan=False)
        if found.low is None:
            assert found.reason
        else:
            assert found.low <= found.value <= found.high <= 1


def coverage(draw, scale, truth, repeats=400):
    hits = dict.fromkeys(truth, 0)
    for _ in range(repeats):
        for name, found in Measures(draw(), scale).all(truth).items():
            hits[name] += found.low <= truth[name] <= found.high
    return {name: hit / repeats for name, hit in hits.items()}


@pytest.mark.parametrize(
    ("tasks", "people", "sizes", "labels", "shift"),
    [
        (80, 2, (2, 2), 5, 0),
        (60, 4, (4, 4), 5, 0),
        (150, 6, (1, 5), 5, 0),
        (150, 3, (2, 3), 2, 1.8),
    ],
)
def test_intervals_cover_the_truth(tasks, people, sizes, labels, shift):
    rng, scale = np.random.default_rng(1), Scale(Level.ORDINAL, FIVE.labels[:labels])
    population = Measures(crowd(rng, 200_000, people, sizes, labels, shift=shift), scale).all()
    truth = {name: found.value for name, found in population.items() if found.value is not None}
    found = coverage(
        lambda: crowd(rng, tasks, people, sizes, labels, shift=shift), scale, truth, 600
    )
    assert len(found) == 15
    assert all(0.92 <= share <= 0.98 for share in found.values()), found


def test_unbalanced_icc_intervals_cover_the_true_variance_ratios():
    rng = np.random.default_rng(1)
    truth = {"icc_2_1": 2.25 / 3.41, "icc_3_1": 2.25 / 3.25}
    found = coverage(lambda: crowd(rng, 60, 8, (2, 6), fixed=False), NUMBERS, truth)
    assert all(0.92 <= share <= 0.98 for share in found.values()), found


def test_the_two_by_two_table():
    table = [[0, 0]] * 30 + [[0, 1]] * 15 + [[1, 0]] * 10 + [[1, 1]] * 45
    found = measures(table, Level.NOMINAL, [0, 1])
    assert (found.one("observed").value, found.one("observed").tasks) == (0.75, 100)
    assert found.one("cohen_kappa").value == pytest.approx(0.24 / 0.49)
    assert found.advice().measure == "cohen_kappa"


def test_one_label_throughout_leaves_only_observed_agreement():
    found = measures([[1, 1, 1]] * 8).all()
    assert [name for name, each in found.items() if each.value is not None] == ["observed"]
    assert (found["observed"].value, found["observed"].low < 0.7) == (1, True)
    assert "same label" in found[ALPHA].reason


def test_perfect_agreement_on_few_tasks_is_not_called_certain():
    alpha = measures([[0, 0], [1, 1]] * 5).one(ALPHA)
    assert (alpha.value, alpha.low < 0.6) == (1, True)


def test_annotators_who_share_no_task_have_no_overlap():
    found = measures([[0, 0, None], [1, 1, None], [0, 1, None], [None, None, 1]])
    pairs = details.by_pair(found.coded.votes, found.coded.scale)
    assert [(p.second, p.observed) for p in pairs[1:]] == [("p2", None), ("p2", None)]
    assert pairs[1].coefficients["cohen_kappa"] == Coefficient(reason="no overlap")


def test_a_constant_offset_between_sparse_raters_separates_the_iccs():
    table = [[x, x + 2, None] if x % 2 else [None, x + 2, x] for x in [0, 1, 2, 3, 4] * 4]
    found = Measures(votes_of(table, NUMBERS), NUMBERS)
    assert found.one("icc_3_1").value == pytest.approx(1)
    assert 0.3 < found.one("icc_2_1").value < 0.7


@pytest.mark.parametrize("level", [Level.INTERVAL, Level.RATIO])
def test_thousands_of_distinct_values_take_little_memory(level):
    votes = crowd(np.random.default_rng(0), 2500, 2, (2, 2), shift=20)
    tracemalloc.start()
    found = Measures(votes, Scale(level)).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert found[ALPHA].value == pytest.approx(found["icc_1_1"].value, abs=0.01)


def test_the_shortcuts_for_huge_inputs_stay_close(monkeypatch):
    votes, scale = crowd(np.random.default_rng(0), 100, 30, (30, 30), shift=8), Scale(Level.RATIO)
    exact = Measures(votes, scale).all([ALPHA, "cohen_kappa_linear"])
    monkeypatch.setattr(cohen, "MOST_ROWS", 15_000)
    monkeypatch.setattr("dissent.coefficients.distances.MOST_EXACT_RATIOS", 1000)
    rough = Measures(votes, scale).all(exact)
    assert [each.value for each in rough.values()] == pytest.approx(
        [e.value for e in exact.values()], abs=0.005
    )
    assert "random 1 in 3" in rough["cohen_kappa_linear"].note


@pytest.mark.parametrize(
    ("people", "sizes", "level", "measure"),
    [
        (2, (2, 2), Level.ORDINAL, "cohen_kappa_quadratic"),
        (5, (3, 3), Level.NOMINAL, "fleiss_kappa"),
        (5, (2, 5), Level.NOMINAL, ALPHA),
        (4, (4, 4), Level.ORDINAL, ALPHA),
        (4, (4, 4), Level.INTERVAL, "icc_2_1"),
        (9, (4, 4), Level.INTERVAL, "icc_1_1"),
    ],
)
def test_advice_follows_the_design(people, sizes, level, measure):
    votes = crowd(np.random.default_rng(0), 30, people, sizes, 5)
    assert Measures(votes, Scale(level, FIVE.labels)).advice().measure == measure


def test_a_band_says_when_the_interval_spans_others():
    assert in_words(Coefficient(0.65, 0.61, 0.7)) == "good"
    assert in_words(Coefficient(0.65, 0.5, 0.8)) == "good, but the interval spans fair to excellent"
    assert in_words(Measures(Votes.from_rows([], 0), FIVE).one(ALPHA)) is None
