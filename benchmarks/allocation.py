"""What the goal `consensus` buys, judged by outside votes, beside simple rules and ActiveLab.

Usage: python -m benchmarks.allocation DATASET --budget VOTES [options]

Each figure is a mean over draws of which votes can be bought. Every replay is a cold start, so
nothing is fitted beforehand. A budget of 0 stands for none: buying stops when no task wants more.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from dissent.choices import Goal
from dissent.cli.arguments import open_home
from dissent.files.dataset import read_dataset
from dissent.files.options import Need, ReadOptions
from dissent.replay.comparison import DISSENT, cheapest
from dissent.replay.recorded import Replay, ReplayOptions
from dissent.reports.replay import summarise
from dissent.training.embeddings import Embedder


def best_mix(rules: np.ndarray, votes: float) -> float:
    """Return the best quality that any rule, or mix of two, reaches with so many votes a task."""
    scores = np.linspace(rules[:, 1].min(), rules[:, 1].max(), 2001)
    return max(score for score in scores if cheapest(*rules.T, score)[0] <= votes + 1e-9)


def measure(given: argparse.Namespace) -> dict:
    """Return each policy's votes a task and share right, and what Dissent claimed."""
    data = read_dataset(
        given.dataset, ReadOptions(), Need.TEXTS if given.text or given.test_tasks else Need.VOTES
    )
    embedder = Embedder(open_home(), None, data.corpus.media, data.origin)
    tasks = data.test | (not given.test_tasks)
    tasks &= np.cumsum(tasks) <= given.most_tasks
    stage = Replay(
        {data.question: data.corpus}, tasks, data.profiles(), embedder, reads_text=given.text
    )
    points, settled, panel, features = defaultdict(list), [], [], None
    for seed in range(given.draws):
        how = ReplayOptions(
            given.budget or None,
            Goal.CONSENSUS,
            seed,
            cold_start=True,
            audit_share=given.audit_share,
        )
        outcome = stage.run(how)
        found = summarise(outcome, 3)
        qualities = {DISSENT: found.dissent} | found.rules
        if given.activelab:
            from benchmarks.activelab import active_lab, features_of

            if given.text and features is None:
                features = features_of(embedder.embed(outcome.first.corpus.texts).astype(float))
            qualities["ActiveLab"] = outcome.judge.quality(active_lab(outcome, features))
        for name, quality in qualities.items():
            points[name].append([quality.votes_per_task, quality.right.value])
        sure = found.settled
        settled.append(np.array([1, sure.confidence or 0, sure.right.value or 0]) * sure.tasks)
        panel.append(found.dissent.majority_found.value)
    means = {name: np.mean(values, axis=0) for name, values in points.items()}
    rules, (count, claimed, right) = np.array([means[n] for n in found.rules]), np.sum(settled, 0)
    return {
        "data": given.dataset.name,
        "text": given.text,
        "budget": given.budget,
        "tasks": found.tasks,
        "policies": {name: mean.round(4).tolist() for name, mean in means.items()},
        "standard_error": round(np.std(points[DISSENT], axis=0, ddof=1)[1] / given.draws**0.5, 4),
        "best_rule_at_equal_spend": round(best_mix(rules, means[DISSENT][0]), 4),
        "best_rule_needs": round(cheapest(*rules.T, means[DISSENT][1])[0], 2),
        "full_panel_found": round(np.mean(panel), 4),
        "settled": np.round(
            [count / given.draws / found.tasks, claimed / count, right / count], 3
        ).tolist(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--budget", type=float, required=True)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--audit-share", type=float)
    parser.add_argument("--text", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--test-tasks", action="store_true", help="Replay only the test tasks.")
    parser.add_argument("--most-tasks", type=int, default=10**9, help="Only the first so many.")
    parser.add_argument("--activelab", action="store_true", help="It needs the `bench` extra.")
    print(json.dumps(measure(parser.parse_args())))
