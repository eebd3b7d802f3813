"""The account that every command gives of how it read a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from operator import or_
from typing import Any

from dissent.domain import Scale
from dissent.files.cells import Layout
from dissent.files.table import Table
from dissent.files.votes import VotesRead
from dissent.text import count

MOST_SHOWN = 8


@dataclass(frozen=True)
class HowRead:
    """One question of a file.

    Attributes:
        task: The column of tasks, if one holds them. Likewise `annotator`.
        label: The columns that hold the votes.
        encoding: None for UTF-8, and for files that are no text.
        labels: Those that were found. Numbers on an open scale are not listed.
        left_out: How many rows or cells are not votes, by cause.
    """

    layout: str
    task: str | None
    annotator: str | None
    label: list[str]
    encoding: str | None
    scale: str
    labels: list[str]
    votes: int
    left_out: dict[str, int]
    anonymous: bool = False


def how_read(table: Table, layout: Layout, found: VotesRead) -> HowRead:
    """Return the account of one question."""
    scale: Scale = found.scale
    task, *others = layout.used or [None]
    is_long = layout.shape == layout.LONG
    return HowRead(
        table.layout or layout.shape,
        task,
        others[0] if is_long else None,
        [layout.question] if is_long else list(filter(None, others)),
        table.encoding,
        scale.describe(),
        list(scale.labels),
        len(found.votes),
        found.left_out,
        found.votes.anonymous,
    )


def as_entry(read: HowRead | None) -> dict[str, Any]:
    """Return it as it stands in a command's JSON. A project has none."""
    return {"read": asdict(read)} if read else {}


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_SHOWN:,} more" * (len(names) > MOST_SHOWN)
    return ", ".join(map(repr, names[:MOST_SHOWN])) + more


def account(questions: Sequence[HowRead]) -> list[str]:
    """Return it for people, in three lines."""
    first, roles = questions[0], []
    roles += [f"tasks in {first.task!r}"] if first.task else []
    roles += [f"annotators in {first.annotator!r}"] if first.annotator else []
    roles += ["no names of annotators"] * first.anonymous
    if labels := list(dict.fromkeys(name for each in questions for name in each.label)):
        roles.append(f"labels in {_some(labels)}")
    encoding = f" Its encoding is {first.encoding}." * bool(first.encoding)
    found = "; ".join(
        f"{count(each.votes, 'vote')} ({each.scale})" for each in questions[:MOST_SHOWN]
    )
    most = reduce(or_, (Counter(each.left_out) for each in questions))
    left_out = ", ".join(f"{cause} {n:,}" for cause, n in most.items())
    return [
        f"Read as {first.layout}{': ' * bool(roles)}{', '.join(roles)}.{encoding}",
        f"Found {found}.",
        f"Left out: {left_out}." if left_out else "No vote was left out.",
    ]
