"""Time and memory of `dissent agreement` on simulated votes, and alpha alone against two peers.

Usage: python -m benchmarks.agreement   (needs the `bench` extra)
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
from crowdkit.metrics.data import alpha_krippendorff

import dissent
from benchmarks.commands import ANNOTATORS, simulated
from tests.support.programs import DISSENT

ALPHA = "krippendorff_alpha"


def whole_command(frame: pd.DataFrame) -> str:
    """Run the command on a CSV file, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "votes.csv", index=False)
        began = time.perf_counter()
        command = [DISSENT, "agreement", path, "--level", "ordinal", "--json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        found = json.loads(process.stdout.read())["coefficients"]
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    intervals = sum(each["low"] is not None for each in found.values())
    return f"{time.perf_counter() - began:.1f} s | {peak / 1e9:.2f} GB | {intervals}"


def alpha_alone(frame: pd.DataFrame) -> None:
    """Time nominal alpha from the long table, each library's reshaping included."""

    def from_counts() -> float:
        counts = frame.groupby(["task", "label"]).size().unstack(fill_value=0).to_numpy()
        return krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")

    def from_matrix() -> float:
        matrix = frame.pivot(index="worker", columns="task", values="label").to_numpy()
        return krippendorff.alpha(matrix, level_of_measurement="nominal")

    ways: dict[str, tuple[Callable[[], float], int]] = {
        "Dissent": (lambda: dissent.agreement(frame, only=[ALPHA]).coefficients[ALPHA].value, 9),
        "krippendorff, from counts": (from_counts, 9),
        "krippendorff, from a matrix": (from_matrix, 1),
        "crowd-kit": (lambda: alpha_krippendorff(frame), 1),
    }
    times: dict[str, float] = {}
    for name, (way, repeats) in ways.items():
        for _ in range(repeats):
            began, value = time.perf_counter(), way()
            times[name] = min(times.get(name, np.inf), time.perf_counter() - began)
        print(
            f"| {name} | {value:.6f} | {times[name]:.2f} s | {times[name] / times['Dissent']:.1f}x",
            flush=True,
        )


def main() -> None:
    """Print both tables."""
    print("| votes | design | time | peak memory | coefficients with intervals |")
    for votes, per_task, team in (
        (250_000, 5, 20),
        (500_000, 5, 20),
        (1_000_000, 5, 20),
        (1_000_000, 5, ANNOTATORS),
        (1_000_000, ANNOTATORS, ANNOTATORS),
    ):
        figures = whole_command(simulated(votes, per_task, team))
        print(f"| {votes:,} | {per_task} a task, teams of {team} | {figures} |", flush=True)
    print("\n| alpha on a million votes | value | time | times Dissent's |")
    alpha_alone(simulated(1_000_000, 5, ANNOTATORS))


if __name__ == "__main__":
    main()
