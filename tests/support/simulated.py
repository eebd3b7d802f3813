"""Simulated votes with a known cause."""

import numpy as np

from dissent.core.votes import Votes


def simulate(tasks=400, panel=5, classes=2, signal=1.5, leniency=(0.0,) * 8, seed=0):
    """Return votes, embeddings whose first column causes them, and text keys."""
    rng = np.random.default_rng(seed)
    embeddings = rng.normal(size=(tasks, 12))
    leaning = signal * embeddings[:, 0] + rng.normal(size=tasks)
    cuts = np.linspace(-2, 2, classes + 1)[1:-1]
    rows = [
        (task, f"p{person}", float(np.searchsorted(cuts, lean + leniency[person] + rng.logistic())))
        for task, lean in enumerate(leaning)
        for person in rng.permutation(len(leniency))[:panel]
    ]
    return Votes.from_rows(rows, tasks), embeddings, np.arange(tasks)
