"""The images and recordings that a data set names by their paths."""

import zipfile
import zlib
from functools import cached_property
from pathlib import Path

from dissent.errors import UnreadableError
from dissent.limits import LARGEST_FILE, TOO_LARGE


class Attached:
    """Paths from a folder. A file that is not there may be in one of the folder's ZIP files."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    @cached_property
    def _packed(self) -> dict[str, tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
        found = {}
        for path in filter(zipfile.is_zipfile, sorted(self._folder.glob("*.zip"))):
            archive = zipfile.ZipFile(path)
            for entry in archive.infolist():
                found[entry.filename] = found[f"{path.stem}/{entry.filename}"] = archive, entry
        return found

    def _path(self, name: str) -> Path:
        return self._folder / name.replace("\\", "/")

    def _entry(self, name: str) -> tuple[zipfile.ZipFile, zipfile.ZipInfo] | None:
        return self._packed.get(Path(name.replace("\\", "/")).as_posix())

    def stamp(self, name: str) -> str | None:
        """Return a text that changes whenever a file does, or None if there is no such file."""
        try:
            if (path := self._path(name)).is_file():
                return f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}"
        except (OSError, ValueError):
            return None
        packed = self._entry(name)
        return packed and f"{packed[0].filename} {name} {packed[1].CRC} {packed[1].file_size}"

    def get(self, name: str) -> bytes:
        """Return a file that has a `stamp`."""
        try:
            packed = None if self._path(name).is_file() else self._entry(name)
            with packed[0].open(packed[1]) if packed else self._path(name).open("rb") as file:
                found = file.read(LARGEST_FILE + 1)
        except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError):
            raise UnreadableError("it cannot be opened") from None
        if len(found) > LARGEST_FILE:
            raise UnreadableError(TOO_LARGE)
        return found
