"""Votes in long form: the one table that every model and measure reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dissent.domain.arrays import Bools, Floats, Ints, pairs_within
from dissent.domain.scale import Classes


@dataclass(frozen=True)
class Votes:
    """One row for each vote. Tasks are numbered from 0, and a task may have no votes.

    Attributes:
        task: Each vote's task number.
        annotator: Each vote's index into `annotators`.
        value: Each vote's place on the scale.
        labels: The label of each value.
        cast_at: Each vote's Unix time, if any is known. Those that are not are NaN.
        seconds: How long each vote took, likewise.
        truth: Which votes are marked as ground truth, if that is known.
        anonymous: Who voted is unknown, and `annotator` only numbers each task's votes.
    """

    task: Ints
    annotator: Ints
    value: Floats
    annotators: tuple[str, ...]
    n_tasks: int
    labels: Mapping[float, str] = field(default_factory=dict)
    cast_at: Floats | None = None
    seconds: Floats | None = None
    truth: Bools | None = None
    anonymous: bool = False

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, str, float]], n_tasks: int) -> Votes:
        """Build the table from (task number, annotator, value) rows."""
        listed = list(rows)
        names = tuple(sorted({name for _, name, _ in listed}))
        index = {name: i for i, name in enumerate(names)}
        return cls(
            task=np.array([task for task, _, _ in listed], dtype=np.int64),
            annotator=np.array([index[name] for _, name, _ in listed], dtype=np.int64),
            value=np.array([value for _, _, value in listed], dtype=np.float64),
            annotators=names,
            n_tasks=n_tasks,
        )

    def __len__(self) -> int:
        return len(self.task)

    def where(self, rows: Bools | Ints) -> Votes:
        """Return some of the votes. Tasks and annotators keep their numbers."""
        return replace(
            self,
            task=self.task[rows],
            annotator=self.annotator[rows],
            value=self.value[rows],
            cast_at=None if self.cast_at is None else self.cast_at[rows],
            seconds=None if self.seconds is None else self.seconds[rows],
            truth=None if self.truth is None else self.truth[rows],
        )

    def of_tasks(self, keep: Bools) -> Votes:
        """Return the votes on the kept tasks, renumbered, with only the people who cast them."""
        kept = self if keep.all() else self.where(keep[self.task])
        present = kept.per_annotator() > 0
        if kept is self and present.all():
            return self
        return replace(
            kept,
            task=(np.cumsum(keep) - 1)[kept.task],
            annotator=(np.cumsum(present) - 1)[kept.annotator],
            annotators=tuple(self.annotators[i] for i in np.flatnonzero(present)),
            n_tasks=int(keep.sum()),
        )

    def on_tasks(self, keep: Bools) -> Votes:
        """Like `of_tasks`, but annotators keep their numbers."""
        kept = self.where(keep[self.task])
        return replace(kept, task=(np.cumsum(keep) - 1)[kept.task], n_tasks=int(keep.sum()))

    def copied(self, tasks: Ints) -> Votes:
        """Return votes in which task `i` has those of task `tasks[i]`, in their order."""
        sizes, order = self.per_task(), np.argsort(self.task, kind="stable")
        task = np.repeat(np.arange(len(tasks)), sizes[tasks])
        turn = np.arange(len(task)) - np.searchsorted(task, task)
        rows = order[(np.cumsum(sizes) - sizes)[tasks[task]] + turn]
        return replace(self.where(rows), task=task, n_tasks=len(tasks))

    def followed_by(self, later: Votes) -> Votes:
        """Return these votes and then others on the same tasks, without times or truth."""
        return Votes(
            np.append(self.task, later.task),
            np.append(self.annotator, later.annotator),
            np.append(self.value, later.value),
            self.annotators,
            self.n_tasks,
            {**self.labels, **later.labels},
            anonymous=self.anonymous,
        )

    def by(self, annotator: str) -> Bools:
        """Return which votes someone cast."""
        return np.isin(self.annotator, [i for i, x in enumerate(self.annotators) if x == annotator])

    def known(self) -> Votes:
        """Return the rows that have a value. See `aligned`."""
        return self.where(~np.isnan(self.value))

    def named(self, annotators: tuple[str, ...]) -> Votes:
        """Return the votes with their authors numbered as among some people that include them."""
        place = {name: number for number, name in enumerate(annotators)}
        numbers = np.array([place[name] for name in self.annotators], dtype=np.int64)
        return replace(self, annotator=numbers[self.annotator], annotators=annotators)

    def turns(self) -> Ints:
        """Return 0 for each task's first vote in the table, 1 for its second, and so on."""
        order = np.argsort(self.task, kind="stable")
        turns = np.empty(len(self), dtype=np.int64)
        turns[order] = np.arange(len(self)) - np.searchsorted(self.task[order], self.task[order])
        return turns

    def in_order_cast(self) -> Votes:
        """Return the votes by task, and within a task by time where that is known."""
        moment = np.arange(len(self)) if self.cast_at is None else self.cast_at
        return self.where(np.lexsort((moment, self.task)))

    def pairs(self) -> tuple[Ints, Ints]:
        """Return the rows of every two votes that share a task."""
        order, (first, second) = np.argsort(self.task, kind="stable"), pairs_within(self.per_task())
        return order[first], order[second]

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the labels that were given, and each vote's place among them."""
        values, place = np.unique(self.value, return_inverse=True)
        return list(map(self.label, values.tolist())), place

    def voters(self) -> list[list[int]]:
        """Return who voted on each task."""
        found: list[list[int]] = [[] for _ in range(self.n_tasks)]
        for task, person in zip(self.task.tolist(), self.annotator.tolist(), strict=True):
            found[task].append(person)
        return found

    def label(self, value: float) -> str:
        """Return a value's label."""
        return self.labels.get(value) or f"{value:.15g}"

    def tallies(self, classes: Classes) -> list[list[int]]:
        """Return each task's votes for each class. Labels that share a class are counted apart."""
        if classes.common is None:
            return list(self.counts(classes).tolist())
        found: list[Counter[float]] = [Counter() for _ in range(self.n_tasks)]
        for task, value in zip(self.task.tolist(), self.value.tolist(), strict=True):
            found[task][value] += 1
        return [list(tally.values()) for tally in found]

    def per_annotator(self) -> Ints:
        """Return how many votes each annotator cast."""
        return np.bincount(self.annotator, minlength=len(self.annotators))

    def per_task(self) -> Ints:
        """Return how many votes each task has."""
        return np.bincount(self.task, minlength=self.n_tasks)

    def counts(self, classes: Classes) -> Ints:
        """Return a tasks-by-classes table of votes."""
        cells = self.task * len(classes) + classes.of(self.value)
        shape = (self.n_tasks, len(classes))
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def aligned(each: Sequence[Votes]) -> list[Votes]:
    """Give the votes on several questions the same rows: one for each person who answered a task.

    A value is NaN where that person did not answer that question.
    """
    if len(each) == 1:
        return list(each)
    names = tuple(sorted({name for votes in each for name in votes.annotators}))
    cells = [votes.task * len(names) + votes.named(names).annotator for votes in each]
    every, found = np.unique(np.concatenate(cells)), []
    task, person = np.divmod(every, max(len(names), 1))
    values, cast_at = np.full((len(each), len(every)), np.nan), np.full(len(every), np.nan)
    for votes, own, value in zip(each, cells, values, strict=True):
        rows = np.searchsorted(every, own)
        value[rows], cast_at[rows] = votes.value, np.nan if votes.cast_at is None else votes.cast_at
        rest = {"annotators": names, "cast_at": cast_at, "seconds": None, "truth": None}
        found.append(replace(votes, task=task, annotator=person, value=value, **rest))  # type: ignore[arg-type]
    return found


def annotations_of(each: Sequence[Votes]) -> Votes:
    """Return a row for each person who answered any of a task's questions. See `aligned`."""
    return aligned(each)[0]


def disagreement(counts: Ints) -> Floats:
    """Return 1 - the majority's share for each row of counts: 0 is unanimous, or no votes.

    >>> disagreement(np.array([[3, 1], [2, 0]])).tolist()
    [0.25, 0.0]
    """
    total = counts.sum(axis=-1)
    shares: Floats = (total - counts.max(axis=-1)) / np.maximum(total, 1)
    return shares


def observed_disagreement(tally: Sequence[int]) -> float | None:
    """Return one task's disagreement, or None if it has no two votes that could differ."""
    return 1 - max(tally) / sum(tally) if sum(tally) > 1 else None
