"""Training on rates of disagreement: the `paper` recipe, and `fast` on a table without votes."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, field

import numpy as np

from dissent.core.arrays import Bools, Floats, Ints
from dissent.core.encoding import Encoding
from dissent.core.population import Shares
from dissent.core.rate_model import RateCard, RateModel, calibrate
from dissent.core.rates import Examples, network_input
from dissent.core.recipe import Method, Recipe
from dissent.core.ridge import fit_ridge
from dissent.core.scores import is_lower, relative_gain
from dissent.core.texts import HELD_OUT_ONE_IN, held_out, sum_by_text, text_keys
from dissent.errors import TooFewVotesError
from dissent.files.output import replacing
from dissent.model.method import encoder_name
from dissent.progress import Progress
from dissent.store.home import Home
from dissent.training.embeddings import Embedder
from dissent.training.fast import MIN_JUDGING_TEXTS
from dissent.training.finetune import workshop


@dataclass(frozen=True)
class RateData:
    """Examples, and what is known of the panels behind them. See `RateCard`."""

    examples: Examples
    panel: int | None = None
    largest: float | None = None
    pool: Shares = field(default_factory=dict)


def train(home: Home, data: RateData, method: Method, progress: Progress) -> RateModel:
    """Fit on all but the held-out rows, then judge and calibrate on those."""
    examples, setup = data.examples, method.setup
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
    else:
        embedder = Embedder(home, method.encoder)
        encoding, features = embedder.encoding, embedder.embed(examples.texts, progress)
        progress("Fitting", 0, 0)
        judged = _ridge(features[~held], targets[~held], keys[~held])
        said, ridge = judged[0] + features[held] @ judged[1:], _ridge(features, targets, keys)

    errors, constant = (
        sum_by_text(keys[held], np.square(guess - targets[held]))
        for guess in (said, targets[~held].mean())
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
    base, effort = encoder_name(method.encoder or home.settings.encoder), method.effort
    seen, unseen = (
        [network_input(*row, method.setup) for row in zip(part.texts, part.panels, strict=True)]
        for part in (examples.where(~held), examples.where(held))
    )
    targets = examples.targets(method.setup.target)[~held]
    folder, work = workshop(home, Recipe.PAPER, base, effort, seen, targets.tolist())
    progress(f"Loading {base} (downloaded on first use)", 0, 0)
    from dissent.model.regression import Regression, load_regression

    with home.lock(folder.name):
        if not folder.is_dir():
            network = Regression(base, effort.layers)
            work.mkdir(exist_ok=True)
            course = network.train(seen, targets, effort, work, progress)
            progress(course.summary(), 0, 0)
            with replacing(folder) as draft:
                network.source.save(draft)
            shutil.rmtree(work)
    progress("Testing on held-out rows", 0, 0)
    network = load_regression(str(folder))
    layers = network.source.network.config.num_hidden_layers
    return Encoding(str(folder), layers), network.predict(unseen)
