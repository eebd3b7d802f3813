"""The network of Wan, Kim and Kang (2023): a transformer that regresses on disagreement."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from dissent.choices import TrainLimits
from dissent.domain import Content, Floats
from dissent.encoders import loop
from dissent.encoders.encoder import opening
from dissent.encoders.pretrained import Pretrained
from dissent.progress import Progress

RATE, BATCH, EPOCHS = 1e-5, 8, 15


class Regression:
    """An input is one segment, or two with the tokenizer's separator between them."""

    def __init__(self, name: str, layers: int | None = None) -> None:
        torch.manual_seed(0)
        self.source = Pretrained(name, layers, regression=True)

    def _ids(self, inputs: Sequence[Content]) -> list[list[int]]:
        cut = ([opening(part) for part in parts] for parts in inputs)
        encode = self.source.tokenizer.encode
        return [encode(first, rest[0] if rest else None).ids or [0] for first, *rest in cut]

    def _said(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        said: torch.Tensor = self.source.network(**self.source.padded(rows)).logits[:, 0]
        return said

    def train(
        self,
        inputs: Sequence[Content],
        targets: Floats,
        limits: TrainLimits,
        folder: Path,
        progress: Progress,
    ) -> loop.TrainState:
        """Train every weight with Adam on the mean squared error, at a constant rate."""
        ids, network = self._ids(inputs), self.source.network
        wanted = torch.tensor(targets, dtype=torch.float32, device=self.source.device)
        spec = loop.TrainSpec(
            network,
            torch.optim.Adam(network.parameters(), lr=limits.rate or RATE, fused=True),
            list(map(len, ids)),
            lambda rows: (self._said([ids[row] for row in rows]) - wanted[rows]).square().mean(),
            BATCH,
            limits.epochs or EPOCHS,
            60 * (limits.minutes or math.inf),
        )
        return loop.train(spec, folder, progress)

    def predict(self, inputs: Sequence[Content]) -> Floats:
        """Return the network's number for each input."""
        ids, said = self._ids(inputs), np.empty(len(inputs))
        with torch.inference_mode():
            for batch in self.source.batches(ids):
                said[batch] = self._said([ids[row] for row in batch]).cpu().numpy()
        return said


@lru_cache(maxsize=1)
def load_regression(folder: str) -> Regression:
    """Return a trained network, loading it once for the process."""
    return Regression(folder)
