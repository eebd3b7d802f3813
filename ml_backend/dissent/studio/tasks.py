"""Reading a project's tasks, and the few writes that Dissent makes to them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dissent.studio.client import Studio

PAGE = 500
_TASK_FIELDS = "id,data,overlap,is_labeled,updated_at,total_annotations"
# `include` also filters the fields inside each annotation, so those are named too.
_ANNOTATION_FIELDS = "annotations,result,completed_by,was_cancelled,ground_truth,lead_time"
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

    def finishers(self, skip_queue: str) -> int:
        """Return the count that closes the task when it reaches the overlap: distinct people."""
        counted = (
            a["completed_by"]
            for a in self.annotations
            if skip_queue == "IGNORE_SKIPPED" or not (a["was_cancelled"] or a["result"] is None)
        )
        return len(set(counted))

    def taken(self, skip_queue: str) -> int:
        """Return the overlap at or below which nobody new is served the task.

        Label Studio closes a task by distinct people, but stops serving it by annotations.
        """
        locking = sum(
            not a["ground_truth"]
            and not (a["was_cancelled"] and skip_queue == "REQUEUE_FOR_OTHERS")
            for a in self.annotations
        )
        return max(locking, self.finishers(skip_queue))


def where(*conditions: tuple[str, str, str, object]) -> dict[str, Any]:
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

    def _list(self, query: dict[str, Any], include: str, size: int) -> Any:
        with self._studio.calling("list the tasks"):
            return self._sdk.tasks.list(
                project=self._id,
                fields="all" if "annotations" in include.split(",") else "task_only",
                include=include,
                query=json.dumps(query),
                page_size=size,
                resolve_uri=False,  # Else a write of `data` would store temporary links.
            )

    def _page(self, query: dict[str, Any], annotations: bool, size: int) -> list[StudioTask]:
        include = f"{_TASK_FIELDS},{_ANNOTATION_FIELDS}" if annotations else _TASK_FIELDS
        return [
            StudioTask(
                id=task.id,
                data=task.data or {},
                stamp=f"{task.updated_at} {task.total_annotations}",
                overlap=task.overlap,
                is_labeled=task.is_labeled,
                annotations=task.annotations or [],
            )
            for task in self._list(query, include, size).items or []
        ]

    def pages(
        self, *, since: float | None = None, annotations: bool = True, size: int = PAGE
    ) -> Iterator[list[StudioTask]]:
        """Yield tasks in id order, or those changed after a time on the server's clock.

        Each page starts after the last id. Numbered pages would skip tasks after a deletion.
        """
        changed = []
        if since is not None:
            moment = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            changed = [("updated_at", "greater", "Datetime", moment)]
        last = 0
        while page := self._page(
            {"filters": where(("id", "greater", "Number", last), *changed)}, annotations, size
        ):
            yield page
            if len(page) < size:
                return
            last = page[-1].id

    def by_id(self, task_ids: Sequence[int], size: int = 100) -> Iterator[list[StudioTask]]:
        """Yield those of the tasks that still exist. Each page is read when it is asked for."""
        for start in range(0, len(task_ids), size):
            chosen = selection(task_ids[start : start + size])
            yield self._page({"selectedItems": chosen}, annotations=True, size=size)

    def count_with_drafts(self) -> int:
        """Return how many tasks have an unsent draft."""
        query = {"filters": where(("draft_exists", "equal", "Boolean", True))}
        return int(self._list(query, "id", 1).response.total)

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
