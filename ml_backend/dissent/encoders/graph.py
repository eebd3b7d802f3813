"""Writing a transformer as an int8 ONNX graph.

The graph is written node by node, because the usual route of tracing and then quantising loses
too much. A few of these networks' channels are far larger than the rest, and would take up the
whole int8 range. So each input channel is scaled down and its weights up, as in SmoothQuant (Xiao
et al. 2023), by sizes measured on a few inputs.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

from dissent.domain import Floats

SMOOTHING, LEFT_ALONE = 0.7, 0.9
"""How much of a channel's size moves into its weights, and the share of channels that count as
ordinary and are all treated alike."""
LARGEST_WEIGHT = 63
"""Seven bits. With eight, sums overflow on processors without VNNI."""
_MICROSOFT = "com.microsoft"
Shape = Sequence[int | str]


def array(tensor: torch.Tensor) -> Floats:
    """Return a tensor's numbers."""
    found: Floats = tensor.detach().cpu().numpy()
    return found


class Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, layers: torch.nn.Module, run_samples: Callable[[], object]) -> None:
        """Note what each linear layer is given while some samples are run, one at a time."""
        seen: dict[torch.nn.Module, list[Floats]] = defaultdict(list)
        hooks = [
            module.register_forward_hook(lambda layer, x, _: seen[layer].append(array(x[0][0])))
            for module in layers.modules()
            if isinstance(module, torch.nn.Linear)
        ]
        run_samples()
        for hook in hooks:
            hook.remove()
        self._typical = {layer: np.vstack(rows) for layer, rows in seen.items()}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def written(self, given: Mapping[str, Shape], output: str, shape: Shape) -> bytes:
        """Return the model that takes some inputs, and gives one output."""
        inputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, given[x]) for x in given]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        )

    def attention(self, x: str, heads: int, *projections: Any) -> str:
        """Attend, given the layers that make the queries, keys and values."""
        return self.attend(self.linears(x, *projections), heads)

    def attend(self, parts: list[str], heads: int, bias: str = "", **attributes: float) -> str:
        """Attend, given the queries, keys and values."""
        given = [*parts, "", "", bias] if bias else parts
        return self.node(
            "MultiHeadAttention", *given, domain=_MICROSOFT, num_heads=heads, **attributes
        )

    def linears(self, x: str, *layers: Any) -> list[str]:
        """Apply layers of one size as one product, and return each one's output."""
        together = self.linear(x, *layers)
        parts = [f"{together}-{n}" for n in range(len(layers))]
        self._nodes.append(helper.make_node("Split", [together], parts, axis=2))
        return parts

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=_MICROSOFT)

    def node(self, kind: str, *inputs: str | np.ndarray[Any, Any], **attributes: Any) -> str:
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

    def normalised(self, x: str, norm: Any) -> str:
        scale, shift = array(norm.weight), array(norm.bias)
        return self.node("LayerNormalization", x, scale, shift, epsilon=norm.eps)

    def linear(self, x: str, *layers: Any) -> str:
        """Apply layers that share an input as one product."""
        weight = np.vstack([array(layer.weight) for layer in layers]).T
        bias = 0.0 if layers[0].bias is None else np.concatenate([array(x.bias) for x in layers])
        typical = self._typical[layers[0]]
        size = np.abs(typical).max(axis=0)
        size = np.maximum(size, max(np.quantile(size, LEFT_ALONE), 1e-6))
        reach = np.maximum(np.abs(weight).max(axis=1), 1e-6)
        moved = (size**SMOOTHING / reach ** (1 - SMOOTHING)).astype(np.float32)
        weight = weight * moved[:, None]
        step = np.maximum(np.abs(weight).max(axis=0), 1e-12) / np.float32(LARGEST_WEIGHT)
        rounded = np.round(weight / step)
        bias = bias + (typical.mean(axis=0) / moved) @ (weight - rounded * step)
        inputs = self.node("Mul", x, 1 / moved), rounded.astype(np.int8), step
        return self.node("DynamicQuantizeMatMul", *inputs, "", bias, domain=_MICROSOFT)
