"""Fitting the vote model: first without the text, then with it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from dissent.domain import Bools, Classes, Floats, Ints, Votes, summing_matrix
from dissent.vote_model.chances import Evidence, VoteChances, in_batches
from dissent.vote_model.directions import directions
from dissent.vote_model.model import USUAL_GUESS_RATE, TextHead, VoteModel, expand
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.ridge import fit_beyond
from dissent.vote_model.start import NO_START, Start, borne_out

# Standard deviations of the normal priors, in log-odds.
BASE_SD = 3.0
SPREAD_SD = 0.5
SHAPE_SD = 0.3
EFFECT_SD = 0.5
GUESS_SD = 2.0
GAIN_SD = 10.0
LOADING_SD = 5.0

SHAKING = {"base": 0.7 / BASE_SD, "spread": 0.7 / SPREAD_SD, "shape": 1.0}
"""How much real projects differ before any vote is seen, in units of those deviations."""

VOTE_CORRELATION = 0.4
"""Assumed between two votes on one text, to weigh texts by how much their votes say."""
HABIT_PRIOR_VOTES = 10
MAX_ITERATIONS, TOLERANCE = 150, 1e-5


@dataclass
class _Parameters:
    """What is fitted, each in units of its prior's standard deviation."""

    base: Floats
    spread: Floats
    shape: Floats
    effects: Floats
    guess_rates: Floats
    gain: Floats
    loadings: Floats

    def flat(self) -> Floats:
        return np.concatenate([part.ravel() for part in vars(self).values()])

    def like(self, flat: Floats) -> _Parameters:
        parts = list(vars(self).values())
        pieces = np.split(flat, np.cumsum([part.size for part in parts])[:-1])
        return _Parameters(
            *(new.reshape(old.shape) for new, old in zip(pieces, parts, strict=True))
        )


