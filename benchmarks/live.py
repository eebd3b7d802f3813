"""A simulated team takes a live project from no votes to its end, with `dissent serve` alone.

Real accounts work at the same time, and submit a data set's recorded votes on some of its test
tasks. The budget is one extra vote a task. The peers are simple rules that get each task's votes
in the same order. The manager and a stranger never vote.

Usage: python -m benchmarks.live DATASET [TASKS] [mixed|pair|trio]...
"""

import csv
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.setting import PATIENCE, Setting, label_studio
from dissent.domain.corpus import Corpus
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.reports.saving import live_saving
from dissent.reports.source import from_project
from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store.home import Home
from tests.support.programs import Dissent
from tests.support.team import Team, Worker

MOST_VOTES, READING_SECONDS = 5, 1.0
SOONER = ("--release-after", "1m", "--idle-after", "2m")
"""Simulated people read for a second, so these are shortened too."""
RULES: dict[str, Callable[[int, int], bool]] = {
    "Always the commonest label": lambda votes, lead: True,
    "One vote": lambda votes, lead: votes >= 1,
    "Two votes, ties to the commoner label": lambda votes, lead: votes >= 2,
    "Two votes, then until there is a leader": lambda votes, lead: votes >= 2 and lead >= 1,
    "Until a lead of two": lambda votes, lead: lead >= 2,
    "Three votes": lambda votes, lead: votes >= 3,
}
"""When each stops, given a task's votes and the first label's lead."""


def habits(kind: str, tasks: int) -> tuple[list[dict[str, float]], int]:
    """Return each person's habits, and the project's own overlap."""
    mixed = [{}, {}, {"skips": 0.05}, {"skips": 0.1}]
    mixed += [{"leaves_after": tasks // 15}, {"joins_after": tasks // 2}]
    return {"mixed": (mixed, 1), "pair": ([{}] * 2, 1), "trio": ([{}] * 3, 3)}[kind]


def by_rule(
    stops: Callable[[int, int], bool], deck: list[str], usual: Counter[str]
) -> tuple[str, int]:
    """Return the label that a rule gives a task, and the votes that it takes."""
    for votes in range(min(len(deck), MOST_VOTES) + 1):
        tally = Counter(deck[:votes])
        first, second = sorted(usual, key=lambda label: (-tally[label], -usual[label]))[:2]
        if stops(votes, tally[first] - tally[second]):
            break
    return first, votes


def found(label: str, deck: list[str]) -> float:
    """Score a label by the outside votes, or if there are none by the full panel."""
    judges = Counter(deck[MOST_VOTES:] or deck)
    winners = [each for each, votes in judges.items() if votes == max(judges.values())]
    return (label in winners) / len(winners)


def run(setting: Setting, kind: str, corpus: Corpus, usual: Counter[str]) -> None:
    """Take one project to its end, and print how that went."""
    owner, tasks = setting.owner, len(corpus.texts)
    people, overlap = habits(kind, tasks)
    project = setting.load(corpus, np.ones(tasks, dtype=bool))
    owner.call("PATCH", f"/api/projects/{project}/", {"maximum_annotations": overlap})
    ids = sorted(owner.tasks(project))
    recorded = {task: [] for task in ids}
    for task, value in zip(corpus.votes.task, corpus.votes.value, strict=True):
        recorded[ids[task]].append(corpus.votes.label(value))
    workers = [Worker(owner.sign_up(f"{kind}{n}@example.com"), **h) for n, h in enumerate(people)]
    team = Team(owner, project, recorded, workers, READING_SECONDS)
    dissent, out = Dissent(setting.folder / kind, owner), setting.folder / "labels.csv"
    store = Home(Settings(home=dissent.home))
    with dissent.serving():
        terms = "--budget", tasks, "--max-votes", MOST_VOTES, "--price", 0.1
        print(dissent.run("plan", project, *terms).stdout)
        dissent.run("connect", project, *terms, "--usual-overlap", 3, *SOONER)
        began = time.monotonic()
        team.finish(store, PATIENCE)
        minutes, status = (time.monotonic() - began) / 60, project_status(store, project)
        dissent.run("export", project, "--out", out)

    stored = owner.tasks(project).values()
    sizes = [sum(not a["was_cancelled"] for a in task["annotations"]) for task in stored]
    print(f"{kind}: {len(people)} people at overlap {overlap}, finished in {minutes:.0f} minutes")
    print(f"  Still open in Label Studio: {sum(not task['is_labeled'] for task in stored)}")
    print(f"  Skips: {team.skipped}; abandoned tasks: {len(team.abandoned)}")
    print(f'  "No more tasks": {team.refusals}; while one was free: {len(team.turned_away)}')
    extra, charged = sum(max(0, size - overlap) for size in sizes), status["extra_votes"]["cast"]
    print(f"  Extra votes: {extra} of {tasks}, and {charged} by Dissent's account")
    print(f"  Most votes on a task: {max(sizes)} of {MOST_VOTES}")
    print(f"  Flags: {status['flags']}; model: {status['model']['summary']}")
    saved = live_saving(store, store.project(project), from_project(store, project))
    print("", status["standing"]["sentence"], *saved["sentences"].values(), sep="\n  ")
    print(f"  Warnings: {status['annotator_warnings']}")

    with out.open(encoding="utf-8-sig", newline="") as file:
        ours = {int(r["task_id"]): (r["consensus"], int(r["votes"])) for r in csv.DictReader(file)}
    rows = {
        name: [by_rule(stops, team.decks[task], usual) for task in ids]
        for name, stops in RULES.items()
    } | {"Dissent, live": [ours.get(task, ("", 0)) for task in ids]}
    print("\n| Policy | Votes a task | Right (standard error) |\n|---|---|---|")
    for name, labelled in rows.items():
        right = [found(label, team.decks[i]) for i, (label, _) in zip(ids, labelled, strict=True)]
        votes, error = np.mean([n for _, n in labelled]), np.std(right) / tasks**0.5
        print(f"| {name} | {votes:.2f} | {np.mean(right):.3f} ({error:.3f}) |", flush=True)


def main(dataset: str, tasks: str = "600", *kinds: str) -> None:
    """Run each kind of team on the same tasks."""
    data = read_dataset(Path(dataset), ReadOptions())
    chosen = np.zeros(len(data.test), dtype=bool)
    chosen[np.random.default_rng(0).permutation(np.flatnonzero(data.test))[: int(tasks)]] = True
    earlier = data.corpus.of_tasks(~data.test).votes
    usual = Counter(map(earlier.label, earlier.value.tolist()))
    with label_studio() as setting:
        setting.owner.sign_up("stranger@example.com")
        for kind in kinds or ("mixed", "pair", "trio"):
            run(setting, kind, data.corpus.of_tasks(chosen), usual)


if __name__ == "__main__":
    main(*sys.argv[1:])
