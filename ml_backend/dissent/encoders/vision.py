"""Loading a vision network with torch, and turning DINOv2 into an int8 graph."""

from typing import Any

import numpy as np
import scipy
import torch
import transformers
from transformers.image_processing_base import ImageProcessingMixin

from dissent.domain import Floats
from dissent.encoders.graph import Graph, array
from dissent.encoders.pretrained import loading

PATCHES_A_SIDE, USUAL_SIDE = 12, 224
"""DINOv2 takes any size. This one costs about half of its usual 16 patches a side."""
SAMPLES = 8


class Vision:
    """A transformer's class token beside its mean patch, or a convolutional network's mean."""

    def __init__(self, name: str) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        with loading(name, "DISSENT_IMAGE_ENCODER"):
            usual = ImageProcessingMixin.get_image_processor_dict(name)[0]
            whole = transformers.AutoModel.from_pretrained(
                name, use_safetensors=True, dtype=torch.float32
            )
            self._network: Any = getattr(whole, "vision_model", whole).to(self._device).eval()
            self._mean, self._spread = (
                255 * np.array(usual[key], np.float32).reshape(3, 1, 1)
                for key in ("image_mean", "image_std")
            )
        config = self._network.config
        self.side: int = getattr(config, "image_size", USUAL_SIDE)
        if config.model_type == "dinov2":
            self.side = PATCHES_A_SIDE * config.patch_size

    def encode(self, pixels: np.ndarray[Any, Any]) -> Floats:
        """Return the embedding of a square RGB image of `side` pixels, each from 0 to 255."""
        given = (pixels.transpose(2, 0, 1).astype(np.float32) - self._mean) / self._spread
        with torch.inference_mode():
            last = self._network(torch.from_numpy(given[None]).to(self._device)).last_hidden_state[
                0
            ]
        return array(
            last.mean(dim=(1, 2)) if last.ndim == 3 else torch.cat([last[0], last.mean(dim=0)])
        )

    def can_export(self) -> bool:
        """Say whether the network is of the kind that `graph` spells out."""
        config = self._network.config
        is_plain = config.model_type == "dinov2" and not config.use_swiglu_ffn
        return bool(is_plain and config.hidden_act == "gelu" and config.qkv_bias)

    def _run_samples(self) -> None:
        """Run made-up pictures: blotches of colour, from coarse to fine."""
        rng = np.random.default_rng(0)
        for blur in np.geomspace(0.5, self.side / 8, SAMPLES):
            blotches = scipy.ndimage.gaussian_filter(
                rng.normal(size=(self.side, self.side, 3)), (blur, blur, 0.7)
            )
            self.encode(np.clip(128 + 60 * blotches / blotches.std(), 0, 255))

    def graph(self) -> bytes:
        """Return the model that does what `encode` does."""
        network, side = self._network, self.side
        graph, width = Graph(network.encoder, self._run_samples), network.config.hidden_size
        tables, cut = network.embeddings, network.embeddings.patch_embeddings.projection
        blank = torch.zeros(1, PATCHES_A_SIDE**2 + 1, width, device=self._device)
        places = array(tables.interpolate_pos_encoding(blank, side, side))
        x = graph.node("Div", graph.node("Sub", "pixels", self._mean), self._spread)
        x = graph.node("Conv", x, array(cut.weight), array(cut.bias), strides=list(cut.stride))
        x = graph.node(
            "Transpose", graph.node("Reshape", x, np.array([1, width, -1])), perm=[0, 2, 1]
        )
        x = graph.node("Add", graph.node("Concat", array(tables.cls_token), x, axis=1), places)

        def added(x: str, change: str, scale: Any) -> str:
            return graph.node("Add", x, graph.node("Mul", change, array(scale.lambda1)))

        for layer in network.encoder.layer:
            # Their names differ between releases of transformers, but not their order.
            *inward, outward = (
                x for x in layer.attention.modules() if isinstance(x, torch.nn.Linear)
            )
            heads = network.config.num_attention_heads
            heard = graph.attention(graph.normalised(x, layer.norm1), heads, *inward)
            x = added(x, graph.linear(heard, outward), layer.layer_scale1)
            wide = graph.gelu(graph.linear(graph.normalised(x, layer.norm2), layer.mlp.fc1))
            x = added(x, graph.linear(wide, layer.mlp.fc2), layer.layer_scale2)
        x = graph.normalised(x, network.layernorm)
        first = graph.node("Squeeze", graph.node("Gather", x, np.array([0]), axis=1), np.array([1]))
        both = graph.node(
            "Concat", first, graph.node("ReduceMean", x, axes=[1], keepdims=0), axis=1
        )
        return graph.written({"pixels": [1, 3, side, side]}, both, [1, 2 * width])
