"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage, the amount done and the total. A total of 0 means unknown."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
