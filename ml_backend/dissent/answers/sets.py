"""The consensus of a multi-select that is modelled label by label, and what it is worth to ask."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dissent.choices import Goal
from dissent.domain import Corpus, Floats, Ints
from dissent.domain.scale import NOTHING, set_label
from dissent.planning.assessment import Assessment, assess, vote_value
from dissent.vote_model.by_label import TICKED, each_label
from dissent.vote_model.consensus import Consensus, merge
from dissent.vote_model.panels import full_panels
from dissent.vote_model.pool import whole_pools
from dissent.vote_model.project_model import ProjectModel


class _Labels(NamedTuple):
    """Each table is tasks by labels. `wins` is the chance that most people would tick one."""

    names: list[str]
    ticks: Floats
    wins: Floats
    shares: Floats
    value: Floats
    error: Floats
    divided: Floats


def _weigh(corpus: Corpus, model: ProjectModel, goal: Goal, most: Ints, room: Ints) -> _Labels:
    labels = list(each_label(model.by_label or {}, corpus.votes, model.read(corpus.texts).signals))
    found = _Labels([x.name for x in labels], *np.zeros((6, len(corpus.texts), len(labels))))
    for place, (_, tasks, votes, probs) in enumerate(labels):
        cells, of_pool = (tasks, place), goal is Goal.CONSENSUS
        pools = whole_pools(probs, votes, room[tasks] * of_pool)
        panels = full_panels(probs, votes, most[tasks] * (not of_pool))
        wins = (pools if of_pool else panels).wins[:, 1] + 1e-6 * (pools.shares[:, 1] - 0.5)
        found.ticks[cells], found.wins[cells] = votes.counts(TICKED)[:, 1], np.clip(wins, 0, 1)
        found.value[cells] = vote_value(goal, pools, panels, np.maximum(wins, 1 - wins))
        found.shares[cells], found.error[cells] = pools.shares[:, 1], panels.error
        found.divided[cells] = pools.divided
    return found


def _best(corpus: Corpus, model: ProjectModel, found: _Labels) -> tuple[Floats, list[str]]:
    """Return the chance that each label is rightly in or out, and the sets that are chosen.

    Where ticking nothing is unheard of, it is no consensus either, and the likeliest label is.
    """
    chosen, votes = found.wins > 0.5, corpus.votes
    if corpus.scale.value(NOTHING) not in (*(model.classes.common or ()), *votes.labels):
        chosen[np.arange(len(chosen)), found.wins.argmax(axis=1)] = True
    sets = [set_label(found.names[place] for place in np.flatnonzero(row)) for row in chosen]
    return np.where(chosen, found.wins, 1 - found.wins), sets


def merge_sets(corpus: Corpus, model: ProjectModel, goal: Goal, most: int | Ints) -> Consensus:
    """Return the labels that most people would tick. The confidence is that all are right."""
    votes, sizes = corpus.votes, np.full(len(corpus.texts), most)
    found = _weigh(corpus, model, goal, sizes, 0 * sizes)
    right, sets = _best(corpus, model, found)
    values = np.array([corpus.scale.value(label) for label in sets], dtype=float)
    voted = votes.per_task() > 0
    return replace(
        merge(corpus, model, Goal.CONSENSUS, most),
        chosen=model.classes.of(values),
        labels=[label if has else None for label, has in zip(sets, voted, strict=True)],
        confidence=right.prod(axis=1) * voted,
        support=votes.where(votes.value == values[votes.task]).per_task(),
        ticked=dict(zip(found.names, found.shares.T, strict=True)),
    )


def assess_sets(
    corpus: Corpus, model: ProjectModel, goal: Goal, most: Ints, *, shown: bool = True
) -> list[Assessment]:
    """Assess by the labels. A task's `counts` are for and against its most doubtful one.

    Disagreement stays that of whole answers, as it is predicted and observed everywhere else.
    """
    cast = corpus.votes.per_task()
    found = _weigh(corpus, model, goal, most, most - cast)
    right, sets = _best(corpus, model, found)
    ahead = np.where(found.wins > 0.5, 1, -1) * (2 * found.ticks - cast[:, None])
    closest = (np.abs(ahead) + right).argmin(axis=1)
    whole = assess(corpus, model, goal, most, shown=shown, valued=False)
    return [
        replace(
            each,
            counts=[int(cast[t] - ticks), int(ticks)],
            doubt=float(1 - right[t].prod()),
            error=float(found.error[t].max()),
            value=float(min(found.value[t].sum(), 1)),
            consensus=sets[t],
            outvoted=bool((ahead[t] < 0).any()),
            divided=float(found.divided[t, closest[t]]),
        )
        if cast[t]
        else each
        for t, each in enumerate(whole)
        for ticks in [found.ticks[t, closest[t]]]
    ]
