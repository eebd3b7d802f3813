"""Embeddings of tasks, each text encoded once and then read from the store."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence

import numpy as np

from dissent.core.arrays import Bools, Floats
from dissent.core.texts import Texts
from dissent.model.method import encoder_name, fingerprint
from dissent.progress import Progress, silent
from dissent.store.database import Database
from dissent.store.tables import Embedding

MAX_PARTS = 3
"""Each field is encoded apart, up to this many. Further fields are joined to the last."""
TEXTS_PER_STEP = 128


def _parts(texts: Texts) -> Texts:
    if len(texts) <= MAX_PARTS:
        return texts
    return (*texts[: MAX_PARTS - 1], "\n".join(texts[MAX_PARTS - 1 :]))


class Embedder:
    """One encoder's cache. Only `fill` and `embed` load torch, and only if a text is new."""

    def __init__(self, database: Database, encoder: str) -> None:
        self.encoder = encoder_name(encoder)
        self._database = database
        self._fingerprint = fingerprint(self.encoder)

    def _key(self, text: str) -> bytes:
        data = text.encode(errors="replace")
        return hashlib.blake2b(data, key=self._fingerprint, digest_size=16).digest()

    def _missing(self, tasks: Sequence[Texts]) -> set[str]:
        texts = {self._key(text): text for task in tasks for text in _parts(task)}
        with self._database.begin() as db:
            found = {row.key for row in db.values(Embedding, "key", key=texts.keys())}
        return {text for key, text in texts.items() if key not in found}

    def is_cached(self, tasks: Sequence[Texts]) -> Bools:
        """Return which tasks can be read without encoding anything."""
        missing = self._missing(tasks)
        return np.array([missing.isdisjoint(_parts(task)) for task in tasks], dtype=bool)

    def fill(
        self, tasks: Sequence[Texts], progress: Progress = silent, deadline: float = float("inf")
    ) -> None:
        """Encode what is not cached, stopping early at a Unix time."""
        missing = sorted(self._missing(tasks), key=lambda text: (len(text), text))
        if not missing:
            return
        progress(f"Loading {self.encoder} (downloaded on first use)", 0, 0)
        from dissent.model.encoder import load_encoder

        encoder = load_encoder(self.encoder)
        for start in range(0, len(missing), TEXTS_PER_STEP):
            if time.time() > deadline:
                return
            texts = missing[start : start + TEXTS_PER_STEP]
            pairs = zip(texts, encoder.encode(texts), strict=True)
            rows = [Embedding(key=self._key(text), vector=row.tobytes()) for text, row in pairs]
            with self._database.begin() as db:
                db.put(rows, replace=False)
            progress("Encoding texts", start + len(texts), len(missing))

    def read(self, tasks: Sequence[Texts]) -> Floats:
        """Return one row for each of one or more cached tasks: its fields side by side."""
        keys = [self._key(text) for task in tasks for text in _parts(task)]
        with self._database.begin() as db:
            found = dict(db.values(Embedding, "key", "vector", key=set(keys)))
        flat = np.frombuffer(b"".join(found[key] for key in keys), dtype=np.float16)
        return flat.reshape(len(tasks), -1)

    def embed(self, tasks: Sequence[Texts], progress: Progress = silent) -> Floats:
        """Return one row for each task, encoding what is new."""
        self.fill(tasks, progress)
        return self.read(tasks)
