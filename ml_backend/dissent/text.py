"""The parts that reports in text are built from."""

from datetime import datetime

from dissent.choices import Level
from dissent.domain import Estimate, Scale, as_number

ADAPTIVE = "Extra votes went to doubtful tasks, so this likely understates agreement."
CORRECTED = "This alpha allows for the extra votes, which went to doubtful tasks."
FEW_REPEATED_TASKS = 30
MOST_CAUSES = 10
HIDING_PRELABELS = (
    'To hide pre-labels and let Dissent order the queue, turn off "Use predictions to prelabel '
    'tasks" in Label Studio, and run `dissent connect` again.'
)
Row = tuple[str, str]


def count(number: int, noun: str) -> str:
    """Return "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pages_of(items: int, size: int) -> int:
    """Return how many pages a list takes. An empty one has one."""
    return max(-(-items // size), 1)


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


def bin_hint(scale: Scale) -> list[str]:
    """Point out that a fine scale's labels are bins."""
    return ["This scale is fine, so its labels are judged in five equal bins."] * scale.is_fine()


def table(rows: list[Row]) -> list[str]:
    """Return (name, text) rows with their texts lined up."""
    width = max(len(name) for name, _ in rows)
    return [f"  {name:<{width}}  {text}" for name, text in rows]


def grid(header: list[str], rows: list[list[str]]) -> list[str]:
    """Return rows under a header, with their columns lined up."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    padded = (map(str.ljust, row, widths) for row in (header, *rows))
    return [f"  {'  '.join(cells)}".rstrip() for cells in padded]


def grid_of_columns(columns: dict[str, list[str]]) -> list[str]:
    """Return a `grid` of the named columns, less any that is empty."""
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    return grid(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])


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


def unreadable(tasks: int, cause: str) -> str:
    """Say that some tasks have no prediction for want of a file."""
    return f"No prediction for {count(tasks, 'task')} whose file cannot be read: {cause}."


def two_places(confidence: float) -> float:
    """Round a confidence down, so that it never seems to reach a threshold that it misses.

    >>> two_places(0.8996), two_places(0.9), two_places(0.29)
    (0.89, 0.9, 0.29)
    """
    return int(confidence * 100 + 1e-6) / 100


def inflated(tasks: int) -> str:
    """Warn of pre-labels that annotators began from."""
    return (
        f"Annotators saw a pre-label filled in on {count(tasks, 'task')}. People tend to keep what "
        "is filled in, so agreement with the model is inflated, and so is that among people. "
        "Dissent learns no trust in a model from those tasks."
    )


def source_name(source: object) -> str:
    """Return a path as it is, and a number as a project's."""
    return f"project {source}" if str(source).isdecimal() else str(source)
