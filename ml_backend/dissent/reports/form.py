"""What Dissent makes of each control and each piece of content, so that none is passed over."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dissent.choices import Structure
from dissent.domain import Encoding, Form, Medium, Question
from dissent.domain.parts import Part, Shape
from dissent.encoders.naming import encoder_of, with_encoders
from dissent.errors import Option, worded
from dissent.label_config.controls import ON_A_REGION
from dissent.settings import Settings
from dissent.store.records import Project
from dissent.text import MOST_CAUSES, Row, unreadable
from dissent.training.addresses import MOST_FILES

VOTES_ALONE = "Dissent can read none of the content, so it plans from votes alone."
_SHAPES = {Shape.PLAIN: "text", Shape.CHAT: "a chat", Shape.TABLE: "a table", Shape.LIST: "a list"}


def question_notes(question: Question) -> Iterator[str]:
    """Yield what is unusual about how a question's answers are read."""
    if question.shown_when:
        conditions = " and ".join(each.describe() for each in question.shown_when)
        yield f"It counts only where it was shown: when {conditions}."
    if question.scale.multiple:
        yield f"Ticking nothing is {'an' if question.counts_blank else 'no'} answer."
    if question.options:
        yield f"Its labels are places among each task's own {', '.join(question.options)}."
    if question.buckets:
        yield "Only each item's bucket is compared, and not the order within a bucket."
    if question.scale.structure and question.scale.structure.has_regions:
        yield f"Marking nothing is {'an' if question.counts_blank else 'no'} answer."
        yield from ["The config lists no fixed labels, so any is taken."] * (
            not question.scale.labels
        )
    if question.scale.structure is Structure.TEXT:
        yield (
            "Texts are compared word by word, whatever their case and punctuation, and not by "
            "meaning."
        )


def _encoding(question: Question, settings: Settings) -> Encoding:
    encoders = settings.image_encoder, settings.audio_encoder
    return with_encoders(Encoding(settings.encoder), question.media, *encoders)


def is_votes_alone(question: Question, settings: Settings) -> bool:
    """Say whether none of a question's content can be read."""
    return not question.fields or _encoding(question, settings).reads_nothing


def _use_of(part: Part, encoding: Encoding) -> str:
    if part.medium is Medium.OTHER:
        return f"not read, as Dissent has no encoder for {part.tag}"
    if not encoding.reads(part.medium):
        return "not read, as audio needs Dissent's extra `audio`, which is not installed"
    if part.medium is Medium.IMAGE:
        return f"read as an image by {encoder_of(encoding, part.medium)}; of a list, {MOST_FILES}"
    if part.medium is Medium.AUDIO:
        return f"its first two minutes are heard by {encoder_of(encoding, part.medium)}"
    fetched = "fetched by its address, and " * (part.medium is Medium.TEXT_FILE)
    embeds = part.tag.lower() in ("hypertext", "markdown") or part.shape is Shape.LIST
    return f"{fetched}read as {_SHAPES[part.shape]}{', without any images in it' * embeds}"


def form_rows(form: Form, settings: Settings, names: Mapping[str, str] | None = None) -> list[Row]:
    """List every control and piece of content: used, or not and why. See `worded` for `names`."""
    rows, first = [], form.questions[0]
    for question in form.questions:
        rows.append(("Question", f"{question.control!r} ({question.scale.describe()})"))
        rows += [("", note) for note in question_notes(question)]
    rows += [("Comments", f"{name!r} is shown and exported") for name in form.comments]
    used = {*form.comments, *(question.control for question in form.questions)}
    choose = worded(("was not chosen. Add it with ", Option("control"), "."), names)
    unused = (each for each in form.controls if each.control not in used)
    for each in sorted(unused, key=lambda each: not each.why.startswith(ON_A_REGION)):
        heading = "On regions" if each.why.startswith(ON_A_REGION) else "Not used"
        rows.append((heading, f"{each.control!r} {each.why or choose}"))
    encoding = _encoding(first, settings)
    parts = form.parts or tuple(map(Part, first.fields))
    rows += [("Content", f"{part.field}: {_use_of(part, encoding)}") for part in parts]
    if is_votes_alone(first, settings):
        rows.append(("" if parts else "Content", VOTES_ALONE))
    elif any(encoding.reads(medium) for medium in first.media if medium is not Medium.TEXT):
        rows.append(("", "Files come from Label Studio, or from a host in DISSENT_FETCH_HOSTS."))
    headings = [name for name, _ in rows]
    return [(name * (headings.index(name) == i), text) for i, (name, text) in enumerate(rows)]


def project_form_rows(
    project: Project, settings: Settings, names: Mapping[str, str] | None = None
) -> list[Row]:
    """Return `form_rows` for a stored project."""
    return form_rows(replace(project.form, questions=project.questions), settings, names)


def unreadable_lines(project: Project) -> list[str]:
    """Say which tasks have a file that cannot be read, for the commonest causes."""
    causes = sorted(project.sync.unreadable.items(), key=lambda each: -each[1][0])
    return [
        f"{unreadable(tasks, cause)} See task {', '.join(map(str, some))}."
        for cause, (tasks, some) in causes[:MOST_CAUSES]
    ]
