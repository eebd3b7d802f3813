"""Reading a project's tasks, and the few writes that Dissent makes to them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from dissent.errors import NotFoundError, StudioError
from dissent.studio.client import Studio

Condition = tuple[str, str, str, object]
PAGE = 500
_TASK_FIELDS = "id,data,overlap,is_labeled,created_at,updated_at,total_annotations"
# `include` also filters the fields inside each annotation, so those are named too.
_ANNOTATION_FIELDS = (
    "annotations,result,completed_by,updated_by,was_cancelled,ground_truth,lead_time,"
    "parent_prediction"
)
_BRIEF = {"additional_query_parameters": {"review": "true", "include": "id"}}
"""Halves the cost of an update, for which Label Studio else works out every column of the task."""


@dataclass(frozen=True)
class StudioTask:
    """A task. `stamp` changes whenever its annotations do."""

    id: int
    data: dict[str, Any]
    stamp: str
    overlap: int
    is_labeled: bool
    annotations: list[dict[str, Any]]
    created_at: str = ""

    def finishers(self, skip_queue: str) -> int:
        """Return the count that closes the task when it reaches the overlap: distinct people."""
        counted = (
            a["completed_by"]
            for a in self.annotations
            if skip_queue == "IGNORE_SKIPPED" or not (a["was_cancelled"] or a["result"] is None)
        )
        return len(set(counted))

    def blocking(self, skip_queue: str) -> int:
        """Return the count that, with its locks, stops it being served when it reaches the overlap.

        That is of annotations and not of people, and it leaves out those marked as ground truth,
        as imported ones are by default.
        """
        return sum(
            not a["ground_truth"]
            and not (a["was_cancelled"] and skip_queue == "REQUEUE_FOR_OTHERS")
            for a in self.annotations
        )

    def _returning(self, skip_queue: str) -> set[int]:
        """Return those who skipped it and will be served it again."""
        if skip_queue != "REQUEUE_FOR_ME":
            return set()
        answered = {a["completed_by"] for a in self.annotations if not a["was_cancelled"]}
        return {a["completed_by"] for a in self.annotations} - answered - {None}

    def taken(self, skip_queue: str) -> int:
        """Return how many of its places are filled, or kept for someone who skipped it."""
        return self.finishers(skip_queue) + len(self._returning(skip_queue))

    def seen_by(self, skip_queue: str) -> list[int]:
        """Return who will not be served it again."""
        authors = {a["completed_by"] for a in self.annotations} - {None}
        return sorted(authors - self._returning(skip_queue))


def where(*conditions: Condition) -> dict[str, Any]:
    """Return a Data Manager filter from (column, operator, type, value) conditions."""
    items = [
        {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}
        for column, operator, kind, value in conditions
    ]
    return {"conjunction": "and", "items": items}


def selection(task_ids: Sequence[int]) -> dict[str, Any]:
    """Return a Data Manager selection. To Label Studio, an empty one would mean every task."""
    if not task_ids:
        raise ValueError("An empty selection would act on every task.")
    return {"all": False, "included": list(task_ids)}


class TasksApi:
    """Calls about one project's tasks."""

    def __init__(self, studio: Studio, project_id: int) -> None:
        self._studio, self._sdk, self._id = studio, studio.sdk, project_id

    def _list(self, query: dict[str, Any], include: str, size: int, page: int = 1) -> Any:
        """Return a page, which a server can make shorter than `size`, and the `total`."""
        with self._studio.calling("list the tasks"):
            return self._sdk.tasks.list(
                project=self._id,
                fields="all" if "annotations" in include.split(",") else "task_only",
                include=include,
                query=json.dumps(query),
                page=page,
                page_size=size,
                resolve_uri=False,  # Else a write of `data` would store temporary links.
            ).response

    def _pages(
        self, query: dict[str, Any], conditions: list[Condition], annotations: bool, size: int
    ) -> Iterator[list[StudioTask]]:
        """Each page starts after the last id. Numbered pages would skip tasks after a deletion."""
        include = f"{_TASK_FIELDS},{_ANNOTATION_FIELDS}" if annotations else _TASK_FIELDS
        last, more = 0, True
        while more:
            filters = where(("id", "greater", "Number", last), *conditions)
            reply = self._list(query | {"filters": filters}, include, size)
            if not reply.tasks:
                return
            last, more = reply.tasks[-1].id, len(reply.tasks) < reply.total
            yield [
                StudioTask(
                    id=task.id,
                    data=task.data or {},
                    stamp=f"{task.updated_at} {task.total_annotations}",
                    overlap=task.overlap,
                    is_labeled=task.is_labeled,
                    annotations=task.annotations or [],
                    created_at=task.created_at.astimezone(UTC).isoformat(),
                )
                for task in reply.tasks
            ]

    def pages(
        self, *, since: float | None = None, annotations: bool = True, size: int = PAGE
    ) -> Iterator[list[StudioTask]]:
        """Yield tasks in id order, or those changed after a time on the server's clock."""
        changed: list[Condition] = []
        if since is not None:
            moment = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            changed = [("updated_at", "greater", "Datetime", moment)]
        return self._pages({}, changed, annotations, size)

    def by_id(self, task_ids: Sequence[int], size: int = 100) -> Iterator[list[StudioTask]]:
        """Yield those of the tasks that still exist. Each page is read when it is asked for."""
        for start in range(0, len(task_ids), size):
            chosen = selection(task_ids[start : start + size])
            yield from self._pages({"selectedItems": chosen}, [], True, size)

    def locks(self) -> Counter[int] | None:
        """Return how many locks each task has, expired or not, or None if the server will not say.

        No reply has a field for them, but a list filtered by them has a row for each. That is not
        documented, so a later Label Studio may refuse it.
        """
        query, found = {"filters": where(("locks", "greater", "Number", 0))}, Counter[int]()
        try:
            for page in count(1):
                reply = self._list(query, "id", PAGE, page)
                found.update(task.id for task in reply.tasks)
                if not reply.tasks or found.total() >= reply.total:
                    break
        except NotFoundError:
            pass  # The last page has gone since the one before was read.
        except StudioError as error:
            if error.status not in (400, 500):
                raise
            return None
        return found

    def count_with_drafts(self) -> int:
        """Return how many tasks have an unsent draft."""
        query = {"filters": where(("draft_exists", "equal", "Boolean", True))}
        return int(self._list(query, "id", 1).total)

    def update(self, task_id: int, **fields: object) -> None:
        """Set `overlap` with `is_labeled`, which is not recomputed, or replace the whole `data`."""
        with self._studio.calling(f"update task {task_id}"):
            self._sdk.tasks.update(task_id, **fields, request_options=_BRIEF)

    def set_column(self, task_ids: Sequence[int], column: str, value: str | float) -> None:
        """Set one data key on the tasks, and leave their other keys alone."""
        kind = "String" if isinstance(value, str) else "Number"
        fields = {"value_name": column, "value_type": kind, "value": value}
        with self._studio.calling(f"write the {column} column"):
            self._sdk.actions.create(
                id="add_data_field",
                project=self._id,
                selected_items=selection(task_ids),
                request_options={"additional_body_parameters": fields},
            )
