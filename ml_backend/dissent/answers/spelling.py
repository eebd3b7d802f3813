"""How Label Studio spells the answers that are labels."""

import json
from typing import Any

from dissent.domain.scale import PATH_MARK, set_label

VALUE_KEYS = {
    "choices": "choices",
    "rating": "rating",
    "number": "number",
    "pairwise": "selected",
    "taxonomy": "taxonomy",
    "ranker": "ranker",
}
"""For each supported control, the key of a result's `value` that holds the answer."""


def spell(answer: Any, kind: str, *, multiple: bool = False) -> str | None:
    """Return a control's answer as a label, or None if it was left blank or cleared.

    >>> spell([["Food", "Soup"], ["Drink"]], "taxonomy", multiple=True)
    '["Drink", "Food > Soup"]'
    """
    if multiple and answer:
        chosen = answer if isinstance(answer, list) else [answer]
        return set_label(
            PATH_MARK.join(map(str, x)) if isinstance(x, list) else str(x) for x in chosen
        )
    if isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    if answer in (None, "", []) or (kind, answer) in (("rating", 0), ("pairwise", "none")):
        return None
    if isinstance(answer, float) and answer.is_integer():
        answer = int(answer)
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
