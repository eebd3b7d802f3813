"""Other models' pre-labels. All votes and pre-labels here are simulated."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dissent
from dissent.choices import Goal, Level
from dissent.coefficients.alternative import alternative_test
from dissent.domain import Scale, Votes
from dissent.domain.prelabels import PreLabels
from dissent.errors import DissentError
from dissent.vote_model.consensus import merge
from dissent.vote_model.project_model import from_votes_alone
from tests.support.programs import run_here
from tests.support.simulated import corpus_of, crowd

TASKS = 900


@given(st.integers(0, 10**6), st.booleans())
def test_the_alternative_annotator_test_equals_one_written_out_plainly(seed, ordered):
    rng = np.random.default_rng(seed)
    votes, answers = crowd(rng, 90, 4, (1, 4), labels=4), rng.integers(4, size=90).astype(float)
    answers = np.where(
        rng.random(90) < 0.7, votes.value[np.searchsorted(votes.task, range(90))], answers
    )
    answers[:5] = np.nan

    def score(answer, others):
        return -np.sqrt(np.mean((others - answer) ** 2)) if ordered else np.mean(others == answer)

    chances, advantages = [], []
    for person in range(4):
        pairs = []
        for task, own in zip(
            *(x[votes.annotator == person] for x in (votes.task, votes.value)), strict=True
        ):
            others = votes.value[(votes.task == task) & (votes.annotator != person)]
            if len(others) and not np.isnan(answers[task]):
                pairs.append((score(answers[task], others), score(own, others)))
        model, human = np.round(pairs, 9).T
        behind = 1.0 * (human >= model) - (model >= human)
        chances.append(stats.ttest_1samp(behind, 0.1, alternative="less").pvalue)
        advantages.append(np.mean(model >= human))
    limits = np.arange(1, 5) / 4 * 0.05 / sum(1 / np.arange(1, 5))
    won = max(np.flatnonzero(np.sort(chances) <= limits) + 1, default=0)
    found = alternative_test(votes, answers, ordered=ordered)
    assert (found.winning_rate, found.advantage_probability) == pytest.approx(
        (won / 4, np.mean(advantages))
    )


def project(*accuracies, copies=1, prefilled=False):
    """Return one vote a task, three for a tenth, with some models' pre-labels. And the truth."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=TASKS)

    def answers(accuracy):
        return np.where(rng.random(TASKS) < accuracy, truth, rng.integers(3, size=TASKS)).astype(
            float
        )

    people = [answers(0.55) for _ in range(6)]
    cast = [
        (t, f"p{(t + n) % 6}", people[(t + n) % 6][t])
        for t in range(TASKS)
        for n in range(1 + 2 * (t % 10 == 0))
    ]
    models = [each for accuracy in accuracies for each in [answers(accuracy)] * copies]
    said = Votes.from_rows(
        [(t, f"m{m}", x) for m, each in enumerate(models) for t, x in enumerate(each)], TASKS
    )
    corpus = replace(
        corpus_of(Votes.from_rows(cast, TASKS)), scale=Scale(Level.NOMINAL, tuple("012"))
    )
    return replace(corpus, prelabels=PreLabels(said, np.full(TASKS, prefilled))), truth


def outcome(*accuracies, **how):
    corpus, truth = project(*accuracies, **how)
    found = merge(corpus, from_votes_alone(corpus), Goal.CONSENSUS, 5)
    return np.mean(found.chosen == truth), found.confidence.mean()


def test_prelabels_count_as_far_as_votes_bear_them_out():
    alone = outcome()[0]
    assert outcome(0.85, 0.85)[0] > alone + 0.1
    assert outcome(0.0, 0.0, 0.0)[0] == pytest.approx(alone, abs=0.01)


def test_models_that_err_together_count_as_one():
    assert outcome(0.7, copies=5) == pytest.approx(outcome(0.7), abs=0.01)


def test_no_trust_is_learnt_from_people_who_saw_them():
    assert outcome(0.85, 0.85, prefilled=True) == outcome()


@pytest.fixture
def folder(tmp_path):
    corpus, _ = project(0.85)
    for name, head, votes in (
        ("votes", "annotator", corpus.votes),
        ("model_votes", "Model", corpus.prelabels.labels),
    ):
        rows = (
            f"{t};{votes.annotators[a]};{'abc'[int(v)]}\r\n"
            for t, a, v in zip(votes.task, votes.annotator, votes.value, strict=True)
        )
        (tmp_path / f"{name}.csv").write_text(
            f"Task ID;{head};label\r\n{''.join(rows)}", "utf-8-sig"
        )
    return tmp_path


def test_they_are_never_votes_and_are_called_model_labelled(folder, home):
    with_them, without = (dissent.agreement(folder, prelabels=x) for x in (True, False))
    assert (with_them.coefficients, with_them.votes) == (without.coefficients, without.votes)
    run_here("export", folder, "--out", folder / "votes-out.csv", "--table", "votes")
    assert "m0" not in (folder / "votes-out.csv").read_text()
    run_here("report", folder, "--out", folder / "report.html")
    assert "These pre-labels are model-labelled" in (folder / "report.html").read_text()


def test_a_models_odd_answers_are_counted_and_left_out(folder, home):
    with (folder / "model_votes.csv").open("a") as file:
        file.write("0;m1;I cannot say\n1;m1; A \n1;m1;B\n99999;m1;a\n2;m1;\n")
    [notice] = [each for each in dissent.agreement(folder).notices if "pre-labels" in each]
    assert "1 on tasks that the data set lacks, 2 blank or off the scale, 1 replaced" in notice
    models = json.loads(run_here("prelabels", folder, "--json"))["models"]
    assert (models["m1"]["tasks"], models["m1"]["winning_rate"]) == (1, None)
    assert models["m0"]["agreement"] == pytest.approx(0.9 * 0.7 + 0.1 * 0.15, abs=0.03)
    (folder / "model_votes.csv").write_text("task_id,label\n1,a\n")
    with pytest.raises(DissentError, match=r"model_votes.csv.*task_id, model and label"):
        run_here("prelabels", folder)
    (folder / "model_votes.csv").unlink()
    with pytest.raises(DissentError, match="no pre-labels in"):
        run_here("prelabels", folder)
