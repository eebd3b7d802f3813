"""Answers that are regions, an order or free text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dissent.answers.pictures import picture
from dissent.answers.spelling import regions_of, values_in
from dissent.choices import Goal, Structure
from dissent.coefficients import structured
from dissent.domain import Corpus, Floats, Ints, Question, Scale
from dissent.domain.scale import NOTHING
from dissent.planning.assessment import TIE_BREAK, Assessment
from dissent.planning.flags import SHARE_ERROR
from dissent.structured.merging import Habits, Merged
from dissent.structured.structures import (
    USUAL_DISTANCE,
    merge,
    spell,
    to_colleagues,
    usual_distances,
)
from dissent.vote_model.consensus import Consensus
from dissent.vote_model.pool import Pools
from dissent.vote_model.predictor import CONFIDENCE, recommended_votes
from dissent.vote_model.project_model import ProjectModel


@dataclass(frozen=True)
class Structured:
    """See `AnswerKind`. A confidence is the share of an answer that is expected to be right."""

    structure: Structure
    details = structured
    compare = structured.StructuredMeasures

    def submitted(self, result: Any, question: Question) -> list[dict[str, Any]]:
        return (regions_of if self.structure.has_regions else values_in)(result, question.control)

    def read(
        self, raw: Sequence[Mapping[str, Any]], question: Question, data: Mapping[str, Any]
    ) -> str | None:
        given: Any = list(raw)
        if self.structure is Structure.TEXT:
            given = [each.get("text") for each in raw]
        elif self.structure is Structure.ORDER:
            lists = next((each.get("ranker") for each in raw), None)
            given = lists.get(question.control) if isinstance(lists, dict) else None
        try:
            label = spell(given, self.structure, question.aliases | question.renamed)
        except ValueError:
            return None
        return None if label == NOTHING and not question.counts_blank else label

    def show(self, labels: Iterable[str], scale: Scale) -> list[dict[str, Any]]:
        return [{"label": label, "votes": votes} for label, votes in Counter(labels).most_common()]

    def picture(
        self, task: Corpus, model: ProjectModel, content: Any, final: str | None
    ) -> dict[str, Any] | None:
        return picture(task.votes, self.structure, model.habits or Habits(), content, final)

    def _merged(self, corpus: Corpus, model: ProjectModel, room: Ints, hardness: Floats) -> Merged:
        """The content scales the doubt on a task, and less with each vote."""
        votes = corpus.votes
        found = merge(votes, self.structure, model.habits or Habits(), room)
        odds = hardness ** (1 / np.maximum(votes.per_task(), 1) ** 2)
        factor = odds / (1 + found.doubt * (odds - 1))
        return found._replace(doubt=found.doubt * factor, value=found.value * factor)

    def merge(
        self, corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int | Ints
    ) -> Consensus:
        cast = corpus.votes.per_task()
        found = self._merged(corpus, model, 0 * cast, model.hardness(corpus.texts)[1])
        none, sure = np.zeros((len(cast), 0)), (1 - found.doubt) * (cast > 0)
        pools = Pools(none, none, 0 * sure, 0 * sure)
        return Consensus(
            0 * cast, found.labels, sure, found.support, none, pools, None, found.confidences
        )

    def assess(
        self,
        corpus: Corpus,
        model: ProjectModel,
        goal: Goal,
        most_votes: Ints,
        *,
        shown: bool = True,
    ) -> list[Assessment]:
        """A task's `counts` are the votes for its most doubtful part, and then each other one."""
        votes, cast = corpus.votes, corpus.votes.per_task()
        predicted, hardness = model.hardness(corpus.texts)
        found = self._merged(corpus, model, most_votes - cast, hardness)
        apart, sizes = to_colleagues(votes, self.structure)
        observed, by_size = (
            np.bincount(votes.task, each, len(cast)) / np.maximum(cast, 1)
            for each in (apart, usual_distances(sizes, model.habits))
        )
        before = np.array([USUAL_DISTANCE if each is None else each for each in predicted])
        expected = (np.minimum(by_size * hardness, 1) + (cast - 1) * observed) / np.maximum(cast, 1)
        # Each of two people who differ by that much is about half as far from the consensus.
        recommended = recommended_votes(before / 2, int(most_votes.max(initial=1))).tolist()
        value = (found.value + TIE_BREAK * found.doubt).round(6)
        figures = np.column_stack([found.doubt, value, expected, observed, before]).tolist()
        rows = zip(
            cast.tolist(), found.support.tolist(), figures, model.guesses(corpus.texts), strict=True
        )
        return [
            Assessment(
                counts=[support, *[1] * (n - support)],
                doubt=doubt,
                error=doubt * SHARE_ERROR / (1 - CONFIDENCE),
                value=worth,
                predicted=predicted[task],
                expected=after,
                observed=seen if n > 1 else None,
                recommended=recommended[task],
                consensus=found.labels[task],
                guess=guess,
            )
            if n
            else Assessment(
                [], 0, 0, 0, predicted[task], prior, None, recommended[task], guess=guess
            )
            for task, (n, support, (doubt, worth, after, seen, prior), guess) in enumerate(rows)
        ]
