"""A sample for image classification: drawn shapes, with votes by simulated annotators."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from dissent.choices import Level
from dissent.demo.sample import OPEN_TASKS, VOTED_TASKS, simulated_people
from dissent.domain import Corpus, Medium, Scale, Votes
from dissent.files.dataset import DataSet
from dissent.files.pictures import write_polygon

_SCALE = Scale(Level.NOMINAL, ("Circle", "Square", "Triangle"))
SIDE = 224


def shapes_sample(folder: Path, tasks: int = VOTED_TASKS + OPEN_TASKS) -> DataSet:
    """Draw the sample into a folder. Shapes that are halfway to a circle divide people."""
    rng, angle, rows = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 360), []
    for task in range(tasks):
        corners, roundness = int(rng.choice([3, 4])), float(np.clip(rng.uniform(-0.3, 1.5), 0, 1))
        sector = 2 * np.pi / corners
        straight = np.cos(sector / 2) / np.cos(angle % sector - sector / 2)
        radius = rng.uniform(0.3, 0.45) * SIDE * (roundness + (1 - roundness) * straight)
        turned = angle + rng.uniform(0, 2 * np.pi)
        outline = SIDE / 2 + radius[:, None] * np.column_stack([np.cos(turned), np.sin(turned)])
        write_polygon(
            folder / f"shape-{task}.png", SIDE, outline, rng.integers(20, 190, 3).tolist()
        )
        for name, leniency in simulated_people(rng):
            is_circle = rng.random() < special.expit(14 * (roundness - 0.72) + leniency)
            rows.append((task, name, 0.0 if is_circle else 5.0 - corners))
    corpus = Corpus(
        task_ids=list(map(str, range(tasks))),
        fields=("image",),
        texts=[(f"shape-{task}.png",) for task in range(tasks)],
        votes=replace(Votes.from_rows(rows, tasks), labels=_SCALE.names()),
        scale=_SCALE,
        media=(Medium.IMAGE,),
    )
    return DataSet(corpus, np.arange(tasks) >= VOTED_TASKS, [], origin=folder)
