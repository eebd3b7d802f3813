"""The peer: cleanlab's ActiveLab, with a logistic regression on Dissent's own embeddings."""

import io
import warnings
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_active_learning_scores, get_label_quality_multiannotator
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dissent.files.dataset import DataSet
from dissent.replay.scoring import FixedOverlap, Quality, quality
from dissent.training.datasets import without_texts_of
from dissent.training.embeddings import Embedder

ROUNDS = 20


class ActiveLab:
    """Its classifier learns the training tasks' majorities, with its penalty cross-validated."""

    def __init__(self, data: DataSet, embedder: Embedder) -> None:
        seen, unseen = without_texts_of(data.corpus, data.test), data.corpus.of_tasks(data.test)
        self._classes = seen.scale.classes(seen.votes.value)
        penalties = np.geomspace(1e-4, 1e-1, 7)
        regression = LogisticRegressionCV(Cs=penalties, cv=3, scoring="neg_log_loss", max_iter=500)
        with warnings.catch_warnings(action="ignore"):
            classifier = make_pipeline(StandardScaler(), regression).fit(
                embedder.embed(seen.texts).astype(float), seen.votes.counts(self._classes).argmax(1)
            )
        self._chances = classifier.predict_proba(embedder.embed(unseen.texts).astype(float))

    def run(self, order: FixedOverlap, budget: float) -> Quality:
        """Buy each task's votes in the same order as the other policies do."""
        tasks = len(order.panel)
        votes, sizes = order.bought(int(order.panel.sum())), order.panel.sum(axis=1)
        votes = votes.where(np.argsort(votes.task, kind="stable"))
        turn = np.arange(len(votes)) - np.searchsorted(votes.task, votes.task)
        cast, total = np.ones(tasks, dtype=int), int(budget * tasks)

        def table() -> pd.DataFrame:
            known = votes.where(turn < cast[votes.task])
            cells = np.full((tasks, len(votes.annotators)), np.nan)
            cells[known.task, known.annotator] = self._classes.of(known.value)
            return pd.DataFrame(cells).dropna(axis=1, how="all")

        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            while (left := total - cast.sum()) > 0:
                scores = get_active_learning_scores(table(), self._chances)[0]
                ranked = np.argsort(scores, kind="stable")
                cast[ranked[(cast < sizes)[ranked]][: min(left, -(-tasks // ROUNDS))]] += 1
            found = get_label_quality_multiannotator(
                table(), self._chances, return_annotator_stats=False, return_detailed_quality=False
            )
        labels = found["label_quality"]["consensus_label"].to_numpy(dtype=int)
        reached = quality(np.eye(len(self._classes))[labels], order.panel, total)
        counted = votes.where(turn < cast[votes.task]).counts(self._classes) / cast[:, None]
        error = quality(counted, order.panel, total).share_error
        return Quality(reached.votes_per_task, reached.majority_found, error)
