"""Each task's consensus and its confidence. The planner, the pages and the exports all use these.

Unlike a majority vote, they allow for the text and for who voted: their leniency, and how often
they guess.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dissent.choices import Goal
from dissent.domain import Classes, Corpus, Floats, Ints, Votes, summing_matrix
from dissent.domain.scale import members
from dissent.vote_model.panels import Panels, full_panels
from dissent.vote_model.pool import Pools, whole_pools
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.project_model import ProjectModel

MOST_SHARE_COLUMNS = 200


@dataclass(frozen=True)
class Consensus:
    """Each task's best answer: the pool's under the goal `consensus`, and else the full panel's.

    Attributes:
        chosen: Its class.
        labels: Its name: a label, a bin, or for multi-select a set. None where nothing names it.
        confidence: The chance that it is their most common answer.
        support: How many of the task's votes it has.
        shares: Tasks by classes: how their votes are expected to be divided.
        ticked: Of a multi-select that is modelled label by label, the share who would tick each.
        confidences: Where the answers are regions, that of each region in the consensus.
    """

    chosen: Ints
    labels: list[str | None]
    confidence: Floats
    support: Ints
    shares: Floats
    pools: Pools
    ticked: dict[str, Floats] | None = None
    confidences: list[list[float]] | None = None


def merge(corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int | Ints) -> Consensus:
    """Return each task's consensus."""
    votes = corpus.votes
    probs = model.probs_of(corpus)
    panels = None if goal is Goal.CONSENSUS else full_panels(probs, votes, most_votes)
    return consensus_of(corpus, model, whole_pools(probs, votes), panels)


def foresee(
    corpus: Corpus,
    model: ProjectModel,
    probs: VoteProbabilities,
    goal: Goal,
    most_votes: Ints,
    *,
    shown: bool = True,
    valued: bool = True,
) -> tuple[Consensus, Panels]:
    """Return what `merge` does with the value of more votes, and the voted tasks' full panels.

    The goal `consensus` decides nothing by those, so unless they are `shown` they are not filled.
    """
    votes, cast, of_pool = corpus.votes, corpus.votes.per_task(), goal is Goal.CONSENSUS
    panels = full_panels(probs, votes, most_votes * (cast > 0) * (shown or not of_pool))
    pools = whole_pools(probs, votes, (most_votes - cast) * (cast > 0) * (of_pool and valued))
    return consensus_of(corpus, model, pools, None if of_pool else panels), panels


def consensus_of(
    corpus: Corpus, model: ProjectModel, pools: Pools, panels: Panels | None
) -> Consensus:
    """Choose the likeliest winner. Where a full panel is tied, the pool decides."""
    votes, classes = corpus.votes, model.classes
    wins, shares = (panels or pools).wins, (panels or pools).shares
    rank, tasks, counts = wins + 1e-6 * pools.shares, np.arange(len(wins)), votes.counts(classes)
    if classes.common is None:
        chosen, names = rank.argmax(axis=1), model.class_names(corpus)
        labels: list[str | None] = [names[place] for place in chosen.tolist()]
        return Consensus(chosen, labels, wins[tasks, chosen], counts[tasks, chosen], shares, pools)

    # Rare answers share classes, so only an answer that the task was given can be named.
    given, support = np.unique(np.array([votes.task, votes.value]), axis=1, return_counts=True)
    task, place = given[0].astype(np.int64), classes.of(given[1])
    part = support / counts[task, place]
    best = np.lexsort((rank[task, place] * part, task))[np.diff(task, append=-1) != 0]
    found = Consensus(
        rank.argmax(axis=1), [None] * len(wins), 0.0 * tasks, 0 * tasks, shares, pools
    )
    found.chosen[task[best]], found.support[task[best]] = place[best], support[best]
    found.confidence[task[best]] = (wins[task, place] * part)[best]
    for number, value in zip(task[best].tolist(), given[1, best].tolist(), strict=True):
        found.labels[number] = votes.label(value)
    return found


def soft_labels(corpus: Corpus, model: ProjectModel, found: Consensus) -> dict[str, Floats]:
    """Return the share of the pool that would choose each label or bin."""
    votes, scale, shares = corpus.votes, corpus.scale, found.pools.shares
    if scale.structure:
        return {}
    if found.ticked is not None:
        return {label: found.ticked.get(label, np.zeros(len(shares))) for label in scale.labels}
    if model.classes.common is None:
        return dict(zip(model.class_names(corpus), shares.T, strict=True))
    if len(scale.labels) > MOST_SHARE_COLUMNS and not scale.multiple:
        return {}
    values, answer = np.unique(votes.value, return_inverse=True)
    named = [members(x) if scale.multiple else [x] for x in map(votes.label, values.tolist())]
    holds = sparse.csr_array(np.array([np.isin(scale.labels, x) for x in named], dtype=float))
    spread = _spread(votes, model.classes, shares, holds[answer])
    return dict(zip(scale.labels, spread.T, strict=True))


def _spread(votes: Votes, classes: Classes, shares: Floats, holds: sparse.csr_array) -> Floats:
    """Share each class out like the task's own votes in it, or else like all the votes in it."""
    counts, place = votes.counts(classes), classes.of(votes.value)
    used = counts.sum(axis=0)
    shares = shares * (used > 0) / (shares @ (used > 0))[:, None]
    usual = (summing_matrix(place, len(classes)) @ holds).toarray() / np.maximum(used, 1)[:, None]
    weight = (shares / np.maximum(counts, 1))[votes.task, place]
    own = summing_matrix(votes.task, votes.n_tasks) @ holds.multiply(weight[:, None])
    found: Floats = own.toarray() + (shares * (counts == 0)) @ usual
    return found
