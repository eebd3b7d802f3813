"""The names under which Dissent appears in Label Studio."""

import re
from collections.abc import Iterable

DISAGREEMENT_COLUMN = "dissent_disagreement"
FLAG_COLUMN = "dissent_flag"
REASON_COLUMN = "dissent_reason"
VOTES_COLUMN = "dissent_recommended_votes"
FOR_COLUMN = "dissent_for"
CONSENSUS_COLUMN = "dissent_consensus"
CONFIDENCE_COLUMN = "dissent_confidence"
FINAL_COLUMN = "dissent_final"
COLUMNS = (
    DISAGREEMENT_COLUMN,
    FLAG_COLUMN,
    REASON_COLUMN,
    VOTES_COLUMN,
    FOR_COLUMN,
    CONSENSUS_COLUMN,
    CONFIDENCE_COLUMN,
    FINAL_COLUMN,
)
BADGE_CONTROL = "dissent_disagreement"
"""The read-only control that shows the prediction. It is never a vote."""
REASON_CONTROL = "dissent_why"
"""The text area in which an annotator may say why."""
BACKEND_TITLE = "Dissent"
PROJECT_HEADER = "X-Dissent-Project"
"""Names a webhook's project. A payload would too, but making one slows every submit."""


def version_name(version: int | None) -> str:
    """Return the `model_version` of predictions by a model. Version 0 plans without one."""
    return f"dissent-v{version or 0}"


def addressees(user_ids: Iterable[int]) -> str:
    """Return what `FOR_COLUMN` holds on a task that is meant for some users."""
    return ", ".join(f"user {user}" for user in sorted(user_ids))


def addressed_to(user_id: int) -> str:
    """Return the pattern that finds a user among `addressees`.

    >>> [bool(re.search(addressed_to(user), addressees([3, 12]))) for user in (1, 2, 3, 12)]
    [False, False, True, True]
    """
    return f"user {user_id}(,|$)"


def personal_tab(email: str) -> str:
    """Return the title of the tab that holds the tasks which are meant for someone."""
    return f"For you: {email}"


def is_ours(model_version: object) -> bool:
    """Say whether a `model_version` is one that Dissent gives.

    >>> is_ours("dissent-v12"), is_ours("dissent-baseline"), is_ours(None)
    (True, False, False)
    """
    return isinstance(model_version, str) and bool(re.fullmatch(r"dissent-v\d+", model_version))
