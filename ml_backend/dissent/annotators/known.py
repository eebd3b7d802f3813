"""Scoring people on tasks whose answer is known."""

from collections.abc import Mapping

import numpy as np

from dissent.choices import Level
from dissent.domain import Bools, Floats, Scale, Votes, share_of
from dissent.structured.structures import nearly_same

PASS_MARK = 0.8
Marks = Mapping[str, Bools]
"""For each annotator, which of their answers on such tasks were right."""


def are_alike(given: Floats, other: Floats, scale: Scale, labels: Mapping[float, str]) -> Bools:
    """Return which answers match: exactly, within one bin of a fine scale, or in most parts."""
    if scale.structure:
        ours, theirs = ([labels[value] for value in each.tolist()] for each in (given, other))
        return nearly_same(ours, theirs, scale.structure)
    if scale.level is Level.NOMINAL or not len(given):
        return np.equal(given, other)
    classes = scale.classes(np.append(given, other))
    return np.equal(classes.of(given), classes.of(other))


def marks_of(
    votes: Votes, known: Floats | None, scale: Scale, labels: Mapping[float, str] | None = None
) -> Marks:
    """Score votes against each task's known answer, which is NaN where there is none.

    There, a task's only vote that is marked as ground truth stands in, and is not scored itself.
    An import marks every vote so, unless it is told otherwise.
    """
    known = np.full(votes.n_tasks, np.nan) if known is None else known.copy()
    stands_in = np.zeros(len(votes), dtype=bool)
    if votes.truth is not None:
        is_sole = votes.where(votes.truth).per_task() == 1
        stands_in = votes.truth & (is_sole & np.isnan(known))[votes.task]
        known[votes.task[stands_in]] = votes.value[stands_in]
    scored = votes.where(~stands_in & ~np.isnan(known[votes.task]))
    right = are_alike(scored.value, known[scored.task], scale, {**votes.labels, **(labels or {})})
    return {votes.annotators[p]: right[scored.annotator == p] for p in np.unique(scored.annotator)}


def under_the_mark(marks: Marks, pass_mark: float) -> dict[str, str]:
    """Return the evidence against those who are below the mark beyond luck.

    If their colleagues miss it too, the answers are hard or wrong, so their score is the bar.

    >>> right = np.arange(20) < 8
    >>> list(under_the_mark({"a": right, "b": ~right | True}, 0.8))
    ['a']
    >>> under_the_mark({"a": right, "b": right}, 0.8)
    {}
    """
    right, total = (sum(map(add_up, marks.values())) for add_up in (np.count_nonzero, len))
    found = {}
    for name, own in marks.items():
        others = (right - own.sum()) / (total - len(own)) if total > len(own) else 1
        if (share_of(own).high or 1) < min(pass_mark, others):
            score = f"they got {own.sum():,} of {len(own):,} known answers right"
            found[name] = f"{score}, and the pass mark is {pass_mark:.0%}"
    return found
