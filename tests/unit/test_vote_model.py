import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn.linear_model import Ridge

from dissent.domain.content import held_out, text_key, text_keys
from dissent.domain.scale import Classes
from dissent.domain.votes import Votes, disagreement
from dissent.vote_model import fitting, ridge
from dissent.vote_model.model import USUAL_GUESS_RATE
from dissent.vote_model.panels import full_panels
from dissent.vote_model.predictor import Predictions, constant_predictor, corrected_predictor
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.scores import Sample, is_lower, log_losses
from tests.support.simulated import simulate

BINARY = Classes((0.5,), ordered=False)
seeds = st.integers(0, 10_000)


def forecast(model, text_logits, size, votes=None):
    votes = votes or Votes.from_rows([], len(text_logits))
    return full_panels(VoteProbabilities.of(model, votes.annotators, text_logits), votes, size)


def classes_of(size, ordered=False):
    return Classes(tuple(np.arange(size - 1) + 0.5), ordered)


@given(seeds, st.integers(2, 5), st.booleans())
def test_the_likelihood_equals_its_plain_definition(seed, size, ordered):
    rng = np.random.default_rng(seed)
    votes, _, _ = simulate(tasks=4, panel=3, classes=size, seed=seed)
    effects = rng.normal(size=(len(votes.annotators), size))
    guess_rates, habits = rng.random(len(effects)), rng.dirichlet(np.ones(size), len(effects))
    model = fitting.untrained(classes_of(size, ordered))
    model = replace(
        model, annotators=votes.annotators, effects=effects, guess_rates=guess_rates, habits=habits
    )
    model, text_logits = replace(model, activity=guess_rates), rng.normal(size=(4, size))
    likelihood = np.ones((4, len(model.task_effects)))
    for task, person, value in zip(votes.task, votes.annotator, votes.value, strict=True):
        chances = special.softmax(text_logits[task] + effects[person] + model.task_effects, axis=1)
        chances += guess_rates[person] * (habits[person] - chances)
        likelihood[task] *= chances[:, int(value)]
    probs = VoteProbabilities.of(model, votes.annotators, text_logits)
    [evidence], chosen = probs.weigh(votes), votes.value.astype(int)
    assert evidence.log_likelihood == pytest.approx(np.log(likelihood.mean(axis=1)), abs=1e-4)
    each = probs.vote(votes.task, votes.annotator).of_all()[np.arange(len(votes)), :, chosen]
    assert each.reshape(4, 3, -1).prod(axis=1) == pytest.approx(likelihood, abs=1e-5)


@pytest.mark.parametrize(("size", "ordered"), [(2, False), (3, False), (5, True)])
def test_the_gradient_matches_finite_differences(size, ordered):
    votes, embeddings, _ = simulate(tasks=30, classes=size)
    posterior = fitting._Posterior(votes, classes_of(size, ordered), embeddings[:, :7] / 20)
    layout, rng = posterior._step_sizes(), np.random.default_rng(0)
    point = rng.normal(size=layout.flat().size) / 4
    gradient = layout.like(posterior.loss(layout.like(point))[1])
    for name, part in vars(gradient).items():
        step = layout.like(np.zeros_like(point))
        setattr(step, name, 0.005 * part / np.linalg.norm(part))
        ahead, behind = (posterior.loss(layout.like(point + s * step.flat()))[0] for s in (1, -1))
        assert (ahead - behind) / 0.01 == pytest.approx(np.linalg.norm(part), rel=0.02), name


@pytest.mark.parametrize("width", [4, 60])
def test_left_out_predictions_equal_refitting_without_the_row(monkeypatch, width):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([2.0]))
    rng = np.random.default_rng(0)
    x, y, weight = rng.normal(size=(25, width)), rng.normal(size=(25, 1)), rng.uniform(0.5, 2, 25)
    fit = ridge.fit_ridge(x, y, weight)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), y - np.average(y[:, 0], weights=weight)
    for row in range(25):
        rest = np.arange(25) != row
        peer = Ridge(2.0 * width, fit_intercept=False)
        peer.fit(x[rest], y[rest], (weight / weight.mean())[rest])
        assert fit.left_out[row, 0] == pytest.approx(peer.predict(x[[row]]).item(), abs=1e-3)


