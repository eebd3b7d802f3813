"""Training and evaluating by any recipe, on votes or on a table of rates."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dissent.core.arrays import Bools
from dissent.core.population import pool_of
from dissent.core.predictor import usual_panel
from dissent.core.profiles import attribute_name
from dissent.core.rate_model import RateModel
from dissent.core.rates import Examples, examples_of, largest_disagreement
from dissent.core.recipe import Effort, Inputs, Method, Recipe, Setup
from dissent.core.scores import compare, nearest_f1
from dissent.core.texts import HELD_OUT_ONE_IN, text_keys
from dissent.errors import DissentError
from dissent.files.dataset import DataSet, read_dataset
from dissent.files.formats import read_table
from dissent.files.model_folder import AnyModel
from dissent.files.options import ReadOptions
from dissent.files.rates import holds_rates, read_rates
from dissent.files.table import Table
from dissent.model.method import usual_encoding
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.training import datasets, rates
from dissent.training.datasets import TEST_ONE_IN, Evaluation
from dissent.training.embeddings import Embedder
from dissent.training.finetune import tune_encoder
from dissent.training.rates import RateData
from dissent.training.running import Runner, text_notices

MOSTLY_SEEN = 0.5
"""If this share of a table's test rows have their text in training, it is split afresh."""


@dataclass
class Trainer:
    """Reads data for a method, and trains on it.

    Attributes:
        notices: What the user should know of the data.
    """

    home: Home
    method: Method
    data: DataSet | RateData
    notices: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls, home: Home, source: Path | Table, options: ReadOptions, method: Method
    ) -> Trainer:
        """Read votes or rates, and refuse a method that does not suit them."""
        if isinstance(source, Path) and not source.is_dir():
            source = read_table(source, options.sheet)
        on_rates = holds_rates(source)
        _check(method, on_rates=on_rates)
        data: DataSet | RateData
        if on_rates:
            data, notices = RateData(read_rates(source, options, method.setup.target)), []
        else:
            data = read_dataset(source, options)
            notices = list(data.notices)
            if method.setup.inputs is Inputs.TEXT:
                try:
                    data.profiles()
                except DissentError as error:  # They are optional, so training goes on.
                    data = replace(data, folder=None)
                    notices.append(f"Training without profiles. {error}")
            if method.recipe is Recipe.PAPER:
                data = _as_rates(data, method.setup, home.settings.smallest_group)
        encoding = usual_encoding(method.encoder or home.settings.encoder, "float32")
        encoding = replace(encoding, whole_text=method.recipe is not Recipe.PAPER)
        texts = data.corpus.texts if isinstance(data, DataSet) else data.examples.texts
        return cls(home, method, data, notices + text_notices(encoding, texts))

    def _embedder(self, data: DataSet, test: Bools, progress: Progress) -> Embedder:
        encoder = self.method.encoder or self.home.settings.encoder
        if self.method.recipe is Recipe.FINETUNE:
            seen = datasets.without_texts_of(data.corpus, test)
            encoder = str(tune_encoder(self.home, seen, encoder, self.method.effort, progress))
        return Embedder(self.home, encoder)

    def train(self, progress: Progress = silent) -> AnyModel:
        """Train on everything but the test tasks."""
        data = self.data
        if isinstance(data, RateData):
            seen, _, _ = _split(data.examples, self.method.setup, always=False)
            return rates.train(self.home, replace(data, examples=seen), self.method, progress)
        embedder = self._embedder(data, data.test, progress)
        return datasets.train(data, embedder, progress, self.home.settings.smallest_group)

    def evaluate(self, progress: Progress = silent, *, curve: bool = True) -> Evaluation:
        """Train, then score on the test tasks. Only `fast` on votes has a learning curve."""
        data, setup = self.data, self.method.setup
        if isinstance(data, DataSet):
            embedder = self._embedder(
                data, datasets.scoring_tasks(data.corpus, data.test), progress
            )
            return datasets.evaluate(data, embedder, progress, curve=curve)
        seen, unseen, split = _split(data.examples, setup, always=True)
        if not unseen.texts:
            raise DissentError("There are no test rows with two votes or more to score against.")
        model: RateModel = rates.train(
            self.home, replace(data, examples=seen), self.method, progress
        )
        said = Runner(model, self.home, progress).regress(model, unseen.texts, unseen.panels)
        known, truth = seen.targets(setup.target), unseen.targets(setup.target)
        keys, constant = text_keys(unseen.texts), float(known.mean())
        scores = compare(said, model.predictions(said), truth, constant, keys)
        texts, text = np.unique(text_keys(seen.texts), return_inverse=True)
        table = dict(zip(texts.tolist(), np.bincount(text, known) / np.bincount(text), strict=True))
        looked_up = np.array([table.get(key, constant) for key in keys.tolist()])
        lookup_mse = float(np.square(looked_up - truth).mean())
        return Evaluation(model.card, scores, split, [], nearest_f1(said, truth, known), lookup_mse)


