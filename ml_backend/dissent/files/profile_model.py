"""A profile model as bytes: safetensors, with its groups as one more array. No pickle."""

import json

import numpy as np
import safetensors.numpy

from dissent.core.profile_model import ProfileModel

_ARRAYS = ("effects", "tilt_weights", "tilt_offset")


def pack(model: ProfileModel) -> bytes:
    """Return the model's bytes."""
    arrays = {name: np.ascontiguousarray(getattr(model, name)) for name in _ARRAYS}
    arrays["groups"] = np.frombuffer(json.dumps(model.groups).encode(), dtype=np.uint8)
    return safetensors.numpy.save(arrays)


def unpack(packed: bytes) -> ProfileModel:
    """Read what `pack` wrote."""
    arrays = safetensors.numpy.load(packed)
    groups = tuple((name, value) for name, value in json.loads(arrays["groups"].tobytes()))
    return ProfileModel(groups, *(arrays[name] for name in _ARRAYS))
