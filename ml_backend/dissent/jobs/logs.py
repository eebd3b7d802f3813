"""Logs on standard error: lines for people, or JSON for machines. Neither holds a secret."""

import json
import logging
from datetime import UTC, datetime

from dissent.settings import Settings

_FIELDS = ("project", "job", "seconds")
"""What a record may carry in `extra`."""


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._settings = settings

    def format(self, record: logging.LogRecord) -> str:
        redact = self._settings.redact
        if self._settings.log_format == "text":
            return redact(super().format(record))
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": redact(record.getMessage()),
            **{name: getattr(record, name) for name in _FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            entry["trace"] = redact(self.formatException(record.exc_info))
        return json.dumps(entry)


def start_logging(settings: Settings) -> None:
    """Log Dissent's notices and libraries' warnings. JSON has the end of every job too."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    logging.basicConfig(handlers=[handler], force=True)
    logging.raiseExceptions = False  # A log on a full disk must not stop the work.
    logging.captureWarnings(True)
    logging.getLogger("dissent").setLevel("DEBUG" if settings.log_format == "json" else "INFO")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
