"""Fine-tuning an encoder to predict each vote, and how often a text's voters differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from dissent.choices import FINETUNE_MINUTES, TrainLimits
from dissent.domain import Bools, Content, Floats
from dissent.encoders import loop
from dissent.encoders.encoder import opening
from dissent.encoders.pretrained import Pretrained
from dissent.progress import Progress

FROZEN_SHARE = 0.4
"""Of the layers, from the bottom. Leaving them as they are saves their backward pass."""
RATE, HEAD_RATE, DECAY, BATCH = 4e-5, 1e-3, 0.01, 16
EPOCHS = 2
MAX_TOKENS = 256
CHECKED_AT_ONCE = 32


@dataclass(frozen=True)
class TrainData:
    """What to tune on.

    Attributes:
        texts: Each task's parts, which are encoded apart.
        counts: Tasks by classes.
        offsets: Tasks by classes: the log-odds that its particular voters bring to any text.
        stopping: The tasks that are not trained on, and say when to stop.
    """

    texts: Sequence[Content]
    counts: Floats
    offsets: Floats
    stopping: Bools


class Tuner:
    """An encoder with a head on its mean state, which is thrown away afterwards."""

    def __init__(self, name: str, layers: int, data: TrainData) -> None:
        self.encoder = source = Pretrained(name, layers)
        frozen = int(FROZEN_SHARE * source.network.config.num_hidden_layers)
        for part, parameter in source.network.named_parameters():
            layer = re.search(r"layers?\.(\d+)\.", part)
            parameter.requires_grad = bool(layer and int(layer[1]) >= frozen)
        if not any(parameter.requires_grad for parameter in source.network.parameters()):
            source.network.requires_grad_(True)
        for module in source.network.modules():  # Dropout is off, as it is slow on a CPU.
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0

        source.tokenizer.enable_truncation(
            min(MAX_TOKENS, source.wrapped_tokenizer.model_max_length)
        )
        self._ids = [
            [source.tokenizer.encode(opening(part, MAX_TOKENS)).ids or [0] for part in parts]
            for parts in data.texts
        ]
        width = source.network.config.hidden_size * len(data.texts[0])
        self._head = torch.nn.Linear(width, data.counts.shape[1] + 1).to(source.device)
        for parameter in self._head.parameters():
            torch.nn.init.zeros_(parameter)
        self._counts, self._offsets = (
            torch.tensor(table, dtype=torch.float32, device=source.device)
            for table in (data.counts, data.offsets)
        )
        self._stopping = data.stopping

    def _loss(self, tasks: Sequence[int]) -> torch.Tensor:
        parts = zip(*(self._ids[task] for task in tasks), strict=True)
        said = self._head(torch.cat([self.encoder.mean_states(rows) for rows in parts], dim=1))
        counts = self._counts[list(tasks)]
        votes = counts.sum(dim=1)
        labels = functional.cross_entropy(
            said[:, :-1] + self._offsets[list(tasks)], counts / votes[:, None]
        )
        differing = 1 - (counts * (counts - 1)).sum(dim=1) / (votes * (votes - 1)).clamp(min=1)
        repeated = (votes > 1).float()
        return labels + functional.binary_cross_entropy_with_logits(
            said[:, -1], differing, repeated
        )

    def _check(self) -> float:
        tasks = sorted(np.flatnonzero(self._stopping).tolist(), key=lambda t: len(self._ids[t][0]))
        batches = [tasks[at : at + CHECKED_AT_ONCE] for at in range(0, len(tasks), CHECKED_AT_ONCE)]
        return sum(self._loss(batch).item() * len(batch) for batch in batches) / len(tasks)

    def train(
        self, limits: TrainLimits, folder: Path, progress: Progress, pause_at: float
    ) -> loop.TrainState:
        """See `loop.train`."""
        tasks, network = np.flatnonzero(~self._stopping).tolist(), self.encoder.network
        groups = [
            {
                "params": [p for p in network.parameters() if p.requires_grad],
                "lr": limits.rate or RATE,
            },
            {"params": list(self._head.parameters()), "lr": HEAD_RATE},
        ]
        spec = loop.TrainSpec(
            torch.nn.ModuleDict({"encoder": network, "head": self._head}),
            torch.optim.AdamW(groups, weight_decay=DECAY, fused=True),
            [sum(map(len, self._ids[task])) for task in tasks],
            lambda rows: self._loss([tasks[row] for row in rows]),
            BATCH,
            limits.epochs or EPOCHS,
            60 * (limits.minutes or FINETUNE_MINUTES),
            self._check,
        )
        return loop.train(spec, folder, progress, pause_at)
