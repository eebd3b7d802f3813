"""All that has been learnt of a project: its vote model, and what profiles add to that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dissent.core.arrays import Bools, Floats
from dissent.core.corpus import Corpus
from dissent.core.fitting import untrained
from dissent.core.profile_fitting import Finding, fit_profiles
from dissent.core.profile_model import ProfileModel
from dissent.core.profiles import Profiles
from dissent.core.scale import Classes
from dissent.core.scene import Scene
from dissent.core.scores import Sample
from dissent.core.texts import Texts, text_keys
from dissent.core.trained import TrainedModel
from dissent.core.voices import Voice, voices_of
from dissent.training.embeddings import Embedder
from dissent.training.fast import TASKS_AT_ONCE


@dataclass(frozen=True)
class Reading:
    """What was made of some texts. One that could not be `read` passes for an average text."""

    read: Bools
    signals: Floats
    tilts: Floats


@dataclass
class Knowledge:
    """A model, or just the priors before there is one. Nothing here encodes a text.

    Attributes:
        classes: Those of the priors. A trained model has its own.
    """

    classes: Classes
    trained: TrainedModel | None = None
    embedder: Embedder | None = None
    profiles: Profiles = field(default_factory=dict)
    by_profile: ProfileModel | None = None

    def __post_init__(self) -> None:
        self.model = self.trained.predictor.model if self.trained else untrained(self.classes)
        self.classes = self.model.classes

    def readable(self, tasks: Sequence[Texts]) -> Bools:
        """Return which texts the model can read."""
        if self.embedder is None or self.model.head is None:
            return np.zeros(len(tasks), dtype=bool)
        return self.embedder.is_cached(tasks)

    def read(self, tasks: Sequence[Texts]) -> Reading:
        """Read the texts that are cached, without holding every embedding at once."""
        by_profile = self.by_profile or ProfileModel.empty(len(self.classes))
        found = Reading(
            self.readable(tasks), self.model.signals(len(tasks)), by_profile.tilts(len(tasks))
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

    def scene(self, reading: Reading, people: Sequence[str]) -> Scene:
        """Return a scene of the given people, and after them all others that are known."""
        everyone = tuple(dict.fromkeys((*people, *self.model.annotators, *sorted(self.profiles))))
        lean = self.model.lean(reading.signals)
        return Scene.of(self.model, everyone, lean, self.profiles, self.by_profile, reading.tilts)

    def voices(self, scene: Scene) -> list[Voice]:
        """Return the voices among a scene's people."""
        return voices_of(scene, self.by_profile.groups if self.by_profile else ())


def learn_profiles(
    trained: TrainedModel, corpus: Corpus, embedder: Embedder, profiles: Profiles
) -> tuple[ProfileModel, list[Finding]]:
    """Test and fit profiles on the voted tasks, less any that the model cannot read yet."""
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    if trained.card.signal:
        corpus = corpus.of_tasks(embedder.is_cached(corpus.texts))
    if not corpus.texts or not profiles.keys() & set(corpus.votes.annotators):
        return ProfileModel.empty(len(trained.judged.classes)), []
    embeddings = embedder.read(corpus.texts) if trained.card.signal else None
    sample = Sample(corpus.votes, text_keys(corpus.texts), embeddings)
    return fit_profiles(trained, sample, profiles)
