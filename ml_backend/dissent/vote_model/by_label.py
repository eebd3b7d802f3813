"""A multi-select, label by label: each label is a question of yes or no, with its own model.

The model of whole answers reads the content. Each label's model reads that one's signals.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dissent.domain import Bools, Classes, Floats, Ints, Votes
from dissent.domain.scale import members
from dissent.vote_model.fitting import fit_on_signals, fit_without_text, untrained
from dissent.vote_model.model import VoteModel
from dissent.vote_model.probabilities import VoteProbabilities

TICKED = Classes((0.5,), ordered=False)
MOST_MODELS = 40
"""For the commonest labels. A rarer one is weighed by the priors, where someone has ticked it."""

LabelModels = Mapping[str, VoteModel]


def ticks(votes: Votes) -> dict[str, Bools]:
    """Return, for each label that anyone ticked, which votes have it. The commonest come first."""
    values, answer, sizes = np.unique(votes.value, return_inverse=True, return_counts=True)
    holders: dict[str, list[int]] = {}
    for place, value in enumerate(values.tolist()):
        for label in members(votes.label(value)):
            holders.setdefault(label, []).append(place)
    used = Counter({label: int(sizes[holders[label]].sum()) for label in sorted(holders)})
    return {label: np.isin(answer, holders[label]) for label, _ in used.most_common()}


def fit_labels(votes: Votes, whole: VoteModel, signals: Floats | None = None) -> LabelModels:
    """Fit each label, on the leave-one-out signals of the model of `whole` answers if it has any.

    Where nobody ever ticks two labels they exclude each other, and that model already fits.
    """
    ticked = ticks(votes)
    if np.sum(list(ticked.values()), axis=0).max(initial=0) < 2:
        return {}
    chosen, size, found = whole.classes.of(votes.value), len(whole.classes), {}
    for label, has in list(ticked.items())[:MOST_MODELS]:
        own = replace(votes, value=has.astype(float))
        found[label] = fit_without_text(own, TICKED)
        if signals is not None:
            share = np.bincount(chosen, has, size) / np.maximum(np.bincount(chosen, None, size), 1)
            projection = np.zeros((size + 1, 3))
            projection[:-1, 0], projection[:-1, 1], projection[-1, 2] = -share, share, 1
            found[label] = fit_on_signals(own, signals, projection, found[label])
    return found


class Label(NamedTuple):
    """One label on some `tasks`, by number: their votes for and against it, and their chances."""

    name: str
    tasks: Ints
    votes: Votes
    probs: VoteProbabilities


def each_label(models: LabelModels, votes: Votes, signals: Floats) -> Iterator[Label]:
    """Yield every label that has a model or a tick, given the whole model's signals."""
    ticked, nobody = ticks(votes), np.zeros(len(votes), dtype=bool)
    for name in dict.fromkeys([*models, *ticked]):
        own = replace(votes, value=ticked.get(name, nobody).astype(float))
        keep = (votes if name in models else votes.where(ticked[name])).per_task() > 0
        model = models.get(name) or untrained(TICKED)
        logits = model.text_logits(model.signals(int(keep.sum()), signals[keep]))
        probs = VoteProbabilities.of(model, votes.annotators, logits)
        yield Label(name, np.flatnonzero(keep), own.on_tasks(keep), probs)
