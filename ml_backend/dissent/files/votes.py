"""Reading the votes in a table: one for each task and annotator, each on the scale."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dissent.choices import GroundTruth, Level
from dissent.domain import Floats, Ints, Scale, Votes, as_number
from dissent.errors import DissentError
from dissent.files import columns, sets
from dissent.files.cells import Layout
from dissent.files.counts import anonymous_votes
from dissent.files.labels import Labels, label_key, read_labels
from dissent.files.layout import is_export
from dissent.files.moments import read_moments
from dissent.files.options import Need, ReadOptions
from dissent.files.plausible import advice
from dissent.files.structured import read_structured
from dissent.files.table import Column, Table
from dissent.files.truth import is_true, marks_column, reviewers_cells

_LONGEST_DURATION = 20_000


@dataclass(frozen=True)
class VotesRead:
    """The votes, and what the reader has to say.

    Attributes:
        finals: By task number, the value of a reviewer's annotation and that reviewer.
        left_out: How many annotations are not votes, by cause.
        rows: Each vote's row in the table.
    """

    votes: Votes
    scale: Scale
    finals: dict[int, tuple[float, str]]
    left_out: dict[str, int]
    notices: list[str]
    rows: Ints


def _cell_fault(
    table: Table, cells: Column, rows: Ints | range, cell: str, cause: str
) -> DissentError:
    """Return the error for the first row that holds a cell."""
    return table.fault(rows[cells.index(cell)], f"{cell[:80]!r} {cause}")


def numbered(cells: Column, names: list[str]) -> Ints:
    """Return each cell's place among the names, ignoring the spaces around it, or else -1."""
    if cells.values == names:
        return cells.codes
    place = {name: i for i, name in enumerate(names)}
    numbers: Ints = cells.spread([place.get(value.strip(), -1) for value in cells.values], np.int64)
    return numbers


def read_column(
    table: Table, cells: Column, rows: Ints | range, declared: Scale | None, options: ReadOptions
) -> tuple[Labels, Floats]:
    """Return a column's labels, and each cell's value or NaN."""
    spellings, fault = cells.tally(), partial(_cell_fault, table, cells, rows)
    if declared and declared.structure:
        labels = read_structured(spellings, declared, options.label_separator, fault)
        values = (labels.of[spelling] for spelling in cells.values)
        return labels, cells.spread([x and labels.scale.value(x) for x in values], float)
    multiple = (declared and declared.multiple) or sets.are_sets(spellings, options)
    try:
        labels = (sets.read_sets if multiple else read_labels)(spellings, declared, options, fault)
    except DissentError as error:
        named = str(error).startswith((table.source, *(table.files.values if table.files else ())))
        raise error if named else DissentError(f"{table.source}: {error}") from None
    if not multiple and not declared:
        labels.notices.extend(sets.joined_notice(spellings))
    found = (labels.of.get(spelling) for spelling in cells.values)
    return labels, cells.spread([x and labels.scale.value(x) for x in found], float)


