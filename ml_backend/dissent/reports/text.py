"""The parts that reports in text are built from, and model cards and evaluations."""

from datetime import datetime

from dissent.core.estimate import Estimate
from dissent.core.level import Level
from dissent.core.scale import Scale, as_number
from dissent.core.texts import Texts
from dissent.core.trained import Card, Skill

ADAPTIVE = "Extra votes went to doubtful tasks, so this likely understates agreement."
USE_AUDIT = "Extra votes went to doubtful tasks, which biases this. Quote the audit sample's."
FEW_REPEATED_TASKS = 30
Row = tuple[str, str]


def count(number: int, noun: str) -> str:
    """Return "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief(estimate: Estimate, style: str) -> str:
    """Return a figure and its interval for a table's cell, which is empty if it is undefined."""
    if estimate.value is None:
        return ""
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{style}}"
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"


def order_hint(scale: Scale) -> list[str]:
    """Point out numbers that are being taken as mere names."""
    numbers = len(scale.labels) > 2 and all(as_number(x) is not None for x in scale.labels)
    if numbers and scale.level is Level.NOMINAL and not scale.multiple:
        return ["The labels are numbers. If their order matters, use --level ordinal or interval."]
    return []


def table(rows: list[Row]) -> list[str]:
    """Return (name, text) rows with their texts lined up."""
    width = max(len(name) for name, _ in rows)
    return [f"  {name:<{width}}  {text}" for name, text in rows]


def grid(header: list[str], rows: list[list[str]]) -> list[str]:
    """Return rows under a header, with their columns lined up."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    padded = (map(str.ljust, row, widths) for row in (header, *rows))
    return [f"  {'  '.join(cells)}".rstrip() for cells in padded]


def when(moment: float | None) -> str:
    """Return a Unix time as local time."""
    return (
        "never"
        if moment is None
        else f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M:%S %Z}"
    )


def few_repeats(tasks: int) -> str:
    """Warn of a model that has seen few tasks with two votes."""
    return (
        f"It learnt from {count(tasks, 'task')} with two votes or more, so how much people "
        "disagree is still mostly an assumption."
    )


def card_rows(card: Card) -> list[Row]:
    """Return what a model was trained on, and how far to trust it."""
    rows = [
        (
            "Trained on",
            f"{count(card.votes, 'vote')} on {count(card.tasks, 'task')} ({card.scale.describe()})",
        ),
        ("Predicts for", f"panels of {card.panel}"),
        ("Text", card.verdict()),
    ]
    if not card.signal:
        rows.append(("", "Every text gets the same prediction: the training mean."))
    if card.repeated_tasks < FEW_REPEATED_TASKS:
        rows.append(("", few_repeats(card.repeated_tasks)))
    return rows


def prediction_notices(card: Card, texts: list[Texts]) -> list[str]:
    """Say which predictions owe nothing to the text."""
    if not card.signal:
        return [f"Every task gets the training mean. The model has {card.verdict()}."]
    blank = sum(not "".join(fields).strip() for fields in texts)
    return [f"Tasks with no text, whose scores mean nothing: {blank:,}."] if blank else []


def skill_rows(scores: Skill) -> list[Row]:
    """Return scores against observed disagreement, each with how to read it."""

    def optional(value: float | None, reason: str) -> str:
        return f"undefined ({reason})" if value is None else f"{value:.3f}"

    rows = [("Skill", f"{scores.skill.describe()} on {count(scores.tasks, 'task')}; 0 is useless")]
    if scores.skill.low is not None and scores.skill.low <= 0:
        rows.append(("", "That is not clearly better than predicting the training mean."))
    return [
        *rows,
        ("MSE", f"{scores.mse:.4f}, against {scores.constant_mse:.4f} for the training mean"),
        ("Spearman", optional(scores.spearman, "predictions or votes do not vary")),
        ("F1", f"{optional(scores.f1, 'nothing is contested')} for finding contested tasks"),
        ("Calibration", f"p_contested is off by {scores.calibration_error:.3f} on average"),
    ]
