"""From an address in a task to the bytes of its file."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.request import urlopen

from dissent.errors import UnreadableError
from dissent.files.attached import Attached
from dissent.settings import Settings

if TYPE_CHECKING:
    from dissent.studio.fetching import Fetcher

Origin = int | Path
"""A project's id, or the folder of a data set."""

MOST_FILES = 8
"""Of a field that lists several, so many are read."""


def addresses(value: str) -> list[str]:
    """Return those in a field."""
    return [line.strip() for line in value.split("\n") if line.strip()][:MOST_FILES]


class Files:
    """The files of one origin. Those of a project are never on this machine's disk."""

    def __init__(self, settings: Settings, origin: Origin) -> None:
        self._settings, self._project_id = settings, origin if isinstance(origin, int) else None
        self._attached = Attached(origin) if isinstance(origin, Path) else None

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from dissent.studio.fetching import Fetcher

        return Fetcher(self._settings, self._project_id)

    def identity(self, address: str) -> str:
        """Return what tells a file from all others. Nothing is fetched."""
        if stamp := self._attached and self._attached.stamp(address):
            return stamp
        return f"{self._settings.label_studio_url if address.startswith('/') else ''} {address}"

    def get(self, address: str) -> bytes:
        """Return a file, or raise `UnreadableError`."""
        if address.startswith("data:"):
            try:
                return bytes(urlopen(address).read())
            except (ValueError, OSError):
                raise UnreadableError("its address is not valid") from None
        if self._attached and self._attached.stamp(address):
            return self._attached.get(address)
        in_studio = address.startswith("/") and self._settings.label_studio_url
        if self._attached and "://" not in address and not in_studio:
            raise UnreadableError("it is not in the data set's folder")
        return self._fetcher.get(address)
