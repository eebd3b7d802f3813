"""Running a trained model of any recipe on texts: to predict, to simulate, and to explain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dissent.annotators.population import Population
from dissent.domain import Content, Floats
from dissent.domain.encoding import (
    MAX_TOKENS,
    PASSAGE_CHARACTERS,
    PASSAGES,
    Encoding,
    Medium,
    is_sampled,
    texts_of,
    with_media,
)
from dissent.encoders.language import language_warning
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.text import MOST_CAUSES, unreadable
from dissent.training.addresses import Origin
from dissent.training.embeddings import Embedder
from dissent.training.predictors import DisagreementModel, Reader
from dissent.vote_model.explanation import Effect, explain_words
from dissent.vote_model.predictor import Predictions
from dissent.vote_model.simulation import Simulation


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

    def __init__(
        self,
        model: DisagreementModel,
        home: Home,
        progress: Progress = silent,
        origin: Origin = Path(),
    ) -> None:
        self.model, self._embedder = model, Embedder(home, model.card.encoding, origin=origin)
        self._reader = Reader(self._embedder, progress)

    def notices(self, tasks: Sequence[Content]) -> list[str]:
        """Say what was read badly, in part or not at all. Ask once the tasks are predicted."""
        card = self.model.card
        notices = text_notices(card.encoding, tasks) + self.model.caveats()
        if not card.signal:
            return [*notices, f"Every task gets the training mean. The model has {card.verdict()}."]
        blank = sum(not "".join(fields).strip() for fields in tasks)
        notices += [f"Tasks with no text, whose scores mean nothing: {blank:,}."] * bool(blank)
        return notices + file_notices(self._embedder, tasks)

    def columns(self, tasks: Sequence[Content]) -> tuple[dict[str, list[Any]], int]:
        """Return the predictions, and their panel. A task whose file cannot be read has none."""
        predicted = self.predict(tasks)
        failed = self._embedder.failures(tasks) if self.model.card.signal else {}
        found = predicted.columns().items()
        return {
            k: [None if t in failed else x for t, x in enumerate(v)] for k, v in found
        }, predicted.panel

    def predict(self, tasks: Sequence[Content], *, keep: bool = True) -> Predictions:
        """Predict from the texts alone. Unless told not to, it keeps their embeddings."""
        return self.model.predict(tasks, replace(self._reader, keep=keep))

    def simulate(self, tasks: Sequence[Content], population: Population) -> Simulation:
        """Predict each task for each artificial annotator."""
        return self.model.simulate(tasks, population, self._reader)

    def explain(self, texts: Content, samples: int) -> Explanation:
        """Return the words, and the groups of its own pool, behind one task's score."""
        media = self.model.card.encoding.media
        fields, written = with_media(texts, media), texts_of(texts, media)
        if media and self.model.card.signal:
            self._embedder.embed([texts])

        def whole(words: Content) -> Content:
            given = iter(words)
            return tuple(next(given) if medium is Medium.TEXT else x for medium, x in fields)

        def score(tasks: list[Content]) -> Floats:
            return self.predict(list(map(whole, tasks)), keep=False).disagreement

        groups = []
        for attribute in self.model.attributes:
            population = Population.of(self.model.card.pool, [attribute])
            found = self.simulate([texts], population)
            for (name, value), figure in population.by_group(found.each).items():
                groups.append(Effect(f"{name}: {value}", float(figure[0] - found.mean[0])))
        words = [word for word in explain_words(written, score, samples) if abs(word.effect) > 1e-9]
        own, blank = score([written, ("",) * len(written)]).tolist()
        return Explanation(own, blank, words, sorted(groups, key=lambda group: -group.effect))


def file_notices(embedder: Embedder, tasks: Sequence[Content]) -> list[str]:
    """Say how many tasks had a file that could not be read, for each cause."""
    causes = Counter(each.cause for each in embedder.failures(tasks).values())
    return [unreadable(n, cause) for cause, n in causes.most_common(MOST_CAUSES)]


def text_notices(encoding: Encoding, tasks: Sequence[Content]) -> list[str]:
    """Say which texts an encoder reads badly, or only in part."""
    tasks = [texts_of(task, encoding.media) for task in tasks] if encoding.media else tasks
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
