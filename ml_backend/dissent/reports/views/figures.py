"""The figures that need every vote of a project or file, and so are worked out ahead of a page."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from dissent.annotators.quality import IMPORTED_SECONDS_APART
from dissent.choices import Level
from dissent.coefficients import details
from dissent.coefficients.measures import ALPHA, in_words
from dissent.domain import Corpus, Floats, Votes
from dissent.domain.estimate import difference
from dissent.planning.assessment import Assessment
from dissent.planning.flags import Flag, Reason
from dissent.planning.snapshot import TaskState
from dissent.reports import agreement
from dissent.reports.annotators import as_document, qualities
from dissent.reports.source import Source
from dissent.text import ADAPTIVE

Document = dict[str, Any]
Flagged = tuple[Assessment, TaskState]
MOST_BATCHES, SMALLEST_BATCH = 6, 10
MATRIX_PEOPLE, MATRIX_LABELS = 12, 10
HISTOGRAM_STEP = 0.05


def summarise(source: Source, tasks: Sequence[Flagged], panel: int) -> Document:
    """Return agreement, its trend and breakdowns, the annotators, and what the votes cost."""
    corpus, found = source.corpus, agreement.report(source)
    audit = found.audit if found.audit and found.audit.quote else None
    alpha = (audit or found).coefficients[ALPHA]
    fair = source.audited if audit and source.audited is not None else corpus.votes
    names, shares = details.coincidences(corpus.votes, corpus.scale, MATRIX_LABELS)
    return {
        "headline": {
            ALPHA: asdict(alpha),
            "band": in_words(alpha),
            "on": "audit sample" if audit else "all votes",
            "on_all_votes": asdict(found.coefficients[ALPHA]),
            "caveat": ADAPTIVE if source.adaptive and not audit else None,
            "trend": _trend(corpus, fair),
        },
        "savings": _savings(tasks, min(panel, len(corpus.votes.annotators))),
        "agreement": found.to_dict(),
        "matrix": _matrix(corpus),
        "confusion": {"labels": names, "shares": shares.round(4).tolist()},
        **as_document(qualities(source), None),
        "histogram": _histogram(tasks),
        "labels": corpus.label_names(),
        "labels_used": len(np.unique(corpus.votes.value)),
    }


def _trend(corpus: Corpus, votes: Votes) -> Document:
    """Return alpha on equal batches of tasks, in the order of their first votes."""
    repeated, first = np.flatnonzero(votes.per_task() > 1), np.full(votes.n_tasks, np.nan)
    if votes.cast_at is not None:
        np.fmin.at(first, votes.task, votes.cast_at)
    dated = repeated[~np.isnan(first[repeated])]
    if len(dated) < 2 * SMALLEST_BATCH:
        few = f"it needs {2 * SMALLEST_BATCH} tasks with two votes or more"
        reason = few if len(dated) == len(repeated) else "the votes carry no times"
        return {"batches": [], "change": None, "verdict": None, "reason": reason}
    ordered = dated[np.argsort(first[dated], kind="stable")]

    def alphas(parts: int) -> list[Any]:
        batches = (np.isin(votes.task, part) for part in np.array_split(ordered, parts))
        return [agreement.measures_of(corpus, votes.where(rows)).one(ALPHA) for rows in batches]

    earlier, later = alphas(2)
    change = difference(later, earlier)
    return {
        "batches": list(map(asdict, alphas(min(MOST_BATCHES, len(dated) // SMALLEST_BATCH)))),
        "change": asdict(change),
        "verdict": agreement.direction(change),
        "imported": bool(np.ptp(first[dated]) < IMPORTED_SECONDS_APART * len(dated)),
        "reason": None,
    }


def _savings(tasks: Sequence[Flagged], panel: int) -> Document:
    """Compare the tasks that need no more votes with a full panel for each. Others may yet cost."""
    done = [(t, s) for t, s in tasks if s.flag in (Flag.SETTLED, Flag.CONTESTED) and any(t.counts)]
    votes = sum(sum(task.counts) for task, _ in done)
    return {
        "tasks": len(done),
        "votes": votes,
        "accepted": sum(state.reason is Reason.ACCEPTED for _, state in done),
        "overlap": panel,
        "saved": panel * len(done) - votes,
        "labels_in_doubt": round(sum(t.doubt for t, _ in done if sum(t.counts) < panel), 1),
    }


def _matrix(corpus: Corpus) -> Document:
    """Return each pair's kappa among the people who voted most."""
    votes = corpus.votes
    busiest = np.argsort(-votes.per_annotator(), kind="stable")[:MATRIX_PEOPLE]
    names = [votes.annotators[person] for person in busiest]
    theirs = votes.where(np.isin(votes.annotator, busiest))
    measure = "cohen_kappa" if corpus.scale.level is Level.NOMINAL else "cohen_kappa_quadratic"
    cells = {
        frozenset((pair.first, pair.second)): asdict(pair.coefficients[measure])
        for pair in (details.by_pair(theirs, corpus.scale) if len(theirs) else [])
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
