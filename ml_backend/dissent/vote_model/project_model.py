"""All that has been learnt of a project: its vote model, and what profiles add to that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dissent.annotators.profiles import Group, Profiles
from dissent.domain import Bools, Classes, Content, ContentEncoder, Corpus, Floats, Ints, text_keys
from dissent.domain.colleagues import Colleagues
from dissent.domain.prelabels import PreLabels
from dissent.structured.merging import Habits
from dissent.structured.structures import answers_of, learn, usual_distances
from dissent.vote_model.by_label import LabelModels, fit_labels
from dissent.vote_model.fitting import fit_without_text, untrained
from dissent.vote_model.group_fitting import Finding, fit_profiles
from dissent.vote_model.groups import ProfileModel
from dissent.vote_model.guess import Guess
from dissent.vote_model.model import VoteModel
from dissent.vote_model.prelabels import Trust, fit_trust
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.scores import Sample
from dissent.vote_model.trained import TrainedModel

TASKS_AT_ONCE = 2000


@dataclass(frozen=True)
class Reading:
    """What was made of some texts. One that could not be `read` passes for an average text."""

    read: Bools
    signals: Floats
    tilts: Floats


@dataclass
class ProjectModel:
    """A model, or just the priors before there is one. Nothing here encodes a text.

    Attributes:
        classes: Those of the priors. A trained model has its own.
        fitted: Stands in for the priors, or for the trained model's own parameters.
        observed: The values of all the project's votes, if those name the classes of its scale.
        by_label: Of a multi-select. By default the trained model's, as are `trust` and `habits`.
        guess: Stands in for a model that reads the content. It uses the `embedder`.
    """

    classes: Classes
    trained: TrainedModel | None = None
    embedder: ContentEncoder | None = None
    profiles: Profiles = field(default_factory=dict)
    by_profile: ProfileModel | None = None
    fitted: VoteModel | None = None
    observed: Floats | None = None
    by_label: LabelModels | None = None
    trust: Trust | None = None
    guess: Guess | None = None
    habits: Habits | None = None

    def __post_init__(self) -> None:
        fitted = self.fitted or (self.trained.predictor.model if self.trained else None)
        self.model = fitted or untrained(self.classes)
        self.classes = self.model.classes
        if self.by_label is None:
            self.by_label = self.trained.by_label if self.trained else {}
        self.trust = self.trust or (self.trained.trust if self.trained else None)
        self.habits = self.habits or (self.trained.habits if self.trained else None)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return the same model, for votes that call some people by other names."""

        def renamed(model: VoteModel) -> VoteModel:
            return replace(model, annotators=tuple(names.get(x, x) for x in model.annotators))

        by_label = {label: renamed(each) for label, each in (self.by_label or {}).items()}
        profiles = {names.get(name, name): each for name, each in self.profiles.items()}
        fitted, habits = renamed(self.model), self.habits and self.habits.renamed(names)
        return replace(self, profiles=profiles, fitted=fitted, by_label=by_label, habits=habits)

    def class_names(self, corpus: Corpus) -> list[str]:
        """Return a name for each class, given some or all of the project's tasks."""
        if self.observed is None or self.classes.common is not None:
            return corpus.class_names(self.classes)
        return corpus.scale.class_names(self.classes, self.observed)

    def readable(self, tasks: Sequence[Content]) -> Bools:
        """Return for which texts there is a prediction or a first guess."""
        return self._cached(tasks, self.model.head or self.guess)

    def _cached(self, tasks: Sequence[Content], reader: object) -> Bools:
        if self.embedder is None or reader is None:
            return np.zeros(len(tasks), dtype=bool)
        return self.embedder.is_cached(tasks)

    def guesses(self, tasks: Sequence[Content]) -> list[float | None]:
        """Return the first guess for each text, where there is one."""
        ready, found = np.flatnonzero(self._cached(tasks, self.guess)).tolist(), dict[int, float]()
        for start in range(0, len(ready), TASKS_AT_ONCE):
            assert self.embedder and self.guess
            rows = ready[start : start + TASKS_AT_ONCE]
            guessed = self.guess.of(self.embedder.read([tasks[row] for row in rows]))
            found |= zip(rows, guessed.tolist(), strict=True)
        return list(map(found.get, range(len(tasks))))

    def read(self, tasks: Sequence[Content]) -> Reading:
        """Read the texts that are cached, without holding every embedding at once."""
        by_profile = self.by_profile or ProfileModel.empty(len(self.classes))
        found = Reading(
            self._cached(tasks, self.model.head),
            self.model.signals(len(tasks)),
            by_profile.tilts(len(tasks)),
        )
        ready = np.flatnonzero(found.read)
        for start in range(0, len(ready), TASKS_AT_ONCE):
            assert self.embedder and self.trained
            rows = ready[start : start + TASKS_AT_ONCE]
            texts = [tasks[row] for row in rows]
            embeddings = self.embedder.read(texts)
            found.signals[rows] = self.trained.fair_signals(text_keys(texts), embeddings)
            found.tilts[rows] = by_profile.tilts(len(rows), embeddings)
        return found

    def probs(
        self, reading: Reading, people: tuple[str, ...], prelabels: PreLabels | None = None
    ) -> VoteProbabilities:
        """Return how the given people, and all others that are known, would vote on those texts."""
        known = self.profiles, self.by_profile, reading.tilts
        text_logits = self.model.text_logits(reading.signals)
        if self.trust and prelabels:
            text_logits = self.trust.added(self.model, text_logits, prelabels.unseen())
        return VoteProbabilities.of(self.model, people, text_logits, *known)

    def probs_of(self, corpus: Corpus) -> VoteProbabilities:
        """Return `probs` for a corpus's texts and people."""
        return self.probs(self.read(corpus.texts), corpus.votes.annotators, corpus.prelabels)

    def colleagues(self, corpus: Corpus, planned: int | Ints) -> Colleagues:
        """Return the votes, of which each task's first so many were planned, beside this model."""
        votes = corpus.votes.in_order_cast()
        turn, due = votes.turns(), np.maximum(np.full(votes.n_tasks, planned), 1)[votes.task]
        known = votes, turn, turn < due, self.classes.of(votes.value)
        if not corpus.scale.structure:
            return Colleagues(*known, self.probs_of(corpus).beside(votes))
        (labels, answer), hardness = votes.distinct(), self.hardness(corpus.texts)[1]
        usual = usual_distances(answers_of(labels, corpus.scale.structure).size, self.habits)
        return Colleagues(*known, np.zeros((len(votes), 0)), usual[answer] * hardness[votes.task])

    def hardness(self, tasks: Sequence[Content]) -> tuple[list[float | None], Floats]:
        """Return each read text's predicted disagreement, and its ratio to an average one's."""
        if not self.trained:
            return [None] * len(tasks), np.ones(len(tasks))
        reading = self.read(tasks)
        signals = np.vstack([self.model.signals(1), reading.signals])
        usual, *each = self.trained.predictor.predict(signals).disagreement.tolist()
        return [x if read else None for x, read in zip(each, reading.read, strict=True)], np.array(
            each
        ) / usual

    @property
    def groups(self) -> tuple[Group, ...]:
        """The groups whose profiles help."""
        return self.by_profile.groups if self.by_profile else ()


