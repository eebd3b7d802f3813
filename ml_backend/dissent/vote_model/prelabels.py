"""How far people's votes bear other models' pre-labels out.

Each pre-label adds to the log-odds of its own class, and on an ordered scale of those near it. All
the models' weights are fitted together, so models that err together share one weight between them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dissent.domain import Classes, Floats, Votes
from dissent.domain.prelabels import PreLabels
from dissent.vote_model.chances import Evidence, VoteChances, in_batches
from dissent.vote_model.model import VoteModel

WEIGHT_SD, CONTENT_SD = 1.0, 0.3
"""The priors' standard deviations: a pre-label is worth nothing until votes say otherwise."""


def _shapes(classes: Classes) -> Floats:
    """Return what a pre-label of each class does to every class, for each of a model's weights."""
    place = np.arange(len(classes))
    apart = np.abs(place - place[:, None])
    return np.array([apart == 0, -apart, -(apart**2) / 4][: 3 if classes.ordered else 1], float)


@dataclass(frozen=True)
class Trust:
    """What pre-labels do to a vote model's log-odds, on the tasks that have any.

    Attributes:
        weights: For each model, one for each of the `_shapes`.
        base: Added for each class.
        content: How much more, or less, the content then counts.
    """

    weights: dict[str, list[float]]
    base: list[float]
    content: float

    def added(self, model: VoteModel, text_logits: Floats, labels: Votes) -> Floats:
        """Return the tasks' log-odds, given their pre-labels too."""
        shapes, known = _shapes(model.classes), [x in self.weights for x in labels.annotators]
        labels = labels.where(np.array(known, dtype=bool)[labels.annotator])
        if not len(labels):
            return text_logits
        weights = np.array([self.weights.get(x, [0] * len(shapes)) for x in labels.annotators])
        lifts = np.einsum("ms,sck->mck", weights, shapes)
        found = text_logits + (labels.per_task() > 0)[:, None] * (
            self.base + self.content * (text_logits - model.base)
        )
        np.add.at(found, labels.task, lifts[labels.annotator, model.classes.of(labels.value)])
        return found


def fit_trust(
    model: VoteModel, text_logits: Floats, votes: Votes, prelabels: PreLabels | None
) -> Trust | None:
    """Fit on the votes of people who saw no pre-label, if there are any on tasks that have one."""
    if prelabels is None or model.classes.common is not None:
        return None
    both = (prelabels.unseen().per_task() > 0) & (votes.per_task() > 0)
    if not both.any():
        return None
    labels, votes, text_logits = (
        prelabels.labels.of_tasks(both),
        votes.on_tasks(both),
        text_logits[both],
    )
    classes, shapes, batches = (
        model.classes,
        _shapes(model.classes),
        in_batches(votes, model.classes),
    )
    effects, guess_rates, habits = model.voters(votes.annotators)
    size, cells = len(classes), (labels.annotator, classes.of(labels.value))

    def trust(x: Floats) -> Trust:
        weights = WEIGHT_SD * x[size + 1 :].reshape(-1, len(shapes))
        named = dict(zip(labels.annotators, weights.tolist(), strict=True))
        return Trust(named, (WEIGHT_SD * x[:size]).tolist(), CONTENT_SD * float(x[size]))

    def loss(x: Floats) -> tuple[float, Floats]:
        logits = trust(x).added(model, text_logits, labels)
        by_task, likelihood = np.zeros_like(logits), 0.0
        for batch in batches:
            who = batch.annotator
            own, guessing = (
                logits[batch.tasks][batch.task] + effects[who],
                (guess_rates[who], habits[who]),
            )
            evidence = Evidence(batch, VoteChances(own, model.task_effects, guessing))
            by_task[batch.tasks] = batch.by_task @ evidence.gradients()[0]
            likelihood += evidence.log_likelihood.sum()
        by_lift = np.zeros((len(labels.annotators), size, size))
        np.add.at(by_lift, cells, by_task[labels.task])
        gradient = [
            WEIGHT_SD * by_task.sum(axis=0),
            [CONTENT_SD * np.sum(by_task * (text_logits - model.base))],
            WEIGHT_SD * np.einsum("mck,sck->ms", by_lift, shapes).ravel(),
        ]
        return float(x @ x / 2 - likelihood), x - np.concatenate(gradient)

    start = np.zeros(size + 1 + len(labels.annotators) * len(shapes))
    return trust(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x)
