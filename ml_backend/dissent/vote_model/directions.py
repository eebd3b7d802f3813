"""The ways in which tasks and annotators are expected to differ, before any vote is seen."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

from dissent.domain import Classes, Floats

FEW_CLASSES = 16
LEAD, LEAD_SPREAD = 2.0, 0.5


@dataclass(frozen=True)
class Directions:
    """Each direction is a row of log-odds.

    Attributes:
        points: Equally likely tasks, by how far each goes in each direction of `tasks`.
        kinds: Kinds by those directions. The directions of one kind stretch together.
    """

    tasks: Floats
    points: Floats
    kinds: Floats
    annotators: Floats


def directions(classes: Classes) -> Directions:
    """Return those that suit a scale."""
    size, each = len(classes), np.eye(len(classes))
    if size == 2:
        return _normal(np.array([[-1.0, 1.0]]), each)
    if classes.ordered and size > 1:
        higher = np.linspace(-1, 1, size)
        extreme = higher**2 - np.mean(higher**2)
        people = np.vstack([2.5 * higher, 1.5 * extreme, 0.7 * each])
        return _normal(np.array([2 * higher, 0.7 * extreme]), people)
    found = _normal(1.5 * each, each)
    if size <= FEW_CLASSES:
        return found
    # Among many classes, normal points are too sparse to hold both clear tasks and doubtful ones.
    # So each point also has a class of its own, which leads by more or by less.
    number = np.arange(len(found.points))
    lead = LEAD * np.exp(LEAD_SPREAD * special.ndtri((number + 0.5) / len(number)))
    points = np.hstack([found.points, lead[:, None] * each[number % size]])
    return Directions(
        np.vstack([0.3 * each, 2.25 * each]), points, np.eye(2).repeat(size, axis=1), each
    )


def _normal(tasks: Floats, annotators: Floats) -> Directions:
    """Return directions with points that cover a standard normal distribution evenly."""
    if len(tasks) == 1:
        uniform = ((np.arange(32) + 0.5) / 32)[:, None]
    else:
        size = 64 if len(tasks) == 2 else 128 if len(tasks) <= 5 else 256
        uniform = scipy.stats.qmc.Sobol(len(tasks), rng=0).random(size)
    points = special.ndtri(uniform)
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    return Directions(tasks, points, np.ones((1, len(tasks))), annotators)
