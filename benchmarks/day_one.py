"""How soon a new project in a real Label Studio has a zero-shot order for all its tasks.

Usage: python -m benchmarks.day_one DATASET QUESTION LABELS

The home is empty, so the time includes converting both models, but not downloading them.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.setting import PATIENCE, label_studio
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks
from tests.support.programs import Dissent, wait_for

TASKS = 1000


def main(dataset: str, question: str, labels: str) -> None:
    """Print the seconds to the first scores in Label Studio, and to the last."""
    corpus = read_dataset(Path(dataset), ReadOptions()).corpus
    corpus = corpus.of_tasks(np.arange(len(corpus.texts)) < TASKS)
    with label_studio() as setting:
        project = setting.load(corpus, np.ones(TASKS, dtype=bool))
        dissent = Dissent(setting.folder / "home", setting.owner)
        with dissent.serving():
            began, home = time.monotonic(), Home(Settings(home=dissent.home))
            dissent.run(
                "connect", project, "--zero-shot-question", question, "--zero-shot-labels", labels
            )
            stored = StoredTasks(home, home.project(project))
            wait_for(stored.predictions.count, PATIENCE, 1)
            print(f"The first scores: {time.monotonic() - began:.0f} s", flush=True)
            wait_for(lambda: home.project(project).sync.up_to_date, PATIENCE, 1)
            print(f"All of them: {time.monotonic() - began:.0f} s")
            tasks, guesses = setting.owner.tasks(project), stored.assessments.field("guess")
            assert all(
                len(task["predictions"]) == 1 and guesses[i] is not None
                for i, task in tasks.items()
            )
            assert setting.owner.project(project)["model_version"] == "dissent-v0"


if __name__ == "__main__":
    main(*sys.argv[1:])
