"""Weighted ridge regression with exact leave-one-out predictions."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from dissent.domain import Floats

PENALTIES = np.geomspace(0.1, 3000, 19)
"""Candidate penalties, per feature, for standardised features."""


@dataclass(frozen=True)
class Ridge:
    """A fit: `features @ weights + offset` predicts each target's distance from its mean.

    Attributes:
        left_out: Each row's prediction by a fit that did not see that row.
    """

    weights: Floats
    offset: Floats
    left_out: Floats


def _axes(rows: Floats) -> tuple[Floats, Floats]:
    """Return the rows' principal axes, after their sums of squares. The shorter side is solved."""
    if len(rows) >= rows.shape[1]:
        squares, axes = linalg.eigh(rows.T @ rows, driver="evd")
        return squares, axes
    squares, mixes = linalg.eigh(rows @ rows.T, driver="evd")
    real = squares > max(1e-6 * squares[-1], 1e-6)
    return squares[real], rows.T @ (mixes[:, real] / np.sqrt(squares[real]))


def fit_beyond(known: Floats, features: Floats, targets: Floats, weight: Floats) -> Ridge:
    """Return `fit_ridge` with its weights shrunk towards `known` ones, and not towards 0."""
    if not known.any():
        return fit_ridge(features, targets, weight)
    said = features.astype(np.float32) @ known.astype(np.float32)
    mean = said.mean(axis=0)
    rest = fit_ridge(features, targets - said, weight)
    return Ridge(known + rest.weights, rest.offset - mean, rest.left_out + said - mean)


def fit_ridge(features: Floats, targets: Floats, weight: Floats) -> Ridge:
    """Fit every target column with the penalty that predicts left-out rows best.

    Rows of weight 0 are not fitted on, and get an ordinary prediction as their `left_out`.
    """
    n_features, n_targets = features.shape[1], targets.shape[1]
    if not weight.any():
        return Ridge(np.zeros((n_features, n_targets)), np.zeros(n_targets), np.zeros_like(targets))
    weight = weight / weight[weight > 0].mean()
    x = features.astype(np.float32)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-4
    x -= mean
    x /= spread
    y = targets - np.average(targets, axis=0, weights=weight)
    fitted_on = weight > 0
    eigenvalues, basis = _axes(x[fitted_on] * np.sqrt(weight[fitted_on, None], dtype=np.float32))
    rotated = x @ basis
    del x
    moments = rotated.T @ (y * weight[:, None]).astype(np.float32)
    inverse = 1 / (np.maximum(eigenvalues, 0)[:, None] + PENALTIES * n_features)
    leverage = weight[:, None] * (np.square(rotated) @ inverse.astype(np.float32))

    coefficients, left_out = np.empty((len(inverse), n_targets)), np.empty_like(y)
    for column in range(n_targets):
        candidates = inverse * moments[:, [column]]
        truth = y[:, [column]]
        fitted = rotated @ candidates.astype(np.float32)
        unseen = (fitted - leverage * truth) / np.maximum(1 - leverage, 1e-6)
        best = int(np.argmin(weight @ np.square(unseen - truth)))
        coefficients[:, column], left_out[:, column] = candidates[:, best], unseen[:, best]
    weights = basis @ coefficients / spread[:, None]
    return Ridge(weights, -mean @ weights, left_out)
