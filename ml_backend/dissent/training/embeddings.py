"""Embeddings of tasks, each text or file encoded once and then read from the store."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from dissent.domain import Bools, Content, Encoding, Floats, Ints, Medium
from dissent.domain.encoding import texts_of, with_media
from dissent.encoders.naming import encoder_of, fingerprint, tuned_on, usual_encoding, with_encoders
from dissent.errors import BusyError, DissentError
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.models import EmbeddingCache
from dissent.store.records import Project, Unreadable
from dissent.training.addresses import Files, Origin, addresses
from dissent.training.media import WRITTEN, Piece, encode, load

MAX_PARTS = {Medium.TEXT: 3, Medium.TEXT_FILE: 3, Medium.IMAGE: 3, Medium.AUDIO: 2}
"""Each field of a medium is encoded apart, up to so many. Further ones are joined to the last."""

TEXTS_PER_STEP, FILES_PER_STEP = 256, 32
LOTS, SHARED_FROM = 64, 500
RETRY_SECONDS = 3600
_PLURALS = {Medium.IMAGE: "images", Medium.AUDIO: "recordings", Medium.ANSWER: "zero-shot answers"}


def parts_of(values: Content, most: int = MAX_PARTS[Medium.TEXT]) -> Content:
    """Return what some fields of one medium are encoded as."""
    return values if len(values) <= most else (*values[: most - 1], "\n".join(values[most - 1 :]))


def is_due_again(failure: Unreadable) -> bool:
    """Say whether to try a file once more."""
    return time.time() - failure.at > RETRY_SECONDS


class Embedder:
    """The `ContentEncoder`. A network is loaded only if something is new."""

    def __init__(
        self,
        home: Home,
        encoder: Encoding | str | None = None,
        media: tuple[Medium, ...] = (),
        origin: Origin = Path(),
    ) -> None:
        """Given just a name, or by default the settings' encoder, it runs that the usual way.

        The fields are then of some `media`, for which it takes the settings' encoders.
        """
        settings = home.settings
        if not isinstance(encoder, Encoding):
            encoder = usual_encoding(encoder or settings.encoder, settings.precision)
            encoder = with_encoders(encoder, media, settings.image_encoder, settings.audio_encoder)
        self.encoding, self._home, self._cache = encoder, home, EmbeddingCache(home)
        used = filter(encoder.reads, encoder.media or [Medium.TEXT])
        self._fingerprints = {medium: fingerprint(encoder, medium) for medium in sorted(set(used))}
        if encoder.asking:
            self._fingerprints[Medium.ANSWER] = fingerprint(encoder, Medium.ANSWER)
        self._files = Files(settings, origin)

    @classmethod
    def of(cls, home: Home, project: Project, encoder: Encoding | str | None = None) -> Embedder:
        """Return one for a project's content."""
        return cls(home, encoder, project.question.media, project.id)

    def tuned_on(self) -> Ints:
        """Return the keys of the texts whose votes the encoder has seen."""
        return tuned_on(self.encoding.name)

    def _pieces(self, task: Content) -> list[Piece]:
        media, asked = self.encoding.media, list[Piece]()
        if self.encoding.asking:
            asked.append((Medium.ANSWER, "\n".join(texts_of(task, media))))
        if not media:
            return [(Medium.TEXT, x) for x in parts_of(task) if self.encoding.name] + asked
        fields = with_media(task, media)
        return [
            (medium, part)
            for medium in self._fingerprints
            if medium is not Medium.ANSWER
            for part in parts_of(
                tuple(x for kind, x in fields if kind is medium), MAX_PARTS[medium]
            )
        ] + asked

    def _key(self, piece: Piece) -> bytes:
        medium, value = piece
        if medium not in WRITTEN:
            value = "\n".join(map(self._files.identity, addresses(value)))
        data = value.encode(errors="replace")
        return hashlib.blake2b(data, key=self._fingerprints[medium], digest_size=16).digest()

    def _keys_of(self, tasks: Sequence[Content]) -> list[list[bytes]]:
        return [list(map(self._key, self._pieces(task))) for task in tasks]

    def keys(self, tasks: Sequence[Content]) -> dict[bytes, Piece]:
        """Return the tasks' texts and addresses, under the keys of their embeddings."""
        return {self._key(piece): piece for task in tasks for piece in self._pieces(task)}

    def _missing(self, pieces: dict[bytes, Piece]) -> dict[bytes, Piece]:
        """Return those to encode: neither cached, nor tried in vain just now."""
        failures = self._cache.failures() if self.encoding.media else {}
        done = self._cache.keys(pieces.keys()) | {
            k for k in failures if not is_due_again(failures[k])
        }
        return {key: piece for key, piece in pieces.items() if key not in done}

    def is_cached(self, tasks: Sequence[Content]) -> Bools:
        """Return which tasks can be read without encoding anything."""
        keys = self._keys_of(tasks)
        found = self._cache.keys({key for each in keys for key in each})
        return np.array([bool(each) and found.issuperset(each) for each in keys], dtype=bool)

    def failures(self, tasks: Sequence[Content]) -> dict[int, Unreadable]:
        """Return, by number, the tasks with a file that could not be read."""
        if not (known := self._cache.failures() if self.encoding.media else {}):
            return {}
        keys = enumerate(self._keys_of(tasks))
        return {task: known[key] for task, each in keys for key in each if key in known}

    def fill(
        self, tasks: Sequence[Content], progress: Progress = silent, deadline: float = float("inf")
    ) -> bool:
        """Encode what is not cached, and say whether all was tried before a Unix time.

        Much is taken a lot at a time, each under a lock. So any number of processes that want the
        same embeddings share the work.
        """
        missing = self._missing(self.keys(tasks))
        done, shared = 0, len(missing) >= SHARED_FROM
        lots: dict[tuple[Medium, int], dict[bytes, Piece]] = defaultdict(dict)
        for key, piece in missing.items():
            lots[piece[0], key[0] % LOTS if shared else 0][key] = piece
        for medium in {medium for medium, _ in lots}:
            name = encoder_of(self.encoding, medium)
            progress(f"Loading {name} (downloaded and converted on first use)", 0, 0)
            load(self._home, self.encoding, medium)
        waiting = deque(sorted(lots, key=lambda lot: lot[0] is Medium.ANSWER))  # The slowest last.
        while waiting:
            medium, number = lot = waiting.popleft()
            lock = f"encode-{self._fingerprints[medium][:4].hex()}-{number}"
            step = TEXTS_PER_STEP if medium is Medium.TEXT else FILES_PER_STEP
            try:
                with self._home.lock(lock, wait=0) if shared else nullcontext():
                    left = sorted(self._missing(lots[lot]).items(), key=lambda x: len(x[1][1]))
                    done += len(lots[lot]) - len(left)
                    for start in range(0, len(left), step):
                        if time.time() > deadline:
                            return False
                        done += self._store(medium, dict(left[start : start + step]))
                        progress(f"Encoding {_PLURALS.get(medium, 'texts')}", done, len(missing))
            except BusyError:
                if time.time() > deadline:
                    return False
                waiting.append(lot)
                time.sleep(0.2 / len(waiting) ** 2)  # Long only when others have all that is left.
        return True

    def _store(self, medium: Medium, pieces: dict[bytes, Piece]) -> int:
        values = [value for _, value in pieces.values()]
        rows = encode(self._home, self.encoding, medium, values, self._files)
        found = dict(zip(pieces, rows, strict=True))
        self._cache.write({k: x.tobytes() for k, x in found.items() if not isinstance(x, str)})
        failed = [Unreadable(k, x, time.time()) for k, x in found.items() if isinstance(x, str)]
        self._cache.note_failures(failed)
        return len(pieces)

    def read(self, tasks: Sequence[Content]) -> Floats:
        """Return one row for each of one or more tasks: its fields side by side.

        A field that is not cached gets the mean of those that are.
        """
        keys, columns = self._keys_of(tasks), []
        found = self._cache.read({key for each in keys for key in each})
        for field in zip(*keys, strict=True):
            known = np.array([key in found for key in field])
            if not known.any():
                causes = {each.cause for each in self.failures(tasks).values()}
                raise DissentError(f"No task's file can be read: {'; '.join(sorted(causes)[:3])}.")
            flat = np.frombuffer(b"".join(found[key] for key in field if key in found), np.float16)
            rows = flat.reshape(known.sum(), -1)
            if not known.all():
                mean = rows.mean(axis=0, dtype=np.float32).astype(np.float16)
                rows = np.where(known[:, None], rows[known.cumsum() - 1], mean)
            columns.append(rows)
        return np.hstack(columns)

    def embed(self, tasks: Sequence[Content], progress: Progress = silent) -> Floats:
        """Return one row for each task, encoding what is new."""
        self.fill(tasks, progress)
        return self.read(tasks)

    def embed_once(self, tasks: Sequence[Content]) -> Floats:
        """Return rows for tasks with made-up texts, which are not worth keeping."""
        pieces = [piece for task in tasks for piece in self._pieces(task)]
        rows: dict[Piece, Floats | str] = {}
        for kind in WRITTEN:
            if texts := [x for medium, x in dict.fromkeys(pieces) if medium is kind]:
                fresh = encode(self._home, self.encoding, kind, texts, self._files)
                rows |= {(kind, text): row for text, row in zip(texts, fresh, strict=True)}
        files = {self._key(piece): piece for piece in set(pieces) - rows.keys()}
        kept = self._cache.read(files)
        if len(kept) < len(files):
            raise DissentError("The task's files have not been read.")
        rows |= {files[key]: np.frombuffer(row, np.float16) for key, row in kept.items()}
        return np.concatenate([rows[piece] for piece in pieces]).reshape(len(tasks), -1)
