"""The form that a label config makes, given a manager's choices."""

from collections.abc import Sequence
from dataclasses import replace

from dissent.choices import Level
from dissent.domain import Form, Question
from dissent.domain.encoding import media_of
from dissent.domain.form import Use
from dissent.errors import DissentError, Option
from dissent.label_config.content import parts_of
from dissent.label_config.controls import Control, controls_of
from dissent.label_config.tree import parse
from dissent.limits import MOST_QUESTIONS
from dissent.names import BADGE_CONTROL, REASON_CONTROL
from dissent.planning.options import Options

SUPPORTED = (
    "Dissent supports Choices, Taxonomy, Rating, Number, Pairwise, Ranker and TextArea for a whole "
    "task, labels on text, audio and time series, and rectangles on images."
)


def read_form(config: str, options: Options | None = None, earlier: Form | None = None) -> Form:
    """Return a config's form.

    Its questions are those that the options name, or else those of the `earlier` form, or else
    all that can be used. A text area is taken for comments, unless there is nothing else.
    """
    root, options = parse(config), options or Options()
    found = {each.name: each for each in controls_of(root)}
    badge = found.pop(BADGE_CONTROL, None)
    before = {each.control: each for each in (earlier.questions if earlier else ())}
    chosen = _chosen(found, options.controls or list(before))
    parts, first = parts_of(root), chosen[0].first_fields()
    ranked = sorted(parts, key=lambda part: [*first, part.field].index(part.field))
    shared = {
        "media": media_of(part.medium for part in ranked),
        "badge_for": badge.node.get("toname") if badge and badge.node.tag == "number" else None,
    }
    questions = []
    for each in chosen:
        question = replace(each.question(tuple(part.field for part in ranked)), **shared)  # type: ignore[arg-type]
        question = question.with_places(before[each.name].places if each.name in before else 0)
        questions.append(_with_options(question, options, is_first=each is chosen[0]))
    texts = (each for each in found.values() if each.node.tag == "textarea" and each.is_whole)
    comments, uses = (
        (each.name for each in texts if each not in chosen),
        list(map(_use, found.values())),
    )
    if root.find(".//relations") is not None:
        uses.append(Use("Relations", False, "links regions, and Dissent cannot compare links"))
    return Form(tuple(questions), parts, tuple(comments), tuple(uses))


def _use(control: Control) -> Use:
    why, node = control.obstacle(), control.node
    where = node.get("toname", ""), next(iter(control.first_fields()), "")
    return Use(
        control.name, not why and control.name != REASON_CONTROL, why or "", node.tag, *where
    )


def can_ask(config: str, earlier: Form) -> bool:
    """Say whether a config still has all the questions of a form."""
    usable = {each.name for each in controls_of(parse(config)) if each.obstacle() is None}
    return usable.issuperset(question.control for question in earlier.questions)


def _chosen(found: dict[str, Control], named: Sequence[str]) -> list[Control]:
    usable = [name for name, control in found.items() if control.obstacle() is None]
    for name in (name for name in named if name not in usable):
        why = found[name].obstacle() if name in found else "is not in the label config"
        choose = "Choose with ", Option("control"), f": {', '.join(usable)}."
        raise DissentError(f"The control {name!r} {why}. ", *(choose if usable else [SUPPORTED]))
    if any(each.node.tag != "textarea" for each in found.values()):
        usable = [name for name in usable if found[name].node.tag != "textarea"]
    # Labels come first, since a report's top level is about the first question.
    usable = sorted(
        (x for x in usable if x != REASON_CONTROL), key=lambda x: bool(found[x].structure)
    )
    if not (named or usable):
        comment = "is taken for comments, unless it is named as a question"
        faults = "; ".join(f"{name!r} {x.obstacle() or comment}" for name, x in found.items())
        raise DissentError(
            f"The label config has no control that Dissent can use ({faults or 'it has none'}). "
            f"{SUPPORTED}"
        )
    if len(named or usable) > MOST_QUESTIONS:
        too_many = f"Dissent spends votes on {MOST_QUESTIONS} questions at most. Choose some with "
        raise DissentError(too_many, Option("control"), ".")
    return [found[name] for name in dict.fromkeys(named or usable)]


def _with_options(question: Question, options: Options, *, is_first: bool) -> Question:
    name, scale = question.control, question.scale
    level = options.levels.get(name) or (options.level if is_first else None)
    if level is Level.NOMINAL and not (scale.labels or scale.structure):
        raise DissentError("A Number control cannot be nominal. Use Choices for codes.")
    return replace(
        question,
        scale=replace(scale, level=level or scale.level),
        counts_blank=question.counts_blank and name not in options.blank_is_no_vote,
        renamed=options.label_map,
        ground_truth=options.ground_truth,
        answer_key=options.answer_key,
    )
