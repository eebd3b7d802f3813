"""One annotator: their answers, where those differ from the rest, and their trend."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

import numpy as np

from dissent.annotators.known import are_alike
from dissent.domain import Bools, Corpus, share_of
from dissent.errors import UnknownError
from dissent.reports import verdicts
from dissent.reports.roster import roster_document
from dissent.reports.views.figures import MOST_BATCHES, SMALLEST_BATCH, Document
from dissent.reports.views.tasks import PAGE_SIZE, task_rows
from dissent.store import review
from dissent.store.people import emails
from dissent.store.records import Vote
from dissent.store.tasks import StoredTasks
from dissent.text import pages_of

Show = Literal["all", "consensus", "final"]
"""Every answer, or those that differ from the consensus, or from a final label or known answer."""


def _differ(
    answers: Sequence[Vote], labels: Sequence[str | None], corpus: Corpus
) -> list[bool | None]:
    """Compare with labels or bins, where there is one."""
    scale = corpus.scale
    given = np.array([scale.value(each.label) for each in answers], dtype=float)
    other = np.array([label and scale.value(label) for label in labels], dtype=float)
    are_points = ~np.isnan(other)
    alike: Bools = np.zeros(len(given), dtype=bool)
    names = scale.names([*(each.label for each in answers), *filter(None, labels)])
    alike[are_points] = are_alike(given[are_points], other[are_points], scale, names)
    if scale.is_fine() and len(given):
        bins = np.array(corpus.label_names())[scale.classes(corpus.votes.value).of(given)]
        alike |= bins == np.array(labels, dtype=object)
    return [None if label is None else not same for label, same in zip(labels, alike, strict=True)]


def _trend(stored: StoredTasks, answers: Sequence[Vote]) -> list[Document]:
    """Compare with colleagues' votes, since the consensus leans towards the person's own."""
    own, scale = (
        {each.task_id: (n, each) for n, each in enumerate(answers)},
        stored.project.question.scale,
    )
    votes = stored.votes(own)
    names = scale.names(each.label for each in (*answers, *votes))
    pairs = [
        (place, scale.value(theirs.label), scale.value(vote.label))
        for vote in votes
        for place, theirs in [own[vote.task_id]]
        if vote.annotator != theirs.annotator
    ]
    place, given, other = np.array(pairs, dtype=float).reshape(-1, 3).T
    _, task, sizes = np.unique(place, return_inverse=True, return_counts=True)
    alike = np.bincount(task, are_alike(given, other, scale, names)) / sizes
    parts = min(len(alike) // SMALLEST_BATCH, MOST_BATCHES)
    batches = np.array_split(alike, parts) if parts > 1 else []
    return [asdict(share_of(batch)) | {"tasks": len(batch)} for batch in batches]


def person_details(stored: StoredTasks, user_id: int, show: Show, page: int) -> Document:
    """Return someone's place on the roster, and a page of their answers, the newest first."""
    home, project = stored.home, stored.project
    answers = sorted(stored.answers(people=[user_id]), key=lambda each: each.cast_at)
    entry = next((p for p in roster_document(home, project)["people"] if p["id"] == user_id), None)
    if not (entry or answers):
        raise UnknownError(f"Nobody with the id {user_id} has had a part in project {project.id}.")
    ids = [each.task_id for each in answers]
    corpus, aside = (
        stored.corpus(None if project.question.scale.is_fine() else []),
        stored.not_votes(),
    )
    counts, consensus = (stored.assessments.field(name, ids) for name in ("counts", "consensus"))
    # Where nobody else voted, the consensus is only their own vote again.
    shared = [
        consensus.get(i) if sum(counts.get(i, ())) > ((i, user_id) not in aside) else None
        for i in ids
    ]
    decided, takers = verdicts.of_project(stored, ids), stored.checks.field("takers", ids)
    final = [decided[str(i)].label if str(i) in decided else None for i in ids]
    differs = {
        "consensus": _differ(answers, shared, corpus),
        "final": _differ(answers, final, corpus),
    }
    listed = [n for n in reversed(range(len(ids))) if show == "all" or differs[show][n]]
    shown = listed[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    rows = {row["task_id"]: row for row in task_rows(stored, [ids[n] for n in shown])}
    marks = review.marks(stored, review.known_answers(stored, imported=True))
    right = marks.get(str(user_id), np.zeros(0, dtype=bool))
    return {
        "person": entry
        or {"id": user_id, "email": emails(home).get(str(user_id), ""), "status": None},
        "answers": len(answers),
        "differs": {
            name: {"tasks": sum(x is True for x in each), "of": sum(x is not None for x in each)}
            for name, each in differs.items()
        },
        "known_answers": {"right": int(sum(right)), "of": len(right)},
        "trend": _trend(stored, answers),
        "show": show,
        "page": page,
        "pages": pages_of(len(listed), PAGE_SIZE),
        "tasks": [
            rows[ids[n]]
            | {
                "answer": answers[n].label,
                "cast_at": answers[n].cast_at,
                "seconds": answers[n].seconds,
            }
            | {"is_check": user_id in takers.get(ids[n], ())}
            | {f"differs_from_{name}": each[n] for name, each in differs.items()}
            for n in shown
            if ids[n] in rows
        ],
    }