class _Posterior:
    """The parameters' log posterior, given votes and a few features of each task.

    If `people` is given, all that concerns the annotators is taken from it, and not fitted.
    """

    def __init__(
        self, votes: Votes, classes: Classes, features: Floats, people: VoteModel | None = None
    ) -> None:
        self.votes, self.classes, self.features, self.people = votes, classes, features, people
        self.batches = in_batches(votes, classes)
        in_order = np.concatenate([batch.annotator for batch in self.batches])
        self.by_annotator = summing_matrix(in_order, len(votes.annotators))
        self.activity = votes.per_annotator() * float(not votes.anonymous)
        used = replace(votes, task=votes.annotator, n_tasks=len(votes.annotators)).counts(classes)
        habits = used + HABIT_PRIOR_VOTES * (used.sum(axis=0) + 1) / (len(votes) + len(classes))
        self.habits = habits / habits.sum(axis=1, keepdims=True)
        ways = directions(classes)
        self.task_ways, self.annotator_ways = ways.tasks, ways.annotators
        self.points, self.kinds = ways.points, ways.kinds
        self.own_class = np.eye(features.shape[1], len(classes))
        self.centre: Floats | float = 0.0

    def _by_kind(self, values: Floats) -> Floats:
        found: Floats = self.kinds @ values.sum(axis=1)
        return found

    def model(self, p: _Parameters) -> tuple[VoteModel, Floats]:
        """Return the model without its head, and the features' loadings."""
        shape = (np.exp(SPREAD_SD * p.spread) @ self.kinds)[
            :, None
        ] * self.task_ways + SHAPE_SD * p.shape
        effects = EFFECT_SD * p.effects @ self.annotator_ways
        model = VoteModel(
            self.classes,
            BASE_SD * p.base,
            self.points @ shape,
            self.votes.annotators,
            effects,
            self.activity,
            special.expit(special.logit(USUAL_GUESS_RATE) + GUESS_SD * p.guess_rates),
            self.habits,
        )
        if self.people:
            model = replace(self.people, base=model.base, task_effects=model.task_effects)
        return model, GAIN_SD * p.gain * self.own_class + LOADING_SD * p.loadings

    def loss(self, p: _Parameters) -> tuple[float, Floats]:
        """Return the negative log posterior and its gradient."""
        model, loadings = self.model(p)
        text_logits = model.base + self.features @ loadings
        by_task, by_task_effect = np.zeros_like(text_logits), np.zeros_like(model.task_effects)
        by_votes, by_guesses = [], []
        log_likelihood = 0.0
        for batch in self.batches:
            who = batch.annotator
            logits = text_logits[batch.tasks].take(batch.task, axis=0) + model.effects.take(
                who, axis=0
            )
            guessing = model.guess_rates[who], model.habits.take(who, axis=0)
            evidence = Evidence(batch, VoteChances(logits, model.task_effects, guessing))
            by_vote, by_points, by_guess_odds = evidence.gradients()
            by_task[batch.tasks] = batch.by_task @ by_vote
            by_task_effect += by_points
            by_votes.append(by_vote)
            by_guesses.append(by_guess_odds)
            log_likelihood += evidence.log_likelihood.sum()
        by_shape, by_loading = self.points.T @ by_task_effect, self.features.T @ by_task
        gradient = _Parameters(
            base=BASE_SD * by_task.sum(axis=0),
            spread=SPREAD_SD
            * np.exp(SPREAD_SD * p.spread)
            * self._by_kind(by_shape * self.task_ways),
            shape=SHAPE_SD * by_shape,
            effects=EFFECT_SD * self.by_annotator @ np.vstack(by_votes) @ self.annotator_ways.T,
            guess_rates=GUESS_SD * (self.by_annotator @ np.concatenate(by_guesses)),
            gain=np.array([GAIN_SD * np.sum(by_loading * self.own_class)]),
            loadings=LOADING_SD * by_loading,
        )
        flat = p.flat() - self.centre
        return float(flat @ flat / 2 - log_likelihood), flat - gradient.flat()

    def _step_sizes(self) -> _Parameters:
        """Return each parameter's rough posterior deviation. Scaling by it speeds up L-BFGS."""
        size = len(self.classes)
        information = 0.3 / size  # about what one vote says about one class's log-odds
        total = information * len(self.votes)
        ways = np.square(self.annotator_ways).sum(axis=1)
        power = information * self.votes.per_task() @ np.square(self.features)
        curvature = _Parameters(
            base=np.full(size, total * BASE_SD**2),
            spread=total * SPREAD_SD**2 * self._by_kind(np.square(self.task_ways)) / 4,
            shape=np.full(self.task_ways.shape, total * SHAPE_SD**2 / 2),
            effects=information * EFFECT_SD**2 * np.outer(self.activity, ways),
            guess_rates=0.005 * GUESS_SD**2 * self.activity,
            gain=np.array([power[:size].sum() * GAIN_SD**2]),
            loadings=np.outer(power * LOADING_SD**2, np.ones(size)),
        )
        return curvature.like(1 / np.sqrt(1 + curvature.flat()))

    def _near(self, start: VoteModel) -> _Parameters:
        """Return the smallest parameters that give a model."""
        ways, own = self.task_ways, self.own_class
        shape = np.linalg.lstsq(self.points, start.task_effects)[0]
        stretch = np.maximum(self._by_kind(shape * ways) / self._by_kind(ways * ways), 0.05)
        effects, guess_rates, _ = start.voters(self.votes.annotators)
        loadings = start.head.loadings if start.head else np.zeros_like(own)
        gain = np.sum(loadings * own) / (own.sum() + (LOADING_SD / GAIN_SD) ** 2)
        return _Parameters(
            base=start.base / BASE_SD,
            spread=np.log(stretch) / SPREAD_SD,
            shape=(shape - (stretch @ self.kinds)[:, None] * ways) / SHAPE_SD,
            effects=effects @ np.linalg.pinv(self.annotator_ways) / EFFECT_SD,
            guess_rates=(special.logit(guess_rates) - special.logit(USUAL_GUESS_RATE)) / GUESS_SD,
            gain=np.array([gain / GAIN_SD]),
            loadings=(loadings - gain * own) / LOADING_SD,
        )

    def knowing(self, earlier: VoteModel | None) -> _Posterior:
        """Centre each annotator's priors on what an earlier project showed of them."""
        if earlier and earlier.classes == self.classes:
            theirs = self._near(replace(earlier, head=None))
            centre = theirs.like(np.zeros_like(theirs.flat()))
            centre.effects, centre.guess_rates = theirs.effects, theirs.guess_rates
            self.centre = centre.flat()
        return self

    def shake(self, rng: np.random.Generator) -> None:
        """Move the priors of how tasks differ to a random place that they allow."""
        sizes = self._step_sizes()
        moved = sizes.like(np.zeros_like(sizes.flat()))
        for name, deviation in SHAKING.items():
            setattr(moved, name, rng.normal(0, deviation, getattr(sizes, name).shape))
        self.centre = moved.flat()

    def maximise(self, start: VoteModel | None = None) -> tuple[VoteModel, Floats]:
        """Return `model` at the most probable parameters. A similar model shortens the search."""
        layout = self._step_sizes()
        if self.people or self.votes.anonymous:
            layout.effects[:] = layout.guess_rates[:] = 0
        steps = layout.flat()
        origin = self._near(start).flat() if start else np.zeros_like(steps)

        def scaled(x: Floats) -> tuple[float, Floats]:
            value, gradient = self.loss(layout.like(origin + x * steps))
            return value, gradient * steps

        options = {"maxiter": MAX_ITERATIONS, "ftol": TOLERANCE}
        found = optimize.minimize(
            scaled, np.zeros_like(steps), jac=True, method="L-BFGS-B", options=options
        )
        return self.model(layout.like(origin + found.x * steps))


def untrained(classes: Classes) -> VoteModel:
    """Return the priors alone: the model to plan with before any has been fitted."""
    ways, size = directions(classes), len(classes)
    task_effects = ways.points @ ways.tasks
    nobody, none = np.zeros((0, size)), np.zeros(0)
    return VoteModel(classes, np.zeros(size), task_effects, (), nobody, none, none, nobody)


