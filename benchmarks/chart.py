"""Draws the results of `benchmarks.allocation`: quality against votes spent, for each data set.

Usage: python -m benchmarks.chart RESULTS.jsonl > docs/images/allocation.svg

A data set's runs with the text are drawn if it has ActiveLab's, and else those without.
"""

import json
import re
import sys
from itertools import groupby
from pathlib import Path

from dissent.replay.comparison import DISSENT
from dissent.reports.pages import charts
from dissent.reports.pages.render import _templates

ACROSS, HEADING, PEER = 3, 30, "ActiveLab"
STYLE = """
text { font: 12px sans-serif; fill: #556070 } .title { font-size: 15px; fill: #1b2330 }
.grid { stroke: #e6e9ef } .axis { stroke: #8a93a3; fill: none }
.line { stroke: #0072b2; fill: none } .l0 { stroke: #8a93a3 }
.s0 { fill: #8a93a3 } .s1 { fill: #0072b2 } .s2 { fill: #d55e00 }
"""
KEY = (
    (1, "Dissent"),
    (0, "A fixed overlap"),
    (2, "Two votes and a tie-break; ActiveLab where named"),
    (3, "Until a lead of two"),
    (4, "Always the commonest label"),
)


def chart_of(runs: list[dict]) -> charts.Chart:
    """Return one data set's chart."""
    runs = [run for run in runs if run["text"] == (PEER in run["policies"])]
    named = [(n, p) for n, p in runs[0]["policies"].items() if n not in (DISSENT, PEER)]
    named += sorted((DISSENT, run["policies"][DISSENT]) for run in runs)
    points = [
        {"policy": name, "votes_per_task": x, "quality": {"value": y, "low": None, "high": None}}
        for name, (x, y) in named
        if x or y > 0.5  # Else it would flatten all the rest.
    ]
    chart = charts.policies(points, "Share of labels right")
    if peer := runs[0]["policies"].get(PEER):
        x, y = chart.x.at(peer[0]), chart.y.at(peer[1])
        chart.points.append((x, y, 2, PEER))
        chart.guides.append((x - 8, y + 7, x - 8, y + 7, PEER))
    return chart


def main(results: Path) -> None:
    """Print one SVG picture."""
    runs = sorted(map(json.loads, results.read_text().splitlines()), key=lambda run: run["data"])
    macros, height = _templates().get_template("macros.html").module, charts.HEIGHT + HEADING
    parts = []
    for name, each in groupby(runs, key=lambda run: run["data"]):
        drawn = re.sub(r"</?svg[^>]*>", "", str(macros.chart(chart_of(list(each)), name)))
        parts.append(f'<text class="title" x="{charts.LEFT}" y="-2">{name}</text>{drawn}')
    parts.append(
        "".join(
            f'{macros.mark(70, y, series)}<text x="82" y="{y + 4}">{words}</text>'
            for y, (series, words) in zip(range(60, 200, 24), KEY, strict=False)
        )
    )
    size = f"{ACROSS * charts.WIDTH} {-(-len(parts) // ACROSS) * height}"
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}"><style>{STYLE}</style>')
    print('<rect width="100%" height="100%" fill="white"/>')
    for number, part in enumerate(parts):
        row, column = divmod(number, ACROSS)
        place = f"{column * charts.WIDTH} {row * height + HEADING}"
        print(f'<g transform="translate({place})">{" ".join(part.split())}</g>')
    print("</svg>")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
