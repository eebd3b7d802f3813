"""Where a chart's marks go. The `chart` macro draws them, and the style sheet colours them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from dissent.coefficients.measures import BANDS
from dissent.replay.comparison import DISSENT
from dissent.replay.rules import COMMONEST, LEAD_OF_TWO, TIE_BREAK
from dissent.reports.views.figures import Document

WIDTH, HEIGHT = 400, 250
LEFT, RIGHT, TOP, BOTTOM = 70, 384, 14, 204
CAUSES = ("none", "text", "pool")


@dataclass(frozen=True)
class Axis:
    """A labelled range of values, laid over a range of pixels."""

    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    start: float
    end: float

    def at(self, value: float) -> float:
        """Return a value's pixel."""
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)


def _axis(
    label: str,
    values: Sequence[float],
    *,
    upright: bool = False,
    least: float = 0,
    from_zero: bool = True,
) -> Axis:
    """Return an axis that holds the values, with round ticks `least` apart."""
    low = min(0, *values) if from_zero else min(min(values), max(values) - 0.01)
    high = max(low + 1e-3, 1e-3, *values)
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = max(least, next(unit * n for n in (1, 2, 5, 10) if (high - low) / (unit * n) <= 5.001))
    marks = [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
    ticks = [(mark, f"{round(mark, 6):,g}") for mark in marks]
    return Axis(label, marks[0], marks[-1], ticks, *((BOTTOM, TOP) if upright else (LEFT, RIGHT)))


@dataclass
class Chart:
    """Marks in pixels. A series is a number that picks both a colour and a shape.

    Attributes:
        guides: Dashed lines, each with its two ends and a name.
        bars: The left, top, width and height of each, with its series and tooltip.
        points: The place of each, with its series and tooltip.
        whiskers: The x and the two y of each interval.
        lines: The series and the points of each.
    """

    x: Axis
    y: Axis
    guides: list[tuple[float, float, float, float, str]] = field(default_factory=list)
    bars: list[tuple[float, float, float, float, int, str]] = field(default_factory=list)
    points: list[tuple[float, float, int, str]] = field(default_factory=list)
    whiskers: list[tuple[float, float, float]] = field(default_factory=list)
    lines: list[tuple[int, list[tuple[float, float]]]] = field(default_factory=list)

    def join(self, series: int = 1) -> Self:
        """Draw a line through the points of a series."""
        self.lines.append((series, [(x, y) for x, y, each, _ in self.points if each == series]))
        return self

    def add_estimate(self, x: float, estimate: Document, tip: str) -> None:
        """Add a point with its interval, unless it is undefined."""
        if estimate["value"] is not None:
            self.points.append((self.x.at(x), self.y.at(estimate["value"]), 1, tip))
        if estimate["low"] is not None:
            ends = self.y.at(estimate["low"]), self.y.at(estimate["high"])
            self.whiskers.append((self.x.at(x), *ends))


def _ends(estimates: Sequence[Document]) -> list[float]:
    return [e[key] for e in estimates for key in ("value", "low", "high") if e[key] is not None]


def trend(batches: list[Document]) -> Chart:
    """Chart alpha over batches of tasks, against the limits of its bands."""
    places = [(float(n), str(n)) for n in range(1, len(batches) + 1)]
    label = f"Batches of about {batches[0]['tasks']:,} tasks, earliest first"
    x = Axis(label, 0.6, 1.18 * len(batches) + 0.4, places, LEFT, RIGHT)
    y = _axis("Krippendorff's alpha", [1, *_ends(batches)], upright=True)
    guides = [(float(LEFT), y.at(start), float(RIGHT), y.at(start), word) for start, word in BANDS]
    chart = Chart(x, y, guides)
    for place, batch in enumerate(batches, 1):
        chart.add_estimate(place, batch, f"{batch['value'] or 0:.2f} on {batch['tasks']:,} tasks")
    return chart.join()


def person_trend(batches: list[Document]) -> Chart:
    """Chart how often someone's answers match their colleagues', over batches of them."""
    places = [(float(n), str(n)) for n in range(1, len(batches) + 1)]
    label = f"Batches of about {batches[0]['tasks']:,} answers, earliest first"
    x = Axis(label, 0.5, len(batches) + 0.5, places, LEFT, RIGHT)
    chart = Chart(x, _axis("Share that match", [1], upright=True))
    for place, batch in enumerate(batches, 1):
        chart.add_estimate(place, batch, f"{batch['value']:.0%} of {batch['tasks']:,}")
    return chart.join()


def histogram(found: Document, name: str) -> Chart:
    """Chart how many tasks have each `predicted` or `observed` disagreement."""
    counts, step = found[name], found["step"]
    x = _axis(f"{name.capitalize()} disagreement", [len(counts) * step])
    chart = Chart(x, _axis("Tasks", [1, *counts], upright=True, least=1))
    for place, tasks in enumerate(counts):
        left, right, top = x.at(place * step), x.at((place + 1) * step), chart.y.at(tasks)
        tip = f"{place * step:.2f} to under {(place + 1) * step:.2f}: {tasks:,} tasks"
        size = round(right - left - 1, 1), round(BOTTOM - top, 1)
        chart.bars.append((left + 0.5, top, *size, 1 + (name == "observed"), tip))
    return chart


def calibration(bins: list[Document]) -> Chart:
    """Chart observed against predicted disagreement."""
    values = [*(each["predicted"] for each in bins), *_ends([each["observed"] for each in bins])]
    x, y = _axis("Predicted disagreement", values), _axis("Observed", values, upright=True)
    chart = Chart(x, y, [(LEFT, BOTTOM, RIGHT, TOP, "perfect")])
    for each in bins:
        chart.add_estimate(each["predicted"], each["observed"], f"{each['tasks']:,} tasks")
    return chart.join()


def policies(points: list[Document], measure: str) -> Chart:
    """Chart each policy's quality against its votes. Always giving one label buys none."""
    qualities = [each["quality"]["value"] for each in points]
    ours = _ends([each["quality"] for each in points if each["policy"] == DISSENT])
    x = _axis("Votes a task", [each["votes_per_task"] for each in points], least=1)
    chart = Chart(x, _axis(measure, [*qualities, *ours], upright=True, from_zero=False))
    for each, quality in zip(points, qualities, strict=True):
        name, votes = each["policy"], each["votes_per_task"]
        tip = f"{name}: {quality:.3f} with {votes:.2f} votes a task"
        if name == DISSENT:
            chart.add_estimate(votes, each["quality"], tip)
        else:
            series = {TIE_BREAK: 2, LEAD_OF_TWO: 3, COMMONEST: 4}.get(name, 0)
            chart.points.append((x.at(votes), chart.y.at(quality), series, tip))
    return chart.join(0).join(1)


def scatter(tasks: list[Document]) -> Chart:
    """Chart the variance of simulated disagreement against its mean."""
    x = _axis("Mean chance of dissent", [task["mean"] for task in tasks])
    y = _axis("Variance between people", [0.005, *(t["variance"] for t in tasks)], upright=True)
    points = [
        (x.at(t["mean"]), y.at(t["variance"]), CAUSES.index(t["cause"]), f"Task {t['task_id']}")
        for t in tasks
    ]
    return Chart(x, y, points=points)
