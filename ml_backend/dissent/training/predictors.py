"""What commands need of a trained model of any recipe, and the model of votes in that shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from dissent.annotators.population import Population, Shares
from dissent.domain import Content, ContentEncoder, Encoding, Floats
from dissent.progress import Progress, silent
from dissent.text import Row
from dissent.training.model_folder import save_trained
from dissent.vote_model.predictor import Predictions
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.project_model import TASKS_AT_ONCE
from dissent.vote_model.simulation import Simulation, simulate_votes
from dissent.vote_model.trained import Card, TrainedModel


@dataclass(frozen=True)
class Reader:
    """Embeds texts a few at a time. Unless told not to `keep` them, it caches the embeddings."""

    encoder: ContentEncoder
    progress: Progress = silent
    keep: bool = True

    def embedded(self, tasks: Sequence[Content]) -> Iterator[Floats]:
        """Yield the tasks' embeddings in parts."""
        if self.keep:
            self.encoder.fill(tasks, self.progress)
        for start in range(0, len(tasks), TASKS_AT_ONCE):
            part = tasks[start : start + TASKS_AT_ONCE]
            yield self.encoder.read(part) if self.keep else self.encoder.embed_once(part)


class ModelCard(Protocol):
    """What any model says of itself. See `Card`."""

    @property
    def recipe(self) -> str: ...
    @property
    def encoding(self) -> Encoding: ...
    @property
    def fields(self) -> tuple[str, ...]: ...
    @property
    def signal(self) -> bool: ...
    @property
    def pool(self) -> Shares: ...

    def verdict(self) -> str:
        """Say how far to trust the model."""

    def describe(self) -> list[Row]:
        """Return what it was trained on, and that verdict."""


class DisagreementModel(Protocol):
    """A model of votes, or the paper's regression."""

    @property
    def card(self) -> ModelCard:
        """What it was fitted on, and with what result."""

    @property
    def attributes(self) -> list[str]:
        """Those of the profiles' attributes that can change a prediction."""

    def describe(self) -> list[Row]:
        """Return what to tell whoever has just trained it."""

    def caveats(self) -> list[str]:
        """Return what to tell whoever reads its predictions."""

    def predict(self, tasks: Sequence[Content], reader: Reader) -> Predictions:
        """Predict from the texts alone."""

    def simulate(self, tasks: Sequence[Content], people: Population, reader: Reader) -> Simulation:
        """Predict each task for each artificial annotator."""

    def save(self, folder: Path) -> None:
        """Write a model folder."""


@dataclass(frozen=True)
class VotePredictor:
    """The model of votes as a `DisagreementModel`, which see for its methods."""

    trained: TrainedModel

    @property
    def card(self) -> Card:
        return self.trained.card

    @property
    def attributes(self) -> list[str]:
        by_profile = self.trained.by_profile
        return sorted({name for name, _ in by_profile.groups}) if by_profile else []

    def describe(self) -> list[Row]:
        skill, used = self.card.held_out.skill, ", ".join(self.attributes) or "none"
        profiles = [("Profiles", f"attributes that help: {used}")] if self.card.pool else []
        return [*self.card.describe(), *(skill.describe() if skill else []), *profiles]

    def caveats(self) -> list[str]:
        guessed = "The column first_guess can order the tasks. Votes have not confirmed it."
        return [guessed] if self.trained.guess else []

    def predict(self, tasks: Sequence[Content], reader: Reader) -> Predictions:
        predictor, head = self.trained.predictor, self.trained.predictor.model.head
        if head is None or not tasks:
            found, guess = (
                predictor.predict(predictor.model.signals(len(tasks))),
                self.trained.guess,
            )
            if guess and tasks:
                return replace(
                    found, guess=np.concatenate(list(map(guess.of, reader.embedded(tasks))))
                )
            return found
        return predictor.predict(np.concatenate(list(map(head.signals, reader.embedded(tasks)))))

    def simulate(self, tasks: Sequence[Content], people: Population, reader: Reader) -> Simulation:
        self.card.scale.require_labels("Simulating annotators")
        model, by_profile, parts = self.trained.predictor.model, self.trained.by_profile, []
        for part in reader.embedded(tasks) if model.head else [None]:
            logits = model.text_logits(model.signals(len(tasks if part is None else part), part))
            tilts = by_profile.tilts(len(logits), part) if by_profile else None
            known = people.profiles, by_profile, tilts
            probs = VoteProbabilities.of(model, tuple(people.profiles), logits, *known)
            parts.append(vars(simulate_votes(probs, people.weights)))
        return Simulation(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})

    def save(self, folder: Path) -> None:
        save_trained(self.trained, folder)
