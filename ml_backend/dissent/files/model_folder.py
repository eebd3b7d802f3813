"""Model folders: `model.json` for the card, `weights.safetensors` for the numbers. No pickle."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter

from dissent.core.arrays import Floats
from dissent.core.predictor import Predictor
from dissent.core.scale import Classes
from dissent.core.trained import Card, LeftOut, TrainedModel
from dissent.core.vote_model import TextHead, VoteModel
from dissent.errors import DissentError
from dissent.files.output import replacing

FORMAT = 1
CARD, WEIGHTS = "model.json", "weights.safetensors"
_ARRAYS = ("base", "leanings", "effects", "activity", "lapses", "habits")
_HEAD_ARRAYS = tuple(field.name for field in fields(TextHead))


def check_destination(folder: Path) -> None:
    """Refuse to replace anything but an earlier model, or an empty folder."""
    if not folder.exists():
        return
    if not folder.is_dir() or any(file.name not in (CARD, WEIGHTS) for file in folder.iterdir()):
        raise DissentError(f"{folder} exists and is not just a model folder. Choose another path.")


def save_model(model: TrainedModel, folder: Path) -> None:
    """Write the folder. It appears complete, or not at all."""
    check_destination(folder)
    twins = {"serving": model.predictor.model, "judged": model.judged}
    arrays: dict[str, Any] = {"stack": model.predictor.stack}
    if model.left_out:
        arrays |= {f"left_out.{part}": values for part, values in vars(model.left_out).items()}
    for name, twin in twins.items():
        arrays |= {f"{name}.{part}": getattr(twin, part) for part in _ARRAYS}
        if twin.head:
            arrays |= {f"{name}.head.{part}": getattr(twin.head, part) for part in _HEAD_ARRAYS}
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    described = {
        "format": FORMAT,
        **asdict(model.card),
        "classes": asdict(model.judged.classes),
        "annotators": {name: twin.annotators for name, twin in twins.items()},
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / WEIGHTS).write_bytes(weights)
        (draft / CARD).write_text(json.dumps(described, indent=2), encoding="utf-8")


def load_model(folder: Path) -> TrainedModel:
    """Read a folder that `save_model` wrote."""
    if not (folder / CARD).is_file():
        raise DissentError(f"{folder} is not a model folder: it has no {CARD}.")
    try:
        described = json.loads((folder / CARD).read_bytes())
        if described["format"] > FORMAT:
            raise DissentError(f"{folder} was written by a newer Dissent. Upgrade Dissent.")
        weights = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != described["weights_sha256"]:
            raise ValueError(f"{WEIGHTS} does not match its checksum")
        arrays = safetensors.numpy.load(weights)
        card = TypeAdapter(Card).validate_python(described)
        serving, judged = (_vote_model(name, described, arrays) for name in ("serving", "judged"))
        left_out = None
        if "left_out.keys" in arrays:
            left_out = LeftOut(arrays["left_out.keys"], arrays["left_out.signals"])
        predictor = Predictor(serving, card.panel, arrays["stack"])
        return TrainedModel(card, predictor, judged, left_out)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DissentError(f"The model in {folder} is damaged: {cause}. Train it again.") from None


def _vote_model(name: str, described: dict[str, Any], arrays: dict[str, Floats]) -> VoteModel:
    head = None
    if described["signal"]:
        head = TextHead(**{part: arrays[f"{name}.head.{part}"] for part in _HEAD_ARRAYS})
    return VoteModel(
        classes=TypeAdapter(Classes).validate_python(described["classes"]),
        annotators=tuple(described["annotators"][name]),
        head=head,
        **{part: arrays[f"{name}.{part}"] for part in _ARRAYS},
    )
