"""What users choose among. Commands import this before they run, so it needs no NumPy."""

from dataclasses import dataclass, field
from enum import StrEnum

FINETUNE_MINUTES = 30


class Level(StrEnum):
    """A scale's level of measurement."""

    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    INTERVAL = "interval"
    RATIO = "ratio"


class Structure(StrEnum):
    """What an answer is made of, where it is more than a label. The first three are regions."""

    SPANS = "spans"
    INTERVALS = "intervals"
    BOXES = "boxes"
    ORDER = "order"
    TEXT = "text"

    @property
    def has_regions(self) -> bool:
        """Whether people mark parts of the content."""
        return self not in (Structure.ORDER, Structure.TEXT)


class Goal(StrEnum):
    """The pool's most common answer, the full panel's majority, or how opinion is divided."""

    CONSENSUS = "consensus"
    LABEL = "label"
    SHARES = "shares"


class GroundTruth(StrEnum):
    """Which ground-truth annotations are final labels: those made in Label Studio, all, or none."""

    REVIEWED = "reviewed"
    FINAL = "final"
    VOTE = "vote"


class Ruling(StrEnum):
    """What a reviewer makes of a task: it gets a label, keeps its split, or leaves the data set."""

    LABEL = "label"
    AMBIGUOUS = "ambiguous"
    DROPPED = "dropped"


class Bundled(StrEnum):
    """The samples that the demo can show."""

    REVIEWS = "reviews"
    LLM = "llm"
    IMAGES = "images"
    ENTITIES = "entities"


class Format(StrEnum):
    """The layouts for labels that other programs read."""

    LABEL_STUDIO = "label-studio"
    CONLL = "conll"
    COCO = "coco"


class Recipe(StrEnum):
    """Frozen embeddings; an encoder that is trained too; or Wan, Kim and Kang's regression."""

    FAST = "fast"
    FINETUNE = "finetune"
    PAPER = "paper"


class Target(StrEnum):
    """1 - the majority's share, over the most that this can be; or whether anyone dissents."""

    CONTINUOUS = "continuous"
    BINARY = "binary"


class Inputs(StrEnum):
    """What the paper's network reads."""

    TEXT = "text"
    PROFILES = "profiles"
    BOTH = "both"


class Grouping(StrEnum):
    """All of a task's annotators in one input, or one input for each."""

    GROUP = "group"
    PERSONAL = "personal"


class Style(StrEnum):
    """How a profile is put into words."""

    TEMPLATE = "template"
    SENTENCE = "sentence"


@dataclass(frozen=True)
class Setup:
    """One of the paper's experiments.

    Attributes:
        attributes: Those to read. By default all.
        split_by_vote: Let one text's votes fall on both sides of the split, as the paper does.
            Scores then measure memory, so this is only for reproducing it.
    """

    target: Target = Target.CONTINUOUS
    inputs: Inputs = Inputs.TEXT
    attributes: tuple[str, ...] = ()
    grouping: Grouping = Grouping.PERSONAL
    style: Style = Style.TEMPLATE
    split_by_vote: bool = False


@dataclass(frozen=True)
class TrainLimits:
    """How much training to do. None stands for the recipe's default."""

    layers: int | None = None
    epochs: float | None = None
    minutes: float | None = None
    rate: float | None = None


@dataclass(frozen=True)
class Method:
    """Everything that a user chooses about training. `encoder` is by default the settings'."""

    recipe: Recipe = Recipe.FAST
    encoder: str | None = None
    limits: TrainLimits = field(default_factory=TrainLimits)
    setup: Setup = field(default_factory=Setup)
    zero_shot_question: str | None = None
    zero_shot_labels: tuple[str, ...] = ()
