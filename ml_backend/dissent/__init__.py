"""Dissent: predict which tasks annotators will disagree on, and spend votes there.

The names in `__all__` are the whole public API. They are loaded on first use, so that commands
start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dissent.errors import DissentError

if TYPE_CHECKING:
    from dissent.api import Model, Project, agreement, predict, train
    from dissent.reports.agreement_report import Agreement

__all__ = ["Agreement", "DissentError", "Model", "Project", "agreement", "predict", "train"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'dissent' has no attribute {name!r}")
    return getattr(import_module("dissent.api"), name)


def __dir__() -> list[str]:
    return __all__
