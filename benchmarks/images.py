"""Encoding a data set's images, beside the transformers pipeline with the same model.

Usage: python -m benchmarks.images DATASET

Each begins with the files' bytes and a loaded model. The pipeline runs with its defaults, and at
its best: in batches, and at the size that Dissent uses.
"""

import io
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL import Image
from transformers import pipeline

from dissent.cli.arguments import open_home
from dissent.domain import Medium
from dissent.encoders.images import load_image_encoder
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.training import media
from dissent.training.addresses import Files
from dissent.training.embeddings import Embedder

SAMPLE = 300


def rate(encode: Callable[[list[str]], object], names: list[str]) -> float:
    """Return the images a second, after a few to warm up."""
    encode(names[:8])
    began = time.monotonic()
    encode(names)
    return len(names) / (time.monotonic() - began)


def main(dataset: Path) -> None:
    """Print each way's speed, and how many times as fast Dissent is."""
    home, data = open_home(), read_dataset(dataset, ReadOptions())
    place, files = data.corpus.media.index(Medium.IMAGE), Files(home.settings, data.origin)
    names = [task[place] for task in data.corpus.texts[:SAMPLE]]
    encoding = Embedder(home, None, data.corpus.media, data.origin).encoding
    ours = rate(partial(media.encode, home, encoding, Medium.IMAGE, files=files), names)
    print(f"| Dissent | {ours:.1f} | 1.0 |")
    run = pipeline("image-feature-extraction", home.settings.image_encoder, device="cpu")

    def peer(title: str, **options: int) -> None:
        def encode(some: list[str]) -> object:
            images = [Image.open(io.BytesIO(files.get(name))) for name in some]
            return run(images, return_tensors=True, **options)

        theirs = rate(encode, names)
        print(f"| pipeline, {title} | {theirs:.1f} | {ours / theirs:.1f} |", flush=True)

    peer("defaults")
    side = load_image_encoder(encoding, home.settings.folder("onnx")).side
    run.image_processor.size = {"shortest_edge": side}
    run.image_processor.crop_size = {"height": side, "width": side}
    peer(f"{side} pixels, batches of 16", batch_size=16)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
