"""Filling the templates. Every value is escaped, so users' text stays text."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dissent.choices import Goal, Level, Structure
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.measures import NOT_SETS, TITLES, UNORDERED, in_words
from dissent.domain import Estimate
from dissent.domain.scale import members
from dissent.reports.agreement_report import DIFFERENCES
from dissent.reports.pages import charts
from dissent.reports.prelabels import figure
from dissent.reports.replay import Summary, policy_columns, policy_notes, summary_rows
from dissent.reports.views.figures import Document
from dissent.structured.structures import in_brief
from dissent.text import brief, count, two_places, when

STATIC = Path(__file__).with_name("static")
FLAGS = {
    "needs_more": ("Needs more", "Another vote could change the result."),
    "needs_different": ("Needs different", "People who may see it otherwise have not voted."),
    "contested": ("Contested", "More votes will not settle it: review it."),
    "settled": ("Settled", "It has enough votes, or was decided."),
}
_SECTIONS = {
    "settings": "",
    "exports": "",
    "contested": "tasks",
    "needs_more": "tasks",
    "studio": "",
    "review": "tasks",
    "person": "",
    "content": "",
}


def _estimate(found: Document) -> Estimate:
    return Estimate(*(found[key] for key in ("value", "low", "high", "reason")))


def _shown(label: str | None, question: Document) -> str:
    """Return a label as annotators saw it. A set, in a multi-select, is listed."""
    texts, label = question["label_texts"], label or ""
    if structure := question["structure"]:
        return in_brief(label, Structure(structure), quoted=question.get("quoted", True))
    if question["multiple"] and label.startswith("["):
        with suppress(ValueError):
            return ", ".join(texts.get(each, each) for each in members(label)) or "(none)"
    return str(texts.get(label, label))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., Any]] = {
        "n": "{:,}".format,
        "as": lambda value, style: "–" if value is None else format(value, style),  # noqa: RUF001
        "counted": count,
        "as_options": lambda names: [(name, name) for name in names],
        "when": when,
        "shown": _shown,
        "sure": lambda confidence: f"{two_places(confidence):.2f}",
        "brief": lambda found, style: brief(_estimate(found), style),
        "describe": lambda found, style: _estimate(found).describe(style),
        "prelabel_share": figure,
        "band": lambda found: in_words(Coefficient(**found)),
        "sentence": lambda text: f"{text[:1].upper()}{text[1:].rstrip('.')}.",
    }
    templates.filters.update(filters)
    templates.globals.update(
        charts=charts,
        zone=lambda: time.strftime("%Z"),
        FLAGS=FLAGS,
        DIFFERENCES=DIFFERENCES,
        LEVELS=[("", "As the control implies"), *((level, level.capitalize()) for level in Level)],
        TITLES=TITLES,
        NOT_APPLICABLE=(UNORDERED, NOT_SETS),
    )
    return templates


def render(name: str, **values: Any) -> bytes:
    """Return a page in UTF-8."""
    page = _templates().get_template(f"{name}.html").render(values)
    return page.replace("\0", "").encode(errors="replace")


def _style() -> str:
    return (STATIC / "style.css").read_text(encoding="utf-8")


def replay_page(title: str, found: Summary, price: float | None) -> bytes:
    """Return a replay's summary and its chart, as one page like the report."""
    measure = "Share of labels right" if found.outside_votes else "Full panel's majority found"
    return render(
        "replay",
        title=title,
        found=asdict(found),
        measure="Squared error of shares" if found.goal is Goal.SHARES else measure,
        rows=list(summary_rows(found, price)),
        columns=policy_columns(found),
        notes=policy_notes(found),
        css=_style(),
    )


def report_page(views: Document) -> bytes:
    """Return all views as one page that needs no other file and runs no script."""

    def link(page: str, question: str | None = None, **_: object) -> str | None:
        section = _SECTIONS.get(page, page)
        others = [each["project"]["question"] for each in views["others"]]
        number = f"-{others.index(question) + 2}" if question in others else ""
        return f"#{section}{number}" if section and page != "task" else None

    project = views["project"]
    return render(
        "report", views=views, project=project, link=link, live=False, css=_style(), now=time.time()
    )
