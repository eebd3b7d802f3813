"""The frozen encoder: a transformer's first layers, averaged over a text's tokens."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dissent.domain import Floats
from dissent.domain.content import valid
from dissent.domain.encoding import MAX_TOKENS, Encoding, passages
from dissent.encoders.exports import exported
from dissent.encoders.naming import fingerprint

if TYPE_CHECKING:
    from dissent.encoders.pretrained import Pretrained
    from dissent.encoders.quantised import Quantised


def opening(text: str, tokens: int = MAX_TOKENS) -> str:
    """Return as much of a text as could hold some tokens, so that the rest is not tokenized."""
    return valid(text[: 40 * tokens])


class Encoder:
    """Turns texts into embeddings. A long text's windows are averaged by their length."""

    def __init__(self, network: Pretrained | Quantised, *, whole_text: bool) -> None:
        self._network, self._whole_text = network, whole_text

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return one float16 row for each of one or more texts."""
        pieces = [
            (place, piece)
            for place, text in enumerate(texts)
            for piece in (map(valid, passages(text)) if self._whole_text else [opening(text)])
        ]
        owners, rows = [], []
        for place, piece in pieces:
            first = self._network.tokenizer.encode(piece)
            for window in (first, *first.overflowing) if self._whole_text else (first,):
                owners.append(place)
                rows.append(window.ids or [0])
        weight = np.array([len(row) for row in rows], dtype=np.float32)
        weight /= np.bincount(owners, weight)[owners]
        starts = np.searchsorted(owners, np.arange(len(texts)))
        pooled: Floats = np.add.reduceat(self._network.pool(rows) * weight[:, None], starts)
        return pooled.astype(np.float16)


@lru_cache(maxsize=1)
def load_encoder(encoding: Encoding, exports: Path) -> Encoder:
    """Return the encoder, loading it once for the process, and exporting it once for the home."""
    network = _quantised(encoding, exports) if encoding.precision == "int8" else _plain(encoding)
    return Encoder(network, whole_text=encoding.whole_text)


def _plain(encoding: Encoding) -> Pretrained:
    from dissent.encoders.pretrained import Pretrained

    return Pretrained(encoding.name, encoding.layers, inner=encoding.inner)


def _quantised(encoding: Encoding, exports: Path) -> Pretrained | Quantised:
    """Return the int8 network, or the plain one if it is of a kind that cannot be exported."""
    from dissent.encoders.quantised import Quantised

    def write(draft: Path) -> Pretrained | None:
        from dissent.encoders.export import can_export, export

        if not can_export(source := _plain(encoding)):
            return source
        export(source, draft)
        return None

    return exported(exports / fingerprint(encoding).hex(), Quantised, write)
