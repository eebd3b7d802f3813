"""The frozen encoder of the `fast` recipe: a transformer's first layers, averaged over tokens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
import transformers

from dissent.core.arrays import Floats
from dissent.errors import DissentError
from dissent.model.method import LAYERS, MAX_TOKENS

TOKENS_PER_BATCH = 1536
"""Small enough to keep memory flat, and large enough to keep the cores busy."""
_MAX_CHARACTERS = 40 * MAX_TOKENS


class Encoder:
    """Turns texts into embeddings, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()
        # oneDNN keeps a kernel for each batch shape: a gigabyte over a project, for no speed.
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            config = transformers.AutoConfig.from_pretrained(name)
            config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            transformers.logging.disable_progress_bar()
            network = transformers.AutoModel.from_pretrained(
                name, config=config, use_safetensors=True, dtype=torch.float32
            )
        except Exception as error:  # The hub's client and each loader raise their own kinds.
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise DissentError(
                f"Cannot download or load the encoder {name!r}. Check its name and the connection "
                f"to huggingface.co, or set DISSENT_ENCODER to a folder that holds it. ({cause})"
            ) from None
        self._network = network.to(self._device).eval()
        self._limit = min(MAX_TOKENS, self._tokenizer.model_max_length)

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return one float16 row for each text."""
        clean = [text[:_MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
        tokens = self._tokenizer(clean, truncation=True, max_length=self._limit)["input_ids"]
        embeddings = np.empty((len(texts), self._network.config.hidden_size), dtype=np.float16)
        with torch.inference_mode():
            for rows in _batches([len(ids) for ids in tokens]):
                padded = self._tokenizer.pad(
                    {"input_ids": [tokens[row] for row in rows]}, return_tensors="pt"
                ).to(self._device)
                states = self._network(**padded).last_hidden_state
                real = padded["attention_mask"].unsqueeze(-1)
                embeddings[rows] = ((states * real).sum(dim=1) / real.sum(dim=1)).cpu().numpy()
        return embeddings


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Group rows of like length, so that little work is spent on padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    while order:
        size = max(1, TOKENS_PER_BATCH // max(lengths[order[0]], 1))
        yield order[:size]
        order = order[size:]


@lru_cache(maxsize=1)
def load_encoder(name: str) -> Encoder:
    """Return the encoder, loading it once for the process."""
    return Encoder(name)
