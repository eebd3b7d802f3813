"""Running a trained model of any recipe on texts: to predict, to simulate, and to explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dissent.core.arrays import Floats
from dissent.core.encoding import MAX_TOKENS, PASSAGE_CHARACTERS, PASSAGES, Encoding, is_sampled
from dissent.core.explanation import Effect, explain_words
from dissent.core.population import Population
from dissent.core.predictor import Predictions
from dissent.core.profiles import Profile
from dissent.core.rate_model import RateModel
from dissent.core.rates import network_input
from dissent.core.recipe import Grouping, Inputs, Recipe
from dissent.core.scene import Scene
from dissent.core.simulation import Simulation, simulate_votes
from dissent.core.texts import Texts
from dissent.files.model_folder import AnyModel
from dissent.model.language import language_warning
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.training.embeddings import Embedder

TASKS_AT_ONCE = 2000
STAND_INS = 4
"""A model that reads profiles predicts a bare text for this many panels drawn from its pool."""
Panel = Sequence[Profile]


@dataclass(frozen=True)
class Explanation:
    """A task's predicted disagreement, and what raises or lowers it.

    Attributes:
        groups: How much more than the pool's average each group is predicted to dissent.
    """

    disagreement: float
    without_text: float
    words: list[Effect]
    groups: list[Effect]


class Runner:
    """A model, and the encoder that it needs. Memory does not grow with the number of texts."""

    def __init__(self, model: AnyModel, home: Home, progress: Progress = silent) -> None:
        self.model, self._home, self._progress = model, home, progress

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._home, self.model.card.encoding)

    @property
    def attributes(self) -> list[str]:
        """Those of the profiles' attributes that can change a prediction."""
        model = self.model
        if not isinstance(model, RateModel):
            return model.attributes
        setup = model.card.setup
        return [] if setup.inputs is Inputs.TEXT else sorted(setup.attributes or model.card.pool)

    def notices(self, tasks: Sequence[Texts]) -> list[str]:
        """Say which of the texts are read badly, or only in part."""
        return text_notices(self.model.card.encoding, tasks)

    def _embedded(self, tasks: Sequence[Texts], *, keep: bool) -> Iterator[Floats]:
        if keep:
            self._embedder.fill(tasks, self._progress)
        for start in range(0, len(tasks), TASKS_AT_ONCE):
            part = tasks[start : start + TASKS_AT_ONCE]
            yield self._embedder.read(part) if keep else self._embedder.embed_once(part)

    def predict(self, tasks: Sequence[Texts], *, keep: bool = True) -> Predictions:
        """Predict from the texts alone. Unless told not to, it keeps their embeddings."""
        model = self.model
        if isinstance(model, RateModel):
            panels = self._stand_ins(model)
            rows = [task for task in tasks for _ in panels]
            said = self.regress(model, rows, panels * len(tasks), keep=keep)
            return model.predictions(said.reshape(len(tasks), -1).mean(axis=1))
        head = model.predictor.model.head
        if head is None or not tasks:
            return model.predictor.predict(model.predictor.model.signals(len(tasks)))
        parts = [head.signals(part) for part in self._embedded(tasks, keep=keep)]
        return model.predictor.predict(np.concatenate(parts))

    def regress(
        self,
        model: RateModel,
        tasks: Sequence[Texts],
        panels: Sequence[Panel],
        *,
        keep: bool = True,
    ) -> Floats:
        """Return a model of rates' own output for each text and panel."""
        if model.card.recipe is not Recipe.PAPER:
            if not model.card.signal:
                return np.full(len(tasks), model.ridge[0])
            parts = [part @ model.ridge[1:] for part in self._embedded(tasks, keep=keep)]
            return np.concatenate(parts) + float(model.ridge[0])
        from dissent.model.regression import load_regression

        inputs = [network_input(*row, model.card.setup) for row in zip(tasks, panels, strict=True)]
        network, distinct = load_regression(model.card.encoding.name), list(dict.fromkeys(inputs))
        said: dict[Texts, float] = {}
        for start in range(0, len(distinct), 256):
            part = distinct[start : start + 256]
            said.update(zip(part, network.predict(part).tolist(), strict=True))
            self._progress("Running the network", len(said), len(distinct))
        return np.array([said[row] for row in inputs])

    def _seats(self, model: RateModel) -> int:
        return model.card.panel or 1 if model.card.setup.grouping is Grouping.GROUP else 1

    def _stand_ins(self, model: RateModel) -> list[Panel]:
        if not self.attributes:
            return [()]
        rng, pool = np.random.default_rng(0), model.card.pool

        def someone() -> Profile:
            shares = {name: np.array(list(pool[name].values())) for name in pool}
            return {n: list(pool[n])[rng.choice(len(s), p=s / s.sum())] for n, s in shares.items()}

        return [[someone() for _ in range(self._seats(model))] for _ in range(STAND_INS)]

    def simulate(self, tasks: Sequence[Texts], population: Population) -> Simulation:
        """Predict each task for each artificial annotator."""
        model, people = self.model, population.people
        if isinstance(model, RateModel):
            panels: list[Panel] = [[person] * self._seats(model) for person in people]
            said = self.regress(model, [t for t in tasks for _ in people], panels * len(tasks))
            each = model.predictions(said).disagreement.reshape(len(tasks), -1)
            return Simulation.of(each, population.weights)
        votes, by_profile, profiles = model.predictor.model, model.by_profile, population.profiles
        parts = []
        for part in self._embedded(tasks, keep=True) if votes.head else [None]:
            lean = votes.lean(votes.signals(len(tasks) if part is None else len(part), part))
            tilts = by_profile.tilts(len(lean), part) if by_profile else None
            scene = Scene.of(votes, tuple(profiles), lean, profiles, by_profile, tilts)
            parts.append(vars(simulate_votes(scene, population.weights)))
        return Simulation(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})

    def explain(self, texts: Texts, samples: int) -> Explanation:
        """Return the words, and the groups of its own pool, behind one task's score."""

        def score(tasks: list[Texts]) -> Floats:
            return self.predict(tasks, keep=False).disagreement

        groups = []
        for attribute in self.attributes:
            population = Population.of(self.model.card.pool, [attribute])
            found = self.simulate([texts], population)
            for (name, value), figure in population.by_group(found.each).items():
                groups.append(Effect(f"{name}: {value}", float(figure[0] - found.mean[0])))
        words = [word for word in explain_words(texts, score, samples) if abs(word.effect) > 1e-9]
        own, blank = score([texts, ("",) * len(texts)]).tolist()
        return Explanation(own, blank, words, sorted(groups, key=lambda group: -group.effect))


def text_notices(encoding: Encoding, tasks: Sequence[Texts]) -> list[str]:
    """Say which texts an encoder reads badly, or only in part."""
    notices = [language_warning(encoding.name, tasks)]
    if not encoding.whole_text:
        if long := sum(len(" ".join(texts).split()) > 0.75 * MAX_TOKENS for texts in tasks):
            notices.append(
                f"Texts of which this model reads only about the first 380 words: {long:,}."
            )
    elif long := sum(any(map(is_sampled, texts)) for texts in tasks):
        notices.append(
            f"Texts so long that {PASSAGES} evenly spaced passages of {PASSAGE_CHARACTERS:,} "
            f"characters stand for them: {long:,}."
        )
    return [notice for notice in notices if notice]
