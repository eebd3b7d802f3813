"""Errors whose message is meant for the user: what is wrong, where, and what to do next."""


class DissentError(Exception):
    """Base of every expected failure. Commands print the message and exit with status 2."""


class UnknownError(DissentError):
    """The store has no such project or task."""


class BusyError(DissentError):
    """Another process holds a lock."""


class TooFewVotesError(DissentError):
    """There is not enough to learn from yet."""


class StudioError(DissentError):
    """A call to Label Studio failed, perhaps with an HTTP `status` and its `reasons` by field."""

    def __init__(
        self, message: str, status: int | None = None, reasons: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.reasons = status, reasons or {}


class UnreachableError(StudioError):
    """Label Studio does not answer."""


class NotFoundError(StudioError):
    """Label Studio has no such object."""


def explained(error: Exception) -> str:
    """Return what to tell the user of any failure."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return str(error) if isinstance(error, DissentError) else f"Unexpected error: {error!r}"
