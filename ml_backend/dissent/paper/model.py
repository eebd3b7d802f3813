"""A model that regresses on the rate of disagreement, and knows nothing of single votes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy import special

from dissent.annotators.population import Population, Shares
from dissent.annotators.profiles import Profile
from dissent.choices import Grouping, Inputs, Recipe, Setup
from dissent.domain import Content, Encoding, Estimate, Floats, Ints
from dissent.paper.examples import network_input
from dissent.text import Row, count
from dissent.training.model_folder import write_folder
from dissent.training.predictors import Reader
from dissent.vote_model.predictor import USUAL_PANEL, Predictions, fit_logistic
from dissent.vote_model.simulation import Simulation
from dissent.vote_model.trained import NO_SIGNAL

ASSUMED_LARGEST = 0.5
"""The disagreement that a rate of 1 is taken for, where a table of rates does not say."""
STAND_INS = 4
"""A model that reads profiles predicts a bare text for this many panels drawn from its pool."""
FOLDS = 10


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
        cut = f"cuts the constant's error by {self.gain.describe('z.1%')}"
        worse = (self.gain.value or 0) < 0
        figure = "on held-out rows, it " + ("does not cut the constant's error" if worse else cut)
        if self.setup.split_by_vote:
            return f"{figure}; but it has seen those texts, so this says nothing of new ones"
        if (self.gain.high or 0) < 0:
            return f"{NO_SIGNAL}: on held-out rows, it does worse than the constant"
        return figure if self.signal else f"{NO_SIGNAL}: {figure}, too little to rule out luck"

    def describe(self) -> list[Row]:
        """Return what the model was trained on, and how far to trust it."""
        inputs = self.setup.inputs.replace("both", "text and profiles")
        trained = f"{count(self.rows, 'row')}, for the {self.setup.target} rate, from {inputs}"
        return [("Trained on", trained), ("Model", self.verdict())]


@dataclass(frozen=True)
class RateModel:
    """A regression, and what its output meant on unseen rows. See `DisagreementModel`.

    Attributes:
        calibration: Logistic intercepts and slopes: for the rate, and for being contested.
        ridge: For the `fast` recipe, an intercept and then a weight for each feature.
    """

    card: RateCard
    calibration: Floats
    ridge: Floats

    @classmethod
    def read(cls, described: dict[str, Any], arrays: dict[str, Any]) -> RateModel:
        """Build it from what `save` wrote."""
        card = TypeAdapter(RateCard).validate_python(described)
        return cls(card, arrays["calibration"], arrays["ridge"])

    def save(self, folder: Path) -> None:
        arrays = {"calibration": self.calibration, "ridge": self.ridge}
        write_folder(folder, {"predicts": "rates", **asdict(self.card)}, arrays)

    @property
    def attributes(self) -> list[str]:
        setup = self.card.setup
        return [] if setup.inputs is Inputs.TEXT else sorted(setup.attributes or self.card.pool)

    def describe(self) -> list[Row]:
        return self.card.describe()

    def caveats(self) -> list[str]:
        assumed = (
            "A table of rates does not say what a rate of 1 stands for, so it is taken for a "
            f"disagreement of {ASSUMED_LARGEST}. The column `rate` is uncalibrated, on the table's "
            "own scale."
        )
        return [assumed] if self.card.largest is None else []

    def predict(self, tasks: Sequence[Content], reader: Reader) -> Predictions:
        rng, pool = np.random.default_rng(0), self.card.pool

        def someone() -> Profile:
            shares = {name: np.array(list(pool[name].values())) for name in pool}
            return {n: list(pool[n])[rng.choice(len(s), p=s / s.sum())] for n, s in shares.items()}

        drawn = ([someone() for _ in range(self._seats)] for _ in range(STAND_INS))
        panels = list(drawn) if self.attributes else [[]]
        said = self.regress([task for task in tasks for _ in panels], panels * len(tasks), reader)
        return self.predictions(said.reshape(len(tasks), -1).mean(axis=1))

    def simulate(self, tasks: Sequence[Content], people: Population, reader: Reader) -> Simulation:
        panels = [[person] * self._seats for person in people.people]
        said = self.regress([task for task in tasks for _ in panels], panels * len(tasks), reader)
        each = self.predictions(said).disagreement.reshape(len(tasks), -1)
        return Simulation.of(each, people.weights)

    @property
    def _seats(self) -> int:
        return self.card.panel or 1 if self.card.setup.grouping is Grouping.GROUP else 1

    def regress(
        self, tasks: Sequence[Content], panels: Sequence[Sequence[Profile]], reader: Reader
    ) -> Floats:
        """Return the regression's own output for each text and panel."""
        if self.card.recipe is not Recipe.PAPER:
            if not self.card.signal:
                return np.full(len(tasks), self.ridge[0])
            parts = [part @ self.ridge[1:] for part in reader.embedded(tasks)]
            return np.concatenate(parts) + float(self.ridge[0])
        from dissent.paper.network import load_regression

        inputs = [network_input(*row, self.card.setup) for row in zip(tasks, panels, strict=True)]
        network, distinct = load_regression(self.card.encoding.name), list(dict.fromkeys(inputs))
        said: dict[Content, float] = {}
        for start in range(0, len(distinct), 256):
            part = distinct[start : start + 256]
            said.update(zip(part, network.predict(part).tolist(), strict=True))
            reader.progress("Running the network", len(said), len(distinct))
        return np.array([said[row] for row in inputs])

    def predictions(self, said: Floats) -> Predictions:
        """Turn the regression's output into calibrated predictions."""
        rate, contested = _calibrated(self.calibration, said)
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


def calibrated_out_of_fold(said: Floats, targets: Floats, keys: Ints) -> Floats:
    """Return each output as a guess at its target, calibrated on the rows of other texts."""
    fold, found = np.unique(keys, return_inverse=True)[1] % FOLDS, np.empty(len(said))
    for own in fold == np.unique(fold)[:, None]:
        found[own] = _calibrated(calibrate(said[~own], targets[~own]), said[own])[0]
    return found


def _calibrated(calibration: Floats, said: Floats) -> Floats:
    found: Floats = special.expit(calibration[:, :1] + calibration[:, 1:] * said)
    return found