def fit_without_text(
    votes: Votes, classes: Classes, start: VoteModel | None = None, known: Start = NO_START
) -> VoteModel:
    """Fit how much tasks and annotators differ. Every text gets the same prediction."""
    posterior = _Posterior(votes, classes, np.zeros((votes.n_tasks, 0)))
    return posterior.knowing(known.earlier).maximise(start)[0]


def fit_with_text(
    votes: Votes,
    embeddings: Floats,
    keys: Ints,
    plain: VoteModel,
    fresh: Bools | None = None,
    start: VoteModel | None = None,
    known: Start = NO_START,
) -> tuple[VoteModel, Floats]:
    """Fit the whole model, and return it with each task's leave-one-out signals.

    Ridge regressions turn an embedding into a few signals: which labels the text draws, and how
    often its voters differ. The vote model then learns how far to trust those signals from their
    leave-one-out values, so it sees them only as they would be on unseen texts.

    Args:
        votes: The votes to learn from. Every task needs at least one.
        embeddings: One row for each task.
        keys: Each task's text key. Tasks that share a text are left out together.
        plain: `fit_without_text` on the same votes, or on most of them.
        fresh: The tasks that the encoder was not tuned on. The others' embeddings give their votes
            away, so only these can show how far to trust the signals.
        start: The whole model on most of the votes, if there is one.
        known: What is known from elsewhere.
    """
    classes = plain.classes
    _, first, text = np.unique(keys, return_index=True, return_inverse=True)
    by_text = summing_matrix(text, len(first))
    counts = votes.counts(classes)
    size = counts.sum(axis=1)
    n_votes = by_text @ size

    # A label tells us about the text only as far as its annotator would not have chosen it anyway.
    anyone = VoteProbabilities.of(plain, votes.annotators, plain.base[None])
    usual = anyone.vote(np.array(0), np.arange(len(votes.annotators))).of_all().mean(axis=1)
    expected = summing_matrix(votes.task, votes.n_tasks) @ usual[votes.annotator]
    surprise = by_text @ (counts - expected) / n_votes[:, None]
    axes = np.linalg.eigh(surprise.T @ surprise)[1]
    texts, earlier = embeddings[first], known.projection(classes, embeddings.shape[1])
    theirs = borne_out(earlier[:, :-1], texts, surprise, _weight(n_votes))
    labels = fit_beyond(theirs @ axes, texts, surprise @ axes, _weight(n_votes))

    # Unlike the majority's share, the share of differing pairs does not grow with the panel.
    pairs = by_text @ (size * (size - 1))
    differing = 1 - by_text @ (counts * (counts - 1)).sum(axis=1) / np.maximum(pairs, 1)
    split = texts, differing[:, None], _weight(by_text @ (size - 1))
    divisive = fit_beyond(borne_out(earlier[:, -1:], *split), *split)

    signals = np.hstack([labels.left_out @ axes.T, divisive.left_out])
    posterior = _Posterior(votes, classes, expand(signals)[text]).knowing(known.earlier)
    model, loadings = posterior.maximise(start or plain)
    if fresh is not None and not fresh.all():
        features = expand(signals)[text][fresh]
        model, loadings = _Posterior(votes.on_tasks(fresh), classes, features, model).maximise()
    head = TextHead(
        projection=np.hstack([labels.weights @ axes.T, divisive.weights]),
        offset=np.concatenate([labels.offset @ axes.T, divisive.offset]),
        limits=np.array([signals.min(axis=0), signals.max(axis=0)]),
        loadings=loadings,
    )
    return replace(model, head=head), signals[text]


def fit_on_signals(
    votes: Votes, signals: Floats, projection: Floats, plain: VoteModel
) -> VoteModel:
    """Fit a model that takes another's signals for embeddings, and projects them as it is told."""
    own = signals @ projection
    model, loadings = _Posterior(votes, plain.classes, expand(own)).maximise(plain)
    limits = np.array([own.min(axis=0), own.max(axis=0)])
    return replace(model, head=TextHead(projection, np.zeros(own.shape[1]), limits, loadings))


def plausible(
    model: VoteModel, votes: Votes, signals: Floats, rng: np.random.Generator
) -> VoteModel:
    """Return another model that the votes allow, given votes on tasks drawn with replacement.

    The priors are moved at random too, so what the votes do not show stays uncertain.
    """
    effects, guess_rates, habits = model.voters(votes.annotators)
    people = replace(model, effects=effects, guess_rates=guess_rates, habits=habits)
    features = expand(signals) if model.head else signals[:, :0]
    posterior = _Posterior(votes, model.classes, features, people)
    posterior.shake(rng)
    found, loadings = posterior.maximise(model)
    head = model.head and replace(model.head, loadings=loadings)
    return replace(model, base=found.base, task_effects=found.task_effects, head=head)


def _weight(n_votes: Floats) -> Floats:
    return n_votes / (1 + VOTE_CORRELATION * np.maximum(n_votes - 1, 0))
