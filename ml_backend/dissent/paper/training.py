"""Training on rates of disagreement: the `paper` recipe, and `fast` on a table without votes."""

import shutil
from dataclasses import dataclass, field

import numpy as np

from dissent.annotators.population import Shares, pool_of
from dissent.annotators.profiles import attribute_name
from dissent.choices import Inputs, Method, Recipe, Setup
from dissent.domain import Bools, Encoding, Floats, Ints
from dissent.domain.content import HELD_OUT_ONE_IN, held_out, sum_by_text, text_keys
from dissent.encoders.naming import encoder_name
from dissent.errors import DissentError, TooFewVotesError
from dissent.files.dataset import DataSet
from dissent.files.output import replacing
from dissent.paper.examples import Examples, examples_of, largest_disagreement, network_input
from dissent.paper.model import RateCard, RateModel, calibrate, calibrated_out_of_fold
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.training.cards import MIN_JUDGING_TEXTS
from dissent.training.datasets import TEST_ONE_IN, Evaluation
from dissent.training.embeddings import Embedder
from dissent.training.finetune import workshop
from dissent.training.predictors import Reader
from dissent.vote_model.predictor import usual_panel
from dissent.vote_model.ridge import fit_ridge
from dissent.vote_model.scores import compare, is_lower, relative_gain

MOSTLY_SEEN = 0.5
"""If this share of a table's test rows have their text in training, it is split afresh."""


@dataclass(frozen=True)
class RateTrainer:
    """A `Trainer` on examples. See `RateCard` for what is known of the panels behind them."""

    home: Home
    method: Method
    examples: Examples
    panel: int | None = None
    largest: float | None = None
    pool: Shares = field(default_factory=dict)

    def train(self, progress: Progress = silent) -> RateModel:
        return _fit(self, _split(self.examples, self.method.setup, always=False)[0], progress)

    def evaluate(self, progress: Progress = silent, *, curve: bool = True) -> Evaluation:
        setup = self.method.setup
        seen, unseen, split = _split(self.examples, setup, always=True)
        if not unseen.texts:
            raise DissentError("There are no test rows with two votes or more to score against.")
        model = _fit(self, seen, progress)
        reader = Reader(Embedder(self.home, model.card.encoding), progress)
        said = model.regress(unseen.texts, unseen.panels, reader)
        known, truth = seen.targets(setup.target), unseen.targets(setup.target)
        keys, constant = text_keys(unseen.texts), float(known.mean())
        scores = compare(said, model.predictions(said), truth, constant, keys)
        texts, text = np.unique(text_keys(seen.texts), return_inverse=True)
        table = dict(zip(texts.tolist(), np.bincount(text, known) / np.bincount(text), strict=True))
        looked_up = np.array([table.get(key, constant) for key in keys.tolist()])
        lookup_mse = float(np.square(looked_up - truth).mean())
        return Evaluation(model.card, scores, split, [], nearest_f1(said, truth, known), lookup_mse)


def on_votes(home: Home, method: Method, data: DataSet) -> RateTrainer:
    """Return a trainer on the rates of a data set's votes."""
    data.corpus.scale.require_labels("The paper's recipe")
    setup, smallest = method.setup, home.settings.smallest_group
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
    return RateTrainer(
        home, method, examples_of(data.corpus, data.test, profiles, setup), panel, largest, pool
    )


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


def nearest_f1(guess: Floats, observed: Floats, known: Floats) -> float:
    """Return the mean F1 over rates, with each figure rounded to the nearest known rate."""
    rates = np.unique(known.round(2))
    said, real = (np.searchsorted((rates[:-1] + rates[1:]) / 2, x) for x in (guess, observed))
    hits, calls, cases = (
        np.bincount(x, minlength=len(rates)) for x in (said[said == real], said, real)
    )
    return float(np.mean(2 * hits[cases > 0] / (calls + cases)[cases > 0]))


def _fit(data: RateTrainer, examples: Examples, progress: Progress) -> RateModel:
    """Fit on all but the held-out rows, then judge and calibrate on those."""
    home, method, setup = data.home, data.method, data.method.setup
    keys, targets = text_keys(examples.texts), examples.targets(setup.target)
    if setup.split_by_vote:
        keys = np.random.default_rng(1).permutation(len(keys))
    held = held_out(keys)
    if min(len(np.unique(keys[side])) for side in (held, ~held)) < MIN_JUDGING_TEXTS:
        raise TooFewVotesError(
            f"Training on rates needs about {MIN_JUDGING_TEXTS * HELD_OUT_ONE_IN} distinct texts "
            f"with two votes or more, and has {len(np.unique(keys))}."
        )
    ridge: Floats = np.zeros(0)
    if method.recipe is Recipe.PAPER:
        encoding, said = _network(home, examples, held, method, progress)
        # A network that has learnt its rows by heart is far too sure, but can still rank well.
        served = calibrated_out_of_fold(said, targets[held], keys[held])
    else:
        embedder = Embedder(home, method.encoder)
        encoding, features = embedder.encoding, embedder.embed(examples.texts, progress)
        progress("Fitting", 0, 0)
        judged = _ridge(features[~held], targets[~held], keys[~held])
        said, ridge = judged[0] + features[held] @ judged[1:], _ridge(features, targets, keys)
        served = said

    errors, constant = (
        sum_by_text(keys[held], np.square(guess - targets[held]))
        for guess in (served, targets[~held].mean())
    )
    signal = is_lower(errors, constant, floor=0)
    calibration = calibrate(said, examples.rates[held])
    if not signal:
        calibration = calibrate(np.zeros(len(keys)), examples.rates)
        ridge = np.append(targets.mean(), 0 * ridge[1:])[: len(ridge)]
    card = RateCard(
        method.recipe,
        encoding,
        examples.fields,
        setup,
        len(keys),
        data.panel,
        data.largest,
        signal,
        relative_gain(errors, constant),
        data.pool,
    )
    return RateModel(card, calibration, ridge)


def _ridge(features: Floats, targets: Floats, keys: Ints) -> Floats:
    """Return an intercept and weights. Rows of one text are merged, to be left out together."""
    _, first, text = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.bincount(text).astype(float)
    means, weight = np.bincount(text, targets) / rows, np.sqrt(rows)
    found = fit_ridge(features[first], means[:, None], weight)
    return np.append(np.average(means, weights=weight) + found.offset, found.weights)


def _network(
    home: Home, examples: Examples, held: Bools, method: Method, progress: Progress
) -> tuple[Encoding, Floats]:
    """Train the paper's network, or go on from where that was cut off. Also score held-out rows."""
    base, limits = encoder_name(method.encoder or home.settings.trained_encoder), method.limits
    seen, unseen = (
        [network_input(*row, method.setup) for row in zip(part.texts, part.panels, strict=True)]
        for part in (examples.where(~held), examples.where(held))
    )
    targets = examples.targets(method.setup.target)[~held]
    folder, work = workshop(home, Recipe.PAPER, base, limits, seen, targets.tolist())
    progress(f"Loading {base} (downloaded on first use)", 0, 0)
    from dissent.paper.network import Regression, load_regression

    with home.lock(folder.name):
        if not folder.is_dir():
            network = Regression(base, limits.layers)
            work.mkdir(exist_ok=True)
            state = network.train(seen, targets, limits, work, progress)
            progress(state.summary(), 0, 0)
            with replacing(folder) as draft:
                network.source.save(draft)
            shutil.rmtree(work)
    progress("Testing on held-out rows", 0, 0)
    network = load_regression(str(folder))
    layers = network.source.network.config.num_hidden_layers
    return Encoding(str(folder), layers), network.predict(unseen)
