"""Merging regions, buying votes for them, and the time that many take.

Usage: python -m benchmarks.regions boxes DATASET
       python -m benchmarks.regions spans DATASET
       python -m benchmarks.regions size

`boxes` scores against the folder's `gold.jsonl`, which nothing is fitted to. `spans` predicts one
held-out person on each test task. `size` times `dissent agreement` and `export` on simulated spans.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.speed import DISSENT, MEASURED
from dissent.answers.kinds import kind_of
from dissent.choices import Goal
from dissent.cli.arguments import open_home
from dissent.domain import Corpus, Votes, mean_of
from dissent.files.dataset import read_dataset
from dissent.files.options import Need, ReadOptions
from dissent.planning.options import Options
from dissent.replay.project import Retraining, SimulatedProject, Strand
from dissent.training.cards import Adaptive
from dissent.training.embeddings import Embedder
from dissent.vote_model.project_model import ProjectModel, from_votes_alone

DRAWS, BETWEEN_SYNCS = 20, 20


def merged(corpus: Corpus, votes: Votes) -> list[list[dict]]:
    """Return each task's merged regions, with habits that are learnt from the same votes."""
    corpus = replace(corpus, votes=votes)
    found = kind_of(corpus.scale).merge(corpus, from_votes_alone(corpus), Goal.CONSENSUS, 5)
    return [json.loads(label) for label in found.labels]


def shuffled(votes: Votes, seed: int) -> Votes:
    """Return the votes in a random order."""
    return votes.where(np.random.default_rng(seed).permutation(len(votes)))


def answers(votes: Votes) -> list[list[list[dict]]]:
    """Return each task's answers."""
    found = [[] for _ in range(votes.n_tasks)]
    for task, value in zip(votes.task, votes.value, strict=True):
        found[task].append(json.loads(votes.label(value)))
    return found


def box_f1(ours: list[dict], theirs: list[dict]) -> float:
    """Return F1 at an IoU of 0.5. It shares no code with Dissent's."""

    def iou(a: dict, b: dict) -> float:
        both = 1.0
        for start, size in (("x", "width"), ("y", "height")):
            both *= max(min(a[start] + a[size], b[start] + b[size]) - max(a[start], b[start]), 0)
        return both / (a["width"] * a["height"] + b["width"] * b["height"] - both or 1)

    if not (ours and theirs):
        return float(ours == theirs)
    hits = np.array([[iou(a, b) >= 0.5 for b in theirs] for a in ours])
    return 2 * hits[linear_sum_assignment(hits, maximize=True)].sum() / (len(ours) + len(theirs))


def bought(corpus: Corpus, hidden: Votes, budget: float) -> SimulatedProject:
    """Take a project from no votes to its end, with the planner that live projects use."""
    tasks, most = hidden.n_tasks, hidden.per_task()
    options = Options(budget=round((budget - 1) * tasks), max_votes=int(most.max()))
    audit = options.audit("", tasks, 1, 0)
    empty = replace(corpus, votes=hidden.where(hidden.task < 0))
    training = Retraining(Embedder(open_home()), Adaptive(int(most.max()), audit), reads_text=False)
    priors = ProjectModel(corpus.scale.classes(hidden.value))
    project = SimulatedProject(
        [Strand("", empty, priors, retraining=training)], options, most, 1, audit
    )
    waiting = [np.flatnonzero(hidden.task == task).tolist() for task in range(tasks)]

    def voter(plan):
        row = waiting[plan.task.id].pop(0)
        return int(hidden.annotator[row]), float(hidden.value[row])

    while project.work(voter, BETWEEN_SYNCS):
        pass
    return project


