"""Predicting from the content how far two people's structured answers will lie apart."""

from dataclasses import replace

import numpy as np
from scipy import special

from dissent.domain import Classes, Floats, Ints
from dissent.vote_model.fitting import untrained
from dissent.vote_model.model import TextHead, expand
from dissent.vote_model.predictor import Predictor, fit_logistic
from dissent.vote_model.ridge import fit_ridge

_STIFFNESS = np.array([0.01, 0.02])


def fit_distances(
    classes: Classes, panel: int, distances: Floats, keys: Ints, embeddings: Floats | None
) -> tuple[Predictor, Floats]:
    """Return a predictor of tasks' distances, and their leave-one-out signals.

    A ridge regression gives the signal for disagreement, and the predictor's last correction turns
    that alone into its two forecasts. Without embeddings, every task gets the mean.
    """
    model = untrained(classes)
    signals = model.signals(len(keys))
    if embeddings is not None:
        _, first, text = np.unique(keys, return_index=True, return_inverse=True)
        tasks = np.bincount(text).astype(float)
        ridge = fit_ridge(embeddings[first], (np.bincount(text, distances) / tasks)[:, None], tasks)
        last = np.eye(signals.shape[1])[-1]
        signals = ridge.left_out[text] * last
        limits = np.array([signals.min(axis=0), signals.max(axis=0)])
        loadings = np.zeros((expand(signals).shape[1], len(classes)))
        model = replace(
            model, head=TextHead(ridge.weights * last, ridge.offset * last, limits, loadings)
        )
    inputs, stack = np.column_stack([np.ones(len(keys)), signals[:, -1]]), []
    for target in (distances, 1.0 * (distances > 0)):
        mean = (target.sum() + 0.3) / (len(target) + 1)
        prior = np.array([special.logit(mean), 1 / (mean * (1 - mean))])
        level, slope = fit_logistic(inputs, target, prior, _STIFFNESS)
        stack.append([level, 0.0, max(slope, 0.0)])
    return Predictor(model, panel, np.array(stack)), signals
