"""A project's stored predictions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dissent.errors import StudioError
from dissent.names import is_ours
from dissent.studio.client import ONCE, Studio
from dissent.studio.tasks import selection, where

CLEARED_AT_ONCE = 100
"""Deleting takes about 7 ms each, and on SQLite a submit fails after waiting 5 s for it."""
TASKS_PER_TIMEOUT = 20_000


@dataclass(frozen=True)
class StoredPrediction:
    """A prediction in Label Studio."""

    id: int
    task_id: int
    version: str
    score: float
    result: list[Any]


class PredictionsApi:
    """Calls about one project's predictions. None of them touches anyone else's."""

    def __init__(self, studio: Studio, project_id: int) -> None:
        self._studio, self._sdk, self._id = studio, studio.sdk, project_id
        self._versions = f"/api/projects/{project_id}/model-versions/"

    def counts(self) -> dict[str, int]:
        """Return how many predictions each version has, ours or not."""
        with self._studio.calling("list the prediction versions"):
            return {v: n for v, n in self._studio.request("GET", self._versions).items() if n}

    def listed(self, task_id: int | None = None) -> list[StoredPrediction]:
        """Return anyone's predictions on the project or on one task, oldest first."""
        with self._studio.calling("list the predictions"):
            listed = self._sdk.predictions.list(project=self._id, task=task_id)
        return [
            StoredPrediction(p.id, p.task, p.model_version or "", p.score or 0.0, p.result or [])
            for p in sorted(listed, key=lambda p: p.id)
        ]

    def ours(self, task_id: int | None = None) -> list[StoredPrediction]:
        """Return those that are Dissent's."""
        return [each for each in self.listed(task_id) if is_ours(each.version)]

    def put(self, task_id: int, prediction: dict[str, Any]) -> None:
        """Rewrite Dissent's prediction on a task, or add it."""
        existing = self.ours(task_id)
        with self._studio.calling(f"write the prediction of task {task_id}"):
            if existing:
                self._sdk.predictions.update(existing[-1].id, **prediction)
            else:
                self._sdk.predictions.create(task=task_id, **prediction, request_options=ONCE)

    def add_all(self, predictions: dict[int, dict[str, Any]], project_size: int) -> None:
        """Add a prediction to each task, in one call. Label Studio then recounts the project."""
        patience = self._studio.timeout * max(1, project_size / TASKS_PER_TIMEOUT)
        options = ONCE | {"timeout_in_seconds": math.ceil(patience)}
        rows = [{"task": task_id, **prediction} for task_id, prediction in predictions.items()]
        with self._studio.calling("import predictions"):
            reply = self._sdk.projects.import_predictions(
                self._id, request=rows, request_options=options
            )
        if reply.created != len(rows):  # It drops invalid rows without a word.
            raise StudioError(
                f"Label Studio kept {reply.created} of {len(rows)} predictions. Check that the "
                "dissent_disagreement control in the label config takes numbers from 0 to 1."
            )

    def clear(self, task_ids: Sequence[int]) -> None:
        """Delete the prediction of tasks that each hold one of ours, in short transactions.

        The action knows no versions, so a filter makes it pass over a task that holds a second.
        """
        for start in range(0, len(task_ids), CLEARED_AT_ONCE):
            if not all(map(is_ours, self.counts())):
                raise StudioError(
                    "Someone else has just added predictions; the next sync steps back."
                )
            with self._studio.calling("replace predictions"):
                self._sdk.actions.create(
                    id="delete_tasks_predictions",
                    project=self._id,
                    selected_items=selection(task_ids[start : start + CLEARED_AT_ONCE]),
                    filters=where(("total_predictions", "equal", "Number", 1)),
                )

    def delete(self, prediction_id: int) -> None:
        """Delete one prediction."""
        with self._studio.calling("delete a prediction"):
            self._sdk.predictions.delete(prediction_id)

    def delete_ours(self) -> None:
        """Delete all of Dissent's predictions. This may blank the project's `model_version`."""
        if all(map(is_ours, self.counts())):
            self.clear(sorted({prediction.task_id for prediction in self.ours()}))
        for version in filter(is_ours, self.counts()):
            with self._studio.calling("delete Dissent's predictions"):
                self._studio.request("DELETE", self._versions, {"model_version": version})