def boxes(folder: Path) -> None:
    """Print the mean F1 against gold of each way to label."""
    corpus = read_dataset(folder, ReadOptions(), Need.VOTES).corpus
    rows = map(json.loads, (folder / "gold.jsonl").read_text().splitlines())
    gold = {row["task_id"]: row["boxes"] for row in rows}

    def score(found: list[list[dict]]) -> float:
        return np.mean([box_f1(x, gold[i]) for x, i in zip(found, corpus.task_ids, strict=True)])

    def show(name: str, runs: list[tuple[float, float]]) -> None:
        (votes, f1), error = np.mean(runs, axis=0), np.std(runs, axis=0)[1] / np.sqrt(DRAWS - 1)
        print(f"| {name} | {votes:.2f} | {f1:.3f} | {error:.3f} |", flush=True)

    cast = corpus.votes.per_task().mean()
    medoids = [
        max(x, key=lambda a, x=x: sum(box_f1(a, b) for b in x)) for x in answers(corpus.votes)
    ]
    show("The most central person", [(cast, score(medoids))])
    show("The merge of all votes", [(cast, score(merged(corpus, corpus.votes)))])
    draws = [shuffled(corpus.votes, seed) for seed in range(DRAWS)]
    for overlap in (1, 4, 5):
        fixed = [each.where(each.turns() < overlap) for each in draws]
        show(f"Fixed {overlap}", [(x.per_task().mean(), score(merged(corpus, x))) for x in fixed])
    projects = [bought(corpus, each, 4) for each in draws]
    labels = ([json.loads(x) for x in each.conclude()[0].labels] for each in projects)
    show("Dissent", [(p.cast.mean(), score(x)) for p, x in zip(projects, labels, strict=True)])


def spans(folder: Path) -> None:
    """Print the F1 on characters with which the others predict a held-out person."""
    data = read_dataset(folder, ReadOptions())
    corpus = data.corpus.of_tasks(data.test & (data.corpus.votes.per_task() > 2))

    def characters(regions: list[dict]) -> set[int]:
        return {place for each in regions for place in range(each["start"], each["end"])}

    scores: dict[str, list[list[float]]] = {}
    for seed in range(DRAWS):
        votes = shuffled(corpus.votes, seed)
        others, held = votes.where(votes.turns() > 0), votes.where(votes.turns() == 0)
        marked = [
            (Counter(c for x in each for c in characters(x)), len(each)) for each in answers(others)
        ]
        ways = {
            "Dissent": list(map(characters, merged(corpus, others))),
            "Characters that over half marked": [{c for c in x if 2 * x[c] > n} for x, n in marked],
            "Characters that half or more marked": [
                {c for c in x if 2 * x[c] >= n} for x, n in marked
            ],
        }
        truth = [characters(each) for [each] in answers(held)]
        for name, said in ways.items():
            pairs = zip(said, truth, strict=True)
            f1 = [2 * len(a & b) / (len(a) + len(b)) if a or b else 1 for a, b in pairs]
            scores.setdefault(name, []).append(f1)
    for name, each in scores.items():
        gain = mean_of(np.mean(scores["Dissent"], axis=0) - np.mean(each, axis=0), "")
        print(f"| {name} | {len(corpus.texts)} | {np.mean(each):.3f} | {gain.describe()} |")


def write_spans(path: Path, tasks: int, regions: int) -> None:
    """Write four simulated answers for each task, with about so many spans in each."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for task in range(tasks):
            starts = np.cumsum(rng.integers(12, 60, regions))
            labels = rng.integers(5, size=regions)
            for person in rng.choice(200, 4, replace=False).tolist():
                ends = starts + 6 + 4 * (rng.random(regions) < 0.15)
                own = np.where(rng.random(regions) < 0.1, rng.integers(5, size=regions), labels)
                found = np.column_stack([starts, ends, own])[rng.random(regions) < 0.85].tolist()
                marked = [{"start": a, "end": b, "label": f"L{x}"} for a, b, x in found]
                print(
                    json.dumps({"task_id": task, "annotator": person, "spans": marked}), file=file
                )


def size() -> None:
    """Print seconds and peak memory, with start-up."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "votes.jsonl"
        for tasks, regions in ((25_000, 3), (20, 100), (20, 1000)):
            write_spans(path, tasks, regions)
            for command in (["agreement"], ["export", "--out", f"{folder}/out.jsonl"]):
                began = time.monotonic()
                peak = subprocess.check_output(
                    [sys.executable, "-c", MEASURED, DISSENT, *command, path]
                )
                took = f"{time.monotonic() - began:.1f} s | {int(peak) / 1e6:.2f} GB"
                print(f"| {command[0]} | {4 * tasks:,} | {regions:,} | {took} |", flush=True)


def main() -> None:
    """Run one of the three."""
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["boxes", "spans", "size"])
    parser.add_argument("folder", type=Path, nargs="?")
    given = parser.parse_args()
    {"boxes": boxes, "spans": spans, "size": lambda _: size()}[given.what](given.folder)


if __name__ == "__main__":
    main()
