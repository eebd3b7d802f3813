"""The peer: cleanlab's ActiveLab, with a logistic regression on Dissent's own embeddings."""

import io
import warnings
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_active_learning_scores, get_label_quality_multiannotator
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from dissent.replay.recorded import Outcome
from dissent.replay.scoring import Result

ROUNDS, COMPONENTS, PENALTIES = 10, 256, (3e-4, 1e-3, 3e-3, 1e-2, 3e-2)


def features_of(embeddings: np.ndarray) -> np.ndarray:
    """Return the standardised embeddings' main directions, which fit several times faster."""
    return PCA(min(COMPONENTS, len(embeddings) - 1), random_state=0).fit_transform(
        scale(embeddings)
    )


def _chances(
    features: np.ndarray | None, labels: np.ndarray, size: int, penalty: float
) -> np.ndarray:
    """Return each task's chances from a classifier that did not see it, or the labels' shares."""
    found = np.tile(
        (np.bincount(labels, minlength=size) + 1) / (len(labels) + size), (len(labels), 1)
    )
    if features is not None:
        for seen, unseen in KFold(5, shuffle=True, random_state=0).split(features):
            fitted = LogisticRegression(C=penalty).fit(features[seen], labels[seen])
            found[unseen] *= 0.001
            found[np.ix_(unseen, fitted.classes_)] += 0.999 * fitted.predict_proba(features[unseen])
    return found


def active_lab(outcome: Outcome, features: np.ndarray | None) -> Result:
    """Buy as many votes as a replay did, of the same ones in the same order, from a cold start."""
    sizes, classes = outcome.judge.panel.sum(axis=1), outcome.first.model.classes
    cast, total, size = np.ones(len(sizes), dtype=int), len(outcome.first.bought), len(classes)
    labels = outcome.rules.fixed(1).chosen
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        losses = [
            log_loss(labels, _chances(features, labels, size, c), labels=range(size))
            for c in PENALTIES
        ]
        while True:
            known = outcome.rules.bought(cast)
            cells = np.full((len(cast), len(known.annotators)), np.nan)
            cells[known.task, known.annotator] = classes.of(known.value)
            table = pd.DataFrame(cells).dropna(axis=1, how="all")
            chances = _chances(features, labels, size, PENALTIES[np.argmin(losses)])
            if cast.max() > 1:
                found = get_label_quality_multiannotator(
                    table, chances, return_annotator_stats=False, return_detailed_quality=False
                )
                labels = found["label_quality"]["consensus_label"].to_numpy(dtype=int)
            if (left := total - cast.sum()) <= 0:
                return Result(cast, labels, known.counts(classes) / cast[:, None])
            ranked = np.argsort(get_active_learning_scores(table, chances)[0], kind="stable")
            batch = -(-(total - len(cast)) // ROUNDS)
            cast[ranked[(cast < sizes)[ranked]][: min(left, batch)]] += 1
