"""Levels of measurement. The command line imports this, so it needs no NumPy."""

from enum import StrEnum


class Level(StrEnum):
    """A scale's level of measurement."""

    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    INTERVAL = "interval"
    RATIO = "ratio"
