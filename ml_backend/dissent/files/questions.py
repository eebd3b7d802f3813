"""Which columns of a table are questions, where each row is one person's annotation of a task."""

from dataclasses import replace

import numpy as np

from dissent.choices import Structure
from dissent.domain.scale import NOTHING
from dissent.files import columns, sets
from dissent.files.cells import Layout
from dissent.files.columns import column_key
from dissent.files.options import ReadOptions
from dissent.files.plausible import MOST_ANSWERS
from dissent.files.table import Column, Table
from dissent.limits import MOST_QUESTIONS


def likely_questions(table: Table, task: str | None, annotator: str) -> list[str]:
    """Return the columns with few values that belong neither to the task nor to the person."""
    if task is None:
        return []
    skipped = {"", *columns.NOT_QUESTIONS}
    names = (name for name in table.header if column_key(name) not in skipped)
    few = min(MOST_ANSWERS, max(len(table.lines) // 2, 2))
    return [
        name
        for name in names
        if len((cells := table.column(name)).values) <= few
        and all(cells.varies_within(table.column(other)) for other in (task, annotator))
    ]


def split_by_question(table: Table, layout: Layout) -> list[Layout]:
    """Return a layout for each value of a column `question`, if tasks have several of those."""
    name = table.find(["question"])
    if not name or name in layout.used:
        return [layout]
    asked = table.column(name)
    if len(asked.values) > MOST_QUESTIONS or not asked.varies_within(layout.tasks):
        return [layout]
    parts = {value: np.flatnonzero(asked.codes == code) for code, value in enumerate(asked.values)}
    return [
        replace(
            layout,
            tasks=layout.tasks.where(rows),
            annotators=layout.annotators and layout.annotators.where(rows),
            labels=layout.labels.where(rows),
            rows=rows,
            used=(*layout.used, name),
            question=value.strip(),
        )
        for value, rows in parts.items()
    ]


def with_blanks_as_votes(layout: Layout, options: ReadOptions) -> Layout:
    """An export has nothing for a multi-select in which nothing was ticked. That is an answer."""
    labels, people, name = layout.labels, layout.annotators, layout.question
    if (
        people is None
        or name in options.blank_is_no_vote
        or layout.structure is Structure.ORDER
        or not (layout.structure or sets.are_sets(labels.values, options))
    ):
        return layout
    is_blank = labels.spread([not value.strip() for value in labels.values], bool)
    is_blank &= people.spread([bool(value.strip()) for value in people.values], bool)
    if not is_blank.any():
        return layout
    notice = (
        f"In {name!r}, {'giving' if layout.structure else 'ticking'} nothing counts as an "
        f"answer (annotations: {is_blank.sum():,}). If "
        f"it was not always shown, or blank means no answer, pass --blank-is-no-vote {name}."
    )
    codes = np.where(is_blank, len(labels.values), labels.codes)
    filled = Column(codes, [*labels.values, NOTHING])
    return replace(layout, labels=filled, notices=[*layout.notices, notice])
