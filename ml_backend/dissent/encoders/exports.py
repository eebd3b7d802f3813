"""The home's cache of networks that were converted for ONNX Runtime."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from dissent.errors import DissentError

Quick = TypeVar("Quick")
Plain = TypeVar("Plain")


def exported(
    folder: Path, read: Callable[[Path], Quick], write: Callable[[Path], Plain | None]
) -> Quick | Plain:
    """Read a folder, written first if need be. `write` returns a network that it cannot convert."""
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            try:
                return read(folder)
            except Exception:  # Each library has its own errors. It is only a cache: make it anew.
                shutil.rmtree(folder)
        draft = folder.with_suffix(".draft")
        try:
            draft.mkdir(exist_ok=True)
            if (plain := write(draft)) is not None:
                draft.rmdir()
                return plain
            draft.rename(folder)
        except OSError as error:
            raise DissentError(f"Cannot write {draft}: {error.strerror}.") from None
    return read(folder)
