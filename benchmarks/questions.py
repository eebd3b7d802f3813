"""Several questions against the first alone: the labels that votes buy, and a first sync's cost.

Usage: python -m benchmarks.questions labels DATASET --budget VOTES [--draws N]
       python -m benchmarks.questions sync DATASET

The test tasks are replayed, and judged by outside votes on every question. Both ways of planning
see the same draws, and have a model for each question. Each sync begins with no text encoded.
"""

import argparse
import shutil
import time
from pathlib import Path

import numpy as np

from benchmarks.setting import Setting, label_studio, peak_until_synced
from dissent.cli.arguments import open_home
from dissent.domain import mean_of
from dissent.files.dataset import DataSet, read_questions
from dissent.files.options import ReadOptions
from dissent.replay.recorded import Outcome, Replay, ReplayOptions
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.training import registry
from dissent.training.embeddings import Embedder
from tests.support.programs import Dissent


def figures(outcome: Outcome) -> list[float]:
    """Return the votes a task, and each question's share of right labels."""
    judges = outcome.judge.alone(), *outcome.judge.others
    pairs = zip(judges, (outcome.result, *outcome.result.others), strict=True)
    return [outcome.result.votes.mean(), *(j.scores(x)[j.judged].mean() for j, x in pairs)]


def labels(questions: list[DataSet], budget: float, draws: int) -> None:
    """Print each way's figures, and their difference over paired draws."""
    first, corpora = questions[0], {each.question: each.corpus for each in questions}
    embedder = Embedder(open_home(), None, first.corpus.media, first.origin)
    stage, means = Replay(corpora, first.test, first.profiles(), embedder), []
    print(f"| planned by | votes a task | {' | '.join(corpora)} | mean |")
    for spent_on in (tuple(corpora), (first.question,)):
        ways = (ReplayOptions(budget, seed=n, spent_on=spent_on) for n in range(draws))
        found = np.array([figures(stage.run(how)) for how in ways])
        means.append(found[:, 1:].mean(axis=1))
        cells = " | ".join(f"{x:.4f}" for x in (*found.mean(axis=0), means[-1].mean()))
        print(f"| {', '.join(spent_on)} | {cells} |", flush=True)
    print("Gain:", mean_of(means[0] - means[1], "one draw", (-1, 1)).describe("+.4f"))


def first_sync(setting: Setting, questions: list[DataSet], asked: int) -> tuple[float, float]:
    """Return the seconds and the peak PSS from connecting some questions to being up to date."""
    first, *others = questions
    project = setting.load(first.corpus, first.test, **{x.question: x.corpus for x in others})
    folder = setting.folder / f"home-{project}"
    shutil.copytree(open_home().settings.folder("onnx"), folder / "onnx")
    dissent = Dissent(folder, setting.owner, DISSENT_SYNC_SECONDS="86400")
    names = ["label", *(each.question for each in others)][:asked]
    with dissent.serving() as service:
        home = Home(Settings(home=folder))

        began = time.monotonic()
        dissent.run("connect", project, *(f"--control={name}" for name in names))
        peak = peak_until_synced(service, home, project)
        seconds = time.monotonic() - began
        assert sum(bool(x.model) for x in registry.servings(home, home.project(project))) == asked
    return seconds, peak / 1e9


def sync(questions: list[DataSet]) -> None:
    """Print both syncs, of like projects, and their ratio."""
    with label_studio() as setting:
        one, every = (first_sync(setting, questions, asked) for asked in (1, len(questions)))
    for title, (seconds, peak) in (("1", one), (len(questions), every)):
        print(f"| {title} | {seconds:.0f} s | {peak:.2f} GB |")
    print(f"| ratio | {every[0] / one[0]:.2f} | {every[1] / one[1]:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["labels", "sync"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--budget", type=float, default=1.3)
    parser.add_argument("--draws", type=int, default=10)
    given = parser.parse_args()
    data = read_questions(given.dataset, ReadOptions())
    if given.what == "labels":
        labels(data, given.budget, given.draws)
    else:
        sync(data)
