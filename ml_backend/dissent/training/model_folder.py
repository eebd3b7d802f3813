"""Model folders: `model.json` for the card, `weights.safetensors` for the numbers. No pickle.

Format 2 added how the encoder is run, profiles, models of rates, and an `encoder` folder for a
network that was trained too. Format 3 added other media than text, a model for each label of a
multi-select, first guesses, the trust in pre-labels, and the habits of people whose answers have a
structure. Whatever an earlier format lacks has a default that keeps its meaning.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter

from dissent.choices import Recipe
from dissent.domain import Classes
from dissent.errors import DissentError
from dissent.files.output import replacing
from dissent.structured.merging import Habits
from dissent.vote_model.by_label import TICKED
from dissent.vote_model.groups import ProfileModel
from dissent.vote_model.guess import Guess
from dissent.vote_model.model import TextHead, VoteModel
from dissent.vote_model.predictor import Predictor
from dissent.vote_model.prelabels import Trust
from dissent.vote_model.trained import Card, LeftOut, TrainedModel

FORMAT = 3
CARD, WEIGHTS, ENCODER = "model.json", "weights.safetensors", "encoder"
_ARRAYS = {name: name for name in ("base", "effects", "activity", "habits")}
_ARRAYS |= {"task_effects": "leanings", "guess_rates": "lapses"}
"""The name in the file of each array of a `VoteModel`."""
_GROUP_ARRAYS = ("effects", "tilt_weights", "tilt_offset")
_HEAD_ARRAYS = tuple(field.name for field in fields(TextHead))

Model = TypeVar("Model")
_reader = cache(TypeAdapter)  # Every sync reads a model, and making one of these is slow.
Parts = dict[str, Any]


def check_destination(folder: Path) -> None:
    """Refuse to replace anything but an earlier model, or an empty folder."""
    if not folder.exists():
        return
    ours = (CARD, WEIGHTS, ENCODER) if (folder / CARD).is_file() else (WEIGHTS,)
    if not folder.is_dir() or any(file.name not in ours for file in folder.iterdir()):
        raise DissentError(f"{folder} exists and is not just a model folder. Choose another path.")


def write_folder(folder: Path, described: Parts, arrays: Parts, *, portable: bool = True) -> None:
    """Write the folder. It appears complete, or not at all.

    A network that was trained too is copied in, or if not `portable` only pointed to.
    """
    check_destination(folder)
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    described = {
        "format": FORMAT,
        **described,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    holder, key = _encoder_in(described)
    if network := holder[key] if described["recipe"] != Recipe.FAST else None:
        holder[key] = ENCODER if portable else os.path.relpath(network, folder.resolve())
    with replacing(folder) as draft:
        draft.mkdir()
        if network and portable:
            shutil.copytree(network, draft / ENCODER)
        (draft / WEIGHTS).write_bytes(weights)
        (draft / CARD).write_text(json.dumps(described, indent=2), encoding="utf-8")


def _encoder_in(described: Parts) -> tuple[Parts, str]:
    return (described["encoding"], "name") if "encoding" in described else (described, "encoder")


def save_trained(model: TrainedModel, folder: Path, *, portable: bool = True) -> None:
    """Write a model of votes."""
    twins = {"serving": model.predictor.model, "judged": model.judged}
    twins |= {f"label {place}": each for place, each in enumerate(model.by_label.values())}
    arrays: Parts = {"stack": model.predictor.stack}
    if model.guess and model.guess.predictor:
        twins["guess"], arrays["guess.stack"] = (
            model.guess.predictor.model,
            model.guess.predictor.stack,
        )
        arrays["guess.mix"] = np.append(
            [model.guess.weight, model.guess.offset], model.guess.projection
        )
    if model.left_out:
        arrays |= {f"left_out.{part}": values for part, values in vars(model.left_out).items()}
    if model.by_profile:
        arrays["by_profile"] = np.frombuffer(pack(model.by_profile), dtype=np.uint8)
    for name, twin in twins.items():
        arrays |= {f"{name}.{kept}": getattr(twin, part) for part, kept in _ARRAYS.items()}
        if twin.head:
            arrays |= {f"{name}.head.{part}": getattr(twin.head, part) for part in _HEAD_ARRAYS}
    described = {
        **asdict(model.card),
        "classes": asdict(model.judged.classes),
        "annotators": {name: twins[name].annotators for name in ("serving", "judged")},
        "by_label": list(model.by_label),
        "trust": model.trust and asdict(model.trust),
        "habits": model.habits and asdict(model.habits),
    }
    write_folder(folder, described, arrays, portable=portable)


def read_folder(folder: Path, build: Callable[[Parts, Parts], Model]) -> Model:
    """Build a model from what `write_folder` was given."""
    if not (folder / CARD).is_file():
        raise DissentError(f"{folder} is not a model folder: it has no {CARD}.")
    try:
        described = json.loads((folder / CARD).read_bytes())
        if described["format"] > FORMAT:
            raise DissentError(f"{folder} was written by a newer Dissent. Upgrade Dissent.")
        weights = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != described["weights_sha256"]:
            raise ValueError(f"{WEIGHTS} does not match its checksum")
        if described["recipe"] != Recipe.FAST:
            holder, key = _encoder_in(described)
            holder[key] = str(network := (folder / holder[key]).resolve())
            if not (network / "config.json").is_file():
                raise ValueError(f"its encoder is not in {network}")
        return build(described, safetensors.numpy.load(weights))
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DissentError(f"The model in {folder} is damaged: {cause}. Train it again.") from None


def load_trained(folder: Path) -> TrainedModel:
    """Read a model of votes."""
    return read_folder(folder, trained_model)


def trained_model(described: Parts, arrays: Parts) -> TrainedModel:
    """Build a model of votes."""
    card = _reader(Card).validate_python(described)
    classes, people = (
        _reader(Classes).validate_python(described["classes"]),
        described["annotators"],
    )
    read = partial(_vote_model, described, arrays)
    serving, judged = (read(name, classes, people[name]) for name in ("serving", "judged"))
    labels = enumerate(described.get("by_label", ()))
    by_label = {label: read(f"label {i}", TICKED, people["serving"]) for i, label in labels}
    left_out = None
    if "left_out.keys" in arrays:
        left_out = LeftOut(arrays["left_out.keys"], arrays["left_out.signals"])
    by_profile = unpack(arrays["by_profile"].tobytes()) if "by_profile" in arrays else None
    predictor = Predictor(serving, card.panel, arrays["stack"])
    trust = _reader(Trust | None).validate_python(described.get("trust"))
    guess = None
    if "guess.mix" in arrays:
        unproven = Predictor(
            read("guess", classes, people["serving"]), card.panel, arrays["guess.stack"]
        )
        mix = arrays["guess.mix"]
        guess = Guess(unproven, float(mix[0]), mix[2:], float(mix[1]))
    more = by_label, trust, guess, _reader(Habits | None).validate_python(described.get("habits"))
    return TrainedModel(card, predictor, judged, left_out, by_profile, *more)


def _vote_model(
    described: Parts, arrays: Parts, name: str, classes: Classes, people: list[str]
) -> VoteModel:
    head, effects = None, arrays[f"{name}.effects"]
    if described["format"] == 1:  # The earliest had no guessing.
        never = np.zeros(len(effects)), np.full(effects.shape, 1 / effects.shape[1])
        arrays = dict(zip((f"{name}.lapses", f"{name}.habits"), never, strict=True)) | arrays
    if described["signal"] or name == "guess":
        head = TextHead(**{part: arrays[f"{name}.head.{part}"] for part in _HEAD_ARRAYS})
    return VoteModel(
        classes=classes,
        annotators=tuple(people),
        head=head,
        **{part: arrays[f"{name}.{kept}"] for part, kept in _ARRAYS.items()},
    )


def pack(model: ProfileModel) -> bytes:
    """Return what profiles add as bytes: safetensors, with its groups as one more array."""
    arrays = {name: np.ascontiguousarray(getattr(model, name)) for name in _GROUP_ARRAYS}
    arrays["groups"] = np.frombuffer(json.dumps(model.groups).encode(), dtype=np.uint8)
    return safetensors.numpy.save(arrays)


def unpack(packed: bytes) -> ProfileModel:
    """Read what `pack` wrote."""
    arrays = safetensors.numpy.load(packed)
    groups = tuple((name, value) for name, value in json.loads(arrays["groups"].tobytes()))
    return ProfileModel(groups, *(arrays[name] for name in _GROUP_ARRAYS))
