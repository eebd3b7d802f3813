"""Reading a table that gives labels to some of a project's tasks."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from dissent.domain.content import plain
from dissent.errors import DissentError
from dissent.files import columns
from dissent.files.table import Table
from dissent.store.tasks import StoredTasks


class Listed(NamedTuple):
    """A row, with its `number` in the table."""

    number: int
    task_id: int
    label: str


def listed_labels(stored: StoredTasks, table: Table) -> list[Listed]:
    """Return the rows that have a label. Each names its task by id, by a data key, or by text."""
    name = table.find((*columns.GOLD, "finallabel", "final", *columns.LABEL, *columns.TRUTH))
    if name is None:
        raise table.problem("has no column called label.")
    key, find = _finder(stored, table, name)
    found: dict[int, Listed] = {}
    for row, (cell, label) in enumerate(zip(table.column(key), table.column(name), strict=True)):
        if not label.strip():
            continue
        if len(task_ids := find(cell)) != 1:
            cause = "several tasks have" if task_ids else "no task of the project has"
            raise table.fault(row, f"{cause} the {key} {cell[:80]!r}.")
        first = found.setdefault(task_ids[0], Listed(row, task_ids[0], label.strip()))
        if plain(first.label) != plain(label):
            raise table.fault(row, "an earlier row gives its task another label.")
    if not found:
        raise DissentError(f"{table.source} holds no labels.")
    return list(found.values())


def passed_over(table: Table, rows: list[Listed]) -> str:
    """Name the rows of a table that were not listed, if there are any."""
    used = {row.number for row in rows}
    lines = [str(line) for number, line in enumerate(table.lines) if number not in used]
    some = ", ".join(lines[:10]) + ", ..." * (len(lines) > 10)
    return f" Passed over these rows, which have no label or repeat a task: {some}." * bool(lines)


def _finder(
    stored: StoredTasks, table: Table, label: str
) -> tuple[str, Callable[[str], list[int]]]:
    """The team's own ids go first, since their `id` or `task_id` need not be Label Studio's."""
    tasks, fields = stored.tasks.read(), stored.project.question.fields
    known: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for i, task in tasks.items():
        own = task.attributes | dict(zip(fields, task.texts, strict=False))
        for name, value in own.items():
            known[columns.column_key(name)][plain(value)].append(i)
    ids = [name for name in (*columns.TASK, *known) if name in known and name.endswith("id")]
    # Dissent's own exports have Label Studio's id first, and then the team's under another name.
    if not table.find(["datataskid"]) and (key := table.find(ids)):
        return key, lambda cell: known[columns.column_key(key or "")][plain(cell)]
    if key := table.find(["taskid", "task", "id"]):
        by_id = {str(i): [i] for i in tasks}
        return key, lambda cell: by_id.get(cell.strip().lstrip("#").removesuffix(".0"), [])
    shared = (name for name in known if name != columns.column_key(label))
    if key := table.find([*map(columns.column_key, fields), *shared]):
        return key, lambda cell: known[columns.column_key(key or "")][plain(cell)]
    raise table.problem("has no column called task_id, and none that the tasks' data has too.")
