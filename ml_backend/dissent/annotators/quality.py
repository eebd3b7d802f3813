"""How each annotator compares with the others who voted on the same tasks.

Disagreeing with the rest is never, alone, a warning: a person who follows the task in their own
way still shows an association with somebody.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from dissent.annotators.carelessness import Careful, Signs, signs, structured_signs
from dissent.annotators.known import Marks
from dissent.annotators.panel import FEWEST_VOTES, Panel, rows_by, structured_panel
from dissent.annotators.speed import Speed
from dissent.domain import (
    Estimate,
    Floats,
    Ints,
    Scale,
    Votes,
    mean_of,
    share_of,
)
from dissent.domain.colleagues import Colleagues
from dissent.structured.structures import to_colleagues

CLEAR_DRIFT = 3.7
"""Standard errors from which a change counts, as many annotators are tested at once."""
IMPORTED_SECONDS_APART = 0.5
ALONE = "nobody else voted on their tasks"


@dataclass(frozen=True)
class Quality:
    """One annotator.

    Attributes:
        agreement: The share of the others' votes on their tasks that match theirs.
        leniency: On an ordered scale, how much higher they vote than the others, in its units.
            On a nominal one, how much more often they choose `favoured`.
        accuracy: The share right on `gold_tasks` tasks that have a known answer.
        drift: Their later half's agreement less their earlier half's, each taken relative to
            how well the others agreed on those tasks.
        leniency_drift: The same for leniency.
        seconds: The median time for a task.
        warnings: For each of `random`, `constant`, `fast`, `drift` and `wrong` that applies, the
            evidence.
        judged: Their votes are enough to tell care from guessing.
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
    judged: bool = False

    def hourly_pay(self, price: float) -> float | None:
        """Return what a price for each task comes to in an hour, at the median pace."""
        return None if self.seconds is None else price * 3600 / self.seconds


def _change(values: Floats, when: Floats, reach: float) -> Estimate:
    known = ~np.isnan(when)
    values, when = values[known], when[known]
    later = when > np.median(when) if len(when) else known[:0]
    if min(later.sum(), (~later).sum()) < FEWEST_VOTES:
        return Estimate(reason=f"it needs {2 * FEWEST_VOTES} dated votes that others share")
    if np.ptp(when) < IMPORTED_SECONDS_APART * len(when):
        return Estimate(reason="the votes were imported together, so their times say nothing")
    error = np.sqrt(sum(values[half].var(ddof=1) / half.sum() for half in (later, ~later)))
    change = float(values[later].mean() - values[~later].mean())
    return Estimate(
        change, *np.clip(change + 1.96 * error * np.array([-1, 1]), -reach, reach).tolist()
    )


def _is_clear(change: Estimate) -> bool:
    if change.value is None or change.low is None or change.high is None:
        return False
    margin = max(change.high - change.value, change.value - change.low)
    return abs(change.value) > max(CLEAR_DRIFT * margin / 1.96, 1e-6)


def assess(
    votes: Votes,
    scale: Scale,
    careful: Callable[[], Careful],
    marks: Marks,
    words: Ints | None = None,
    colleagues: Colleagues | None = None,
) -> list[Quality]:
    """Assess every annotator.

    Args:
        votes: One vote or more.
        scale: Their scale.
        careful: Returns what a careful person would have answered. It is called often.
        marks: How each did on known answers.
        words: Each task's length, to tell how fast is too fast.
        colleagues: Given if doubtful tasks got more votes.
    """
    classes, people = scale.classes(votes.value), range(len(votes.annotators))

    def panel_of(cast: Votes) -> Panel:
        return (
            structured_panel(cast, scale.structure)
            if scale.structure
            else Panel(cast, scale, classes)
        )

    panel = planned = panel_of(votes)
    if colleagues:
        planned = panel_of(colleagues.votes.where(colleagues.planned))
    speed, fair = Speed(votes, words), _fair_agreement(colleagues, scale) if colleagues else None
    found = []
    for person in people:
        rows, shared = panel.rows_of[person], panel.shared(person)
        right = marks.get(votes.annotators[person], np.zeros(0, dtype=bool))
        quality = _describe(panel, planned, person, share_of(right), len(right), speed.median(rows))
        judged, warnings = False, dict[str, str]()
        if len(shared) >= FEWEST_VOTES and scale.structure:
            judged, warnings = structured_signs(votes, scale.structure, shared, len(people))
        elif len(shared) >= FEWEST_VOTES:
            # Where a vote decides whether another is bought, the shared ones are no fair sample.
            tested = rows if colleagues else shared
            shown = signs(careful(), tested, len(people))
            judged = shown.follows or shown.guesses or shown.constant
            if judged and not shown.follows and not panel.has_ally(person):
                warnings = _carelessness(panel, careful(), tested, shown)
        if evidence := speed.too_fast(rows):
            warnings["fast"] = evidence
        changes = {"agreement": quality.drift, "leniency": quality.leniency_drift}
        if moved := [f"{k} by {v.describe('+z.2f')}" for k, v in changes.items() if _is_clear(v)]:
            warnings["drift"] = f"their later votes changed in {' and in '.join(moved)}"
        agreement = fair[person] if fair else quality.agreement
        found.append(replace(quality, agreement=agreement, warnings=warnings, judged=judged))
    return found


