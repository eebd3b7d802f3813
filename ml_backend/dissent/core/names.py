"""The names under which Dissent appears in Label Studio."""

import re

DISAGREEMENT_COLUMN = "dissent_disagreement"
FLAG_COLUMN = "dissent_flag"
COLUMNS = (DISAGREEMENT_COLUMN, FLAG_COLUMN)
BACKEND_TITLE = "Dissent"


def version_name(version: int | None) -> str:
    """Return the `model_version` of predictions by a model. Version 0 plans without one."""
    return f"dissent-v{version or 0}"


def is_ours(model_version: object) -> bool:
    """Say whether a `model_version` is one that Dissent gives.

    >>> is_ours("dissent-v12"), is_ours("dissent-baseline"), is_ours(None)
    (True, False, False)
    """
    return isinstance(model_version, str) and bool(re.fullmatch(r"dissent-v\d+", model_version))
