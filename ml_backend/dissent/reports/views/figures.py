"""The figures that need every vote of a project or file, and so are worked out ahead of a page."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from dissent.annotators.quality import IMPORTED_SECONDS_APART
from dissent.answers.kinds import kind_of
from dissent.coefficients.measures import ALPHA, in_words
from dissent.domain import Corpus, Floats
from dissent.domain.estimate import difference
from dissent.planning.assessment import Assessment
from dissent.planning.snapshot import TaskState
from dissent.reports import agreement
from dissent.reports.annotators import as_document, qualities
from dissent.reports.prelabels import prelabel_report
from dissent.reports.source import Source
from dissent.text import CORRECTED

Document = dict[str, Any]
Flagged = tuple[Assessment, TaskState]
MOST_BATCHES, SMALLEST_BATCH = 6, 10
MATRIX_PEOPLE, MATRIX_LABELS = 12, 10
HISTOGRAM_STEP = 0.05


def summarise(source: Source, tasks: Sequence[Flagged]) -> Document:
    """Return agreement, its trend and breakdowns, and the annotators."""
    corpus, found = source.corpus, agreement.report(source)
    alpha = found.corrected or found.coefficients[ALPHA]
    parts = kind_of(corpus.scale).details
    names, shares = parts.coincidences(corpus.votes, corpus.scale, MATRIX_LABELS)
    assert found.standing
    return {
        "headline": {
            ALPHA: asdict(alpha),
            "band": in_words(alpha),
            "on": "all votes",
            "corrected": found.corrected is not None,
            "on_all_votes": asdict(found.coefficients[ALPHA]),
            "caveat": CORRECTED if found.corrected else None,
            "standing": asdict(found.standing),
            "trend": _trend(source),
        },
        "agreement": found.to_dict(),
        "matrix": _matrix(corpus),
        "confusion": {"labels": names, "shares": shares.round(4).tolist()},
        **as_document(qualities(source), None),
        "prelabels": prelabel_report(source),
        "histogram": _histogram(tasks),
        "labels": corpus.label_names(),
        "labels_used": len(np.unique(corpus.votes.value)),
    }


def _trend(source: Source) -> Document:
    """Return alpha on equal batches of tasks, in the order of their first votes."""
    votes = source.corpus.votes
    sizes, first = votes.per_task(), np.full(votes.n_tasks, np.nan)
    counted = np.flatnonzero(sizes > (0 if source.colleagues else 1))
    if votes.cast_at is not None:
        np.fmin.at(first, votes.task, votes.cast_at)
    dated = counted[~np.isnan(first[counted])]
    most = int((sizes[dated] > 1).sum()) // SMALLEST_BATCH
    if most < 2:
        few = f"it needs {2 * SMALLEST_BATCH} tasks with two votes or more"
        reason = few if len(dated) == len(counted) else "the votes carry no times"
        return {"batches": [], "change": None, "verdict": None, "reason": reason}
    ordered = dated[np.argsort(first[dated], kind="stable")]

    def alphas(parts: int) -> list[Any]:
        batches = (np.isin(np.arange(len(sizes)), x) for x in np.array_split(ordered, parts))
        return [agreement.alpha_of_tasks(source, tasks) for tasks in batches]

    earlier, later = alphas(2)
    change = difference(later, earlier)
    return {
        "batches": list(map(asdict, alphas(min(MOST_BATCHES, most)))),
        "change": asdict(change),
        "verdict": agreement.direction(change),
        "imported": bool(np.ptp(first[dated]) < IMPORTED_SECONDS_APART * len(dated)),
        "reason": None,
    }


def _matrix(corpus: Corpus) -> Document:
    """Return each pair's kappa among the people who voted most."""
    votes = corpus.votes
    busiest = np.argsort(-votes.per_annotator(), kind="stable")[
        : 0 if votes.anonymous else MATRIX_PEOPLE
    ]
    names = [votes.annotators[person] for person in busiest]
    theirs = votes.where(np.isin(votes.annotator, busiest))
    kind = kind_of(corpus.scale)
    measure = kind.compare(theirs, corpus.scale).of_a_pair
    cells = {
        frozenset((pair.first, pair.second)): asdict(pair.coefficients[measure])
        for pair in (kind.details.by_pair(theirs, corpus.scale) if len(theirs) else [])
        if pair.tasks
    }
    rows = [[cells.get(frozenset((one, other))) for other in names] for one in names]
    return {"measure": measure, "annotators": names, "cells": rows}


def _histogram(tasks: Sequence[Flagged]) -> Document:
    def bins(values: list[float | None]) -> Floats:
        known = np.array([value for value in values if value is not None])
        return np.asarray(np.floor(known / HISTOGRAM_STEP + 1e-9))

    series = {
        name: bins([getattr(t, name) for t, _ in tasks]) for name in ("predicted", "observed")
    }
    size = int(max(found.max(initial=9) for found in series.values())) + 1
    counts = {n: np.bincount(f.astype(int), minlength=size).tolist() for n, f in series.items()}
    return {"step": HISTOGRAM_STEP, **counts}
