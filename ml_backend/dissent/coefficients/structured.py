"""Agreement on regions, orders and free text. Its functions are those of `details`."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from dissent.choices import Level, Structure
from dissent.coefficients.alpha import alpha
from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import NO_PAIRS, TINY, Coefficient, standard_error
from dissent.coefficients.details import (
    MOST_PAIRS,
    Confusion,
    Differences,
    LabelAgreement,
    PairAgreement,
)
from dissent.coefficients.measures import ALPHA, TITLES, Advice, Measures
from dissent.domain import Floats, Ints, Scale, Votes, share_of
from dissent.domain.estimate import FEWEST_FOR_INTERVAL, TOO_FEW
from dissent.structured.clusters import clusters_of
from dissent.structured.compared import Outcomes, RegionAnswers
from dissent.structured.overlaps import coded as numbered
from dissent.structured.regions import regions_in, spelt

MOST_LABELS = 30
UNMARKED = "(not marked)"
_LIMITS = {"kendall_tau": (-1, 1), "spearman_rho": (-1, 1), "word_error_rate": (0, 2)}
_WHY = {
    Structure.ORDER: "Two rankings are as far apart as the share of pairs that they turn round.",
    Structure.TEXT: "Two texts are as far apart as the share of words that must be changed.",
}
_REGIONS = "Regions with the same label earn credit by how far they overlap."


class StructuredMeasures(Measures):
    """Alpha over the structure's distance, and the figures that its field quotes."""

    @property
    def names(self) -> Collection[str]:
        return ALPHA, *self.coded.repeated.answers.figures

    @property
    def of_a_pair(self) -> str:
        return self.coded.repeated.answers.figures[0]

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The rows of every two votes on a task, among those of `coded.repeated`."""
        return self.coded.repeated.votes.pairs()

    def counted(self, name: str) -> tuple[Floats, Floats]:
        """Return what each of the `pairs` adds to a figure."""
        coded = self.coded.repeated
        return coded.answers.counted(name, *(coded.point[rows] for rows in self.pairs))

    def _one(self, name: str) -> Coefficient:
        if name == ALPHA:
            return alpha(self.coded)
        task = self.coded.repeated.votes.task[self.pairs[0]]
        parts = (np.bincount(task, each).astype(float) for each in self.counted(name))
        return _ratio(name, self.coded.counts, *parts)

    def advice(self) -> Advice:
        assert self.coded.scale.structure
        why, own = _WHY.get(self.coded.scale.structure, _REGIONS), TITLES[self.of_a_pair]
        return Advice(ALPHA, f"{why} Quote {own!r} beside it, as others in the field do.")


def _ratio(name: str, counts: Coefficient, above: Floats, below: Floats) -> Coefficient:
    """Return a figure from each task's part of it, with a jackknife interval."""
    if not below.sum():
        return counts.undefined("there is nothing to compare" if counts.tasks else NO_PAIRS)
    value, (low, high) = float(above.sum() / below.sum()), _LIMITS.get(name, (0, 1))
    found, n = replace(counts, value=value), np.count_nonzero(below)
    if n < FEWEST_FOR_INTERVAL:
        return replace(found, reason=TOO_FEW)
    error = standard_error((above - value * below) / below.sum(), below / below.sum())
    if error < TINY:  # So much could luck have hidden.
        share = share_of(np.full(n, (value - low) / (high - low)))
        ends = [low + (high - low) * (end or 0) for end in (share.low, share.high)]
    else:
        ends = (value + special.stdtrit(n - 1, 0.975) * error * np.array([-1, 1])).tolist()
    return replace(found, low=max(ends[0], low), high=min(ends[1], high))


def by_pair(votes: Votes, scale: Scale) -> list[PairAgreement]:
    """Return the field's figures for each pair, those who share the most tasks first."""
    measures = StructuredMeasures(votes, scale)
    votes = measures.coded.repeated.votes
    people = np.sort([votes.annotator[rows] for rows in measures.pairs], axis=0)
    cells, pair, shared = np.unique(
        people[0] * len(votes.annotators) + people[1], return_inverse=True, return_counts=True
    )
    rows_of = np.split(np.argsort(pair, kind="stable"), np.cumsum(shared)[:-1])
    counted, found = {x: measures.counted(x) for x in measures.names if x != ALPHA}, []
    for place in np.argsort(-shared, kind="stable")[:MOST_PAIRS].tolist():
        rows, names = rows_of[place], divmod(int(cells[place]), len(votes.annotators))
        counts = Coefficient(tasks=len(rows), votes=2 * len(rows))
        figures = {x: _ratio(x, counts, a[rows], b[rows]) for x, (a, b) in counted.items()}
        first, second = (votes.annotators[person] for person in names)
        found.append(PairAgreement(first, second, len(rows), None, figures))
    return found


