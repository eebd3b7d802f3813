"""Turning an instruction-tuned T5 into an int8 ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from dissent.domain import Floats
from dissent.encoders.asked import ANSWERS, DISTANCES, REACH
from dissent.encoders.export import SENTENCES
from dissent.encoders.graph import Graph, array
from dissent.encoders.pretrained import loading
from dissent.encoders.quantised import GRAPH, TOKENIZER, WORDS

_QUESTIONS = (
    "Is it kind? OPTIONS: - yes - no",
    "What is it about? OPTIONS: - Work - Home - Something else",
    "How clear is it? OPTIONS: - 1 - 2 - 3",
)


def export(name: str, folder: Path) -> None:
    """Write the graph, the tokenizer, and the tables that are looked up outside it."""
    with loading(name, "DISSENT_ZERO_SHOT_MODEL"):
        config = transformers.AutoConfig.from_pretrained(name)
        if (config.model_type, getattr(config, "feed_forward_proj", "")) != ("t5", "gated-gelu"):
            raise ValueError("It must be of the Flan-T5 family.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        network: Any = transformers.T5ForConditionalGeneration.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32
        ).eval()

    def run_samples() -> None:
        for text in SENTENCES:
            for question in _QUESTIONS:
                with torch.inference_mode():
                    given = tokenizer(f'Text: "{text}" {question}', return_tensors="pt")
                    network(**given, decoder_input_ids=torch.zeros(1, 1, dtype=torch.long))

    (folder / GRAPH).write_bytes(_graph(network, Graph(network, run_samples)))
    np.save(folder / WORDS, array(network.shared.weight).astype(np.float16))
    np.save(folder / ANSWERS, array(network.lm_head.weight).astype(np.float16))
    np.save(folder / DISTANCES, [_by_distance(x) for x in (network.encoder, network.decoder)])
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))


def _by_distance(stack: Any) -> Floats:
    """Return what each head adds for a token that lies from `REACH` before to `REACH` after."""
    first = stack.block[0].layer[0].SelfAttention
    return array(first.compute_bias(REACH + 1, 2 * REACH + 1)[0, :, REACH])


def _graph(network: Any, graph: Graph) -> bytes:
    """Return the model that takes both sides' embeddings and biases, and gives the last states."""
    heads, width = network.config.num_heads, network.config.d_model

    def scaled(x: str, norm: Any) -> str:
        weight, least = array(norm.weight), norm.variance_epsilon
        return graph.node("SimplifiedLayerNormalization", x, weight, epsilon=least)

    def attended(x: str, own: Any, parts: list[str], *bias: str) -> str:
        return graph.node(
            "Add", x, graph.linear(graph.attend(parts, heads, *bias, scale=1.0), own.o)
        )

    def through(stack: Any, x: str, bias: str, read: str = "") -> str:
        for block in stack.block:
            first, *middle, last = block.layer
            own = first.SelfAttention
            parts = graph.linears(scaled(x, first.layer_norm), own.q, own.k, own.v)
            x = attended(x, own, parts, bias)
            for layer in middle:
                own = layer.EncDecAttention
                query = graph.linear(scaled(x, layer.layer_norm), own.q)
                x = attended(x, own, [query, *graph.linears(read, own.k, own.v)])
            own = last.DenseReluDense
            gate, values = graph.linears(scaled(x, last.layer_norm), own.wi_0, own.wi_1)
            gated = graph.node("Mul", graph.gelu(gate), values)
            # The encoder's outliers here defeat int8: it would triple the error of the answers.
            exact = None if read else graph.node("MatMul", gated, array(own.wo.weight).T)
            x = graph.node("Add", x, exact or graph.linear(gated, own.wo))
        return scaled(x, stack.final_layer_norm)

    states = through(
        network.decoder, "written", "writing", through(network.encoder, "read", "reading")
    )
    given: dict[str, list[int | str]] = {
        "read": [1, "tokens", width],
        "reading": [1, heads, "tokens", "tokens"],
        "written": [1, "steps", width],
        "writing": [1, heads, "steps", "steps"],
    }
    return graph.written(given, states, [1, "steps", width])
