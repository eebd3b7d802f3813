"""Scoring tasks on request, in a helper process that keeps the encoder loaded.

The web process never imports torch, so nothing heavy can delay its other routes.
"""

import logging
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from itertools import compress

from dissent.core.texts import Texts
from dissent.errors import DissentError
from dissent.jobs import processes, work

log = logging.getLogger(__name__)
ENCODE_SECONDS = 20
REPLY_SECONDS = 45
"""Well inside the 100 s for which Label Studio waits."""
MOST_WAITING = 3
"""Requests beyond this get no scores, so that they cannot take up every web thread."""


def _score(
    project_id: int, version: int, tasks: list[Texts], deadline: float
) -> list[float | None]:
    from dissent.training import fast, registry
    from dissent.training.embeddings import Embedder

    home = work.process_home()
    serving = registry.serving(home, home.project(project_id))
    if serving.version != version or serving.model is None or not serving.model.card.signal:
        return [None] * len(tasks)
    embedder = Embedder(home, serving.model.card.encoding)
    embedder.fill(tasks, deadline=deadline)
    ready = embedder.is_cached(tasks)
    found = iter(fast.predict(serving.model, list(compress(tasks, ready)), embedder).disagreement)
    return [float(next(found)) if is_ready else None for is_ready in ready]


class Scorer:
    """Returns each task's predicted disagreement, or None where it has none in time."""

    def __init__(self) -> None:
        self._helper = processes.helper()
        self._places = threading.Semaphore(MOST_WAITING)

    def __call__(self, project_id: int, version: int, tasks: list[Texts]) -> list[float | None]:
        """Score with one version of a project's model."""
        if self._places.acquire(blocking=False):
            try:
                deadline = time.time() + ENCODE_SECONDS
                call = self._helper.submit(_score, project_id, version, tasks, deadline)
                return call.result(REPLY_SECONDS)
            except BrokenProcessPool:
                self._helper = processes.helper()
            except (DissentError, TimeoutError) as error:
                log.warning("Project %d: /predict has no scores. %s", project_id, error)
            finally:
                self._places.release()
        return [None] * len(tasks)
