"""Filling the templates. Every value is escaped, so users' text stays text."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dissent.annotators.quality import FEWEST_VOTES
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.measures import NOT_SETS, TITLES, UNORDERED, in_words
from dissent.domain import Estimate
from dissent.reports.pages import charts
from dissent.reports.views.figures import Document
from dissent.text import brief, count, when

STATIC = Path(__file__).with_name("static")
FLAGS = {
    "needs_more": ("Needs more", "Another vote could change the result."),
    "needs_different": ("Needs different", "People who may see it otherwise have not voted."),
    "contested": ("Contested", "More votes will not settle it: discuss it."),
    "settled": ("Settled", "It has enough votes."),
}
_SECTIONS = {
    "settings": "",
    "exports": "",
    "contested": "tasks",
    "needs_more": "tasks",
    "studio": "",
}


def _estimate(found: Document) -> Estimate:
    return Estimate(*(found[key] for key in ("value", "low", "high", "reason")))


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
        "when": when,
        "brief": lambda found, style: brief(_estimate(found), style),
        "describe": lambda found, style: _estimate(found).describe(style),
        "band": lambda found: in_words(Coefficient(**found)),
        "sentence": lambda text: f"{text[:1].upper()}{text[1:].rstrip('.')}.",
    }
    templates.filters.update(filters)
    templates.globals.update(
        charts=charts,
        FLAGS=FLAGS,
        TITLES=TITLES,
        NOT_APPLICABLE=(UNORDERED, NOT_SETS),
        FEWEST_VOTES=FEWEST_VOTES,
    )
    return templates


def render(name: str, **values: Any) -> bytes:
    """Return a page in UTF-8."""
    page = _templates().get_template(f"{name}.html").render(values)
    return page.replace("\0", "").encode(errors="replace")


def report_page(views: Document) -> bytes:
    """Return all views as one page that needs no other file and runs no script."""

    def link(page: str, **_: object) -> str | None:
        section = _SECTIONS.get(page, page)
        return f"#{section}" if section and page != "task" else None

    style = (STATIC / "style.css").read_text(encoding="utf-8")
    project = views["project"]
    return render(
        "report", views=views, project=project, link=link, live=False, css=style, now=time.time()
    )