@given(seeds, st.integers(2, 3), st.integers(0, 4))
def test_simulated_panels_match_exact_enumeration(seed, size, cast):
    rng, model = np.random.default_rng(seed), fitting.untrained(classes_of(size))
    text_logits, seen = rng.normal(size=(1, size)), rng.integers(size, size=cast)
    chances = special.softmax(text_logits + model.task_effects, axis=1)
    chances += USUAL_GUESS_RATE * (1 / size - chances)
    panels = np.array([(*seen, *rest) for rest in itertools.product(range(size), repeat=5 - cast)])
    weight = chances[:, panels].prod(axis=2).mean(axis=0)
    split = disagreement(np.array([np.bincount(panel, minlength=size) for panel in panels]))
    votes = Votes.from_rows([(0, f"p{i}", float(v)) for i, v in enumerate(seen)], 1)
    found = forecast(model, text_logits, 5, votes)
    assert found.disagreement[0] == pytest.approx(np.average(split, weights=weight), abs=0.02)
    assert found.p_contested[0] == pytest.approx(np.average(split > 0, weights=weight), abs=0.05)


def test_a_forecast_does_not_depend_on_the_other_tasks():
    model, text_logits = fitting.untrained(BINARY), np.random.default_rng(0).normal(size=(1500, 2))
    together = forecast(model, text_logits, 5).disagreement
    assert forecast(model, text_logits[[1234]], 5).disagreement[0] == pytest.approx(together[1234])


def test_a_full_panel_gets_its_observed_figures():
    rows = [(0, f"p{i}", float(i < 2)) for i in range(5)] + [(1, f"p{i}", 1.0) for i in range(3)]
    panels = forecast(fitting.untrained(BINARY), np.zeros((2, 2)), 5, Votes.from_rows(rows, 2))
    assert panels.disagreement[0] == pytest.approx(0.4)


def test_annotator_effects_are_recovered():
    leniency = np.linspace(-1.5, 1.5, 8)
    model = fitting.fit_without_text(simulate(tasks=800, leniency=leniency)[0], BINARY)
    found = model.effects[:, 1] - model.effects[:, 0]
    assert found - found.mean() == pytest.approx(leniency, abs=0.35)


def test_tasks_with_one_vote_teach_the_model():
    votes, embeddings, keys = simulate(panel=1, signal=2.5)
    plain = fitting.fit_without_text(votes, BINARY)
    fitted = fitting.fit_with_text(votes, embeddings, keys, plain)
    predictor = corrected_predictor(*fitted, votes, 5, keys >= 0)
    probes = np.zeros((3, 12))
    probes[:, 0] = -2, 0, 2
    left, middle, right = predictor.predict(predictor.model.signals(3, probes)).disagreement
    assert middle > 2 * max(left, right)


def test_the_mean_stays_unbiased_when_only_split_tasks_get_more_votes():
    votes, _, _ = simulate(tasks=3000)
    truth = disagreement(votes.counts(BINARY)).mean()
    value = votes.value.reshape(-1, 5)
    bought = ((np.arange(5) < 2) | (value[:, [0]] != value[:, [1]])).ravel()
    columns = (votes.task[bought], votes.annotator[bought], votes.value[bought])
    adaptive = Votes(*columns, votes.annotators, votes.n_tasks)
    plain = fitting.fit_without_text(adaptive, BINARY)
    predicted = constant_predictor(plain, adaptive, 5).predict(plain.signals(1)).disagreement[0]
    assert abs(disagreement(adaptive.counts(BINARY)).mean() - truth) > 0.04
    assert predicted == pytest.approx(truth, abs=0.015)


@pytest.mark.parametrize(("signal", "expected"), [(0.0, [0]), (2.0, [11, 12])])
def test_the_text_wins_only_when_it_says_something(signal, expected):
    wins = 0
    for seed in range(12):
        votes, embeddings, keys = simulate(signal=signal, seed=seed)
        whole = Sample(votes, keys, embeddings)
        seen, unseen = whole.of_tasks(~held_out(keys)), whole.of_tasks(held_out(keys))
        plain = fitting.fit_without_text(seen.votes, BINARY)
        model, _ = fitting.fit_with_text(seen.votes, seen.embeddings, seen.keys, plain)
        wins += is_lower(log_losses(model, unseen), log_losses(plain, unseen))
    assert wins in expected


def test_harder_tasks_get_a_higher_level_and_more_votes():
    predicted = Predictions(np.array([0.02, 0.15, 0.4]), np.zeros(3), panel=5)
    assert predicted.levels() == ["low", "medium", "high"]
    assert predicted.columns()["recommended_votes"] == [1, 3, 5]


def test_the_held_out_texts_never_change():
    assert (
        text_key(("Hello  World",)) == text_key((" hello world\n",)) != text_key(("hello", "world"))
    )
    keys = text_keys([(f"text {n}",) for n in range(20)])
    assert np.flatnonzero(held_out(keys)).tolist() == [13, 14]
