"""The audio encoder: Whisper's, averaged over time."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import gelu

from dissent.domain import Floats
from dissent.encoders.pretrained import loading

RATE, WINDOW_SECONDS, SECONDS = 16_000, 30, 120
"""Of a longer recording, only the first `SECONDS` are heard."""


class AudioEncoder:
    """Whisper pads every clip to its whole window. This runs its layers on the clip alone."""

    def __init__(self, name: str) -> None:
        with loading(name, "DISSENT_AUDIO_ENCODER"):
            if transformers.AutoConfig.from_pretrained(name).model_type != "whisper":
                raise ValueError("It must be a Whisper model.")
            self._spectrum: Any = transformers.WhisperFeatureExtractor.from_pretrained(name)
            whole = transformers.WhisperModel.from_pretrained(
                name, use_safetensors=True, dtype=torch.float32
            )
        self._network: Any = whole.encoder.eval()

    def _states(self, clip: Floats) -> torch.Tensor:
        """Return the middle layer, which keeps more of sounds, beside the last, for each moment."""
        network, clip = self._network, np.pad(clip, (0, max(RATE // 4 - len(clip), 0)))
        bands = self._spectrum(clip, sampling_rate=RATE, padding=False, return_tensors="pt")
        x = gelu(network.conv2(gelu(network.conv1(bands.input_features)))).transpose(1, 2)
        states = [x + network.embed_positions.weight[: x.shape[1]]]
        for layer in network.layers:
            states.append(layer(states[-1], None))
        return torch.cat([states[len(states) // 2], network.layer_norm(states[-1])], dim=2)[0]

    def encode(self, sound: Floats) -> Floats:
        """Return the embedding of mono samples at the `RATE`."""
        clips = np.array_split(sound, -(-len(sound) // (RATE * WINDOW_SECONDS)))
        with torch.inference_mode():
            found: Floats = torch.cat(list(map(self._states, clips))).mean(dim=0).numpy()
        return found


load_audio_encoder = lru_cache(maxsize=1)(AudioEncoder)
