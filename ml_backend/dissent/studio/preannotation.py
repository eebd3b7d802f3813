"""What Dissent's predictions look like on the wire."""

from typing import Any

from dissent.domain import Question
from dissent.names import BADGE_CONTROL


def badge_value(question: Question, predicted: float | None) -> float | None:
    """Return the number for the read-only control. It comes from the text, never from votes."""
    return None if predicted is None or question.badge_for is None else round(predicted, 2)


def preannotation(
    question: Question, version: str, score: float, badge: float | None
) -> dict[str, Any]:
    """Return a prediction. Its result fills the read-only control at most, and never the vote."""
    shown = {
        "id": "dissent",
        "from_name": BADGE_CONTROL,
        "to_name": question.badge_for,
        "type": "number",
        "value": {"number": badge},
        "readonly": True,
    }
    return {"result": [] if badge is None else [shown], "score": score, "model_version": version}
