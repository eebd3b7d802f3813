"""The CPU time of reading a million simulated votes, beside pandas loading the same file.

Usage: python -m benchmarks.reading
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.commands import simulated
from dissent.files.dataset import read_dataset
from dissent.files.options import Need, ReadOptions

RUNS = 3


def least_seconds(work: Callable[..., object], *arguments: object, **named: object) -> float:
    """Return the CPU time of the quickest of a few runs."""
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work(*arguments, **named)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    """Print a row for each file."""
    votes = simulated(1_000_000, 5, 20)
    named = votes.assign(worker="Zoë " + votes.worker.astype(str))
    wide = votes.assign(worker="rater" + (votes.index % 5).astype(str))
    print("| file | seconds | times pandas |")
    with tempfile.TemporaryDirectory() as folder:
        long, windows, columns, records = (
            Path(folder, name) for name in ("long.csv", "cp1252.csv", "wide.csv", "long.jsonl")
        )
        named.to_csv(long, index=False)
        named.to_csv(windows, index=False, encoding="cp1252")
        wide.pivot(index="task", columns="worker", values="label").to_csv(columns)
        named.to_json(records, orient="records", lines=True)
        for path, peer, options in (
            (long, pd.read_csv, {}),
            (windows, pd.read_csv, {"encoding": "cp1252"}),
            (columns, pd.read_csv, {}),
            (records, pd.read_json, {"lines": True}),
        ):
            own = least_seconds(read_dataset, path, ReadOptions(), Need.VOTES)
            print(f"| {path.name} | {own:.1f} | {own / least_seconds(peer, path, **options):.1f} |")


if __name__ == "__main__":
    main()
