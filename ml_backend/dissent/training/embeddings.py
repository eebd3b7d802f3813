"""Embeddings of tasks, each text encoded once and then read from the store."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import numpy as np

from dissent.domain import Bools, Content, Encoding, Floats, Ints
from dissent.encoders.naming import fingerprint, tuned_on, tuning_of, usual_encoding
from dissent.errors import BusyError
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.models import EmbeddingCache

if TYPE_CHECKING:
    from dissent.encoders.encoder import Encoder

MAX_PARTS = 3
"""Each field is encoded apart, up to this many. Further fields are joined to the last."""
TEXTS_PER_STEP = 256
LOTS, SHARED_FROM = 64, 500


def parts_of(texts: Content) -> Content:
    """Return the texts that a task is encoded as."""
    if len(texts) <= MAX_PARTS:
        return texts
    return (*texts[: MAX_PARTS - 1], "\n".join(texts[MAX_PARTS - 1 :]))


class Embedder:
    """The `ContentEncoder` of texts. A model is loaded only if a text is new."""

    def __init__(self, home: Home, encoder: Encoding | str | None = None) -> None:
        """Given just a name, or by default the settings' encoder, it runs that the usual way."""
        settings = home.settings
        if not isinstance(encoder, Encoding):
            encoder = usual_encoding(encoder or settings.encoder, settings.precision)
        self.encoding, self._home, self._cache = encoder, home, EmbeddingCache(home)
        self._fingerprint = fingerprint(encoder)

    def tuned_on(self) -> Ints:
        """Return the keys of the texts whose votes the encoder has seen."""
        return tuned_on(self.encoding.name)

    def _encoder(self) -> Encoder:
        from dissent.encoders.encoder import load_encoder

        return load_encoder(self.encoding, self._home.settings.folder("onnx"))

    def _key(self, text: str) -> bytes:
        data = text.encode(errors="replace")
        return hashlib.blake2b(data, key=self._fingerprint, digest_size=16).digest()

    def keys(self, tasks: Sequence[Content]) -> dict[bytes, str]:
        """Return the tasks' texts, under the keys of their embeddings."""
        return {self._key(text): text for task in tasks for text in parts_of(task)}

    def _missing(self, texts: dict[bytes, str]) -> dict[bytes, str]:
        found = self._cache.keys(texts.keys())
        return {key: text for key, text in texts.items() if key not in found}

    def is_cached(self, tasks: Sequence[Content]) -> Bools:
        """Return which tasks can be read without encoding anything."""
        missing = set(self._missing(self.keys(tasks)).values())
        return np.array([missing.isdisjoint(parts_of(task)) for task in tasks], dtype=bool)

    def fill(
        self, tasks: Sequence[Content], progress: Progress = silent, deadline: float = float("inf")
    ) -> bool:
        """Encode what is not cached, and say whether that was done before a Unix time.

        Many texts are taken a lot at a time, each under a lock. So any number of processes that
        want the same texts share the work.
        """
        missing = self._missing(self.keys(tasks))
        if not missing:
            return True
        name = tuning_of(self.encoding.name).get("base", self.encoding.name)
        progress(f"Loading {name} (downloaded and converted on first use)", 0, 0)
        encoder, done, shared = self._encoder(), 0, len(missing) >= SHARED_FROM
        lots: dict[int, dict[bytes, str]] = defaultdict(dict)
        for key, text in missing.items():
            lots[key[0] % LOTS if shared else 0][key] = text
        waiting = deque(lots)
        while waiting:
            lot = waiting.popleft()
            lock = f"encode-{self._fingerprint[:4].hex()}-{lot}"
            try:
                with self._home.lock(lock, wait=0) if shared else nullcontext():
                    left = sorted(self._missing(lots[lot]).values(), key=lambda t: (len(t), t))
                    done += len(lots[lot]) - len(left)
                    for start in range(0, len(left), TEXTS_PER_STEP):
                        if time.time() > deadline:
                            return False
                        done += self._store(encoder, left[start : start + TEXTS_PER_STEP])
                        progress("Encoding texts", done, len(missing))
            except BusyError:
                if time.time() > deadline:
                    return False
                waiting.append(lot)
                time.sleep(0.2 / len(waiting) ** 2)  # Long only when others have all that is left.
        return True

    def _store(self, encoder: Encoder, texts: list[str]) -> int:
        pairs = zip(texts, encoder.encode(texts), strict=True)
        self._cache.write({self._key(text): row.tobytes() for text, row in pairs})
        return len(texts)

    def read(self, tasks: Sequence[Content]) -> Floats:
        """Return one row for each of one or more cached tasks: its fields side by side."""
        keys = [self._key(text) for task in tasks for text in parts_of(task)]
        found = self._cache.read(set(keys))
        flat = np.frombuffer(b"".join(found[key] for key in keys), dtype=np.float16)
        return flat.reshape(len(tasks), -1)

    def embed(self, tasks: Sequence[Content], progress: Progress = silent) -> Floats:
        """Return one row for each task, encoding what is new."""
        self.fill(tasks, progress)
        return self.read(tasks)

    def embed_once(self, tasks: Sequence[Content]) -> Floats:
        """Return rows for made-up texts, which are not worth keeping."""
        parts = [text for task in tasks for text in parts_of(task)]
        place = {text: row for row, text in enumerate(dict.fromkeys(parts))}
        rows = self._encoder().encode(list(place))
        return rows[[place[text] for text in parts]].reshape(len(tasks), -1)
