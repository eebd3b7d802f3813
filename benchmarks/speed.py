"""`dissent predict` on texts that it has not seen, beside the transformers pipeline.

Usage: python -m benchmarks.speed DATASET

Dissent's time includes start-up, with the encoder already exported, as it is after training. The
pipeline is timed on a random sample, and its start-up is added once.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from dissent.cli.arguments import open_home
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.files.output import write_table
from dissent.training import datasets
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import save_trained

SAMPLE = 200
DISSENT = str(Path(sys.executable).with_name("dissent"))
PIPELINE = """
import sys, time
began = time.monotonic()
from transformers import pipeline
import pandas
run = pipeline("text-classification", sys.argv[1], device="cpu")
texts, loaded = pandas.read_csv(sys.argv[2]).text.tolist(), time.monotonic()
run(texts)
plain = time.monotonic()
run(sorted(texts, key=len), batch_size=16)
print(loaded - began, plain - loaded, time.monotonic() - plain)
"""
# A child's peak counts the memory of whoever forked it, so a small process stands between.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def predict(folder: Path, texts: list[str], exports: Path) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of the command, in a home with no cached text."""
    home = Path(tempfile.mkdtemp(dir=folder))
    shutil.copytree(exports, home / "onnx")
    write_table(home / "tasks.jsonl", {"text": texts})
    command = [
        DISSENT,
        "predict",
        folder / "model",
        home / "tasks.jsonl",
        "--out",
        home / "out.csv",
    ]
    began, variables = time.monotonic(), os.environ | {"DISSENT_HOME": str(home)}
    peak = subprocess.check_output([sys.executable, "-c", MEASURED, *command], env=variables)
    return time.monotonic() - began, int(peak) / 1e6


def main(dataset: Path) -> None:
    """Print times and memory."""
    home, data = open_home(), read_dataset(dataset, ReadOptions())
    texts = [text for text, *_ in data.corpus.texts]
    sample = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:SAMPLE]]
    with tempfile.TemporaryDirectory() as made:
        folder, exports = Path(made), home.settings.folder("onnx")
        save_trained(datasets.train(data, Embedder(home)), folder / "model")
        seconds, peak = predict(folder, texts, exports)
        small_peak = predict(folder, texts[::10], exports)[1]
        print(f"| `dissent predict` | {seconds:.0f} s | 1.0 |")
        write_table(folder / "sample.csv", {"text": sample})
        for name in dict.fromkeys((home.settings.trained_encoder, home.settings.encoder)):
            command = [sys.executable, "-c", PIPELINE, name, folder / "sample.csv"]
            said = subprocess.check_output(command, stderr=subprocess.DEVNULL)
            start, *runs = map(float, said.split())
            for how, sampled in zip(("defaults", "sorted, batches of 16"), runs, strict=True):
                total = start + sampled * len(texts) / len(sample)
                print(f"| pipeline, {name}, {how} | {total:.0f} s | {total / seconds:.1f} |")
    print(f"Peak memory {peak:.2f} GB, and {small_peak:.2f} GB on a tenth of the texts", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