def _describe(
    panel: Panel,
    planned: Panel,
    person: int,
    accuracy: Estimate,
    gold_tasks: int,
    seconds: float | None,
) -> Quality:
    """Drift is measured on the `planned` votes. A turn to extra ones would pass for a change."""
    votes, rows = panel.votes, panel.shared(person)
    own, others = panel.beside(rows)
    gaps, column, favoured = own - others, 0, None
    if not panel.ordered and len(rows):
        column = int(np.argmax(np.where(own.any(axis=0), gaps.mean(axis=0), -np.inf)))
        favoured = _label(votes, rows[panel.chosen[rows] == column])
    rows_then = planned.shared(person)
    times = planned.votes.cast_at
    when = np.full(len(rows_then), np.nan) if times is None else times[rows_then]
    crowded = planned.others[rows_then] > 1
    relative = planned.match[rows_then] - planned.others_match[rows_then]
    leaning = np.subtract(*planned.beside(rows_then))[:, column]
    return Quality(
        annotator=votes.annotators[person],
        votes=len(panel.rows_of[person]),
        shared_votes=len(rows),
        agreement=share_of(panel.match[rows], ALONE),
        leniency=mean_of(gaps[:, column], ALONE, (-panel.reach, panel.reach)),
        favoured=favoured,
        accuracy=accuracy,
        gold_tasks=gold_tasks,
        drift=_change(relative[crowded], when[crowded], 2),
        leniency_drift=_change(leaning, when, 2 * panel.reach),
        seconds=seconds,
    )


def _label(votes: Votes, rows: Ints) -> str:
    """Return the most common label among some votes."""
    values, counts = np.unique(votes.value[rows], return_counts=True)
    return votes.label(float(values[counts.argmax()]))


def _carelessness(panel: Panel, careful: Careful, rows: Ints, found: Signs) -> dict[str, str]:
    if found.guesses:
        return {"random": f"their {len(rows):,} votes go with nobody else's, as if by chance"}
    label = _label(panel.votes, rows[careful.chosen[rows] == found.top])
    expected = f"where {found.expected:.0%} would be expected of a colleague"
    return {"constant": f"{found.share:.0%} of their votes are {label!r}, {expected}"}


def _fair_agreement(known: Colleagues, scale: Scale) -> list[Estimate]:
    """Return each person's agreement on their planned votes, which were not drawn to doubt.

    Where nobody else voted, the model's chance stands in. It does not narrow the interval.
    """
    known = known.in_pairs()
    votes, chosen = known.votes, known.chosen
    others = votes.per_task()[votes.task] - 1
    if scale.structure and known.apart is not None:
        match = 1 - np.where(
            others > 0, to_colleagues(votes, scale.structure)[0], np.minimum(known.apart, 1)
        )
    else:
        _, cell, alike = np.unique(
            votes.task * known.chances.shape[1] + chosen, return_inverse=True, return_counts=True
        )
        expected = known.chances[np.arange(len(votes)), chosen]
        match = np.where(others > 0, (alike[cell] - 1) / np.maximum(others, 1), expected)
    found = []
    for rows in rows_by(votes.annotator, len(votes.annotators)):
        rows = rows[known.planned[rows]]
        seen = share_of(match[rows[others[rows] > 0]], ALONE)
        if seen.value is not None:
            value = float(match[rows].mean())
            low, high = (
                None if end is None else min(max(end + value - seen.value, 0), 1)
                for end in (seen.low, seen.high)
            )
            seen = Estimate(value, low, high, seen.reason)
        found.append(seen)
    return found
