"""Asking for the training, encoding and fitting that a pass finds due."""

import time

from dissent.domain import Corpus
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import MODEL_WORK, Kind
from dissent.store.records import Project
from dissent.training import triggers
from dissent.training.embeddings import SHARED_FROM
from dissent.training.fast import MIN_TASKS
from dissent.training.registry import Serving

MOST_PARTS = 16
"""So many workers can encode one project's texts at once."""


class ModelWork:
    """A project's jobs. Make it before reading the model, so a run that ends now is not repeated.

    Attributes:
        busy: The kinds of work that the project waits for.
    """

    def __init__(self, home: Home, project_id: int, *, retry: bool) -> None:
        """With `retry`, work that has just failed is asked for again."""
        self._home, self._id, self._retry = home, project_id, retry
        self._last = {k: jobs.find(home, k, project_id) for k in (*MODEL_WORK, Kind.FINETUNE)}
        self.busy = {kind for kind in MODEL_WORK if jobs.is_pending(self._last[kind])}

    def _may_ask(self, kind: Kind) -> bool:
        job = self._last[kind]
        rested = self._retry or not triggers.failed_recently(job, time.time())
        return rested and not jobs.is_pending(job)

    def _ask(self, kind: Kind, texts: int = 0) -> None:
        for part in range(min(max(texts // SHARED_FROM, 1), MOST_PARTS)):
            jobs.request(self._home, kind, self._id, part)
        self.busy |= {kind} & set(MODEL_WORK)

    def train_if_due(self, project: Project, corpus: Corpus, serving: Serving) -> None:
        """Ask for training and fine-tuning. Other workers help encode for a large first model."""
        voted, now = int((corpus.votes.per_task() > 0).sum()), time.time()
        last, votes = self._last[Kind.TRAIN], len(corpus.votes)
        due = triggers.is_due(self._home.settings, project, serving, last, votes, now)
        if voted >= MIN_TASKS and (project.training_asked or (due and self._may_ask(Kind.TRAIN))):
            self._ask(Kind.TRAIN)
            if serving.model is None and voted >= 2 * SHARED_FROM:
                self._ask(Kind.ENCODE, voted)
        if project.training_asked:
            self._home.update_project(self._id, training_asked=False)
        due = triggers.finetuning_is_due(project, self._last[Kind.FINETUNE], voted, now)
        if due and serving.model and self._may_ask(Kind.FINETUNE):
            self._ask(Kind.FINETUNE)

    def catch_up(self, unread: int, *, stale_profiles: bool) -> None:
        """Ask for what the serving model lacks: texts that are not encoded, and its profiles."""
        if unread and self._may_ask(Kind.ENCODE):
            self._ask(Kind.ENCODE, unread)
        if stale_profiles and self._may_ask(Kind.PROFILES):
            self._ask(Kind.PROFILES)
