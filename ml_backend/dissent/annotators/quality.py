"""How each annotator compares with the others who voted on the same tasks.

Disagreeing with the rest is never, alone, a warning: a person who follows the task in their own
way still shows an association with somebody.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from dissent.annotators.speed import Speed
from dissent.choices import Level
from dissent.domain import (
    Bools,
    Estimate,
    Floats,
    Ints,
    Scale,
    Votes,
    mean_of,
    share_of,
    summing_matrix,
)

FEWEST_VOTES = 20
"""With fewer shared votes, nobody is warned about."""
CLEAR = 3.0
"""Standard errors from which a difference counts, as many annotators are tested at once."""
CLEAR_DRIFT = 3.7
IMPORTED_SECONDS_APART = 0.5
CONSTANT_FROM = 0.95
ALONE = "nobody else voted on their tasks"


@dataclass(frozen=True)
class Quality:
    """One annotator.

    Attributes:
        agreement: The share of the others' votes on their tasks that match theirs.
        leniency: On an ordered scale, how much higher they vote than the others, in its units.
            On a nominal one, how much more often they choose `favoured`.
        accuracy: The share right on `gold_tasks` tasks that have a ground truth.
        drift: Their later half's agreement less their earlier half's, each taken relative to
            how well the others agreed on those tasks.
        leniency_drift: The same for leniency.
        seconds: The median time for a task.
        warnings: For each of `random`, `constant`, `fast` and `drift` that applies, the evidence.
    """

    annotator: str
    votes: int
    shared_votes: int
    agreement: Estimate
    leniency: Estimate
    favoured: str | None
    accuracy: Estimate
    gold_tasks: int
    drift: Estimate
    leniency_drift: Estimate
    seconds: float | None
    warnings: dict[str, str] = field(default_factory=dict)

    def hourly_pay(self, price: float) -> float | None:
        """Return what a price for each task comes to in an hour, at the median pace."""
        return None if self.seconds is None else price * 3600 / self.seconds


def ground_truth(votes: Votes) -> Floats:
    """Return each task's ground truth, or NaN. A task must have exactly one such vote.

    Label Studio marks every imported annotation as ground truth unless told otherwise.
    """
    gold = np.full(votes.n_tasks, np.nan)
    if votes.truth is not None:
        marked = votes.where(votes.truth)
        sole = marked.where(marked.per_task()[marked.task] == 1)
        gold[sole.task] = sole.value
    return gold


def _association(own: Floats, other: Floats) -> tuple[float, float]:
    """Return the correlation of two sets of features, and its z score under shuffling."""
    if len(own) < 3:
        return 0.0, 0.0
    own, other = own - own.mean(axis=0), other - other.mean(axis=0)
    spread = np.sum((own.T @ own) * (other.T @ other)) / (len(own) - 1)
    if spread < 1e-9:
        return 0.0, 0.0
    together = np.sum(own * other)
    return together / np.sqrt(np.sum(own**2) * np.sum(other**2)), together / np.sqrt(spread)


def _change(values: Floats, when: Floats) -> Estimate:
    known = ~np.isnan(when)
    values, when = values[known], when[known]
    later = when > np.median(when) if len(when) else known[:0]
    if min(later.sum(), (~later).sum()) < FEWEST_VOTES:
        return Estimate(reason=f"it needs {2 * FEWEST_VOTES} dated votes that others share")
    if np.ptp(when) < IMPORTED_SECONDS_APART * len(when):
        return Estimate(reason="the votes were imported together, so their times say nothing")
    error = np.sqrt(sum(values[half].var(ddof=1) / half.sum() for half in (later, ~later)))
    change = float(values[later].mean() - values[~later].mean())
    return Estimate(change, change - 1.96 * float(error), change + 1.96 * float(error))


def _is_clear(change: Estimate) -> bool:
    if change.value is None or change.high is None:
        return False
    return abs(change.value) > max(CLEAR_DRIFT * (change.high - change.value) / 1.96, 1e-6)


class _Panel:
    """Each vote beside the other votes on its task."""

    def __init__(self, votes: Votes, scale: Scale) -> None:
        self.votes, self.ordered = votes, scale.level is not Level.NOMINAL
        self.classes = scale.classes(votes.value)
        self.chosen = self.classes.of(votes.value)
        self.counts = votes.counts(self.classes)
        self.others = votes.per_task()[votes.task] - 1
        # Unordered labels match exactly, even those that share a class.
        kind = self.chosen if self.ordered else np.unique(votes.value, return_inverse=True)[1]
        _, cell, alike = np.unique(
            votes.task * (kind.max() + 1) + kind, return_inverse=True, return_counts=True
        )
        same = alike[cell] - 1
        self.match = same / np.maximum(self.others, 1)
        among_others = np.bincount(votes.task, same)[votes.task] - 2 * same
        self.others_match = among_others / np.maximum(self.others * (self.others - 1), 1)
        self._sums = self.counts
        if self.ordered:
            self._sums = summing_matrix(votes.task, votes.n_tasks) @ votes.value[:, None]
        self.rows_of = _rows_by(votes.annotator, len(votes.annotators))

    def features(self, rows: Ints) -> Floats:
        """Return the votes as numbers, or as one column for each class."""
        if self.ordered:
            return self.votes.value[rows, None]
        return np.eye(len(self.classes))[self.chosen[rows]]

    def beside(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the votes' features, and the mean features of the other votes on their tasks."""
        own = self.features(rows)
        return own, (self._sums[self.votes.task[rows]] - own) / self.others[rows, None]

    def shared(self, person: int) -> Ints:
        """Return a person's votes on tasks that have others."""
        rows = self.rows_of[person]
        return rows[self.others[rows] > 0]

    def has_ally(self, person: int) -> bool:
        """Say whether a person's votes go with those of any one colleague."""
        mine = np.full(self.votes.n_tasks, -1)
        mine[self.votes.task[self.rows_of[person]]] = self.rows_of[person]
        near = np.flatnonzero((mine[self.votes.task] >= 0) & (self.votes.annotator != person))
        colleagues = [near[rows] for rows in _rows_by(self.votes.annotator[near], 0)]
        colleagues = [rows for rows in colleagues if len(rows) >= FEWEST_VOTES]
        needed = -special.ndtri(0.001 / max(len(colleagues), 1))
        return any(
            _association(self.features(mine[self.votes.task[rows]]), self.features(rows))[1]
            > needed
            for rows in colleagues
        )


