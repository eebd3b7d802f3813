"""Training on a data set and evaluating on it, with its test texts kept out of every fit."""

from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from dissent.annotators.population import pool_of
from dissent.choices import Method, Recipe
from dissent.domain import Bools, Corpus, Estimate, Question
from dissent.domain.content import HELD_OUT_ONE_IN, text_keys
from dissent.domain.encoding import Asking
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.training import fast, zero_shot
from dissent.training.embeddings import Embedder
from dissent.training.finetune import tune_encoder
from dissent.training.predictors import ModelCard, Reader, VotePredictor
from dissent.vote_model.project_model import learn_profiles
from dissent.vote_model.scores import Sample, measure_skill
from dissent.vote_model.trained import Card, Skill, TrainedModel

TEST_ONE_IN = 4
"""The share of texts that is scored on, where a data set names no test tasks."""
FEWEST_ON_CURVE = 50


@dataclass(frozen=True)
class CurvePoint:
    """Skill on the test tasks after training on a part of the others."""

    tasks: int
    votes: int
    signal: bool
    skill: Estimate


@dataclass(frozen=True)
class Evaluation:
    """A model's card, and its scores on tasks that it was neither fitted nor chosen on.

    Attributes:
        curve: The smallest part first, and last the whole.
        f1_nearest: For a model of rates, see `nearest_f1`.
        lookup_mse: Likewise, the error of looking each text up among the training rows.
    """

    card: ModelCard
    scores: Skill
    split: str
    curve: list[CurvePoint]
    f1_nearest: float | None = None
    lookup_mse: float | None = None

    def useful_from(self) -> int | None:
        """Return the fewest votes on the curve from which on skill is clearly above 0."""
        useful = takewhile(lambda p: p.signal and (p.skill.low or 0) > 0, reversed(self.curve))
        return min((point.votes for point in useful), default=None)


def scoring_tasks(corpus: Corpus, test: Bools) -> Bools:
    """Return the test tasks, or a fixed share of the texts if there are none."""
    if test.any():
        return test
    return np.equal(text_keys(corpus.texts) // HELD_OUT_ONE_IN % TEST_ONE_IN, 0)


def without_texts_of(corpus: Corpus, test: Bools) -> Corpus:
    """Return the tasks that share no text with a test task."""
    keys = text_keys(corpus.texts)
    return corpus.of_tasks(~np.isin(keys, keys[test]))


def train(
    data: DataSet, embedder: Embedder, progress: Progress = silent, smallest_group: int = 3
) -> TrainedModel:
    """Train on every task but the test tasks, and any others that share their text.

    A model folder may be passed around, so it learns nothing of the smallest groups.
    """
    seen, profiles = without_texts_of(data.corpus, data.test), data.profiles()
    model = fast.train(seen, embedder, progress=progress)
    pool = pool_of(profiles, seen.votes.annotators, smallest_group)
    if not pool:
        return model
    progress("Testing the profiles", 0, 0)
    shown = {
        person: {name: value for name, value in profile.items() if value in pool.get(name, ())}
        for person, profile in profiles.items()
    }
    by_profile, _ = learn_profiles(model, seen, embedder, shown)
    return replace(model, card=replace(model.card, pool=pool), by_profile=by_profile)


def evaluate(
    data: DataSet, embedder: Embedder, progress: Progress = silent, *, curve: bool = False
) -> Evaluation:
    """Train as `train` does, and score what `predict` would write."""
    test = scoring_tasks(data.corpus, data.test)
    seen = without_texts_of(data.corpus, test)
    unseen = data.corpus.of_tasks(test & (data.corpus.votes.per_task() > 1))
    if embedder.encoding.media:
        embedder.fill(unseen.texts, progress)
        unseen = unseen.of_tasks(embedder.is_cached(unseen.texts))
    sample, tuned = Sample(unseen.votes, text_keys(unseen.texts), None), embedder.tuned_on()
    if np.isin(sample.keys, tuned).any():
        raise DissentError("The encoder was fine-tuned on some of the test texts. Use another.")

    def scored(part: Corpus, show: Progress) -> tuple[Card, Skill | None]:
        model = fast.train(part, embedder, progress=show)
        predicted = VotePredictor(model).predict(unseen.texts, Reader(embedder, show))
        known = part.votes, model.judged.classes, part.scale.structure
        return model.card, measure_skill(predicted, sample, *known)

    card, scores = scored(seen, progress)
    if scores is None:
        raise DissentError(
            "There is no disagreement to score against: both the test tasks and the others must "
            "include some with two votes or more."
        )
    points = []
    if curve and not len(tuned):  # A tuned encoder has learnt from all the votes already.
        seen = seen.of_tasks(seen.votes.per_task() > 0)
        place, size = np.random.default_rng(0).permutation(card.tasks), card.tasks
        points = [CurvePoint(card.tasks, card.votes, card.signal, scores.skill)]
        while (size := size // 2) >= FEWEST_ON_CURVE:
            progress(f"Learning curve: {size:,} tasks", 0, 0)
            smaller, found = scored(seen.of_tasks(place < size), silent)
            skill = found.skill if found else Estimate(reason="no task has two votes")
            points.insert(0, CurvePoint(size, smaller.votes, smaller.signal, skill))
    split = "the test tasks" if data.test.any() else f"one text in {TEST_ONE_IN}, chosen by hash"
    return Evaluation(card, scores, split, points)


@dataclass(frozen=True)
class VoteTrainer:
    """A `Trainer` of the model of votes."""

    home: Home
    method: Method
    data: DataSet

    def _embedder(self, test: Bools, progress: Progress) -> Embedder:
        encoder, asking = self.method.encoder, self._asking()
        if self.method.recipe is Recipe.FINETUNE:
            seen = without_texts_of(self.data.corpus, test)
            base = encoder or self.home.settings.trained_encoder
            encoder = str(tune_encoder(self.home, seen, base, self.method.limits, progress))
        usual = Embedder(self.home, encoder, self.data.corpus.media).encoding
        return Embedder(self.home, replace(usual, asking=asking), origin=self.data.origin)

    def _asking(self) -> Asking | None:
        corpus, asked = self.data.corpus, self.method.zero_shot_question
        if not asked:
            return None
        if why := zero_shot.obstacle(
            Question("", corpus.kind, corpus.scale, corpus.fields, media=corpus.media)
        ):
            raise DissentError(f"A zero-shot model cannot be asked this question, as {why}.")
        labels = self.method.zero_shot_labels or corpus.scale.labels
        return zero_shot.worded(self.home.settings, asked, labels)

    def train(self, progress: Progress = silent) -> VotePredictor:
        embedder, smallest = (
            self._embedder(self.data.test, progress),
            self.home.settings.smallest_group,
        )
        return VotePredictor(train(self.data, embedder, progress, smallest))

    def evaluate(self, progress: Progress = silent, *, curve: bool = True) -> Evaluation:
        embedder = self._embedder(scoring_tasks(self.data.corpus, self.data.test), progress)
        return evaluate(self.data, embedder, progress, curve=curve)
