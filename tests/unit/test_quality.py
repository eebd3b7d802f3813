from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dissent.choices import Level
from dissent.domain import Corpus
from dissent.domain.scale import Scale
from dissent.files.dataset import read_dataset
from dissent.files.formats import from_frame
from dissent.files.options import Need, ReadOptions
from dissent.reports.annotators import annotator_lines, qualities
from dissent.reports.source import Source
from tests.support.simulated import crowd, votes_of

FIVE = Scale(Level.ORDINAL, tuple("01234"))


def assess(votes, scale):
    corpus = Corpus(list(map(str, range(votes.n_tasks))), (), [()] * votes.n_tasks, votes, scale)
    return sorted(qualities(Source(corpus, None, None, dict)), key=lambda each: each.annotator)


def warnings(votes, scale=FIVE):
    return {q.annotator: list(q.warnings) for q in assess(votes, scale) if q.warnings}


@pytest.fixture
def votes():
    return crowd(np.random.default_rng(0), 300, 8, (4, 6), 5)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("tasks", [1120, 300])
def test_on_hs_brexit_the_planted_voters_are_found_and_no_real_one(shared, seed, tasks):
    rng, real = np.random.default_rng(seed), pd.read_csv(shared / "data/hs-brexit/votes.csv")
    ids = rng.permutation(real.task_id.unique())[:tasks]
    planted = {
        "coin": rng.integers(2, size=tasks),
        "mimic": rng.random(tasks) < 0.13,
        "zeros": 0,
        "ones": 1,
    }
    frames = [
        pd.DataFrame({"task_id": ids, "annotator": name, "label": label * 1})
        for name, label in planted.items()
    ]
    corpus = read_dataset(
        from_frame(pd.concat([real, *frames])), ReadOptions(), Need.DETAILS
    ).corpus
    expected = {
        "coin": ["random"],
        "mimic": ["random"],
        "zeros": ["constant"],
        "ones": ["constant"],
    }
    assert warnings(corpus.votes, corpus.scale) == expected


def test_a_contrarian_and_a_minority_with_its_own_view_are_not_careless(votes):
    own_view = np.random.default_rng(1).integers(5, size=votes.n_tasks)[votes.task]
    value = np.select(
        [votes.annotator == 0, votes.annotator <= 2], [4 - votes.value, own_view], votes.value
    )
    assert warnings(replace(votes, value=value)) == {}


def test_leniency_is_found_with_its_interval():
    votes = crowd(np.random.default_rng(0), 2000, 2, (2, 2))
    strict, lenient = assess(votes, Scale(Level.INTERVAL))
    assert lenient.leniency.low < 0.8 < lenient.leniency.high
    assert strict.leniency.value == pytest.approx(-lenient.leniency.value)


def test_drift_is_a_change_in_the_person_and_not_in_the_tasks(votes):
    timed, late = replace(votes, cast_at=votes.task.astype(float)), votes.task > 150
    noise = np.random.default_rng(1).integers(5, size=len(votes))
    harder = np.where(late & (votes.task % 2 == 0), noise, votes.value)
    assert warnings(replace(timed, value=harder)) == {}
    stricter = np.where(late & (votes.annotator == 3), np.maximum(votes.value - 1, 0), votes.value)
    assert warnings(replace(timed, value=stricter)) == {"p3": ["drift"]}
    imported = replace(votes, value=stricter, cast_at=votes.task / 1000)
    assert {quality.drift.value for quality in assess(imported, FIVE)} == {None}


def test_pace_and_pay(votes):
    seconds = np.select(
        [votes.annotator == 0, votes.annotator == 1, votes.annotator == 2], [0.5, 2, np.nan], 30.0
    )
    timed = replace(votes, seconds=seconds)
    assert warnings(timed) == {"p0": ["fast"], "p1": ["fast"]}
    assert [q.hourly_pay(0.1) for q in assess(timed, FIVE)][1:4] == [180, None, 12]


def test_accuracy_counts_others_votes_on_tasks_with_one_ground_truth():
    votes = votes_of([[1, 1, 2], [3, 3, 3], [0, 4, 4]], FIVE)
    found = assess(replace(votes, truth=(votes.annotator == 0) | (votes.task == 2)), FIVE)
    assert [(q.accuracy.value, q.gold_tasks) for q in found] == [(None, 0), (1, 2), (0.5, 2)]


def test_too_few_votes_are_no_all_clear(votes):
    rng = np.random.default_rng(0)
    few = (votes.annotator > 1) | (votes.task < 42)
    guessed = np.where(votes.annotator == 0, rng.integers(5, size=len(votes)), votes.value)
    found = {q.annotator: q for q in assess(replace(votes, value=guessed).where(few), FIVE)}
    assert found["p0"].shared_votes >= 20
    assert found["p0"].judged == bool(found["p0"].warnings)
    assert all(found[f"p{person}"].judged for person in range(2, 8))
    lines = "\n".join(annotator_lines(assess(votes.where(votes.task < 20), FIVE), None))
    assert "8 of 8 have too few votes" in lines
    assert "No warnings so far." in lines


def test_no_interval_leaves_what_is_possible():
    scale = Scale(Level.NOMINAL, ("a", "b"))
    for quality in assess(votes_of([["a", "b"], ["a", "b"], ["b", "a"]], scale), scale):
        assert -1 <= quality.leniency.low < quality.leniency.high <= 1
