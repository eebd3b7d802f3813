import csv
import os

import pytest


@pytest.fixture(scope="session")
def rows_of(shared):
    def read(dataset, name):
        with (shared / "data" / dataset / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def observed(rows_of):
    """Returns each task's real disagreement, worked out without Dissent."""

    def of(dataset):
        labels = {}
        for vote in rows_of(dataset, "votes"):
            labels.setdefault(vote["task_id"], []).append(vote["label"])
        return {task: 1 - max(map(v.count, v)) / len(v) for task, v in labels.items()}

    return of


@pytest.fixture(scope="session")
def sharing_exports(tmp_path_factory):
    """Returns a function that gives a new home the run's exported encoders. An export takes long."""
    run = tmp_path_factory.getbasetemp()
    exports = (run.parent if os.environ.get("PYTEST_XDIST_WORKER") else run) / "onnx"
    exports.mkdir(exist_ok=True)

    def share(home):
        home.mkdir(mode=0o700, parents=True)
        (home / "onnx").symlink_to(exports)
        return home

    return share