def by_label(votes: Votes, scale: Scale) -> tuple[list[LabelAgreement], int]:
    """Return agreement on each of the most used labels' regions, and how many are left out."""
    if not (scale.structure and scale.structure.has_regions):
        return [], 0
    (labels, answer), used, found = votes.distinct(), Counter[str](), []
    answers = list(map(regions_in, labels))
    for regions, times in zip(answers, np.bincount(answer).tolist(), strict=True):
        for region in regions:
            used[region["label"]] += times
    del used[""]
    for label in sorted(dict(used.most_common(MOST_LABELS))):
        own = ([region for region in each if region["label"] == label] for each in answers)
        names, place = numbered([spelt(each) if each else "[]" for each in own])
        theirs = replace(votes, value=place[answer].astype(float), labels=dict(enumerate(names)))
        measures = StructuredMeasures(theirs, scale)
        figures = measures.all()
        found.append(LabelAgreement(label, used[label], figures.pop(ALPHA), figures))
    return found, len(used) - len(found)


def _outcomes(votes: Votes, scale: Scale) -> tuple[Outcomes, list[str], Ints, Floats] | None:
    """Return what became of each region, the labels, and each region's task and weight.

    Every vote weighs the same, however many others its task has.
    """
    votes = votes.where(votes.per_task()[votes.task] > 1)
    if not (scale.structure and scale.structure.has_regions and len(votes)):
        return None
    (labels, answer), (first, second) = votes.distinct(), votes.pairs()
    answers = RegionAnswers(labels, scale.structure)
    found = answers.outcomes(answer[first], answer[second])
    task = votes.task[first[found.pair]]
    return found, answers.shapes.names, task, 1 / (votes.per_task()[task] - 1)


def differences(votes: Votes, scale: Scale) -> Differences | None:
    """Split the differences between two people's regions by their kind."""
    if not (found := _outcomes(votes, scale)):
        return None
    (_, label, other, fits), _, _, weight = found
    matched = (other >= 0) / 2  # Both of its regions stand for such a difference.
    kinds = weight @ np.column_stack(
        [other < 0, matched * (other != label), matched * (other == label) * ~fits]
    )
    missed, wrong, loose = (kinds / max(kinds.sum(), TINY)).tolist()
    return Differences(missed, wrong, loose, _choices(votes, scale))


def _choices(votes: Votes, scale: Scale) -> dict[str, Coefficient]:
    if not (scale.structure and any('"choices": ' in label for label in votes.labels.values())):
        return {}
    own, found = clusters_of(votes, scale.structure), {}
    said = [own.shapes.regions[row].get("choices", {}) for row in own.row.tolist()]
    for control in sorted({name for each in said for name in each}):
        names, value = numbered([json.dumps(each.get(control)) for each in said])
        cast = Votes(
            own.cluster, votes.annotator[own.vote], 1.0 * value, votes.annotators, len(own.task)
        )
        cast = cast.where(np.array([control in each for each in said]))
        on_regions = alpha(Coded(cast, Scale(Level.NOMINAL, tuple(names))))
        found[control] = replace(on_regions, note="each region counts as a task")
    return found


def confusions(votes: Votes, scale: Scale, most: int) -> list[Confusion]:
    """Return the pairs of labels that most often meet on one region."""
    if not (found := _outcomes(votes, scale)):
        return []
    (_, label, other, fits), names, task, weight = found
    total = weight @ np.where(other < 0, 1, ((other != label) | ~fits) / 2)
    rows = np.flatnonzero(other > label)
    cells, cell = np.unique(label[rows] * len(names) + other[rows], return_inverse=True)
    met = np.bincount(cell, weight[rows])
    return [
        Confusion(
            (names[cells[i] // len(names)], names[cells[i] % len(names)]),
            len(np.unique(task[rows[cell == i]])),
            float(met[i] / total),
        )
        for i in np.argsort(-met, kind="stable")[:most]
    ]


def coincidences(votes: Votes, scale: Scale, most: int) -> tuple[list[str], Floats]:
    """Return the commonest labels and `UNMARKED`, and what others made of a region of each."""
    if not (found := _outcomes(votes, scale)) or not len(found[2]):
        return [], np.zeros((0, 0))
    (_, label, other, _), names, _, weight = found
    used = np.bincount(label, weight)
    shown = np.sort(np.argsort(-used, kind="stable")[: min(most, np.count_nonzero(used))])
    rows = [np.bincount(other + 1, weight * (label == x), len(names) + 1) / used[x] for x in shown]
    return [*(names[x] for x in shown), UNMARKED], np.array(rows)[:, np.append(shown + 1, 0)]
