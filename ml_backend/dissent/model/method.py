"""What fixes an embedding besides its text. Importing this does not load torch."""

import hashlib
from pathlib import Path

LAYERS = 6
MAX_TOKENS = 512


def encoder_name(given: str) -> str:
    """Return a name that means the same encoder from any working directory."""
    folder = Path(given).expanduser()
    return str(folder.resolve()) if folder.is_dir() else given


def fingerprint(encoder: str) -> bytes:
    """Return bytes that change whenever the encoder would embed a text differently."""
    parts = [encoder, f"{LAYERS} layers, {MAX_TOKENS} tokens, mean, float32"]
    if Path(encoder).is_absolute():
        weights = sorted(Path(encoder).glob("*.safetensors"))
        parts += [
            f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in weights
        ]
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=16).digest()
