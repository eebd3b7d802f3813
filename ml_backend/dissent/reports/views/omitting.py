"""Leaving annotators' names, or the tasks' texts, out of a report."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dissent.reports.source import Source
from dissent.reports.views.figures import Document


def _numbered(names: Iterable[str]) -> dict[str, str]:
    """The numbers are dealt by lot, so that their order gives no name away."""
    known = sorted(set(filter(None, names)))
    lot = np.random.default_rng().permutation(len(known)) + 1
    return {name: f"Annotator {number}" for name, number in zip(known, lot, strict=True)}


def _rewritten(value: Any, change: Callable[[str | None, str], str], key: str | None = None) -> Any:
    if isinstance(value, dict):
        return {_rewritten(k, change): _rewritten(v, change, k) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(each, change) for each in value]
    return change(key, value) if isinstance(value, str) else value


def without_texts(views: Document) -> Document:
    """Return views in which tasks have only their ids."""
    found: Document = _rewritten(views, lambda key, text: "" if key == "text" else text)
    for each in (found, *found["others"]):
        for question in each["project"]["questions"].values():
            question["quoted"] = False
    return found


def without_emails(views: Document, emails: Iterable[str]) -> Document:
    """Return a project's views with a number for each email, wherever that occurs."""
    new = _numbered(emails)
    pattern = re.compile("|".join(map(re.escape, sorted(new, key=len, reverse=True))) or "(?!)")
    found: Document = _rewritten(views, lambda _, text: pattern.sub(lambda m: new[m[0]], text))
    return found


def without_names(sources: Sequence[Source]) -> list[Source]:
    """Return a file's votes with a number for each annotator, whose name can be any text."""
    profiles = sources[0].profiles()
    new = _numbered([*(name for x in sources for name in x.corpus.votes.annotators), *profiles])

    def renamed(source: Source) -> Source:
        votes = source.corpus.votes
        votes = replace(votes, annotators=tuple(map(new.__getitem__, votes.annotators)))
        return replace(
            source,
            corpus=replace(source.corpus, votes=votes),
            profiles=lambda: {new[name]: profile for name, profile in profiles.items()},
            marks={new[name]: right for name, right in source.scored.items()},
            notices=[],
            read=None,
        )

    return list(map(renamed, sources))
