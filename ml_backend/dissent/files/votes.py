"""Reading the votes in a table: one for each task and annotator, each on the scale."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dissent.core.arrays import Floats, Ints
from dissent.core.scale import Scale
from dissent.core.votes import Votes
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.labels import read_labels
from dissent.files.layout import Layout, is_export
from dissent.files.moments import read_moments
from dissent.files.options import ReadOptions
from dissent.files.table import Table


@dataclass(frozen=True)
class VotesRead:
    """The votes, the row that each came from, and what the reader wants to say about them."""

    votes: Votes
    scale: Scale
    rows: Ints
    notices: list[str]


def cell_fault(
    table: Table, cells: Sequence[str], rows: Sequence[int], cell: str, cause: str
) -> DissentError:
    """Return the error for the first row that holds a cell."""
    return table.fault(rows[cells.index(cell)], f"{cell[:80]!r} {cause}")


def _codes(cells: Sequence[str], code_of: dict[str, int]) -> Ints:
    """Return each cell's code, ignoring the spaces around it. A cell with no code gets -1."""
    codes = {cell: code_of.get(cell.strip(), -1) for cell in set(cells)}
    return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))


def read_votes(
    table: Table, layout: Layout, task_ids: list[str], declared: Scale | None, options: ReadOptions
) -> VotesRead:
    """Read the votes on the listed tasks. Of repeated votes, the latest counts."""
    fault = partial(cell_fault, table, layout.labels, layout.rows)
    try:
        labels = read_labels(Counter(layout.labels), declared, options, fault)
    except DissentError as error:
        named = str(error).startswith(table.source)
        raise error if named else DissentError(f"{table.source}: {error}") from None
    values = {s: np.nan if x is None else labels.scale.value(x) for s, x in labels.of.items()}
    value: Floats = np.fromiter(map(values.__getitem__, layout.labels), float, len(layout.labels))
    names = sorted({name.strip() for name in set(layout.annotators)} - {""})
    annotator = _codes(layout.annotators, {name: i for i, name in enumerate(names)})
    task = _codes(layout.tasks, {task_id: i for i, task_id in enumerate(task_ids)})

    given, ignored = ~np.isnan(value), Counter(table.ignored)
    if is_export(table):
        ignored["deleted author"] = int((given & (annotator < 0)).sum())
        ignored["empty"] = int((~given & (annotator >= 0)).sum())
        given &= annotator >= 0
    elif layout.long:
        ignored["no label"] = sum(not labels.of[x] and not x.strip() for x in layout.labels)
    for cell in np.flatnonzero(given & ((annotator < 0) | (task < 0)))[:1]:
        task_id = layout.tasks[cell].strip()
        cause = f"the task {task_id!r} is not among the tasks." if task_id else "it names no task."
        raise table.fault(layout.rows[cell], cause if task[cell] < 0 else "it names no annotator.")
    if not given.any():
        raise DissentError(f"{table.source} holds no votes.")

    notices = [*layout.notices, *labels.notices]
    if +ignored:
        notices.append(f"Not votes: {', '.join(f'{c} {n:,}' for c, n in (+ignored).items())}.")
    cells = np.flatnonzero(given)
    kept, repeats = _latest(
        table, layout, cells, task[cells] * len(names) + annotator[cells], options
    )
    votes = Votes(task[kept], annotator[kept], value[kept], tuple(names), len(task_ids))
    everyone = np.ones(len(task_ids), dtype=bool)
    rows = np.asarray(layout.rows)[kept]
    return VotesRead(votes.of_tasks(everyone), labels.scale, rows, notices + repeats)


def _latest(
    table: Table, layout: Layout, cells: Ints, pairs: Ints, options: ReadOptions
) -> tuple[Ints, list[str]]:
    """Return the cells that count, ordered by task and annotator, and a notice of any repeats."""
    _, pair, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    repeated = sizes[pair] > 1
    when = np.zeros(len(cells))
    clock = table.find(columns.TIME) if repeated.any() else None
    if clock:
        stamps = table.column(clock)
        fault = partial(cell_fault, table, stamps, range(len(stamps)))
        moments = read_moments(stamps, options.day_first, fault)
        when[repeated] = [moments[stamps[layout.rows[cell]]] for cell in cells[repeated]]
    order = np.lexsort((np.nan_to_num(when, nan=-np.inf), pair))
    kept = cells[order[np.cumsum(sizes) - 1]]
    if not repeated.any():
        return kept, []
    first = table.lines[layout.rows[cells[repeated][0]]]
    rule = f"the latest by {clock!r}" if clock else "the last row"
    return kept, [
        f"{len(cells) - len(kept):,} of the votes repeat a task and annotator (see row {first} of "
        f"{table.source}); {rule} counts."
    ]
