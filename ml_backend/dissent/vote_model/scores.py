"""How good predictions are on texts that the model never saw."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import scipy
from scipy import special

from dissent.choices import Structure
from dissent.domain import Bools, Classes, Estimate, Floats, Ints, Votes, disagreement
from dissent.domain.content import sum_by_text
from dissent.structured.structures import mean_distances
from dissent.vote_model.model import VoteModel
from dissent.vote_model.predictor import LEVELS, Predictions
from dissent.vote_model.probabilities import VoteProbabilities
from dissent.vote_model.trained import CalibrationBin, LevelBin, Skill

RESAMPLES = 1000
CALIBRATION_BINS = 5


@dataclass(frozen=True)
class Sample:
    """Tasks with their votes, text keys and embeddings. The last are None if never needed.

    Attributes:
        tuned_on: The keys of the texts whose votes the encoder has seen.
    """

    votes: Votes
    keys: Ints
    embeddings: Floats | None
    tuned_on: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def of_tasks(self, keep: Bools) -> Sample:
        """Return the part of the sample on the kept tasks."""
        embeddings = None if self.embeddings is None else self.embeddings[keep]
        return Sample(self.votes.of_tasks(keep), self.keys[keep], embeddings, self.tuned_on)

    @property
    def fresh(self) -> Bools:
        """The tasks that the encoder was not tuned on, or all if there is none."""
        fresh = ~np.isin(self.keys, self.tuned_on)
        return fresh if fresh.any() else ~fresh

    def by_text(self, values: Floats | Ints) -> Floats:
        """Add up a figure of each task over tasks that share a text."""
        return sum_by_text(self.keys, values)


def log_losses(model: VoteModel, sample: Sample) -> Floats:
    """Return the negative log-likelihood of each text's votes. Lower is better."""
    text_logits = model.text_logits(model.signals(sample.votes.n_tasks, sample.embeddings))
    weighed = VoteProbabilities.of(model, sample.votes.annotators, text_logits).weigh(sample.votes)
    return sample.by_text(-np.concatenate([evidence.log_likelihood for evidence in weighed]))


def relative_gain(losses: Floats, baseline: Floats) -> Estimate:
    """Return 1 - losses / baseline, with a 95% interval from resampling the rows."""
    if len(losses) < 2:
        return Estimate(reason="fewer than two texts")
    if baseline.sum() < 1e-12:
        return Estimate(reason="the constant is already perfect")
    rng = np.random.default_rng(0)
    draws = np.empty(RESAMPLES)
    for i in range(RESAMPLES):
        rows = rng.integers(len(losses), size=len(losses))
        draws[i] = 1 - losses[rows].sum() / max(baseline[rows].sum(), 1e-12)
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(float(1 - losses.sum() / baseline.sum()), float(low), float(high))


def is_lower(losses: Floats, baseline: Floats, floor: float = 1e-3) -> bool:
    """Say whether losses are lower than the baseline's by more than luck (paired t, 95%)."""
    gains = baseline - losses
    margin = special.stdtrit(len(gains) - 1, 0.975) * gains.std(ddof=1) / np.sqrt(len(gains))
    # The floor stops a rounding-sized gain that is the same on every text from counting.
    return bool(gains.mean() > max(margin, 0.002 * baseline.mean(), floor))


def observed_in(votes: Votes, classes: Classes, structure: Structure | None) -> Floats:
    """Return each task's disagreement."""
    return mean_distances(votes, structure) if structure else disagreement(votes.counts(classes))


def measure_skill(
    predicted: Predictions,
    sample: Sample,
    training: Votes,
    classes: Classes,
    structure: Structure | None = None,
) -> Skill | None:
    """Compare predictions with the observed disagreement of tasks that have two votes or more.

    The constant to beat is the mean disagreement of such tasks in `training`. Returns None if
    either side has no such task.
    """
    scored, trained = sample.votes.per_task() > 1, training.per_task() > 1
    if not scored.any() or not trained.any():
        return None
    constant = float(observed_in(training, classes, structure)[trained].mean())
    sample = sample.of_tasks(scored)
    observed = observed_in(sample.votes, classes, structure)
    predicted = Predictions(
        predicted.disagreement[scored], predicted.p_contested[scored], predicted.panel
    )
    return compare(predicted.disagreement, predicted, observed, constant, sample.keys)


def compare(
    guess: Floats, predicted: Predictions, observed: Floats, constant: float, keys: Ints
) -> Skill:
    """Score guesses at what was observed, which is 0 for a unanimous task, and calibration."""
    chance, levels = predicted.p_contested, np.array(predicted.levels())
    errors, constant_errors = np.square(guess - observed), np.square(constant - observed)
    contested, called = observed > 0, chance >= 0.5
    varies = np.ptp(guess) > 0 and np.ptp(observed) > 0
    positives = int(contested.sum() + called.sum())

    band = np.minimum((chance * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        CalibrationBin(int(rows.sum()), float(chance[rows].mean()), float(contested[rows].mean()))
        for rows in (band == b for b in np.unique(band))
    ]
    return Skill(
        tasks=len(observed),
        mse=float(errors.mean()),
        constant=constant,
        constant_mse=float(constant_errors.mean()),
        skill=relative_gain(sum_by_text(keys, errors), sum_by_text(keys, constant_errors)),
        spearman=float(scipy.stats.spearmanr(guess, observed).statistic) if varies else None,
        f1=2 * int((contested & called).sum()) / positives if positives else None,
        calibration_error=sum(b.tasks * abs(b.predicted - b.observed) for b in bins) / len(band),
        calibration=bins,
        levels=[
            LevelBin(
                name,
                int(rows.sum()),
                *(float(x[rows].mean()) for x in (guess, observed, contested)),
            )
            for name in LEVELS
            if (rows := levels == name).any()
        ],
    )
