"""Loading a transformer with torch, and running it in float32, on a GPU if there is one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from dissent.domain import Floats
from dissent.domain.encoding import MAX_TOKENS
from dissent.errors import DissentError

TOKENS_PER_BATCH = {"cpu": 1536, "cuda": 16384}
"""Small enough to keep memory flat, and large enough to keep the processor busy."""


@contextmanager
def loading(name: str, setting: str) -> Iterator[None]:
    """Load quietly, and explain a failure by the setting that names the encoder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # The hub's client and each loader raise their own kinds.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise DissentError(
            f"Cannot download or load the encoder {name!r}. Check its name and the connection "
            f"to huggingface.co, or set {setting} to a folder that holds it. ({cause})"
        ) from None


class Pretrained:
    """A network's first layers, and its tokenizer."""

    def __init__(
        self, name: str, layers: int | None, *, inner: Sequence[int] = (), regression: bool = False
    ) -> None:
        """With `regression`, the network ends in transformers' own head for one number."""
        self.inner = inner
        # oneDNN keeps a kernel for each batch shape: a gigabyte over a project, for no speed.
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        kind = (
            transformers.AutoModelForSequenceClassification
            if regression
            else transformers.AutoModel
        )
        with loading(name, "DISSENT_ENCODER"):
            config = transformers.AutoConfig.from_pretrained(
                name, **{"num_labels": 1} if regression else {}
            )
            config.num_hidden_layers = min(config.num_hidden_layers, layers or 10**6)
            self.wrapped_tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.tokenizer = Tokenizer.from_str(self.wrapped_tokenizer.backend_tokenizer.to_str())
            network = kind.from_pretrained(
                name, config=config, use_safetensors=True, dtype=torch.float32
            )
        self.network: Any = network.to(self.device).eval()
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(MAX_TOKENS, self.wrapped_tokenizer.model_max_length))

    def padded(self, rows: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """Return the network's inputs for rows of token ids."""
        shape = (len(rows), max(map(len, rows)))
        ids, real = np.full(shape, self.wrapped_tokenizer.pad_token_id or 0), np.zeros(shape, int)
        for place, row in enumerate(rows):
            ids[place, : len(row)], real[place, : len(row)] = row, 1
        inputs = {"input_ids": ids, "attention_mask": real}
        return {name: torch.from_numpy(array).to(self.device) for name, array in inputs.items()}

    def mean_states(self, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        """Return any `inner` layers and the last, averaged over each row's tokens."""
        inputs = self.padded(rows)
        real = inputs["attention_mask"].unsqueeze(-1)
        said = self.network(**inputs, output_hidden_states=bool(self.inner))
        states = [*(said.hidden_states[layer] for layer in self.inner), said.last_hidden_state]
        return torch.cat([(each * real).sum(1) / real.sum(1) for each in states], dim=1)

    def batches(self, rows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
        """Group rows of like length, so that little work is spent on padding."""
        order = sorted(range(len(rows)), key=lambda row: len(rows[row]), reverse=True)
        start = 0
        while start < len(order):
            size = max(1, TOKENS_PER_BATCH[self.device] // max(len(rows[order[start]]), 1))
            yield order[start : start + size]
            start += size

    def pool(self, rows: Sequence[Sequence[int]]) -> Floats:
        """Return `mean_states` for any number of rows."""
        width = self.network.config.hidden_size * (len(self.inner) + 1)
        pooled = np.empty((len(rows), width), dtype=np.float32)
        with torch.inference_mode():
            for batch in self.batches(rows):
                pooled[batch] = self.mean_states([rows[row] for row in batch]).cpu().numpy()
        return pooled

    def save(self, folder: Any) -> None:
        """Write a folder that this class, and transformers, can load."""
        self.network.save_pretrained(folder)
        self.wrapped_tokenizer.save_pretrained(folder)
