"""The image encoder. Once it is exported, this needs neither torch nor transformers."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dissent.domain import Encoding, Floats, Medium
from dissent.encoders.exports import exported
from dissent.encoders.naming import fingerprint
from dissent.encoders.quantised import GRAPH, one_thread_session

if TYPE_CHECKING:
    from dissent.encoders.vision import Vision


class QuantisedVision:
    """An int8 graph, which each thread runs on one image at a time."""

    def __init__(self, folder: Path) -> None:
        self._session = one_thread_session(folder / GRAPH)
        self.side: int = self._session.get_inputs()[0].shape[-1]

    def encode(self, pixels: np.ndarray[Any, Any]) -> Floats:
        """Return the embedding of a square RGB image of `side` pixels, each from 0 to 255."""
        given = pixels.transpose(2, 0, 1)[None].astype(np.float32)
        found: Floats = self._session.run(None, {"pixels": given})[0][0]
        return found


@lru_cache(maxsize=1)
def load_image_encoder(encoding: Encoding, exports: Path) -> Vision | QuantisedVision:
    """Return the int8 network, or the plain one if that is asked for or it cannot be exported."""

    def plain() -> Vision:
        from dissent.encoders.vision import Vision

        return Vision(str(encoding.image_encoder))

    def write(draft: Path) -> Vision | None:
        if not (source := plain()).can_export():
            return source
        (draft / GRAPH).write_bytes(source.graph())
        return None

    if encoding.precision != "int8":
        return plain()
    return exported(exports / fingerprint(encoding, Medium.IMAGE).hex(), QuantisedVision, write)
