"""Scoring and explaining tasks on request, in a helper process that keeps the encoder loaded.

The web process never imports torch, so nothing heavy can delay its other routes.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache
from itertools import compress
from statistics import fmean
from typing import TypeVar

from dissent.domain import Content
from dissent.errors import DissentError
from dissent.jobs import processes, work
from dissent.training.predictors import Reader, VotePredictor
from dissent.vote_model.explanation import Effect

log = logging.getLogger(__name__)
ENCODE_SECONDS = 20
REPLY_SECONDS = 45
"""Well inside the 100 s for which Label Studio waits."""
MOST_WAITING = 3
"""Requests beyond this get no scores, so that they cannot take up every web thread."""
EXPLAINING_SAMPLES, EXPLAINING_WAIT_SECONDS = 60, 5
Answer = TypeVar("Answer")


def _score(project_id: int, tasks: list[Content], deadline: float) -> list[float | None]:
    """Return each task's mean over the questions whose models read its content."""
    from dissent.training import registry
    from dissent.training.embeddings import Embedder

    home = work.process_home()
    project, scores = home.project(project_id), [list[float]() for _ in tasks]
    for model in (
        x.model for x in registry.servings(home, project) if x.model and x.model.card.signal
    ):
        embedder = Embedder.of(home, project, model.card.encoding)
        embedder.fill(tasks, deadline=deadline)
        ready = embedder.is_cached(tasks)
        said = VotePredictor(model).predict(list(compress(tasks, ready)), Reader(embedder))
        for each, score in zip(compress(scores, ready), said.disagreement.tolist(), strict=True):
            each.append(score)
    return [fmean(each) if each else None for each in scores]


@lru_cache(maxsize=256)
def _explain(project_id: int, version: int, texts: Content) -> list[Effect]:
    from dissent.training import registry
    from dissent.training.running import Runner

    home = work.process_home()
    servings = registry.servings(home, home.project(project_id))
    model = next((each.model for each in servings if each.version == version), None)
    if model is None:
        return []
    runner = Runner(VotePredictor(model), home, origin=project_id)
    return runner.explain(texts, EXPLAINING_SAMPLES).words


class Scorer:
    """Answers from a project's model, or says that it has none in time."""

    def __init__(self) -> None:
        self._helper = processes.helper()
        self._places = threading.Semaphore(MOST_WAITING)
        self._explaining = threading.Semaphore()

    def _call(self, function: Callable[..., Answer], *arguments: object) -> Answer:
        if not self._places.acquire(blocking=False):
            raise DissentError("The model is busy. Try again in a moment.")
        try:
            return self._helper.submit(function, *arguments).result(REPLY_SECONDS)
        except BrokenProcessPool:
            self._helper = processes.helper()
            raise DissentError("The model's process was killed. Try again.") from None
        except TimeoutError:
            raise DissentError("The model took too long. Try again in a moment.") from None
        finally:
            self._places.release()

    def __call__(self, project_id: int, tasks: list[Content]) -> list[float | None]:
        """Return each task's predicted disagreement, or None where there is none."""
        try:
            return self._call(_score, project_id, tasks, time.time() + ENCODE_SECONDS)
        except DissentError as error:
            log.warning("Project %d: /predict has no scores. %s", project_id, error)
            return [None] * len(tasks)

    def explain(self, project_id: int, version: int, texts: Content) -> list[Effect]:
        """Return the words behind a score. One at a time, to leave room for scores."""
        if not self._explaining.acquire(timeout=EXPLAINING_WAIT_SECONDS):
            raise DissentError("Another task is being explained. Reload this page in a moment.")
        try:
            return self._call(_explain, project_id, version, texts)
        finally:
            self._explaining.release()
