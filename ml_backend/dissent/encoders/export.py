"""Turning a network of the BERT family into an int8 ONNX graph.

The graph is written node by node, because the usual route of tracing and then quantising loses
too much. A few of these networks' channels are far larger than the rest, and would take up the
whole int8 range. So each input channel is scaled down and its weights up, as in SmoothQuant (Xiao
et al. 2023), by sizes measured on a few sentences.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

from dissent.domain import Floats
from dissent.encoders.pretrained import Pretrained
from dissent.encoders.quantised import GRAPH, POSITIONS, TOKENIZER, WORDS

FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
SMOOTHING, LEFT_ALONE = 0.7, 0.9
"""How much of a channel's size moves into its weights, and the share of channels that count as
ordinary and are all treated alike."""
LARGEST_WEIGHT = 63
"""Seven bits. With eight, sums overflow on processors without VNNI."""
_SENTENCES = (
    "The committee met on Tuesday, but nobody could agree on what to do next.",
    "lol that's SO wrong!!! why would u even say that :( #fail",
    "Thanks for your help. Could you send me the 3 files by 5 pm?",
    "I hated the film; the acting was awful, and the plot made no sense.",
    "It's rude to interrupt people",
    "Researchers found that prices rose by 12.5% (see http://example.com).",
    "What a lovely day. We walked to the river, ate bread and talked for hours about nothing.",
    "no",
)
_MICROSOFT = "com.microsoft"


def can_export(source: Pretrained) -> bool:
    """Say whether the network is of the kind that the graph spells out."""
    config = source.network.config
    return bool(
        config.model_type in FAMILY
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


def export(source: Pretrained, folder: Path) -> None:
    """Write the graph, the tokenizer, and the embedding tables, which are looked up outside it."""
    network = source.network
    tables = network.embeddings
    first = 0 if network.config.model_type == "bert" else tables.padding_idx + 1
    positions = tables.position_embeddings.weight[first:] + tables.token_type_embeddings.weight[0]
    np.save(folder / WORDS, _array(tables.word_embeddings.weight).astype(np.float16))
    np.save(folder / POSITIONS, _array(positions))
    source.tokenizer.save(str(folder / TOKENIZER))
    (folder / GRAPH).write_bytes(_Graph(_typical_inputs(source)).of(network))


def _array(tensor: torch.Tensor) -> Floats:
    array: Floats = tensor.detach().cpu().numpy()
    return array


def _typical_inputs(source: Pretrained) -> dict[torch.nn.Module, Floats]:
    """Return what each linear layer is given for the sample sentences, a row for each token."""
    seen: dict[torch.nn.Module, list[Floats]] = defaultdict(list)
    hooks = [
        module.register_forward_hook(
            lambda layer, given, _: seen[layer].append(_array(given[0][0]))
        )
        for module in source.network.encoder.modules()
        if isinstance(module, torch.nn.Linear)
    ]
    for sentence in source.tokenizer.encode_batch(list(_SENTENCES)):
        source.pool([sentence.ids])
    for hook in hooks:
        hook.remove()
    return {layer: np.vstack(rows) for layer, rows in seen.items()}


class _Graph:
    def __init__(self, typical: dict[torch.nn.Module, Floats]) -> None:
        self._typical = typical
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def of(self, network: Any) -> bytes:
        """Return the model that takes summed embeddings, and gives their mean last state."""
        heads, width = network.config.num_attention_heads, network.config.hidden_size
        x = self._normalised("embedded", network.embeddings.LayerNorm)
        for layer in network.encoder.layer:
            own = layer.attention.self
            together, parts = (
                self._linear(x, own.query, own.key, own.value),
                [f"{x}{n}" for n in "qkv"],
            )
            self._nodes.append(helper.make_node("Split", [together], parts, axis=2))
            heard = self._node("MultiHeadAttention", *parts, domain=_MICROSOFT, num_heads=heads)
            x = self._added(heard, x, layer.attention.output)
            wide = self._node("Gelu", self._linear(x, layer.intermediate.dense), domain=_MICROSOFT)
            x = self._added(wide, x, layer.output)
        mean = self._node("ReduceMean", x, axes=[1], keepdims=0)
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, [1, "tokens", width])],
            [helper.make_tensor_value_info(mean, TensorProto.FLOAT, [1, width])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        )

    def _node(self, kind: str, *inputs: str | np.ndarray[Any, Any], **attributes: Any) -> str:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                name = f"constant{len(self._constants)}"
                self._constants.append(numpy_helper.from_array(np.ascontiguousarray(given), name))
                given = name
            names.append(given)
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _normalised(self, x: str, norm: Any) -> str:
        scale, shift = _array(norm.weight), _array(norm.bias)
        return self._node("LayerNormalization", x, scale, shift, epsilon=norm.eps)

    def _added(self, x: str, residual: str, block: Any) -> str:
        total = self._node("Add", self._linear(x, block.dense), residual)
        return self._normalised(total, block.LayerNorm)

    def _linear(self, x: str, *layers: Any) -> str:
        """Apply layers that share an input as one product."""
        weight = np.vstack([_array(layer.weight) for layer in layers]).T
        bias = np.concatenate([_array(layer.bias) for layer in layers])
        typical = self._typical[layers[0]]
        size = np.abs(typical).max(axis=0)
        size = np.maximum(size, max(np.quantile(size, LEFT_ALONE), 1e-6))
        reach = np.maximum(np.abs(weight).max(axis=1), 1e-6)
        moved = (size**SMOOTHING / reach ** (1 - SMOOTHING)).astype(np.float32)
        weight = weight * moved[:, None]
        step = np.maximum(np.abs(weight).max(axis=0), 1e-12) / np.float32(LARGEST_WEIGHT)
        rounded = np.round(weight / step)
        bias = bias + (typical.mean(axis=0) / moved) @ (weight - rounded * step)
        inputs = self._node("Mul", x, 1 / moved), rounded.astype(np.int8), step
        return self._node("DynamicQuantizeMatMul", *inputs, "", bias, domain=_MICROSOFT)
