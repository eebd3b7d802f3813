"""Data sets: a folder of tasks and votes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dissent.core.arrays import Bools
from dissent.core.corpus import Corpus
from dissent.core.level import Level
from dissent.core.scale import Scale, infer_scale
from dissent.core.texts import Texts
from dissent.core.votes import Votes
from dissent.files.tables import read_table


@dataclass(frozen=True)
class DataSet:
    """A corpus, which of its tasks are test tasks, and what the reader wants to say about it."""

    corpus: Corpus
    test: Bools
    notices: list[str]


def read_tasks(path: Path, fields: tuple[str, ...]) -> tuple[list[str], list[Texts]]:
    """Return the ids and texts of tasks."""
    tasks = read_table(path / "tasks.csv" if path.is_dir() else path)
    return tasks.column("task_id"), list(zip(*map(tasks.column, fields), strict=True))


def read_dataset(path: Path) -> DataSet:
    """Read a folder."""
    tasks, votes = read_table(path / "tasks.csv"), read_table(path / "votes.csv")
    fields = ("text", "context") if "context" in tasks.header else ("text",)
    ids, texts = read_tasks(path, fields)
    scale = infer_scale(votes.column("label"))
    if (path / "scale.json").exists():
        declared = json.loads((path / "scale.json").read_bytes())
        scale = Scale(Level(declared["level"]), tuple(declared["labels"]))
    number = {task_id: i for i, task_id in enumerate(ids)}
    cells = zip(*map(votes.column, ("task_id", "annotator", "label")), strict=True)
    latest = {(number[task], annotator): scale.value(label) for task, annotator, label in cells}
    rows = ((*key, value) for key, value in latest.items() if value is not None)
    corpus = Corpus(ids, fields, texts, Votes.from_rows(rows, len(ids)), scale)
    return DataSet(corpus, np.array(tasks.column("split")) == "test", [])
