"""The names under which Dissent appears in Label Studio."""

import re
from collections.abc import Iterable, Sequence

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
_OF_A_QUESTION = (f"{CONSENSUS_COLUMN}_", f"{FINAL_COLUMN}_")

BADGE_CONTROL = "dissent_disagreement"
"""The read-only control that shows the prediction. It is never a vote."""
REASON_CONTROL = "dissent_why"
"""The comment field of the ready configs."""
BACKEND_TITLE = "Dissent"
PROJECT_HEADER = "X-Dissent-Project"
"""Names a webhook's project. A payload would too, but making one slows every submit."""


def is_our_column(name: str) -> bool:
    """Say whether a key of a task's data is one that Dissent writes."""
    return name in COLUMNS or name.startswith(_OF_A_QUESTION)


def question_columns(column: str, controls: Sequence[str]) -> list[str]:
    """Return the name of a column for each question. The first has the plain one.

    >>> question_columns("dissent_final", ["stars", "is it safe?", "is-it-safe"])
    ['dissent_final', 'dissent_final_is_it_safe', 'dissent_final_is_it_safe_3']
    """
    found = [column]
    for place, control in enumerate(controls[1:], 2):
        name = "_".join([column, *re.findall(r"[^\W_]+", control)])
        found.append(f"{name}_{place}" if name in found else name)
    return found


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
