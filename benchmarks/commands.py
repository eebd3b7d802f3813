"""The CPU time of `export` and `replay` on simulated votes, beside `agreement` on the same file.

Usage: python -m benchmarks.commands
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.programs import DISSENT

ANNOTATORS = 2000


def simulated(votes: int, per_task: int, team: int) -> pd.DataFrame:
    """Return votes from 1 to 5. Each task goes to some members of one team."""
    rng, tasks = np.random.default_rng(0), votes // per_task
    task = np.repeat(np.arange(tasks), per_task)
    seats = np.concatenate([rng.choice(team, per_task, replace=False) for _ in range(tasks)])
    worker = rng.integers(ANNOTATORS // team, size=tasks)[task] * team + seats
    task_effect = rng.normal(size=tasks)[task] + rng.normal(0, 0.3, ANNOTATORS)[worker]
    label = np.clip(np.round(3 + task_effect + rng.normal(0, 0.7, len(task))), 1, 5).astype(int)
    return pd.DataFrame({"task": task, "worker": worker, "label": label})


def cpu_seconds(*arguments: object) -> float:
    """Run a command on one thread, start-up included."""
    command, quiet = [DISSENT, *map(str, arguments)], subprocess.DEVNULL
    alone = os.environ | {"OMP_NUM_THREADS": "1"}
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=alone)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime


def main() -> None:
    """Print a row for each command."""
    print("| command | votes | CPU time | times that of `agreement` |")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DISSENT_HOME"], path = scratch, Path(scratch) / "votes.csv"
        for command, votes, out, *more in (
            ("export", 250_000, "labels.csv"),
            ("replay", 25_000, "replay", "--no-text"),
            ("replay", 25_000, "replay", "--no-text", "--cold-start"),
        ):
            simulated(votes, 5, 20).to_csv(path, index=False)
            peer = cpu_seconds("agreement", path, "--level", "ordinal", "--json")
            own = cpu_seconds(
                command, path, "--level", "ordinal", "--out", f"{scratch}/{out}", *more
            )
            print(f"| {command} {' '.join(more)} | {votes:,} | {own:.1f} s | {own / peer:.1f} |")


if __name__ == "__main__":
    main()
