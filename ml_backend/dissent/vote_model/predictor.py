"""Predictions for texts that nobody has voted on yet."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from dissent.domain import Bools, Floats, Ints, Votes
from dissent.vote_model.model import VoteModel
from dissent.vote_model.panels import full_panels, without_votes
from dissent.vote_model.probabilities import VoteProbabilities

LEVELS = ("low", "medium", "high")
MEDIUM_FROM, HIGH_FROM = 0.10, 0.25
CONFIDENCE = 0.9
"""How sure a majority must be before a task needs no more votes."""
USUAL_PANEL = 5

_UNCORRECTED = np.array([0.0, 1.0, 0.0])
_CORRECTED_ON = 2000
"""So many tasks fix the correction's three weights well enough."""
_STIFFNESS = np.array([0.1, 1.0, 0.02])


def recommended_votes(disagreement: Floats, panel: int) -> Ints:
    """Return the fewest votes whose majority is the usual view with `CONFIDENCE`.

    Each vote is taken to dissent with the predicted disagreement.

    >>> recommended_votes(np.array([0.05, 0.15, 0.25, 0.4]), panel=9).tolist()
    [1, 3, 7, 9]
    """
    most = max(panel, USUAL_PANEL)
    recommended = np.full(len(disagreement), most)
    for votes in reversed(range(1, most, 2)):
        recommended[special.bdtr(votes // 2, votes, disagreement) >= CONFIDENCE] = votes
    return recommended


@dataclass(frozen=True)
class Predictions:
    """For each text, what a full panel is expected to do. See `Panels` for the two figures.

    Attributes:
        rate: The own output of a model that regresses on rates.
        guess: A first guess, where the model has no signal.
    """

    disagreement: Floats
    p_contested: Floats
    panel: int
    rate: Floats | None = None
    guess: Floats | None = None

    def levels(self) -> list[str]:
        """Return `low`, `medium` or `high` for each text."""
        bands = np.searchsorted([MEDIUM_FROM, HIGH_FROM], self.disagreement.round(4), side="right")
        return [LEVELS[band] for band in bands]

    def columns(self) -> dict[str, list[float] | list[str] | list[int]]:
        """Return the columns that users get."""
        return {
            "disagreement": self.disagreement.round(4).tolist(),
            "p_contested": self.p_contested.round(4).tolist(),
            "level": self.levels(),
            "recommended_votes": recommended_votes(self.disagreement, self.panel).tolist(),
            **({} if self.rate is None else {"rate": self.rate.round(4).tolist()}),
            **({} if self.guess is None else {"first_guess": self.guess.round(4).tolist()}),
        }


@dataclass(frozen=True)
class Predictor:
    """A vote model, and a last correction of its two forecasts for panels of one size.

    Attributes:
        stack: For each forecast, the logistic weights of a constant, the forecast's own log-odds
            and the text's disagreement signal.
    """

    model: VoteModel
    panel: int
    stack: Floats

    def predict(self, signals: Floats) -> Predictions:
        """Predict from `VoteModel.signals`."""
        distinct, task = np.unique(signals, axis=0, return_inverse=True)
        inputs = _stack_inputs(self.model, distinct, self.panel)
        corrected = special.expit(np.einsum("ftj,fj->ft", inputs, self.stack))[:, task]
        return Predictions(corrected[0], corrected[1], self.panel)


def _stack_inputs(model: VoteModel, signals: Floats, panel: int) -> Floats:
    panels = without_votes(model, signals, panel)
    odds = _logit(np.array([panels.disagreement, panels.p_contested]))
    return np.stack(np.broadcast_arrays(1.0, odds, signals[:, -1]), axis=-1)


def _logit(chance: Floats) -> Floats:
    odds: Floats = special.logit(np.clip(chance, 1e-3, 1 - 1e-3))
    return odds


def _outcomes(model: VoteModel, signals: Floats, panel: int, votes: Votes) -> Floats:
    """Return each task's full-panel figures, with the votes it never got filled in.

    Observed figures would be biased wherever contested tasks were given more votes.
    """
    probs = VoteProbabilities.of(model, votes.annotators, model.text_logits(signals))
    panels = full_panels(probs, votes, panel, only_disagreement=True)
    return np.array([panels.disagreement, panels.p_contested])


def fit_logistic(inputs: Floats, target: Floats, prior: Floats, stiffness: Floats) -> Floats:
    """Return the weights of a logistic regression, each pulled to its prior by its stiffness."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, moved = inputs @ weights, weights - prior
        value = float(np.sum(np.logaddexp(0, odds) - target * odds) + stiffness @ moved**2 / 2)
        return value, inputs.T @ (special.expit(odds) - target) + stiffness * moved

    found: Floats = optimize.minimize(loss, prior, jac=True, method="BFGS").x
    return found


def uncorrected_predictor(model: VoteModel, panel: int) -> Predictor:
    """Return the predictor that gives a model's forecasts as they are."""
    return Predictor(model, panel, np.array([_UNCORRECTED, _UNCORRECTED]))


def constant_predictor(plain: VoteModel, votes: Votes, panel: int) -> Predictor:
    """Return the predictor that gives every text the training mean."""
    means = _outcomes(plain, plain.signals(votes.n_tasks), panel, votes).mean(axis=1)
    return Predictor(plain, panel, np.outer(_logit(means), [1.0, 0.0, 0.0]))


def corrected_predictor(
    model: VoteModel, signals: Floats, votes: Votes, panel: int, fresh: Bools
) -> Predictor:
    """Fit the correction to what `fit_with_text` returned, on the `fresh` tasks."""
    lot = np.random.default_rng(0).permutation(np.flatnonzero(fresh))[:_CORRECTED_ON]
    used = np.isin(np.arange(len(fresh)), lot)
    inputs = _stack_inputs(model, signals[used], panel)
    pairs = zip(inputs, _outcomes(model, signals[used], panel, votes.of_tasks(used)), strict=True)
    stack = [fit_logistic(inputs, target, _UNCORRECTED, _STIFFNESS) for inputs, target in pairs]
    return Predictor(model, panel, np.array(stack))


def usual_panel(votes: Votes) -> int:
    """Return the median number of votes among tasks that have more than one."""
    sizes = votes.per_task()
    return int(np.ceil(np.median(sizes[sizes > 1]))) if (sizes > 1).any() else USUAL_PANEL