def read_votes(
    table: Table,
    layout: Layout,
    task_ids: list[str],
    declared: Scale | None,
    options: ReadOptions,
    need: Need,
) -> VotesRead:
    """Read the votes on the listed tasks. Of repeated votes, the latest counts."""
    labels, value = read_column(table, layout.labels, layout.rows, declared, options)
    task, people = numbered(layout.tasks, task_ids), layout.annotators
    people = people and people.mapped(partial(unicodedata.normalize, "NFC"))
    names = [] if people is None else sorted(people.names())
    annotator = np.zeros_like(task) if people is None else numbered(people, names)

    given, ignored = ~np.isnan(value), Counter(table.ignored)
    if is_export(table):
        ignored["deleted author"] = int((given & (annotator < 0)).sum())
        ignored["empty"] = int((~given & (annotator >= 0)).sum())
        given &= annotator >= 0
    elif layout.long:
        ignored["no label"] = sum(n for x, n in layout.labels.tally().items() if not x.strip())
    for cell in np.flatnonzero(given & ((annotator < 0) | (task < 0)))[:1]:
        task_id = layout.tasks[cell].strip()
        cause = f"the task {task_id!r} is not among the tasks." if task_id else "it names no task."
        if task[cell] >= 0 and layout.long:
            choose = f"Choose another column with --annotator-column.{advice(table)}"
            cause = f"it names no annotator in {layout.used[1]!r}. {choose}"
        elif task[cell] >= 0:
            cause = "it names no annotator."
        raise table.fault(layout.rows[cell], cause)
    reviewed = reviewers_cells(table, layout, task, given, options.ground_truth)
    finals = {
        int(task[c]): (float(value[c]), names[annotator[c]]) for c in np.flatnonzero(reviewed)
    }
    excluded = given & ~reviewed & np.isin(annotator, _excluded(table, names, options))
    ignored.update({"final label": len(finals), "excluded": int(excluded.sum())})
    given &= ~(reviewed | excluded)
    if not given.any():
        raise DissentError(f"{table.source} holds no votes.")

    notices = [*table.notices, *layout.notices, *labels.notices]
    spelt = {label_key(name).rstrip("."): name for name in names}
    if twins := [(x, y) for x in names if (y := spelt[label_key(x).rstrip(".")]) != x]:
        notices.append(
            "Annotators whose names look alike count as two: {!r} and {!r}.".format(*twins[0])
        )
    if not is_export(table):
        ignored["gaps"] = int((np.isnan(value) & layout.labels.holds(str.strip)).sum())
    cells: Ints = np.flatnonzero(given)
    kept: Ints
    if people is None:
        votes, order = anonymous_votes(task[cells], value[cells], len(task_ids))
        kept, repeats = cells[order], list[str]()
    else:
        pairs = task[cells] * len(names) + annotator[cells]
        kept, repeats = _latest(table, layout, cells, pairs, options)
        votes = Votes(task[kept], annotator[kept], value[kept], tuple(names), len(task_ids))
    votes = replace(votes, labels=labels.scale.names(filter(None, labels.of.values())))
    left_out = dict(+(ignored + Counter(superseded=len(cells) - len(kept))))
    if need is Need.DETAILS and layout.row_tasks is not None:
        votes = _with_details(votes, table, layout.rows[kept], options, long=layout.long)
    everyone = np.ones(len(task_ids), dtype=bool)
    return VotesRead(
        votes.of_tasks(everyone),
        labels.scale,
        finals,
        left_out,
        notices + repeats,
        layout.rows[kept],
    )


def _clock(table: Table) -> str | None:
    """Return the column of times. A column called just `time` that holds small numbers is not."""
    name = table.find(columns.TIME)
    if name and columns.column_key(name) == "time":
        numbers = (as_number(cell.replace(",", ".")) for cell in table.column(name).values[:20])
        if any(number is not None and number < _LONGEST_DURATION for number in numbers):
            return None
    return name


def _moments(table: Table, clock: str, options: ReadOptions) -> Floats:
    """Return each row's time."""
    stamps = table.column(clock)
    fault = partial(_cell_fault, table, stamps, range(len(stamps)))
    moments = read_moments(stamps.values, options.day_first, fault)
    found: Floats = stamps.spread([moments[stamp] for stamp in stamps.values], float)
    return found


def _with_details(
    votes: Votes, table: Table, rows: Ints, options: ReadOptions, *, long: bool
) -> Votes:
    if clock := _clock(table):
        votes = replace(votes, cast_at=_moments(table, clock, options)[rows])
    if long and (name := table.find(columns.SECONDS)):
        numbers = replace(options, level=Level.INTERVAL, label_separator=None, missing=())
        cells, scale = table.column(name), Scale(Level.INTERVAL)
        _, seconds = read_column(table, cells, range(len(cells)), scale, numbers)
        votes = replace(votes, seconds=seconds[rows])
    if long and options.ground_truth is not GroundTruth.VOTE and (name := marks_column(table)):
        votes = replace(votes, truth=is_true(table, name)[rows])
    return votes


def _excluded(table: Table, names: list[str], options: ReadOptions) -> list[int]:
    found = []
    for name in map(str.strip, options.exclude):
        alike = [i for i, each in enumerate(names) if each.casefold() == name.casefold()]
        if not alike:
            some = ", ".join(names[:10]) + ", ..." * (len(names) > 10) or "no names"
            raise DissentError(
                f"{table.source} has no annotator {name!r} to exclude. It has {some}."
            )
        found += [names.index(name)] if name in names else alike
    return found


def _latest(
    table: Table, layout: Layout, cells: Ints, pairs: Ints, options: ReadOptions
) -> tuple[Ints, list[str]]:
    """Return the cells that count, ordered by task and annotator, and a notice of any repeats."""
    order = np.argsort(pairs, kind="stable")
    last = np.append(np.diff(pairs[order]) != 0, True)
    if last.all():
        return cells[order], []
    if clock := _clock(table):
        when = _moments(table, clock, options)[layout.rows[cells]]
        order = np.lexsort((np.nan_to_num(when, nan=-np.inf), pairs))
    kept = cells[order[last]]
    first = table.lines[layout.rows[cells[order[~last]].min()]]
    rule = f"the latest by {clock!r}" if clock else "the last row"
    return kept, [
        f"{len(cells) - len(kept):,} of the votes repeat a task and annotator (see row {first} of "
        f"{table.source}); {rule} counts."
    ]
