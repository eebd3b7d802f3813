"""Watching that Label Studio answers. A job that waits on it can say nothing for minutes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dissent.errors import DissentError
from dissent.settings import Settings
from dissent.studio import health

PAUSE_SECONDS = 5


class Lookout:
    """`silence` says so once Label Studio has failed to answer twice in a row."""

    def __init__(self) -> None:
        self.silence: str | None = None
        self._stop = threading.Event()

    def _watch(self, settings: Settings) -> None:
        last = None
        with suppress(DissentError):  # The service has said that no address is set.
            while not self._stop.wait(PAUSE_SECONDS):
                found = health.silence(settings.studio_login()[0])
                self.silence, last = last and found and settings.redact(found), found

    @contextmanager
    def watching(self, settings: Settings) -> Iterator[None]:
        """Watch until the block ends."""
        threading.Thread(target=self._watch, args=(settings,), daemon=True).start()
        try:
            yield
        finally:
            self._stop.set()
