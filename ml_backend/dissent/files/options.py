"""What a user can say about a file, where Dissent cannot tell or should not guess."""

import csv
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from dissent.choices import GroundTruth, Level, Structure


class Need(Enum):
    """What a command needs of a file. Faults in anything else do not stop it."""

    VOTES = auto()
    DETAILS = auto()
    """Also each vote's time and duration, and known answers, where the file has them."""
    TEXTS = auto()
    """Also each task's text. Here alone, undeclared numbers are taken as ordered."""


@dataclass(frozen=True)
class ReadOptions:
    """None, or an empty tuple, leaves the choice to Dissent.

    Attributes:
        labels: Every valid label, in order.
        label_columns: The questions. The `labels` and `level` are those of any that they fit.
        blank_is_no_vote: The multi-selects of an export in which ticking nothing is not an answer.
        annotator_columns: The annotators' columns of a wide table.
        label_separator: What joins the labels of a multi-select vote.
        decimal: The decimal mark, for numbers such as 1,250.
        day_first: How to read a date such as 01/02/2026.
        exclude: Annotators whose votes are left out.
        answer_key: The column of known answers.
        prelabels: Read a folder's `model_votes.csv`.
        kind: What the answers are, if they are no labels and do not show it.
        more_task_columns: Those that tell tasks apart together with the `task_column`.
        more_files: Those to read together with the first.
        missing: What stands for no vote, besides the usual. With an empty one, the usual do not.
        keep_rejected: Count the work that the file's tool marks as rejected, tainted or ignored.
        count_columns: Each holds the number of votes for the label that it is named after.
    """

    level: Level | None = None
    labels: tuple[str, ...] = ()
    task_column: str | None = None
    annotator_column: str | None = None
    label_columns: tuple[str, ...] = ()
    blank_is_no_vote: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()
    annotator_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    exclude: tuple[str, ...] = ()
    ground_truth: GroundTruth = GroundTruth.REVIEWED
    answer_key: str | None = None
    prelabels: bool = True
    kind: Structure | None = None
    more_task_columns: tuple[str, ...] = ()
    more_files: tuple[Path, ...] = ()
    encoding: str | None = None
    header: bool = True
    missing: tuple[str, ...] = ()
    keep_rejected: bool = False
    ignore_columns: tuple[str, ...] = ()
    count_columns: tuple[str, ...] = ()
    annotators_in_rows: bool = False


DEFAULTS = ReadOptions()


def split_names(text: str | None) -> tuple[str, ...]:
    """Split at commas. A name that holds one goes in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text or ""], skipinitialspace=True)))
