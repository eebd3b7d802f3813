"""What the model and the votes so far say of each task. Flags and the budget go by this alone."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dissent.choices import Goal
from dissent.domain import Corpus, Floats, Ints
from dissent.domain.votes import observed_disagreement
from dissent.planning.viewpoints import coverage, viewpoints_of
from dissent.vote_model.consensus import foresee
from dissent.vote_model.panels import Panels, without_votes
from dissent.vote_model.pool import Pools
from dissent.vote_model.predictor import recommended_votes
from dissent.vote_model.project_model import ProjectModel

TIE_BREAK = 1e-3
"""Among votes that cannot change a label, those on the least known tasks come first."""


@dataclass(frozen=True)
class Assessment:
    """One task. It can always be worked out again.

    Attributes:
        counts: Its votes for each label.
        doubt: The chance that its `consensus` is wrong. See `Consensus`.
        error: The expected squared error of its estimated shares.
        value: From 0 to 1, what one more vote is worth for the goal.
        predicted: Its disagreement from the text alone, if a model read the text.
        expected: The full panel's disagreement, given the votes so far.
        observed: The disagreement among its votes, if it has two.
        recommended: The votes that it should take, judged before any.
        unheard: For each viewpoint that has not voted on it, the chance that it would differ.
        missed: The one of those that it needs, if any.
        basis: A digest of all that it was worked out from, if it is stored.
        consensus: Its best answer, if it has a vote.
        outvoted: Another label has more of its votes than that one.
        divided: The chance that the pool itself has no clear favourite.
        guess: Where nothing is `predicted`, a first guess at that. It only orders the queue.
    """

    counts: list[int]
    doubt: float = 0.0
    error: float = 0.0
    value: float = 0.0
    predicted: float | None = None
    expected: float = 0.0
    observed: float | None = None
    recommended: int = 1
    unheard: dict[str, float] = field(default_factory=dict)
    missed: str | None = None
    basis: str = ""
    consensus: str | None = None
    outvoted: bool = False
    divided: float = 0.0
    guess: float | None = None

    @property
    def confidence(self) -> float | None:
        """The chance that its consensus is right, if it has one."""
        return None if self.consensus is None else round(1 - self.doubt, 4)

    @property
    def foreseen(self) -> float | None:
        """What its place in the queue goes by."""
        return self.guess if self.predicted is None else self.predicted

    @cached_property
    def lead(self) -> int:
        """How many more votes the first label has than the second."""
        first, second, *_ = [*sorted(self.counts, reverse=True), 0, 0]
        return first - second

    @cached_property
    def is_split(self) -> bool:
        """Whether people differ, and the first label leads by one at most or has only half."""
        first, votes = max(self.counts, default=0), sum(self.counts)
        return first < votes and (self.lead <= 1 or 2 * first <= votes)


def vote_value(goal: Goal, pools: Pools, panels: Panels, confidence: Floats) -> Floats:
    """Return what one more vote on each task is worth for a goal."""
    if goal is Goal.CONSENSUS:
        return (pools.value + TIE_BREAK * (1 - confidence)).round(6)
    value = panels.shares_value.round(6)  # So that rounding errors never rank like tasks.
    return panels.label_value + TIE_BREAK * value if goal is Goal.LABEL else value


def assess(
    corpus: Corpus,
    model: ProjectModel,
    goal: Goal,
    most_votes: Ints,
    *,
    shown: bool = True,
    valued: bool = True,
) -> list[Assessment]:
    """Assess every task. A text that has not been encoded yet passes for an average one.

    If the result is not `shown` to anyone, `expected` may be left at what was observed.
    If it need not be `valued`, its `value` may be wrong.
    """
    reading, panel = model.read(corpus.texts), int(most_votes.max(initial=1))
    average = without_votes(model.model, model.model.signals(1), panel).disagreement
    before = np.repeat(average, len(corpus.texts))
    if model.trained and reading.read.any():
        predictor = model.trained.predictor
        before[reading.read] = predictor.predict(reading.signals[reading.read]).disagreement

    votes, probs = corpus.votes, model.probs(reading, corpus.votes.annotators, corpus.prelabels)
    best, panels = foresee(corpus, model, probs, goal, most_votes, shown=shown, valued=valued)
    value = vote_value(goal, best.pools, panels, best.confidence)
    # A view is missed where it differs from those who voted, even if the text already hints at it.
    leader = (2 * votes.counts(model.classes) + np.eye(len(model.classes))[best.chosen]).argmax(
        axis=1
    )
    heard = coverage(probs, viewpoints_of(probs, model.groups), votes, leader)
    figures = np.column_stack(
        [1 - best.confidence, panels.error, value, panels.disagreement, before, best.pools.divided]
    ).tolist()
    recommended, found = recommended_votes(before, panel).tolist(), []
    for task, (tally, guess) in enumerate(
        zip(votes.tallies(model.classes), model.guesses(corpus.texts), strict=True)
    ):
        doubted, error, worth, after, prior, divided = figures[task]
        predicted = prior if reading.read[task] else None
        if any(tally):
            known = predicted, after, observed_disagreement(tally), recommended[task]
            unheard, missed = heard.on(task)
            answer = "", best.labels[task], bool(best.support[task] < max(tally)), divided
            found.append(
                Assessment(tally, doubted, error, worth, *known, unheard, missed, *answer, guess)
            )
        else:
            found.append(
                Assessment([], 0, 0, 0, predicted, prior, None, recommended[task], guess=guess)
            )
    return found
