"""What commands print. Results go to standard output; progress and notices to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from dissent.progress import Progress

LOG_SECONDS = 5
"""Without a terminal, a stage's progress is printed this often."""


def _inert(line: str) -> str:
    """Show control characters in users' text, which a terminal would otherwise obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], line)


def say(*lines: str) -> None:
    """Print a result."""
    print("\n".join(map(_inert, lines)), flush=True)


def note(lines: Iterable[str]) -> None:
    """Print notices."""
    for line in lines:
        print(_inert(line), file=sys.stderr, flush=True)


def say_json(document: object) -> None:
    """Print a result as one JSON document."""
    print(json.dumps(document, indent=2, allow_nan=False))


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Show progress as a bar on a terminal, and as occasional lines elsewhere."""
    current, shown_at = "", 0.0

    def as_lines(stage: str, done: int, total: int) -> None:
        nonlocal current, shown_at
        if stage != current or 0 < done == total or time.monotonic() - shown_at > LOG_SECONDS:
            note([f"{stage}: {done:,} of {total:,}" if total else f"{stage}..."])
            current, shown_at = stage, time.monotonic()

    if not sys.stderr.isatty():
        yield as_lines
        return

    stage_column = bars.TextColumn("{task.description}", markup=False)
    columns = stage_column, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as display:

        def as_bar(stage: str, done: int, total: int) -> None:
            nonlocal current
            if stage != current:
                for old in display.task_ids:
                    display.remove_task(old)
                display.add_task(stage, total=total or None)
                current = stage
            display.update(display.task_ids[0], completed=done)

        yield as_bar
