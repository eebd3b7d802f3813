"""A trained model, and the card that says what it reads and how well it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from dissent.annotators.population import Shares
from dissent.domain import Estimate, Floats, Ints, Scale
from dissent.domain.encoding import LAYERS, Asking, Encoding, Medium, Precision
from dissent.structured.merging import Habits
from dissent.text import FEW_REPEATED_TASKS, Row, count, few_repeats
from dissent.vote_model.groups import ProfileModel
from dissent.vote_model.guess import Guess
from dissent.vote_model.model import VoteModel
from dissent.vote_model.predictor import Predictor
from dissent.vote_model.prelabels import Trust

NO_SIGNAL = "no signal in the text yet"
NOT_READ = "it plans from votes alone, and does not read the text"


def in_words_for(media: tuple[Medium, ...], sentence: str) -> str:
    """Return a sentence about texts as it should read for content of any media."""
    return (
        sentence.replace("texts", "tasks").replace("the text", "the content") if media else sentence
    )


@dataclass(frozen=True)
class CalibrationBin:
    """Tasks with a similar `p_contested`: its mean, and the share that were contested."""

    tasks: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class LevelBin:
    """Tasks of one level: their mean prediction, what was observed, and the share contested."""

    level: str
    tasks: int
    predicted: float
    observed: float
    contested: float


@dataclass(frozen=True)
class Skill:
    """Predicted against observed disagreement.

    Attributes:
        constant: The training mean, which `constant_mse` and `skill` compare with.
        skill: 1 - mse / constant_mse. 0 is useless, 1 is perfect, and below 0 is harmful.
        spearman: Rank correlation. None if either side does not vary.
        f1: Of calling a task contested from `p_contested` 0.5. None if none is, or is called so.
        calibration_error: Mean gap between `p_contested` and the contested share. 0 is best.
    """

    tasks: int
    mse: float
    constant: float
    constant_mse: float
    skill: Estimate
    spearman: float | None
    f1: float | None
    calibration_error: float
    calibration: list[CalibrationBin]
    levels: list[LevelBin] = field(default_factory=list)

    def describe(self, unit: str = "task") -> list[Row]:
        """Return the scores, each with how to read it."""

        def optional(value: float | None, reason: str) -> str:
            return f"undefined ({reason})" if value is None else f"{value:z.3f}"

        rows = [("Skill", f"{self.skill.describe()} on {count(self.tasks, unit)}; 0 is useless")]
        if self.skill.low is not None and self.skill.low <= 0:
            rows.append(("", "That is not clearly better than predicting the training mean."))
        return [
            *rows,
            ("MSE", f"{self.mse:.4f}, against {self.constant_mse:.4f} for the training mean"),
            ("Spearman", optional(self.spearman, "predictions or votes do not vary")),
            ("F1", f"{optional(self.f1, 'all are unanimous')} for finding tasks with any dissent"),
            ("Calibration", f"p_contested is off by {self.calibration_error:.3f} on average"),
        ]


@dataclass(frozen=True)
class HeldOut:
    """How the model did on the held-out texts, before it was refitted on everything.

    Attributes:
        log_loss: Per vote, with the text. Lower is better.
        constant_log_loss: The same without the text.
        gain: 1 - log_loss / constant_log_loss.
        skill: Where the number of votes was chosen adaptively, on audit tasks alone.
    """

    texts: int
    votes: int
    gain: Estimate
    log_loss: float | None = None
    constant_log_loss: float | None = None
    skill: Skill | None = None


@dataclass(frozen=True)
class Card:
    """What a model was fitted on, and with what result.

    Attributes:
        fields: The task's fields, in order. See `Encoding` for their `media`.
        repeated_tasks: Tasks with two votes or more. Only these show how much people differ.
        signal: Whether the text beat the constant. If not, the model predicts the constant.
        pool: The sizes of the groups of a data set's annotators. Empty for a live project.
    """

    recipe: str
    encoder: str
    fields: tuple[str, ...]
    scale: Scale
    panel: int
    tasks: int
    repeated_tasks: int
    votes: int
    signal: bool
    held_out: HeldOut
    layers: int = LAYERS
    precision: Precision = "float32"
    whole_text: bool = False
    pool: Shares = field(default_factory=dict)
    media: tuple[Medium, ...] = ()
    image_encoder: str | None = None
    audio_encoder: str | None = None
    asking: Asking | None = None
    inner: tuple[int, ...] = ()

    @property
    def encoding(self) -> Encoding:
        """How its tasks must be embedded."""
        files = self.media, self.image_encoder, self.audio_encoder, self.asking, self.inner
        return Encoding(self.encoder, self.layers, self.precision, self.whole_text, *files)

    def verdict(self) -> str:
        """Say how far to trust the model."""
        return in_words_for(self.media, self._verdict())

    def _verdict(self) -> str:
        held = self.held_out
        if held.gain.reason == NOT_READ:
            return NOT_READ
        if held.gain.value is None:
            return f"{NO_SIGNAL}: {held.gain.reason}"
        tried = f"on {held.texts:,} texts that it never learnt from, reading the text"
        error = (
            "squared error on disagreement" if self.scale.structure else "error on votes (log loss)"
        )
        if round(held.gain.value, 3) <= 0:
            return f"{NO_SIGNAL}: {tried} does not cut its {error}"
        figure = f"{tried} cuts its {error} by {held.gain.describe('z.1%')}"
        return figure if self.signal else f"{NO_SIGNAL}: {figure}, too little to rule out luck"

    def describe(self) -> list[Row]:
        """Return what the model was trained on, and how far to trust it."""
        votes = f"{count(self.votes, 'vote')} on {count(self.tasks, 'task')}"
        rows = [
            ("Trained on", f"{votes} ({self.scale.describe()})"),
            ("Predicts", "how far two people's answers lie apart, from 0 to 1")
            if self.scale.structure
            else ("Predicts for", f"panels of {self.panel}"),
            ("Content" if self.media else "Text", self.verdict()),
        ]
        if self.asking:
            rows.append(("", f"It also has {self.asking.model} answer {self.asking.question!r}."))
        if not self.signal:
            rows.append(("", "Every task gets the same prediction: the training mean."))
        if self.repeated_tasks < FEW_REPEATED_TASKS:
            rows.append(("", few_repeats(self.repeated_tasks)))
        return rows


@dataclass(frozen=True)
class LeftOut:
    """The sorted keys of the texts that a model learnt from, and their leave-one-out signals."""

    keys: Ints
    signals: Floats

    def correct(self, keys: Ints, signals: Floats) -> Floats:
        """Return signals, with those of the texts that were learnt from replaced."""
        place = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where((self.keys[place] == keys)[:, None], self.signals[place], signals)


@dataclass(frozen=True)
class TrainedModel:
    """A predictor fitted on everything, and its twin that never saw the held-out texts.

    Later candidates are compared with `judged`: `predictor` has seen the answers. Only a model of
    a data set has `by_profile`: a live project keeps that apart, so that a profile can be erased.
    A multi-select may also have a model `by_label`, and tasks with pre-labels a `trust` in those.
    One whose content has not shown a signal may still have a `guess`. Answers with a structure are
    merged by people's `habits`, and their predictor only carries what the content says.
    """

    card: Card
    predictor: Predictor
    judged: VoteModel
    left_out: LeftOut | None = None
    by_profile: ProfileModel | None = None
    by_label: Mapping[str, VoteModel] = field(default_factory=dict)
    trust: Trust | None = None
    guess: Guess | None = None
    habits: Habits | None = None

    @property
    def reader(self) -> Predictor | None:
        """The predictor that reads the content, proven or not, if there is one."""
        return self.predictor if self.card.signal else self.guess.predictor if self.guess else None

    def fair_signals(self, keys: Ints, embeddings: Floats | None) -> Floats:
        """Return signals that owe nothing to a text's own votes, which would else count twice."""
        signals = self.predictor.model.signals(len(keys), embeddings)
        return signals if self.left_out is None else self.left_out.correct(keys, signals)