def _check(method: Method, *, on_rates: bool) -> None:
    recipe, setup = method.recipe, method.setup
    if on_rates and recipe is Recipe.FINETUNE:
        raise DissentError("The finetune recipe needs single votes. For rates, use fast or paper.")
    if on_rates and setup.inputs is not Inputs.TEXT:
        raise DissentError("A table of rates has no annotators, so --inputs can only be text.")
    if not on_rates and recipe is not Recipe.PAPER and setup != Setup():
        raise DissentError("--target, --inputs and the like need --recipe paper.")
    if recipe is Recipe.FAST and method.effort != Effort():
        raise DissentError("--layers, --epochs and the like need --recipe finetune or paper.")
    if setup.inputs is Inputs.TEXT and setup != Setup(
        setup.target, split_by_vote=setup.split_by_vote
    ):
        raise DissentError("The options for profiles need --inputs profiles or both.")


def _as_rates(data: DataSet, setup: Setup, smallest: int) -> RateData:
    votes, profiles, pool = data.corpus.votes, {}, {}
    if setup.inputs is not Inputs.TEXT:
        profiles = data.profiles(banded=False)
        known = {name for person in votes.annotators for name in profiles.get(person, {})}
        if not known:
            raise DissentError(f"--inputs {setup.inputs} needs a data set with annotators.csv.")
        if unknown := set(map(attribute_name, setup.attributes)) - known:
            raise DissentError(
                f"No profile has {min(unknown)!r}. They have: {', '.join(sorted(known))}."
            )
        pool = pool_of(data.profiles(), votes.annotators, smallest)
    panel, classes = usual_panel(votes), max(len(data.corpus.scale.classes(votes.value)), 2)
    largest = float(largest_disagreement(np.array([panel]), classes)[0])
    return RateData(examples_of(data.corpus, data.test, profiles, setup), panel, largest, pool)


def _split(examples: Examples, setup: Setup, *, always: bool) -> tuple[Examples, Examples, str]:
    """Return the rows to train on and to test on. Test rows are made up only if `always`."""
    keys, test, how = text_keys(examples.texts), examples.test, "the test rows"
    if setup.split_by_vote:
        # Votes come with tasks' splits, which keep each text on one side. Tables keep their own.
        if any(examples.panels) or (always and not test.any()):
            test = np.random.default_rng(0).permutation(len(keys)) % TEST_ONE_IN == 0
        how = "rows whose texts it was trained on, for reproduction only"
        return examples.where(~test), examples.where(test), how
    mostly_seen = test.any() and np.isin(keys[test], keys[~test]).mean() > MOSTLY_SEEN
    if mostly_seen or (always and not test.any()):
        test = keys // HELD_OUT_ONE_IN % TEST_ONE_IN == 0
        how = f"one text in {TEST_ONE_IN}, chosen by hash"
        how += ", as most test rows' texts were in the training rows" * bool(mostly_seen)
    return examples.where(~np.isin(keys, keys[test])), examples.where(test), how
