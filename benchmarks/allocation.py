"""What allocation saves, beside a fixed overlap, allocation without the text, and ActiveLab.

Usage: python -m benchmarks.allocation DATASET...

Each figure is on the test tasks, and for a small data set the mean of three seeds. One with
profiles also gets the tables of `benchmarks.viewpoints`.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import viewpoints
from benchmarks.activelab import ActiveLab
from dissent.choices import Goal
from dissent.cli.arguments import open_home
from dissent.files.dataset import DataSet, read_dataset
from dissent.files.options import ReadOptions
from dissent.progress import silent
from dissent.replay.budgets import of_file, plan_budget
from dissent.replay.recorded import Replay, ReplayOptions
from dissent.replay.scoring import Quality
from dissent.reports.replay import Summary, summarise
from dissent.training.embeddings import Embedder

SEEDS, LARGE = range(3), 1000


def row(name: str, found: list[Quality]) -> None:
    """Print the mean of each figure, and the range of the majority found."""
    majority = [quality.majority_found.value for quality in found]
    print(
        f"| {name} | {np.mean([quality.votes_per_task for quality in found]):.2f} | "
        f"{np.mean(majority):.3f} ({min(majority):.3f} to {max(majority):.3f}) | "
        f"{np.mean([quality.share_error.value for quality in found]):.4f} |",
        flush=True,
    )


def runs(stage: Replay, **terms: object) -> list[Summary]:
    """Return a replay for each seed. A cold start or a large data set gets only the first."""
    seeds = SEEDS[:1] if terms.get("cold_start") or stage.test.sum() > LARGE else SEEDS
    return [summarise(stage.run(ReplayOptions(seed=seed, **terms)), 3) for seed in seeds]


def spending(data: DataSet, embedder: Embedder) -> None:
    """Print the table of policies."""
    stage = Replay(data.corpus, data.test, data.profiles(), embedder)
    blind = Replay(data.corpus, data.test, {}, embedder, reads_text=False)
    print("| policy | votes a task | majority found | error of shares |")
    for goal, budget in ((Goal.LABEL, 2), (Goal.SHARES, 3)):
        ours = runs(stage, budget=budget, goal=goal)
        row(f"{goal}: fixed overlap", [found.fixed for found in ours])
        if goal is Goal.LABEL:
            peer = ActiveLab(data, embedder)
            orders = [blind.run(ReplayOptions(0, seed=seed)).fixed for seed in SEEDS[: len(ours)]]
            row("label: ActiveLab", [peer.run(order, budget) for order in orders])
        row(f"{goal}: without text", [s.dissent for s in runs(blind, budget=budget, goal=goal)])
        row(f"{goal}: Dissent", [found.dissent for found in ours])
    for name, more in (("no routing", {"routing": False}), ("picking who votes", {"picks": True})):
        row(f"label: {name}", [found.dissent for found in runs(stage, budget=2, **more)])
    for name, each in (("without text", blind), ("Dissent", stage)):
        row(
            f"label, cold start: {name}", [s.dissent for s in runs(each, budget=2, cold_start=True)]
        )

    for cold_start in (False, True):
        free = runs(stage, cold_start=cold_start)
        row(f"no budget{', cold start' * cold_start}: Dissent", [found.dissent for found in free])
        print(
            f"  settled early {np.mean([s.settled_early / s.tasks for s in free]):.1%}, of which "
            f"{np.mean([s.settled_match.value for s in free]):.1%} match; a fixed overlap needs "
            f"{np.mean([s.fixed_votes_needed / s.tasks for s in free]):.2f} votes a task"
        )
    choices = {"budget": int(data.test.sum()), "audit_share": 0}
    plan = plan_budget(of_file(data, embedder, choices, silent), None)
    for planned in (each for each in plan.rows if each.budget in (plan.budget, None)):
        row(f"foretold by `plan`, budget {planned.budget}", [planned.prospect.quality])


def main(folders: list[Path]) -> None:
    """Print each data set's tables."""
    home = open_home()
    embedder = Embedder(home)
    for folder in folders:
        data = read_dataset(folder, ReadOptions())
        print(f"\n## {folder.name}")
        spending(data, embedder)
        if data.profiles():
            viewpoints.report(data, embedder, SEEDS)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
