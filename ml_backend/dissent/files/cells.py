"""The cells of a table that may hold votes."""

from dataclasses import dataclass, field

from dissent.choices import Level, Structure
from dissent.domain import Ints
from dissent.files.table import Column


@dataclass(frozen=True)
class Layout:
    """Every cell that may hold a vote, in long form.

    Attributes:
        row_tasks: Each row's task, or None if the tasks are the columns.
        annotators: None if the table does not say who voted.
        rows: For each cell, its row of the table.
        long: Whether each row is one vote, so that its other columns describe that vote.
        used: The columns that hold the tasks, annotators and labels.
        question: What the labels answer.
        level: Theirs, if the file says. Likewise their `structure`.
        shape: That of the table, in words.
    """

    LONG = "a row for each vote"

    row_tasks: Column | None
    tasks: Column
    annotators: Column | None
    labels: Column
    rows: Ints
    long: bool = False
    notices: list[str] = field(default_factory=list)
    used: tuple[str | None, ...] = ()
    question: str = "label"
    level: Level | None = None
    structure: Structure | None = None
    shape: str = LONG
