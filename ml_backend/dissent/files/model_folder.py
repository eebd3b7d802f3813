"""Model folders: `model.json` for the card, `weights.safetensors` for the numbers. No pickle.

Format 2 added how the encoder is run, profiles, models of rates, and an `encoder` folder for a
network that was trained too. Whatever format 1 lacks has a default that keeps its meaning.
"""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter

from dissent.core.predictor import Predictor
from dissent.core.rate_model import RateCard, RateModel
from dissent.core.recipe import Recipe
from dissent.core.scale import Classes
from dissent.core.trained import Card, LeftOut, TrainedModel
from dissent.core.vote_model import TextHead, VoteModel
from dissent.errors import DissentError
from dissent.files.output import replacing
from dissent.files.profile_model import pack, unpack

FORMAT = 2
CARD, WEIGHTS, ENCODER = "model.json", "weights.safetensors", "encoder"
_ARRAYS = ("base", "leanings", "effects", "activity", "lapses", "habits")
_HEAD_ARRAYS = tuple(field.name for field in fields(TextHead))

AnyModel = TrainedModel | RateModel
Parts = dict[str, Any]


def check_destination(folder: Path) -> None:
    """Refuse to replace anything but an earlier model, or an empty folder."""
    if not folder.exists():
        return
    ours = (CARD, WEIGHTS, ENCODER) if (folder / CARD).is_file() else (WEIGHTS,)
    if not folder.is_dir() or any(file.name not in ours for file in folder.iterdir()):
        raise DissentError(f"{folder} exists and is not just a model folder. Choose another path.")


def save_model(model: AnyModel, folder: Path, *, portable: bool = True) -> None:
    """Write the folder. It appears complete, or not at all.

    A network that was trained too is copied in, or if not `portable` only pointed to.
    """
    check_destination(folder)
    described, arrays = _of_votes(model) if isinstance(model, TrainedModel) else _of_rates(model)
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    described = {
        "format": FORMAT,
        **described,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    network = None if model.card.recipe == Recipe.FAST else model.card.encoding.name
    if network:
        _name_encoder(
            described, ENCODER if portable else os.path.relpath(network, folder.resolve())
        )
    with replacing(folder) as draft:
        draft.mkdir()
        if network and portable:
            shutil.copytree(network, draft / ENCODER)
        (draft / WEIGHTS).write_bytes(weights)
        (draft / CARD).write_text(json.dumps(described, indent=2), encoding="utf-8")


def _name_encoder(described: Parts, name: str) -> None:
    if "encoding" in described:
        described["encoding"]["name"] = name
    else:
        described["encoder"] = name


def _of_rates(model: RateModel) -> tuple[Parts, Parts]:
    arrays = {"calibration": model.calibration, "ridge": model.ridge}
    return {"predicts": "rates", **asdict(model.card)}, arrays


def _of_votes(model: TrainedModel) -> tuple[Parts, Parts]:
    twins = {"serving": model.predictor.model, "judged": model.judged}
    arrays: Parts = {"stack": model.predictor.stack}
    if model.left_out:
        arrays |= {f"left_out.{part}": values for part, values in vars(model.left_out).items()}
    if model.by_profile:
        arrays["by_profile"] = np.frombuffer(pack(model.by_profile), dtype=np.uint8)
    for name, twin in twins.items():
        arrays |= {f"{name}.{part}": getattr(twin, part) for part in _ARRAYS}
        if twin.head:
            arrays |= {f"{name}.head.{part}": getattr(twin.head, part) for part in _HEAD_ARRAYS}
    described = {
        **asdict(model.card),
        "classes": asdict(model.judged.classes),
        "annotators": {name: twin.annotators for name, twin in twins.items()},
    }
    return described, arrays


def load_model(folder: Path) -> AnyModel:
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
        arrays, of_rates = safetensors.numpy.load(weights), described.get("predicts") == "rates"
        if described["recipe"] != Recipe.FAST:
            network = folder / (described["encoding"]["name"] if of_rates else described["encoder"])
            if not (network / "config.json").is_file():
                raise ValueError(f"its encoder is not in {network.resolve()}")
            _name_encoder(described, str(network.resolve()))
        if of_rates:
            card = TypeAdapter(RateCard).validate_python(described)
            return RateModel(card, arrays["calibration"], arrays["ridge"])
        return _trained_model(described, arrays)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DissentError(f"The model in {folder} is damaged: {cause}. Train it again.") from None


def _trained_model(described: Parts, arrays: Parts) -> TrainedModel:
    card = TypeAdapter(Card).validate_python(described)
    serving, judged = (_vote_model(name, described, arrays) for name in ("serving", "judged"))
    left_out = None
    if "left_out.keys" in arrays:
        left_out = LeftOut(arrays["left_out.keys"], arrays["left_out.signals"])
    by_profile = unpack(arrays["by_profile"].tobytes()) if "by_profile" in arrays else None
    predictor = Predictor(serving, card.panel, arrays["stack"])
    return TrainedModel(card, predictor, judged, left_out, by_profile)


def _vote_model(name: str, described: Parts, arrays: Parts) -> VoteModel:
    head, effects = None, arrays[f"{name}.effects"]
    if described["format"] == 1:  # The earliest had no lapses.
        never = np.zeros(len(effects)), np.full(effects.shape, 1 / effects.shape[1])
        arrays = dict(zip((f"{name}.lapses", f"{name}.habits"), never, strict=True)) | arrays
    if described["signal"]:
        head = TextHead(**{part: arrays[f"{name}.head.{part}"] for part in _HEAD_ARRAYS})
    return VoteModel(
        classes=TypeAdapter(Classes).validate_python(described["classes"]),
        annotators=tuple(described["annotators"][name]),
        head=head,
        **{part: arrays[f"{name}.{part}"] for part in _ARRAYS},
    )
