"""Asking for the training, encoding and fitting that a pass finds due."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

from dissent.domain import Corpus
from dissent.domain.votes import annotations_of
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.jobs import MODEL_WORK, Kind
from dissent.store.models import EmbeddingCache
from dissent.store.records import Project, UnreadableTasks
from dissent.sync.snapshot import Assessed
from dissent.training import triggers
from dissent.training.embeddings import SHARED_FROM, Embedder, is_due_again
from dissent.training.fast import can_train
from dissent.training.registry import Serving

NAMED_TASKS = 5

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

    @staticmethod
    def lacks_a_model(corpora: Sequence[Corpus], servings: Sequence[Serving]) -> bool:
        """Say whether some question has enough votes for a model, and none yet."""
        pairs = zip(corpora, servings, strict=True)
        return any(can_train(corpus) and serving.model is None for corpus, serving in pairs)

    def train_if_due(
        self, project: Project, corpora: Sequence[Corpus], servings: Sequence[Serving]
    ) -> None:
        """Ask for training and fine-tuning. Other workers help encode for a large first model."""
        votes, now = annotations_of([corpus.votes for corpus in corpora]), time.time()
        voted, last = int((votes.per_task() > 0).sum()), self._last[Kind.TRAIN]
        trainable = list(compress(servings, map(can_train, corpora)))
        settings = self._home.settings
        due = any(triggers.is_due(settings, project, x, last, len(votes), now) for x in trainable)
        if trainable and (project.training_asked or (due and self._may_ask(Kind.TRAIN))):
            self._ask(Kind.TRAIN)
            if not any(each.model for each in servings) and voted >= 2 * SHARED_FROM:
                self._ask(Kind.ENCODE, voted)
        if project.training_asked:
            self._home.update_project(self._id, training_asked=False)
        first = int((corpora[0].votes.per_task() > 0).sum())
        due = triggers.finetuning_is_due(project, self._last[Kind.FINETUNE], first, now)
        if (
            due
            and servings[0].model
            and not corpora[0].scale.structure
            and self._may_ask(Kind.FINETUNE)
        ):
            self._ask(Kind.FINETUNE)

    def catch_up(
        self, project: Project, assessed: Sequence[Assessed], stale_profiles: bool
    ) -> tuple[int, UnreadableTasks]:
        """Ask for what the serving models lack: content that is not encoded, and profiles.

        Return how many tasks are still to be read, and those that cannot be.
        """
        corpus, embedder = assessed[0].corpus, Embedder.of(self._home, project)
        if self._retry:
            EmbeddingCache(self._home).retry_failures()
        failed = {int(corpus.task_ids[t]): x for t, x in embedder.failures(corpus.texts).items()}
        reading = (
            each.tasks.items() for each in assessed if each.model.model.head or each.model.guess
        )
        unread = {i for each in reading for i, task in each if task.foreseen is None} - {*failed}
        if (unread or any(map(is_due_again, failed.values()))) and self._may_ask(Kind.ENCODE):
            self._ask(Kind.ENCODE, len(unread))
        if stale_profiles and self._may_ask(Kind.PROFILES):
            self._ask(Kind.PROFILES)
        by_cause = defaultdict(list)
        for task_id, failure in failed.items():
            by_cause[failure.cause].append(task_id)
        return len(unread), {why: (len(ids), ids[:NAMED_TASKS]) for why, ids in by_cause.items()}
