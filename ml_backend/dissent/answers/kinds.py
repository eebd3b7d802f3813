"""What the rest of Dissent needs of a kind of answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from dissent.answers.labels import Labels
from dissent.answers.structured import Structured
from dissent.choices import Goal
from dissent.coefficients.details import Confusion, Differences, LabelAgreement, PairAgreement
from dissent.coefficients.measures import Measures
from dissent.domain import Corpus, Floats, Ints, Question, Scale, Votes
from dissent.planning.assessment import Assessment
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.project_model import ProjectModel


class Details(Protocol):
    """Where agreement is lost. See `coefficients.details`."""

    def by_label(self, votes: Votes, scale: Scale) -> tuple[list[LabelAgreement], int]: ...

    def by_pair(self, votes: Votes, scale: Scale) -> list[PairAgreement]: ...

    def differences(self, votes: Votes, scale: Scale) -> Differences | None: ...

    def confusions(self, votes: Votes, scale: Scale, most: int) -> list[Confusion]: ...

    def coincidences(self, votes: Votes, scale: Scale, most: int) -> tuple[list[str], Floats]: ...


class AnswerKind(Protocol):
    """How the answers to a control are read, shown, compared, merged and assessed."""

    @property
    def details(self) -> Details:
        """Its breakdowns of agreement."""

    def submitted(self, result: Any, question: Question) -> list[dict[str, Any]]:
        """Return the values that an annotation's result holds for a question."""

    def read(
        self, raw: Sequence[Mapping[str, Any]], question: Question, data: Mapping[str, Any]
    ) -> str | None:
        """Return the label that the values submitted on a task stand for, or None if no vote."""

    def picture(
        self, task: Corpus, model: ProjectModel, content: Any, final: str | None
    ) -> dict[str, Any] | None:
        """Return one task's votes laid over their content, if they can be, and its final label."""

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


def kind_of(scale: Scale) -> AnswerKind:
    """Return the kind of the answers on a scale."""
    return Structured(scale.structure) if scale.structure else Labels()
