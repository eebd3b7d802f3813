"""Where agreement is lost: on which labels, between which people, and on which tasks."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy import sparse

from dissent.choices import Level
from dissent.coefficients.alpha import alpha, metric_of
from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.cohen import Pairs
from dissent.coefficients.measures import KAPPAS, UNORDERED
from dissent.domain import Floats, Ints, Votes
from dissent.domain.scale import Scale, members

MOST_LABELS = 200
EVERY_PAIR_UP_TO = 40
"""With more annotators, pairs that share no task are not listed."""
MOST_PAIRS = 5000
_YES_OR_NO = Scale(Level.NOMINAL, ("no", "yes"))


@dataclass(frozen=True)
class LabelAgreement:
    """A label, how often it was chosen, and alpha on choosing it or not. Regions have an F1 too."""

    label: str
    chosen: int
    alpha: Coefficient
    coefficients: dict[str, Coefficient] = field(default_factory=dict)


@dataclass(frozen=True)
class PairAgreement:
    """Two annotators, the tasks that they share, and their agreement on those."""

    first: str
    second: str
    tasks: int
    observed: float | None
    coefficients: dict[str, Coefficient]


@dataclass(frozen=True)
class Confusion:
    """Two labels, the tasks that got both, and their share of all disagreement."""

    labels: tuple[str, str]
    tasks: int
    share: float


@dataclass(frozen=True)
class Differences:
    """How two people's regions differ, as shares of all their differences.

    Attributes:
        choices: For each control that is answered on a region, alpha where people marked the same.
    """

    missed: float
    wrong_label: float
    loose_boundary: float
    choices: dict[str, Coefficient]


def differences(votes: Votes, scale: Scale) -> Differences | None:
    """Labels differ in one way only."""
    return None


def _categories(votes: Votes, scale: Scale) -> tuple[Ints, list[str]]:
    """Return each vote's label, or on a fine scale its bin, as a number and the names."""
    if scale.level is not Level.NOMINAL:
        classes = scale.classes(votes.value)
        return classes.of(votes.value), scale.class_names(classes, votes.value)
    values, names = (
        np.union1d(votes.value, scale.declared_values()),
        scale.names() | dict(votes.labels),
    )
    return np.searchsorted(values, votes.value), [names[value] for value in values.tolist()]


def by_label(votes: Votes, scale: Scale) -> tuple[list[LabelAgreement], int]:
    """Return agreement on the most used labels, in the scale's order, and how many are left out."""
    category, names = _categories(votes, scale)
    holds = {name: [place] for place, name in enumerate(names)}
    if scale.multiple:
        sets = [members(name) for name in names]
        holds = {
            x: [place for place, chosen in enumerate(sets) if x in chosen] for x in scale.labels
        }
    used = np.bincount(category, minlength=len(names))
    chosen = Counter({label: int(used[places].sum()) for label, places in holds.items()})
    shown, found = dict(chosen.most_common(MOST_LABELS)), []
    for label in filter(shown.__contains__, holds):
        coded = Coded(
            replace(votes, value=np.isin(category, holds[label]).astype(float)), _YES_OR_NO
        )
        value = alpha(coded) if chosen[label] else coded.counts.undefined("nobody chose it")
        found.append(LabelAgreement(label, chosen[label], value))
    return found, len(holds) - len(found)


def by_pair(votes: Votes, scale: Scale) -> list[PairAgreement]:
    """Return each pair's kappas, those who share the most tasks first, up to `MOST_PAIRS`."""
    coded = Coded(votes, scale)
    pairs, names = Pairs(coded, keep_all=True), coded.votes.annotators
    wanted, observed = np.argsort(-pairs.shared, kind="stable")[:MOST_PAIRS], pairs.observed()
    kappas = {
        name: pairs.each(weights, wanted)
        for name, weights in KAPPAS.items()
        if weights == "plain" or scale.level is not Level.NOMINAL
    }
    unordered = dict.fromkeys(KAPPAS, Coefficient(reason=UNORDERED))
    found = [
        PairAgreement(
            names[pairs.people[pair, 0]],
            names[pairs.people[pair, 1]],
            int(pairs.shared[pair]),
            float(observed[pair]),
            unordered | {name: values[place] for name, values in kappas.items()},
        )
        for place, pair in enumerate(wanted)
    ]
    if len(names) <= EVERY_PAIR_UP_TO and pairs.complete:
        met, apart = {(p.first, p.second) for p in found}, Coefficient(reason="no overlap")
        strangers = (two for two in combinations(names, 2) if two not in met)
        found += [PairAgreement(*two, 0, None, dict.fromkeys(KAPPAS, apart)) for two in strangers]
    return found


def confusions(votes: Votes, scale: Scale, most: int) -> list[Confusion]:
    """Return the pairs of labels that most often meet on one task."""
    if not len(votes):
        return []
    category, names = _categories(votes, scale)
    counts = sparse.csr_array((np.ones(len(votes)), (votes.task, category)))
    weight = sparse.diags_array(1 / np.maximum(votes.per_task()[: counts.shape[0]] - 1, 1))
    met, present = sparse.triu(counts.T @ weight @ counts, k=1).tocoo(), counts.sign().tocsc()
    return [
        Confusion(
            (names[met.row[i]], names[met.col[i]]),
            int((present[:, [met.row[i]]] * present[:, [met.col[i]]]).sum()),
            float(met.data[i] / met.data.sum()),
        )
        for i in np.argsort(-met.data, kind="stable")[:most]
    ]


def coincidences(votes: Votes, scale: Scale, most: int) -> tuple[list[str], Floats]:
    """Return the commonest labels, and for a vote of each, how the others on its task divide.

    Every vote weighs the same, however many others its task has.
    """
    votes = votes.where(votes.per_task()[votes.task] > 1)
    if not len(votes):
        return [], np.zeros((0, 0))
    category, names = _categories(votes, scale)
    used = np.bincount(category)
    shown = np.sort(np.argsort(-used, kind="stable")[: min(most, np.count_nonzero(used))])
    counts = sparse.csc_array((np.ones(len(votes)), (votes.task, category)))[:, shown]
    weight = 1 / np.maximum(votes.per_task()[: counts.shape[0]] - 1, 1)
    met = (counts.T @ sparse.diags_array(weight) @ counts).toarray() - np.diag(weight @ counts)
    return [names[place] for place in shown], met / used[shown, None]


def most_divided(votes: Votes, scale: Scale, most: int) -> list[int]:
    """Return the numbers of the tasks whose votes lie furthest apart, favouring many votes."""
    coded = Coded(votes, scale, fewest=2)
    if not coded.counts.tasks:
        return []
    apart = coded.apart(metric_of(coded)) * (coded.size - 1) / (coded.size + 2)
    order = np.argsort(-apart, kind="stable")[:most]
    tasks: list[int] = np.flatnonzero(votes.per_task() > 1)[order[apart[order] > 0]].tolist()
    return tasks
