"""Turning a network of the BERT family into an int8 ONNX graph."""

from pathlib import Path
from typing import Any

import numpy as np

from dissent.encoders.graph import Graph, array
from dissent.encoders.pretrained import Pretrained
from dissent.encoders.quantised import GRAPH, POSITIONS, TOKENIZER, WORDS

FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
SENTENCES = (
    "The committee met on Tuesday, but nobody could agree on what to do next.",
    "lol that's SO wrong!!! why would u even say that :( #fail",
    "Thanks for your help. Could you send me the 3 files by 5 pm?",
    "I hated the film; the acting was awful, and the plot made no sense.",
    "It's rude to interrupt people",
    "Researchers found that prices rose by 12.5% (see http://example.com).",
    "What a lovely day. We walked to the river, ate bread and talked for hours about nothing.",
    "no",
)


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
    np.save(folder / WORDS, array(tables.word_embeddings.weight).astype(np.float16))
    np.save(folder / POSITIONS, array(positions))
    source.tokenizer.save(str(folder / TOKENIZER))
    (folder / GRAPH).write_bytes(_graph(source))


def _graph(source: Pretrained) -> bytes:
    """Return the model that takes summed embeddings, and gives what `Pretrained.pool` would."""
    network, samples = source.network, source.tokenizer.encode_batch(list(SENTENCES))
    graph = Graph(network.encoder, lambda: [source.pool([each.ids]) for each in samples])
    heads, width = network.config.num_attention_heads, network.config.hidden_size

    def added(x: str, residual: str, block: Any) -> str:
        return graph.normalised(
            graph.node("Add", graph.linear(x, block.dense), residual), block.LayerNorm
        )

    x = graph.normalised("embedded", network.embeddings.LayerNorm)
    states = [x]
    for layer in network.encoder.layer:
        own = layer.attention.self
        x = added(
            graph.attention(x, heads, own.query, own.key, own.value), x, layer.attention.output
        )
        x = added(graph.gelu(graph.linear(x, layer.intermediate.dense)), x, layer.output)
        states.append(x)
    read = [states[layer] for layer in (*source.inner, -1)]
    means = [graph.node("ReduceMean", each, axes=[1], keepdims=0) for each in read]
    together = graph.node("Concat", *means, axis=1)
    return graph.written({"embedded": [1, "tokens", width]}, together, [1, width * len(read)])
