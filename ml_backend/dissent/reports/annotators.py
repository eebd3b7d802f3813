"""The report on annotators."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from dissent.annotators.carelessness import Careful
from dissent.annotators.known import under_the_mark
from dissent.annotators.quality import Quality, assess
from dissent.choices import Structure
from dissent.domain.encoding import texts_of
from dissent.files.how_read import as_entry
from dissent.reports.source import Source
from dissent.text import brief, grid_of_columns


def qualities(source: Source) -> list[Quality]:
    """Assess every annotator, those with the most votes first."""
    corpus = source.corpus
    if not len(corpus.votes) or corpus.votes.anonymous:
        return []
    words = np.array([len(" ".join(texts_of(x, corpus.media)).split()) for x in corpus.texts])

    @cache
    def careful() -> Careful:
        chances = source.model.probs_of(corpus).in_place_of(corpus.votes)
        return Careful(source.model.classes.of(corpus.votes.value), chances)

    found = assess(corpus.votes, corpus.scale, careful, source.scored, words, source.colleagues)
    weak = under_the_mark(source.scored, source.pass_mark)
    for quality in (quality for quality in found if quality.annotator in weak):
        quality.warnings["wrong"] = weak[quality.annotator]
    return sorted(found, key=lambda quality: (-quality.votes, quality.annotator))


def as_document(found: list[Quality], price: float | None) -> dict[str, Any]:
    """Return the report as plain values."""
    pay = (None if price is None else quality.hourly_pay(price) for quality in found)
    return {"annotators": [asdict(q) | {"hourly_pay": p} for q, p in zip(found, pay, strict=True)]}


def warnings_by_person(each: Mapping[str, list[dict[str, Any]]]) -> dict[str, dict[str, str]]:
    """Return everyone's warnings, given each question's annotators. Of several, each says which."""
    found: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for question, people in each.items():
        for person in people:
            for kind, why in person["warnings"].items():
                found[person["annotator"]][kind][question] = why

    def worded(kind: str, evidence: dict[str, str]) -> str:
        if len(each) == 1 or kind == "fast":  # An annotation has one time for all its questions.
            return next(iter(evidence.values()))
        return "; ".join(f"on {question}, {why}" for question, why in evidence.items())

    return {
        name: {kind: worded(kind, x) for kind, x in kinds.items()} for name, kinds in found.items()
    }


def with_every_warning(
    each: Mapping[str, list[dict[str, Any]]], question: str
) -> list[dict[str, Any]]:
    """Return one question's annotators, with their warnings on all."""
    warned = warnings_by_person(each)
    return [person | {"warnings": warned.get(person["annotator"], {})} for person in each[question]]


def on_each_question(sources: Sequence[Source], price: float | None) -> dict[str, Any]:
    """Return the first question's document with every warning, and each one's in `questions`."""
    found = {source.question: as_document(qualities(source), price) for source in sources}
    each = {question: document["annotators"] for question, document in found.items()}
    read = as_entry(sources[0].read)
    return {"annotators": with_every_warning(each, sources[0].question), "questions": found} | read


def _leniency(quality: Quality) -> str:
    if quality.favoured is None or not quality.leniency.value:
        return brief(quality.leniency, "+z.2f")
    return f"{brief(quality.leniency, '+z.0%')} for {quality.favoured!r}"


def annotator_lines(
    found: list[Quality], price: float | None, structure: Structure | None = None
) -> Iterator[str]:
    """Return the report for people. A column that is empty for everyone is left out."""
    if not found:
        yield "There are no votes yet."
        return
    pay = [None if price is None else q.hourly_pay(price) for q in found]
    columns = {
        "annotator": [q.annotator for q in found],
        "votes": [f"{q.votes:,}" for q in found],
        "agreement": [brief(q.agreement, ".0%") or "no overlap" for q in found],
        "leniency": [_leniency(q) for q in found],
        "accuracy": [
            (q.gold_tasks and f"{brief(q.accuracy, '.0%')} of {q.gold_tasks:,}") or ""
            for q in found
        ],
        "drift": [brief(q.drift, "+z.0%") for q in found],
        "seconds": [f"{q.seconds:.1f}" if q.seconds else "" for q in found],
        "hourly pay": ["" if amount is None else f"{amount:,.2f}" for amount in pay],
        "warnings": [", ".join(q.warnings) or "too few votes" * (not q.judged) for q in found],
    }
    meanings = {
        "agreement": "the share of others' votes on the same tasks that match, with a 95% interval",
        "leniency": "how much higher they vote than others, or how much more they use the label",
        "accuracy": "on tasks with a known answer",
        "drift": "the change in agreement from their earlier half of votes to the later",
        "seconds": "the median for a task",
        "hourly pay": "at that median pace, with no breaks",
    }
    if structure:
        meanings["agreement"] = "1 - the mean distance to others' answers, with a 95% interval"
        meanings["leniency"] = (
            "how many more regions, items or words they give than others on a task"
        )
    yield from grid_of_columns(columns)
    yield from (
        "",
        *(f"  {name}: {text}" for name, text in meanings.items() if any(columns[name])),
        "",
    )
    if price is not None and not any(columns["hourly pay"]):
        yield "The votes carry no time spent, so there is no hourly pay."
    warned = [f"  {q.annotator}, {kind}: {why}." for q in found for kind, why in q.warnings.items()]
    if warned:
        yield from ("Worth a look. These are signs, not proof: read the votes first.", *warned)
    if unjudged := sum(not q.judged for q in found):
        yield f"{unjudged:,} of {len(found):,} have too few votes to tell care from guessing."
    if not warned:
        yield f"No warnings{' so far' if unjudged else ''}."
