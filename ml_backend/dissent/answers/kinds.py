"""What the rest of Dissent needs of a kind of answer. A new kind is one module, listed here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from dissent.answers.labels import Labels
from dissent.answers.spelling import VALUE_KEYS
from dissent.choices import Goal
from dissent.coefficients.measures import Measures
from dissent.domain import Corpus, Ints, Question, Scale, Votes
from dissent.planning.assessment import Assessment
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.project_model import ProjectModel


class AnswerKind(Protocol):
    """How the answers to a control are read, shown, compared, merged and assessed."""

    def read(
        self, raw: Sequence[Mapping[str, Any]], question: Question, data: Mapping[str, Any]
    ) -> str | None:
        """Return the label that the values submitted on a task stand for, or None if no vote."""

    def show(self, labels: Iterable[str], scale: Scale) -> list[dict[str, Any]]:
        """Return a task's votes as the pages show them."""

    def compare(self, votes: Votes, scale: Scale) -> Measures:
        """Return the coefficients of agreement, by the kind's own distance."""

    def merge(
        self, corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int | Ints
    ) -> Consensus:
        """Return each task's consensus, as `assess` does."""

    def assess(
        self,
        corpus: Corpus,
        model: ProjectModel,
        goal: Goal,
        most_votes: Ints,
        *,
        shown: bool = True,
    ) -> list[Assessment]:
        """Return how much each task is in doubt, and what another vote is worth."""


KINDS: dict[str, AnswerKind] = dict.fromkeys(VALUE_KEYS, Labels())
"""By the tag of the control."""
