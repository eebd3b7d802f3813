"""The training loop: it keeps to a time budget, stops early, and resumes where it was cut off."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch

from dissent.errors import DissentError
from dissent.progress import Progress

SAVE_SECONDS = 120
CHECKS_PER_EPOCH, PATIENCE = 2, 2
"""Training stops after this many checks in a row that are no better than the best."""
WARM_UP = 0.06
BATCHES_PER_SORT = 32
_LATEST, _BEST = "latest.safetensors", "best.safetensors"


@dataclass
class Course:
    """How far training has come.

    Attributes:
        best: The lowest loss on the texts that are kept for stopping.
        ended: Why it is over, once it is.
    """

    step: int = 0
    seconds: float = 0.0
    best: float = math.inf
    misses: int = 0
    ended: str | None = None

    def summary(self) -> str:
        """Say how it ended."""
        return (
            f"Training ended after {self.step:,} steps and {self.seconds:,.0f} s, as {self.ended}"
        )


@dataclass(frozen=True)
class Lesson:
    """What to train, and how.

    Attributes:
        lengths: Of each example, in tokens.
        loss: Of a batch of examples.
        check: Returns the loss on other texts. With it, the rate warms up and decays, and the best
            weights are kept. Without it the rate is constant and the last weights are kept.
    """

    network: torch.nn.Module
    optimiser: torch.optim.Optimizer
    lengths: Sequence[int]
    loss: Callable[[list[int]], torch.Tensor]
    batch: int
    epochs: float
    seconds: float = math.inf
    check: Callable[[], float] | None = None


def _batches(lengths: Sequence[int], size: int, epoch: int) -> list[list[int]]:
    """Return an epoch's batches: in a random order, but each of examples of like length."""
    rng = np.random.default_rng(epoch)
    order, span = rng.permutation(len(lengths)).tolist(), size * BATCHES_PER_SORT
    runs = (
        sorted(order[at : at + span], key=lengths.__getitem__) for at in range(0, len(order), span)
    )
    batches = [run[at : at + size] for run in runs for at in range(0, len(run), size)]
    return [batches[place] for place in rng.permutation(len(batches))]


def train(lesson: Lesson, folder: Path, progress: Progress, pause_at: float = math.inf) -> Course:
    """Train until the course has `ended`, or until a Unix time. `folder` keeps the state."""
    per_epoch = math.ceil(len(lesson.lengths) / lesson.batch)
    steps, between_checks = (
        max(1, round(per_epoch * lesson.epochs)),
        -(-per_epoch // CHECKS_PER_EPOCH),
    )
    rates = [group["lr"] for group in lesson.optimiser.param_groups]
    course, saved_at, batches = _resume(lesson, folder), time.monotonic(), None
    stage = "Training the encoder" + f", resumed at step {course.step:,}" * bool(course.step)
    while not course.ended:
        began = time.monotonic()
        if batches is None or course.step % per_epoch == 0:
            batches = _batches(lesson.lengths, lesson.batch, course.step // per_epoch)
        if lesson.check:
            done = max((course.step + 0.5) / steps, course.seconds / lesson.seconds)
            for group, rate in zip(lesson.optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        _step(lesson, batches[course.step % per_epoch], course.step)
        course.step += 1
        if course.step >= steps:
            course.ended = "all its epochs were done"
        elif course.seconds + time.monotonic() - began >= lesson.seconds:
            course.ended = "its time was up"
        if lesson.check and (course.ended or course.step % between_checks == 0):
            _check(lesson, lesson.check, course, folder)
        course.seconds += time.monotonic() - began
        progress(stage, course.step, steps)
        pausing = time.time() >= pause_at
        if pausing or course.ended or time.monotonic() - saved_at >= SAVE_SECONDS:
            _write(folder / _LATEST, _state(lesson), course)
            saved_at = time.monotonic()
        if pausing and not course.ended:
            return course
    if lesson.check:
        lesson.network.load_state_dict(safetensors.torch.load_file(folder / _BEST), strict=False)
    lesson.network.eval()
    return course


def _step(lesson: Lesson, batch: list[int], seed: int) -> None:
    torch.manual_seed(seed)  # So that a run which is resumed drops out the same units.
    lesson.network.train()
    lesson.optimiser.zero_grad()
    loss = lesson.loss(batch)
    if not math.isfinite(loss.item()):
        raise DissentError("Training broke down: its loss is not a number. Try another encoder.")
    loss.backward()  # type: ignore[no-untyped-call]
    if lesson.check:
        torch.nn.utils.clip_grad_norm_(lesson.network.parameters(), 1.0)
    lesson.optimiser.step()


def _check(lesson: Lesson, check: Callable[[], float], course: Course, folder: Path) -> None:
    lesson.network.eval()
    with torch.inference_mode():
        loss = check()
    course.misses += 1
    if loss < course.best:
        course.best, course.misses = loss, 0
        _write(folder / _BEST, _trained(lesson), course)
    if course.misses >= PATIENCE:
        course.ended = course.ended or "it stopped improving on other texts"


def _trained(lesson: Lesson) -> dict[str, torch.Tensor]:
    return {name: p for name, p in lesson.network.named_parameters() if p.requires_grad}


def _state(lesson: Lesson) -> dict[str, torch.Tensor]:
    moments = lesson.optimiser.state_dict()["state"]
    own = {f"{n} {key}": value for n, state in moments.items() for key, value in state.items()}
    return _trained(lesson) | own


def _write(path: Path, tensors: dict[str, torch.Tensor], course: Course) -> None:
    draft = path.with_suffix(".draft")
    try:
        plain = {name: tensor.detach().cpu() for name, tensor in tensors.items()}
        safetensors.torch.save_file(plain, draft, {"course": json.dumps(asdict(course))})
        draft.replace(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise DissentError(f"Cannot write {path}: {error}.") from None


def _resume(lesson: Lesson, folder: Path) -> Course:
    """Load the latest state, or begin afresh if there is none that can be read."""
    try:
        with safetensors.safe_open(folder / _LATEST, "pt") as file:
            course = Course(**json.loads(file.metadata()["course"]))
        tensors = safetensors.torch.load_file(folder / _LATEST)
    except (OSError, safetensors.SafetensorError):
        return Course()
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for name in [name for name in tensors if " " in name]:
        number, key = name.split()
        moments.setdefault(int(number), {})[key] = tensors.pop(name).clone()
    lesson.network.load_state_dict(tensors, strict=False)
    lesson.optimiser.load_state_dict(lesson.optimiser.state_dict() | {"state": moments})
    return course
