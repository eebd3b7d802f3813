"""Running an exported int8 graph with ONNX Runtime. This needs neither torch nor transformers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from dissent.domain import Floats
from dissent.encoders.naming import cores

GRAPH, WORDS, POSITIONS, TOKENIZER = "graph.onnx", "words.npy", "positions.npy", "tokenizer.json"


def one_thread_session(graph: Path) -> onnxruntime.InferenceSession:
    """Load a graph that each thread runs on one input at a time."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length of text.
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Its kernel takes six times as long.
    )


class Quantised:
    """Each thread runs one text at a time.

    That wastes nothing on padding, and is as fast as batches are. It also makes a text's result
    exact: in a batch, the int8 range would be set by whichever texts share it.
    """

    def __init__(self, folder: Path) -> None:
        self._session = one_thread_session(folder / GRAPH)
        self._words = np.load(folder / WORDS, mmap_mode="r")
        self._positions = np.load(folder / POSITIONS)
        self._workers = ThreadPoolExecutor(cores())
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))

    def _one(self, ids: Sequence[int]) -> Floats:
        embedded = self._words[ids] + self._positions[: len(ids)]
        mean: Floats = self._session.run(None, {"embedded": embedded[None]})[0]
        return mean

    def pool(self, rows: Sequence[Sequence[int]]) -> Floats:
        """Return what `Pretrained.pool` would."""
        return np.concatenate(list(self._workers.map(self._one, rows)))
