"""What a zero-shot model is asked, and which questions it can be."""

from dissent.domain import Corpus, Encoding, Question
from dissent.domain.encoding import Asking, Medium, texts_of, with_media
from dissent.domain.scale import MAX_UNBINNED
from dissent.encoders.naming import cores, encoder_name
from dissent.errors import DissentError, Option
from dissent.files.options import split_names
from dissent.planning.options import Options
from dissent.progress import Progress
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.text import count
from dissent.training.embeddings import Embedder
from dissent.training.predictors import Reader

SECONDS_A_TASK = 0.2
"""For a sentence or two, on one core."""


def obstacle(question: Question) -> str | None:
    """Say why a question cannot be asked, if it cannot."""
    if all(medium is not Medium.TEXT for medium, _ in with_media(question.fields, question.media)):
        return "its tasks hold no text"
    is_single = not (question.scale.multiple or question.scale.structure)
    if question.kind not in ("choices", "rating") or question.options or not is_single:
        return "it is not a single choice among fixed labels"
    if not 1 < len(question.scale.labels) <= MAX_UNBINNED:
        return f"it does not have 2 to {MAX_UNBINNED} labels"
    return None


def worded(settings: Settings, question: str, labels: tuple[str, ...]) -> Asking:
    """Return what to ask. The labels need not be those that annotators have."""
    if not (1 < len(set(labels)) == len(labels) <= MAX_UNBINNED and all(labels)):
        raise DissentError(
            Option("zero_shot_labels"), f" needs 2 to {MAX_UNBINNED} different labels."
        )
    return Asking(encoder_name(settings.zero_shot_model), " ".join(question.split()), labels)


def asking_of(
    settings: Settings, question: Question, options: Options, *, is_first: bool
) -> Asking | None:
    """Return the config's own question and labels, or the manager's words for the first's."""
    if not options.zero_shot or obstacle(question):
        return None
    own = question.prompt if "$" not in question.prompt else ""
    texts = {alias: text for text, alias in question.aliases.items()}
    labels = tuple(texts.get(label, label) for label in question.scale.labels)
    if is_first:
        own, labels = (
            options.zero_shot_question or own,
            split_names(options.zero_shot_labels) or labels,
        )
    return worded(settings, own or f"Which {question.control} fits this text?", labels)


def check(settings: Settings, questions: tuple[Question, ...], options: Options) -> None:
    """Refuse options that ask nothing, or in words that do not fit."""
    asked = [asking_of(settings, x, options, is_first=x is questions[0]) for x in questions]
    if options.zero_shot and not any(asked):
        causes = "; ".join(f"{each.control!r}, as {obstacle(each)}" for each in questions)
        raise DissentError(Option("zero_shot"), f" cannot ask {causes}.")


def doubts(home: Home, asking: Asking, corpus: Corpus, progress: Progress) -> list[float | None]:
    """Return the model's doubt about each task that has a text. No encoder is loaded."""
    only = Embedder(home, Encoding("", asking=asking))
    texts = [("\n".join(texts_of(task, corpus.media)),) for task in corpus.texts]
    found = [x for part in Reader(only, progress).embedded(texts) for x in part[:, -1].tolist()]
    return [round(x, 4) if text.strip() else None for x, (text,) in zip(found, texts, strict=True)]


def cost(settings: Settings, tasks: int) -> str:
    """Say what asking about so many tasks takes."""
    minutes = round(1 + tasks * SECONDS_A_TASK / cores() / 60)
    size = " (1 GB)" * (
        settings.zero_shot_model == Settings.model_fields["zero_shot_model"].default
    )
    return (
        f"It downloads {settings.zero_shot_model}{size} once, and runs on this machine in the "
        f"background. {count(tasks, 'short text').capitalize()} would take about {minutes:,} min."
    )
