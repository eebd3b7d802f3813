"""The training loop: it keeps to a time budget, stops early, and resumes where it was cut off."""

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
class TrainState:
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
class TrainSpec:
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


def train(
    spec: TrainSpec, folder: Path, progress: Progress, pause_at: float = math.inf
) -> TrainState:
    """Train until the state has `ended`, or until a Unix time. `folder` keeps that."""
    per_epoch = math.ceil(len(spec.lengths) / spec.batch)
    steps, between_checks = (
        max(1, round(per_epoch * spec.epochs)),
        -(-per_epoch // CHECKS_PER_EPOCH),
    )
    rates = [group["lr"] for group in spec.optimiser.param_groups]
    state, saved_at, batches = _resume(spec, folder), time.monotonic(), None
    stage = "Training the encoder" + f", resumed at step {state.step:,}" * bool(state.step)
    while not state.ended:
        began = time.monotonic()
        if batches is None or state.step % per_epoch == 0:
            batches = _batches(spec.lengths, spec.batch, state.step // per_epoch)
        if spec.check:
            done = max((state.step + 0.5) / steps, state.seconds / spec.seconds)
            for group, rate in zip(spec.optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        _step(spec, batches[state.step % per_epoch], state.step)
        state.step += 1
        if state.step >= steps:
            state.ended = "all its epochs were done"
        elif state.seconds + time.monotonic() - began >= spec.seconds:
            state.ended = "its time was up"
        if spec.check and (state.ended or state.step % between_checks == 0):
            _check(spec, spec.check, state, folder)
        state.seconds += time.monotonic() - began
        progress(stage, state.step, steps)
        pausing = time.time() >= pause_at
        if pausing or state.ended or time.monotonic() - saved_at >= SAVE_SECONDS:
            _write(folder / _LATEST, _state(spec), state)
            saved_at = time.monotonic()
        if pausing and not state.ended:
            return state
    if spec.check:
        spec.network.load_state_dict(safetensors.torch.load_file(folder / _BEST), strict=False)
    spec.network.eval()
    return state


def _step(spec: TrainSpec, batch: list[int], seed: int) -> None:
    torch.manual_seed(seed)  # So that a run which is resumed drops out the same units.
    spec.network.train()
    spec.optimiser.zero_grad()
    loss = spec.loss(batch)
    if not math.isfinite(loss.item()):
        raise DissentError("Training broke down: its loss is not a number. Try another encoder.")
    loss.backward()  # type: ignore[no-untyped-call]
    if spec.check:
        torch.nn.utils.clip_grad_norm_(spec.network.parameters(), 1.0)
    spec.optimiser.step()


def _check(spec: TrainSpec, check: Callable[[], float], state: TrainState, folder: Path) -> None:
    spec.network.eval()
    with torch.inference_mode():
        loss = check()
    state.misses += 1
    if loss < state.best:
        state.best, state.misses = loss, 0
        _write(folder / _BEST, _trained(spec), state)
    if state.misses >= PATIENCE:
        state.ended = state.ended or "it stopped improving on other texts"


def _trained(spec: TrainSpec) -> dict[str, torch.Tensor]:
    return {name: p for name, p in spec.network.named_parameters() if p.requires_grad}


def _state(spec: TrainSpec) -> dict[str, torch.Tensor]:
    moments = spec.optimiser.state_dict()["state"]
    own = {f"{n} {key}": value for n, state in moments.items() for key, value in state.items()}
    return _trained(spec) | own


def _write(path: Path, tensors: dict[str, torch.Tensor], state: TrainState) -> None:
    draft = path.with_suffix(".draft")
    try:
        plain = {name: tensor.detach().cpu() for name, tensor in tensors.items()}
        safetensors.torch.save_file(plain, draft, {"course": json.dumps(asdict(state))})
        draft.replace(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise DissentError(f"Cannot write {path}: {error}.") from None


def _resume(spec: TrainSpec, folder: Path) -> TrainState:
    """Load the latest state, or begin afresh if there is none that can be read."""
    try:
        with safetensors.safe_open(folder / _LATEST, "pt") as file:
            state = TrainState(**json.loads(file.metadata()["course"]))
        tensors = safetensors.torch.load_file(folder / _LATEST)
    except (OSError, safetensors.SafetensorError):
        return TrainState()
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for name in [name for name in tensors if " " in name]:
        number, key = name.split()
        moments.setdefault(int(number), {})[key] = tensors.pop(name).clone()
    spec.network.load_state_dict(tensors, strict=False)
    spec.optimiser.load_state_dict(spec.optimiser.state_dict() | {"state": moments})
    return state
