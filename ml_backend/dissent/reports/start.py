"""What a project's order rests on before votes confirm a model, in words."""

from collections.abc import Iterator, Mapping, Sequence

from dissent.domain import Question
from dissent.errors import Option, worded
from dissent.planning.options import Options
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.text import Row, source_name
from dissent.training import start, zero_shot
from dissent.vote_model.trained import TrainedModel


def first_guess(home: Home, project: Project, model: TrainedModel | None) -> str | None:
    """Say that the queue follows a first guess for the question in view, if it does."""
    if model and not model.guess:
        return None
    options, settings, sources = project.options, home.settings, []
    if options.start_from and start.folder(home, project.id, project.question.control).is_dir():
        sources.append(f"the model of {source_name(options.start_from)}")
    planned = zero_shot.asking_of(settings, project.question, options, is_first=False)
    asking = model.card.asking if model else planned
    sources += [f"the answers of {asking.model}"] if asking else []
    sources += ["the votes so far"] * bool(model)
    if not sources:
        return None
    pending = " It is still being worked out." * bool(
        project.sync.unread or not project.sync.planned
    )
    return (
        f"The order is a first guess, from {' and '.join(sources)}. Until votes confirm it, no "
        f"prediction is shown, and annotators see no badge.{pending}"
    )


def offer(
    settings: Settings, questions: Sequence[Question], options: Options, tasks: int
) -> str | None:
    """Say what zero-shot would do, if it is off and could be used."""
    askable = sum(not zero_shot.obstacle(question) for question in questions)
    if options.zero_shot or not askable or not tasks:
        return None
    what = "A language model can put the likely disputes first, before votes have taught Dissent."
    return f"{what} {zero_shot.cost(settings, tasks * askable)}"


def start_rows(
    settings: Settings,
    questions: Sequence[Question],
    options: Options,
    tasks: int,
    names: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """Yield what `connect` says of zero-shot and of an earlier model."""
    if options.start_from:
        yield (
            "Starts from",
            f"a copy of the model of {source_name(options.start_from)}, until votes do better",
        )
    if offered := offer(settings, questions, options, tasks):
        yield "Zero-shot", f"off. {offered} {worded(('See ', Option('zero_shot'), '.'), names)}"
    if not options.zero_shot:
        return
    asked = [
        zero_shot.asking_of(settings, x, options, is_first=x is questions[0]) for x in questions
    ]
    yield "Zero-shot", f"on. {zero_shot.cost(settings, tasks * sum(map(bool, asked)))}"
    for question, asking in zip(questions, asked, strict=True):
        if asking:
            yield (
                "",
                f"It is asked {asking.question!r}, and chooses among: {', '.join(asking.labels)}.",
            )
        else:
            yield "", f"It is not asked {question.control!r}, as {zero_shot.obstacle(question)}."
