"""Naming encoders, and choosing how to run one. Importing this loads no model library."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import replace
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from dissent.domain import Ints
from dissent.domain.encoding import LAYERS, MAX_TOKENS, Encoding, Medium, Precision
from dissent.errors import DissentError

TUNING, TUNED_ON = "tuning.json", "tuned_on.npy"
"""The files that mark a folder as an encoder that Dissent fine-tuned."""
TUNING_FORMAT = 1
_READ_LAYERS = {"e5-small-v2": (4, 8, 12)}
"""By the end of an encoder's name, where a better choice than `LAYERS` has been measured."""
_ENGLISH_ONLY = re.compile(
    r"((distil)?(ro)?berta?|albert|deberta(-v\d)?|electra|modernbert)-(small|base|large)"
    r"(-(un)?cased|-v\d|-discriminator)?|(all|multi-qa)-(minilm|mpnet)-.*|e5-\w+-v2"
    r"|flan-t5-\w+"
)


def encoder_name(given: str) -> str:
    """Return a name that means the same encoder from any working directory."""
    folder = Path(given).expanduser()
    return str(folder.resolve()) if folder.is_dir() else given


def where_is(given: str, setting: str) -> Path | None:
    """Return the folder that holds an encoder, if it is on this machine. Nothing is downloaded."""
    from huggingface_hub import try_to_load_from_cache

    if (folder := Path(given).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise DissentError(f"{setting}: {folder} holds no config.json.")
        return folder
    try:
        found = try_to_load_from_cache(given, "config.json")
    except ValueError:
        raise DissentError(f"{setting}: {given!r} is no folder, and no hub name.") from None
    return Path(found).parent if isinstance(found, str) else None


def tuning_of(name: str) -> dict[str, Any]:
    """Return the `id`, `base` and `layers` of a fine-tuned encoder, or nothing for any other."""
    path = Path(name) / TUNING
    if not (path.is_absolute() and path.is_file()):
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > TUNING_FORMAT:
            raise DissentError(f"{name} was written by a newer Dissent. Upgrade Dissent.")
        return {key: stored[key] for key in ("id", "base", "layers")}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DissentError(f"The encoder in {name} is damaged: {error!r}.") from None


def tuned_on(name: str) -> Ints:
    """Return the keys of the texts that an encoder was fine-tuned on."""
    if not tuning_of(name):
        return np.zeros(0, dtype=np.int64)
    try:
        keys: Ints = np.load(Path(name) / TUNED_ON, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise DissentError(f"The encoder in {name} is damaged: {error}.") from None
    return keys


def is_english_only(name: str) -> bool:
    """Say whether an encoder is one of the well-known ones that were trained on English alone."""
    base = tuning_of(name).get("base", name)
    return bool(_ENGLISH_ONLY.fullmatch(Path(base).name.lower()))


def _may_have_gpu() -> bool:
    """Guess without importing torch, which takes seconds."""
    return shutil.which("nvidia-smi") is not None and "+cpu" not in metadata.version("torch")


def usual_encoding(given: str, precision: Precision | None = None) -> Encoding:
    """Return how new models run an encoder: in int8, unless there is a GPU."""
    name = encoder_name(given)
    if precision is None and _may_have_gpu():
        import torch

        precision = "float32" if torch.cuda.is_available() else None
    *inner, last = _READ_LAYERS.get(Path(name).name, [tuning_of(name).get("layers", LAYERS)])
    return Encoding(name, last, precision or "int8", whole_text=True, inner=tuple(inner))


def with_encoders(
    encoding: Encoding, media: tuple[Medium, ...], image: str, audio: str
) -> Encoding:
    """Return an encoding for fields of some media. Audio is read only if its extra is installed."""
    hears = Medium.AUDIO in media and find_spec("av") is not None
    return replace(
        encoding,
        media=media,
        image_encoder=encoder_name(image) if Medium.IMAGE in media else None,
        audio_encoder=encoder_name(audio) if hears else None,
    )


def encoder_of(encoding: Encoding, medium: Medium) -> str:
    """Return the name of the pretrained network that reads a medium."""
    if medium is Medium.ANSWER and encoding.asking:
        return encoding.asking.model
    name = {Medium.IMAGE: encoding.image_encoder, Medium.AUDIO: encoding.audio_encoder}.get(medium)
    return str(name or tuning_of(encoding.name).get("base", encoding.name))


def fingerprint(encoding: Encoding, medium: Medium = Medium.TEXT) -> bytes:
    """Return bytes that change whenever something of a medium would be embedded differently."""
    if medium is Medium.ANSWER and (asking := encoding.asking):
        return asked_fingerprint(asking.model, repr((asking.question, asking.labels)))
    if medium in (Medium.IMAGE, Medium.AUDIO):
        name, tuning, how = encoder_of(encoding, medium), {}, f"{medium}, {encoding.precision}"
    else:
        name, tuning = encoding.name, tuning_of(encoding.name)
        how = f"{encoding.layers} layers, {MAX_TOKENS} tokens, mean, {encoding.precision}"
        how += ", whole text" * encoding.whole_text + ", by address" * (medium is Medium.TEXT_FILE)
        how += f", and {encoding.inner}" * bool(encoding.inner)
    return _digest(name, tuning, how)


def asked_fingerprint(model: str, wording: str = "") -> bytes:
    """Return the like for a zero-shot model, or for its answers to one question."""
    return _digest(model, {}, f"zero-shot, int8: {wording}")


def _digest(name: str, tuning: dict[str, Any], how: str) -> bytes:
    parts = [tuning.get("id", name), how]
    if Path(name).is_absolute() and not tuning:
        weights = sorted(Path(name).glob("*.safetensors"))
        parts += [
            f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in weights
        ]
    return hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=16).digest()


def cores() -> int:
    """Return how many threads may run a network at once."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
