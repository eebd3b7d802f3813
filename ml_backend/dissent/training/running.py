"""Running a trained model of any recipe on texts: to predict, to simulate, and to explain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dissent.annotators.population import Population
from dissent.domain import Content, Floats
from dissent.domain.encoding import MAX_TOKENS, PASSAGE_CHARACTERS, PASSAGES, Encoding, is_sampled
from dissent.encoders.language import language_warning
from dissent.progress import Progress, silent
from dissent.store.home import Home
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

    def __init__(self, model: DisagreementModel, home: Home, progress: Progress = silent) -> None:
        self.model, self._reader = model, Reader(Embedder(home, model.card.encoding), progress)

    def notices(self, tasks: Sequence[Content]) -> list[str]:
        """Say which texts are read badly or in part, and which predictions owe nothing to them."""
        card = self.model.card
        notices = text_notices(card.encoding, tasks) + self.model.caveats()
        if not card.signal:
            return [*notices, f"Every task gets the training mean. The model has {card.verdict()}."]
        blank = sum(not "".join(fields).strip() for fields in tasks)
        return notices + [f"Tasks with no text, whose scores mean nothing: {blank:,}."] * bool(
            blank
        )

    def predict(self, tasks: Sequence[Content], *, keep: bool = True) -> Predictions:
        """Predict from the texts alone. Unless told not to, it keeps their embeddings."""
        return self.model.predict(tasks, replace(self._reader, keep=keep))

    def simulate(self, tasks: Sequence[Content], population: Population) -> Simulation:
        """Predict each task for each artificial annotator."""
        return self.model.simulate(tasks, population, self._reader)

    def explain(self, texts: Content, samples: int) -> Explanation:
        """Return the words, and the groups of its own pool, behind one task's score."""

        def score(tasks: list[Content]) -> Floats:
            return self.predict(tasks, keep=False).disagreement

        groups = []
        for attribute in self.model.attributes:
            population = Population.of(self.model.card.pool, [attribute])
            found = self.simulate([texts], population)
            for (name, value), figure in population.by_group(found.each).items():
                groups.append(Effect(f"{name}: {value}", float(figure[0] - found.mean[0])))
        words = [word for word in explain_words(texts, score, samples) if abs(word.effect) > 1e-9]
        own, blank = score([texts, ("",) * len(texts)]).tolist()
        return Explanation(own, blank, words, sorted(groups, key=lambda group: -group.effect))


def text_notices(encoding: Encoding, tasks: Sequence[Content]) -> list[str]:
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
