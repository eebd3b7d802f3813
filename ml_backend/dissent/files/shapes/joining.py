"""Several files as one table: a file for each annotator, or batches of one project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from dissent.domain.content import plain
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.columns import column_key
from dissent.files.content import content_fields
from dissent.files.layout import is_export
from dissent.files.options import ReadOptions
from dissent.files.shapes.reshaping import ANNOTATOR, LABEL, TASK
from dissent.files.table import Column, Table


def joined(tables: Sequence[Table], source: str, options: ReadOptions) -> Table:
    """Return the rows of all the tables, with their tasks matched by id, by content or by place."""
    if len(tables) == 1:
        return tables[0]
    table, file = _stacked(_with_one_label_column(tables), source)
    options = replace(
        options,
        **{
            k: v for k, v in table.roles.items() if k == "text_columns" and not options.text_columns
        },
    )
    usual = ["id"] if is_export(table) else columns.TASK
    named = options.task_column or table.roles.get("task_column")
    task, notices = table.resolve(named) if named else table.find(usual), []
    content = None if options.task_column else _content(table, options)
    if content and not (task and _ids_agree(table.column(task), content, file)):
        task, how = task or TASK, "their content"
        table = table.having({task: _numbered(content)})
    elif task:
        how = repr(task)
    elif len({len(each.lines) for each in tables}) == 1:
        task, how = TASK, "their place in each file, as there is neither an id nor a text"
        table = table.having({TASK: tables[0].numbers() * len(tables)})
    else:
        raise table.problem(
            "has files of different lengths with neither ids nor texts: pass --task-column."
        )

    named = options.annotator_column or table.roles.get("annotator_column")
    people = (
        table.resolve(named)
        if named
        else table.find([ANNOTATOR] if is_export(table) else columns.ANNOTATOR)
    )
    is_one_each = people is None or len(table.column(people).names()) <= 1
    roles = {"task_column": task}
    if is_one_each and not options.annotator_columns and file.varies_within(table.column(task)):
        roles["annotator_column"] = people = people or ANNOTATOR
        table = table.having({people: file})
        notices.append(f"Each file is one annotator's: {', '.join(file.values[:10])}.")
    notice = f"Joined {len(tables):,} files, whose tasks are matched by {how}."
    return table.read_as("", notice, *notices, **roles)


def _with_one_label_column(tables: Sequence[Table]) -> Sequence[Table]:
    """Each person may have given the column of their labels another name, such as their own."""
    users = Counter(key for table in tables for key in set(map(column_key, table.header)))
    own = [[x for x in table.header if users[column_key(x)] < len(tables)] for table in tables]
    if (
        tables[0].layout
        or tables[0].uses
        or LABEL in (x for x in users if users[x] == len(tables))
        or {len(x) for x in own} != {1}
    ):
        return tables
    return [
        x.without(name).having({LABEL: x.column(name[0])})
        for x, name in zip(tables, own, strict=True)
    ]


def _people_of(tables: Sequence[Table]) -> list[str]:
    """Name files by their stems, or else by their folders, or else in full."""
    paths = [PurePath(table.source) for table in tables]
    ways = ([x.stem for x in paths], [x.parent.name for x in paths], list(map(str, paths)))
    if found := next((names for names in ways if len(set(names)) == len(names)), None):
        return found
    raise DissentError(f"{Counter(ways[-1]).most_common(1)[0][0]} is given twice.")


def _stacked(tables: Sequence[Table], source: str) -> tuple[Table, Column]:
    """Return all rows, under columns that match whatever their case, and each row's file."""
    names: dict[str, str] = {}
    for name in (name for table in tables for name in table.header):
        names.setdefault(name.casefold(), name)
    cells: dict[str, list[str]] = {key: [] for key in names}
    for table in tables:
        own = {name.casefold(): each for name, each in zip(table.header, table.cells, strict=True)}
        for key, column in cells.items():
            column += own.get(key) or [""] * len(table.lines)
    file = np.repeat(np.arange(len(tables)), [len(table.lines) for table in tables])

    def every(part: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(x for table in tables for x in getattr(table, part)))

    def merged(part: str) -> dict:  # type: ignore[type-arg]
        return {k: v for table in reversed(tables) for k, v in getattr(table, part).items()}

    asked = tuple(
        dict.fromkeys(x for table in tables for x in table.roles.get("label_columns", ()))
    )
    found = Table(
        source,
        list(names.values()),
        list(map(Column.of, cells.values())),
        [line for table in tables for line in table.lines],
        controls=every("controls"),
        ignored=dict(sum((Counter(table.ignored) for table in tables), Counter())),
        comments=every("comments"),
        unread=merged("unread"),
        uses=merged("uses"),
        encoding=", ".join(sorted({x.encoding for x in tables if x.encoding})) or None,
        layout=next((table.layout for table in tables if table.layout), ""),
        notices=every("notices"),
        roles=merged("roles") | {"label_columns": asked},
        aliases=merged("aliases"),
    )
    sources = Column(file, [table.source for table in tables])
    return replace(found, files=sources), Column(file, _people_of(tables))


def _content(table: Table, options: ReadOptions) -> Column | None:
    try:
        fields = content_fields(table, options)
    except DissentError:
        return None
    rows = zip(*(table.column(name).mapped(plain) for name in fields), strict=True)
    return Column.of(["\n".join(row) for row in rows])


def _ids_agree(ids: Column, content: Column, file: Column) -> bool:
    """Say whether ids join the files as well as the content does, and nearly always to the same."""

    def shared(key: Column) -> int:
        return int(
            np.sum(
                np.bincount(
                    np.unique(key.codes * len(file.values) + file.codes) // len(file.values)
                )
                > 1
            )
        )

    mixed = len(ids.beside(content).values) - len(ids.values)
    return mixed <= len(ids.values) / 5 and shared(ids) >= shared(content)


def _numbered(content: Column) -> Column:
    return Column(content.codes, [str(number + 1) for number in range(len(content.values))])