def _rows_by(group: Ints, n_groups: int) -> list[Ints]:
    ends = np.cumsum(np.bincount(group, minlength=n_groups))
    return np.split(np.argsort(group, kind="stable"), ends[:-1])


def assess(
    votes: Votes, scale: Scale, gold: Floats | None = None, words: Ints | None = None
) -> list[Quality]:
    """Assess every annotator.

    Args:
        votes: One vote or more.
        scale: Their scale.
        gold: Each task's right answer, or NaN. By default, the votes marked as ground truth.
        words: Each task's length, to tell how fast is too fast.
    """
    panel, people = _Panel(votes, scale), range(len(votes.annotators))
    scored: Bools = np.ones(len(votes), dtype=bool)
    if gold is None:
        gold, scored = ground_truth(votes), scored if votes.truth is None else ~votes.truth
    scored &= ~np.isnan(gold[votes.task])
    right = votes.value == gold[votes.task]
    if panel.ordered:
        right = panel.chosen == panel.classes.of(gold[votes.task])

    links = np.array([_association(*panel.beside(panel.shared(person))) for person in people])
    enough = np.array([len(panel.shared(person)) >= FEWEST_VOTES for person in people])
    typical = links[enough & (links[:, 1] != 0), 0]
    usual = float(np.median(typical)) if len(typical) else 0.0
    speed = Speed(votes, words)
    found = []
    for person in people:
        rows = panel.rows_of[person]
        marks = right[rows[scored[rows]]]
        quality = _describe(panel, person, share_of(marks), len(marks), speed.median(rows))
        link, z = links[person]
        warnings = _carelessness(panel, person, link, z, usual) if enough[person] else {}
        if evidence := speed.too_fast(rows):
            warnings["fast"] = evidence
        changes = {"agreement": quality.drift, "leniency": quality.leniency_drift}
        if moved := [f"{k} by {v.describe('+.2f')}" for k, v in changes.items() if _is_clear(v)]:
            warnings["drift"] = f"their later votes changed in {' and in '.join(moved)}"
        found.append(replace(quality, warnings=warnings))
    return found


def _describe(
    panel: _Panel, person: int, accuracy: Estimate, gold_tasks: int, seconds: float | None
) -> Quality:
    votes, rows = panel.votes, panel.shared(person)
    own, others = panel.beside(rows)
    gaps, column, favoured = own - others, 0, None
    if not panel.ordered and len(rows):
        column = int(np.argmax(np.where(own.any(axis=0), gaps.mean(axis=0), -np.inf)))
        favoured = _label(votes, rows[panel.chosen[rows] == column])
    when = np.full(len(rows), np.nan) if votes.cast_at is None else votes.cast_at[rows]
    crowded = panel.others[rows] > 1
    relative = panel.match[rows] - panel.others_match[rows]
    return Quality(
        annotator=votes.annotators[person],
        votes=len(panel.rows_of[person]),
        shared_votes=len(rows),
        agreement=share_of(panel.match[rows], ALONE),
        leniency=mean_of(gaps[:, column], ALONE),
        favoured=favoured,
        accuracy=accuracy,
        gold_tasks=gold_tasks,
        drift=_change(relative[crowded], when[crowded]),
        leniency_drift=_change(gaps[:, column], when),
        seconds=seconds,
    )


def _label(votes: Votes, rows: Ints) -> str:
    """Return the most common label among some votes."""
    values, counts = np.unique(votes.value[rows], return_counts=True)
    return votes.label(float(values[counts.argmax()]))


def _carelessness(
    panel: _Panel, person: int, link: float, z: float, usual: float
) -> dict[str, str]:
    if abs(z) >= CLEAR:
        return {}
    rows = panel.shared(person)
    n, top = len(rows), int(np.bincount(panel.chosen[rows]).argmax())
    is_top = panel.chosen[rows] == top
    theirs = float(
        np.mean((panel.counts[panel.votes.task[rows], top] - is_top) / panel.others[rows])
    )
    if is_top.mean() >= CONSTANT_FROM:
        if special.bdtr(n - is_top.sum(), n, 1 - theirs) > 0.001 or panel.has_ally(person):
            return {}
        label = _label(panel.votes, rows[is_top])
        evidence = (
            f"{is_top.mean():.0%} of their votes are {label!r}, against {theirs:.0%} of others'"
        )
        return {"constant": evidence}
    gap = np.arctanh(min(usual, 0.99)) - np.arctanh(np.clip(link, -0.99, 0.99))
    if link > usual / 3 or gap * np.sqrt(n - 3) < CLEAR or panel.has_ally(person):
        return {}
    return {
        "random": f"their votes go with nobody else's (correlation {link:.2f}; usually {usual:.2f})"
    }
