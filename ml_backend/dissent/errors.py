"""Errors whose message is meant for the user: what is wrong, where, and what to do next."""

from collections.abc import Mapping


class Option(str):
    """An option's name within a message. A command shows it as a flag, and a page as a field."""


Message = tuple[str, ...]
"""Pieces of text, any of which may be an `Option`."""


def worded(message: Message, names: Mapping[str, str] | None = None) -> str:
    """Join a message, calling options by the given names or else by their flags.

    >>> raise_it = ("Raise ", Option("max_votes"), ".")
    >>> worded(raise_it), worded(raise_it, {"max_votes": "the limit"})
    ('Raise --max-votes.', 'Raise the limit.')
    """
    return "".join(
        (names or {}).get(part, f"--{part.replace('_', '-')}") if isinstance(part, Option) else part
        for part in message
    )


class DissentError(Exception):
    """Base of every expected failure. Its `args` are a `Message`. Commands exit with status 2."""

    def __str__(self) -> str:
        return worded(tuple(p if isinstance(p, str) else str(p) for p in self.args))


class UnknownError(DissentError):
    """The store has no such project or task."""


class ConflictError(DissentError):
    """Someone else has changed what was about to be changed."""


class DamagedError(DissentError):
    """A stored record cannot be read."""


class BusyError(DissentError):
    """Another process holds a lock."""


class TooFewVotesError(DissentError):
    """There is not enough to learn from yet."""


class UnreadableError(DissentError):
    """A file of a task cannot be fetched or decoded. The message is the cause, in lower case."""


class StudioError(DissentError):
    """A call to Label Studio failed, perhaps with an HTTP `status` and its `reasons` by field."""

    def __init__(
        self, *message: str, status: int | None = None, reasons: dict[str, str] | None = None
    ) -> None:
        super().__init__(*message)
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
