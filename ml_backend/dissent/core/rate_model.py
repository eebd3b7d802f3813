"""A model that regresses on the rate of disagreement, and knows nothing of single votes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from dissent.core.arrays import Floats
from dissent.core.encoding import Encoding
from dissent.core.estimate import Estimate
from dissent.core.population import Shares
from dissent.core.predictor import USUAL_PANEL, Predictions, fit_logistic
from dissent.core.recipe import Recipe, Setup
from dissent.core.trained import NO_SIGNAL

ASSUMED_LARGEST = 0.5
"""The disagreement that a rate of 1 is taken for, where a table of rates does not say."""


@dataclass(frozen=True)
class RateCard:
    """What such a model was fitted on, and with what result.

    Attributes:
        encoding: For the `paper` recipe, its name is the folder of the trained network.
        panel: The usual number of votes, if known.
        largest: The disagreement that a rate of 1 stands for, if known.
        gain: How much it cuts the constant's squared error on held-out rows.
        pool: The sizes of the groups that it was trained with.
    """

    recipe: Recipe
    encoding: Encoding
    fields: tuple[str, ...]
    setup: Setup
    rows: int
    panel: int | None
    largest: float | None
    signal: bool
    gain: Estimate
    pool: Shares

    def verdict(self) -> str:
        """Say how far to trust the model."""
        figure = f"on held-out rows, it cuts the constant's error by {self.gain.describe('.1%')}"
        if self.setup.split_by_vote:
            return f"{figure}; but it has seen those texts, so this says nothing of new ones"
        if (self.gain.high or 0) < 0:
            return f"{NO_SIGNAL}: on held-out rows, it does worse than the constant"
        return figure if self.signal else f"{NO_SIGNAL}: {figure}, too little to rule out luck"


@dataclass(frozen=True)
class RateModel:
    """A regression, and what its output meant on rows that it was not fitted on.

    Attributes:
        calibration: Logistic intercepts and slopes: for the rate, and for being contested.
        ridge: For the `fast` recipe, an intercept and then a weight for each feature.
    """

    card: RateCard
    calibration: Floats
    ridge: Floats

    def predictions(self, said: Floats) -> Predictions:
        """Turn the regression's output into calibrated predictions."""
        rate, contested = special.expit(self.calibration[:, :1] + self.calibration[:, 1:] * said)
        largest = self.card.largest or ASSUMED_LARGEST
        return Predictions(largest * rate, contested, self.card.panel or USUAL_PANEL, said)


def calibrate(said: Floats, rates: Floats) -> Floats:
    """Return `RateModel.calibration` from outputs on unseen rows, and those rows' rates."""
    spread = max(float(said.std()), 1e-6)
    inputs = np.column_stack([np.ones(len(said)), (said - said.mean()) / spread])
    stiffness = np.array([0.01, 0.1])

    def fitted(target: Floats) -> list[float]:
        level, slope = fit_logistic(inputs, target, np.zeros(2), stiffness)
        return [level - slope * said.mean() / spread, slope / spread]

    return np.array([fitted(rates), fitted((rates > 0).astype(float))])
