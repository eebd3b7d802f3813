"""Whose answer an annotation holds, and whether it is a reviewer's.

Label Studio has no roles. Anyone can save over a colleague's annotation, and every imported one is
marked as ground truth unless the import says otherwise.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

EDITED_AFTER, IMPORTED_WITHIN = 0.5, 600


def _apart(later: object, earlier: object) -> float:
    try:
        gap = datetime.fromisoformat(str(later)) - datetime.fromisoformat(str(earlier))
    except (TypeError, ValueError):
        return 0.0
    return gap.total_seconds()


def _is_edited(annotation: Mapping[str, Any]) -> bool:
    return _apart(annotation.get("updated_at"), annotation.get("created_at")) > EDITED_AFTER


def user_id(user: Any) -> Any:
    """Return the id of a user, whom an export may spell out."""
    return user.get("id") if isinstance(user, dict) else user


def overwriter(annotation: Mapping[str, Any]) -> Any:
    """Return the id of whoever saved over the author's annotation, if anyone did.

    One that a program made in someone's name has another `updated_by` too, but was never edited.
    """
    editor, author = (user_id(annotation.get(key)) for key in ("updated_by", "completed_by"))
    return editor if editor != author and _is_edited(annotation) else None


def author_of(annotation: Mapping[str, Any]) -> Any:
    """Return the id of whoever gave the answers that an annotation holds now."""
    return overwriter(annotation) or annotation.get("completed_by")


def is_imported(annotation: Mapping[str, Any], task_created_at: object) -> bool:
    """Say whether an annotation came with its task. An edit hides that, except for its age."""
    early = _apart(annotation.get("created_at"), task_created_at) < IMPORTED_WITHIN
    return annotation.get("updated_by") is None or (early and _is_edited(annotation))


def is_copied(annotation: Mapping[str, Any]) -> bool:
    """Say whether "Create annotations from predictions" made it, and nobody has saved it since."""
    by_hand = annotation.get("lead_time") is not None or annotation.get("updated_by") is not None
    return bool(annotation.get("parent_prediction")) and not by_hand