def from_votes_alone(corpus: Corpus) -> ProjectModel:
    """Return a model of how the tasks and the annotators differ, which reads no text."""
    classes = corpus.scale.classes(corpus.votes.value)
    if corpus.scale.structure:
        return ProjectModel(classes, habits=learn(corpus.votes, corpus.scale))
    whole = fit_without_text(corpus.votes, classes)
    by_label = fit_labels(corpus.votes, whole) if corpus.scale.multiple else {}
    text_logits = whole.text_logits(whole.signals(corpus.votes.n_tasks))
    trust = fit_trust(whole, text_logits, corpus.votes, corpus.prelabels)
    return ProjectModel(classes, fitted=whole, by_label=by_label, trust=trust)


def learn_profiles(
    trained: TrainedModel, corpus: Corpus, embedder: ContentEncoder, profiles: Profiles
) -> tuple[ProfileModel, list[Finding]]:
    """Test and fit profiles on the voted tasks, less any that the model cannot read yet."""
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    if trained.card.signal:
        corpus = corpus.of_tasks(embedder.is_cached(corpus.texts))
    if trained.habits or not corpus.texts or not profiles.keys() & set(corpus.votes.annotators):
        return ProfileModel.empty(len(trained.judged.classes)), []
    embeddings = embedder.read(corpus.texts) if trained.card.signal else None
    sample = Sample(corpus.votes, text_keys(corpus.texts), embeddings)
    return fit_profiles(trained, sample, profiles)
