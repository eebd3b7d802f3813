"""Answers that are a label, a number or a set of labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dissent.answers.places import by_place
from dissent.answers.sets import assess_sets, merge_sets
from dissent.answers.spelling import VALUE_KEYS, spell, values_in
from dissent.choices import Goal
from dissent.coefficients import details
from dissent.coefficients.measures import Measures
from dissent.domain import Corpus, Ints, Question
from dissent.domain.scale import NOTHING, Scale, members, set_label
from dissent.planning.assessment import Assessment, assess
from dissent.vote_model.consensus import Consensus, merge
from dissent.vote_model.project_model import ProjectModel


class Labels:
    """See `AnswerKind`."""

    details = details

    def submitted(self, result: Any, question: Question) -> list[dict[str, Any]]:
        return values_in(result, question.control)

    def picture(self, task: Corpus, model: ProjectModel, content: Any, final: str | None) -> None:
        return None

    def read(
        self, raw: Sequence[Mapping[str, Any]], question: Question, data: Mapping[str, Any]
    ) -> str | None:
        """Return the first value that is not blank."""
        kind, scale = question.kind, question.scale
        for value in raw:
            answer = value.get(VALUE_KEYS[kind])
            answer = by_place(answer, question, data) if question.options else answer
            if label := spell(answer, kind, multiple=scale.multiple):
                return label if scale.value(label) is not None else _aliased(label, question)
        return NOTHING if question.counts_blank else None

    def show(self, labels: Iterable[str], scale: Scale) -> list[dict[str, Any]]:
        """Return each label with its votes, in the scale's order."""
        tally = Counter(labels)
        ordered = sorted(tally, key=lambda label: scale.value(label) or 0)
        return [{"label": label, "votes": tally[label]} for label in ordered]

    compare = staticmethod(Measures)

    def merge(
        self, corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int | Ints
    ) -> Consensus:
        return (merge_sets if model.by_label else merge)(corpus, model, goal, most_votes)

    def assess(
        self,
        corpus: Corpus,
        model: ProjectModel,
        goal: Goal,
        most_votes: Ints,
        *,
        shown: bool = True,
    ) -> list[Assessment]:
        if model.by_label:
            return assess_sets(corpus, model, goal, most_votes, shown=shown)
        return assess(corpus, model, goal, most_votes, shown=shown)


def _aliased(label: str, question: Question) -> str | None:
    """An annotation may hold a label from before a renaming, or a choice's displayed text."""
    names = question.aliases | question.renamed
    if not question.scale.multiple:
        return names.get(label, label) or None
    chosen = [
        each if each in question.scale.labels else names.get(each, each) for each in members(label)
    ]
    return set_label(filter(None, chosen)) if any(chosen) else None


def as_label(consensus: str | None, votes: Iterable[str], scale: Scale) -> str | None:
    """Return a consensus as a label to train on. For a bin of a fine scale, the median vote.

    >>> from dissent.choices import Level
    >>> as_label("under 20", ["7", "30", "12"], Scale(Level.INTERVAL, low=0, high=100))
    '12'
    """
    if consensus is None or scale.value(consensus) is not None:
        return consensus
    ranked = sorted(votes, key=lambda label: scale.value(label) or 0)
    return ranked[(len(ranked) - 1) // 2] if ranked else None
