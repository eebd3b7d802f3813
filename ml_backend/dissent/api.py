"""The Python API. Import its names from `dissent`."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from dissent.choices import GroundTruth, Level, Method, Recipe, Structure
from dissent.connected import Project as Project
from dissent.errors import DissentError
from dissent.files.dataset import read_questions
from dissent.files.formats import from_frame
from dissent.files.options import Need, ReadOptions, split_names
from dissent.files.table import Table
from dissent.files.tasks import origin_of, read_tasks
from dissent.recipes import load_model, read_trainer
from dissent.reports.agreement import report_on_each
from dissent.reports.agreement_report import Agreement
from dissent.reports.source import from_file
from dissent.settings import load_settings
from dissent.store.home import Home
from dissent.training.model_folder import check_destination
from dissent.training.predictors import DisagreementModel
from dissent.training.running import Runner

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("dissent")
PathLike = str | os.PathLike[str]


class Reading(TypedDict, total=False):
    """How to read the data. These are the commands' options of the same names."""

    level: Literal["nominal", "ordinal", "interval", "ratio"]
    labels: Sequence[str | float]
    task_column: str | Sequence[str]
    annotator_column: str
    label_column: str | Sequence[str]
    blank_is_no_vote: Sequence[str]
    prelabels: bool
    text_columns: Sequence[str]
    annotator_columns: Sequence[str]
    label_separator: str
    sheet: str
    decimal: Literal[".", ","]
    day_first: bool
    exclude: Sequence[str]
    ground_truth: Literal["reviewed", "final", "vote"]
    answer_key: str
    kind: Literal["spans", "intervals", "boxes", "order", "text"]
    missing: Sequence[str | float]
    encoding: str
    header: bool
    ignore_columns: Sequence[str]
    count_columns: Sequence[str]
    annotators_in_rows: bool
    keep_rejected: bool


class Model:
    """A trained model. Get one from `train` or `Model.load`."""

    def __init__(self, trained: DisagreementModel) -> None:
        self._trained = trained

    @classmethod
    def load(cls, folder: PathLike) -> Model:
        """Read a model folder."""
        return cls(load_model(Path(folder)))

    def save(self, folder: PathLike) -> None:
        """Write a model folder."""
        self._trained.save(Path(folder))

    @property
    def signal(self) -> bool:
        """Whether the text beat the constant on held-out texts. If not, it predicts that."""
        return self._trained.card.signal

    def __repr__(self) -> str:
        return f"<dissent.Model: {self._trained.card.verdict()}>"


def _many(given: Sequence[Any] | str) -> tuple[str, ...]:
    return split_names(given) if isinstance(given, str) else tuple(map(str, given))


def _options(reading: Reading, data: object = None) -> ReadOptions:
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    if unknown := given.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    for name, kind in (("level", Level), ("ground_truth", GroundTruth), ("kind", Structure)):
        if name in given:
            if given[name] not in tuple(kind):
                raise DissentError(f"The {name} must be one of {', '.join(kind)}: {given[name]!r}.")
            given[name] = kind(given[name])
    if (column := given.pop("label_column", None)) is not None:
        given["label_columns"] = tuple(column) if isinstance(column, list | tuple) else (column,)
    if isinstance(key := given.get("task_column"), list | tuple):
        given |= {"task_column": next(iter(key), None), "more_task_columns": tuple(key[1:])}
    if isinstance(data, list | tuple):
        given["more_files"] = tuple(map(Path, data[1:]))
    for name in given.keys() & {
        "missing",
        "ignore_columns",
        "count_columns",
        "labels",
        "text_columns",
        "annotator_columns",
        "exclude",
        "blank_is_no_vote",
    }:
        given[name] = _many(given[name])
    ordered = [kind for kind in getattr(data, "dtypes", []) if getattr(kind, "ordered", False)]
    if ordered and all(kind == ordered[0] for kind in ordered) and given.get("level") == "ordinal":
        given.setdefault("labels", _many(ordered[0].categories))
    return ReadOptions(**given)


def _table(data: pd.DataFrame | PathLike | Sequence[PathLike]) -> Path | Table:
    if isinstance(data, list | tuple) and data:
        data = data[0]
    if isinstance(data, str | os.PathLike):
        return Path(data)
    if not hasattr(data, "columns") or not hasattr(data, "index"):
        raise DissentError(f"Expected a pandas DataFrame or a path, not {type(data).__name__}.")
    return from_frame(data)


def agreement(
    data: pd.DataFrame | PathLike | Sequence[PathLike] | Project,
    *,
    by: Sequence[Literal["label", "pair", "time"]] = (),
    by_column: Sequence[str] = (),
    only: Sequence[str] | None = None,
    **reading: Unpack[Reading],
) -> Agreement:
    """Measure agreement, as `dissent agreement` does.

    Args:
        data: Votes, long or wide; the path of a file or folder, or several; or a project.
        by: Breakdowns to add.
        by_column: Columns to group tasks by.
        only: Work out just these coefficients, and no advice.
        **reading: See `Reading`.

    Raises:
        DissentError: If the data cannot be read. The message names the row and the cause.
    """
    need = Need.DETAILS if "time" in _many(by) else Need.VOTES
    if not isinstance(data, Project):
        sources = list(map(from_file, read_questions(_table(data), _options(reading, data), need)))
    elif reading:
        raise DissentError("The options for reading a file do not apply to a project.")
    else:
        sources = data._sources()
    return report_on_each(
        sources, _many(by), _many(by_column), None if only is None else _many(only)
    )


def train(
    data: pd.DataFrame | PathLike,
    out: PathLike | None = None,
    *,
    encoder: str | None = None,
    recipe: Literal["fast", "finetune", "paper"] = "fast",
    **reading: Unpack[Reading],
) -> Model:
    """Train on votes that have a text column, as `dissent train` does. Save to `out` if given."""
    if out is not None:
        check_destination(Path(out))
    if recipe not in tuple(Recipe):
        raise DissentError(f"The recipe must be one of {', '.join(Recipe)}: {recipe!r}.")
    home, method = Home(load_settings()), Method(Recipe(recipe), encoder)
    trainer, notices, _ = read_trainer(home, _table(data), _options(reading, data), method)
    for notice in notices:
        log.warning("%s", notice)
    model = Model(trainer.train())
    if out is not None:
        model.save(out)
    return model


def predict(
    model: Model | PathLike,
    tasks: pd.DataFrame | pd.Series | PathLike | list[str],
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Return the columns of `dissent predict` for a table, its path, or a list of texts."""
    import pandas as pd

    trained = (model if isinstance(model, Model) else Model.load(model))._trained
    if isinstance(tasks, list | tuple | pd.Series):
        tasks = pd.DataFrame({"text": tasks})
    table = _table(tasks)
    task_ids, texts = read_tasks(table, trained.card.fields, _options(reading))
    runner = Runner(trained, Home(load_settings()), origin=origin_of(table))
    columns = {"task_id": task_ids, **runner.columns(texts)[0]}
    for notice in runner.notices(texts):
        log.warning("%s", notice)
    row_for_row = isinstance(tasks, pd.DataFrame) and len(tasks) == len(task_ids)
    return pd.DataFrame(columns, index=getattr(tasks, "index", None) if row_for_row else None)
