"""Where a team's agreement is now, whether that meets its target, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass

from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.details import Confusion, Differences
from dissent.coefficients.measures import in_words
from dissent.domain.scale import members
from dissent.text import brief, count

FEWEST_TASKS = 10
"""A guideline round speaks for the team once it has so many."""


@dataclass(frozen=True)
class Standing:
    """The alpha of the latest guideline `round`, or with None that of the whole project.

    Attributes:
        meets: Whether it meets the target. None while its interval is on both sides of that.
    """

    alpha: Coefficient
    band: str | None
    round: str | None
    target: float
    meets: bool | None
    sentence: str


def speaks(alpha: Coefficient) -> bool:
    """Say whether a round's alpha rests on enough to stand for the team."""
    return alpha.low is not None and alpha.tasks >= FEWEST_TASKS


def standing(
    alpha: Coefficient,
    name: str | None,
    target: float,
    confused: Sequence[Confusion],
    weak: int = 0,
    *,
    differences: Differences | None = None,
    multiple: bool = False,
) -> Standing:
    """Judge an alpha, as it is shown: to two places. `weak` people miss known answers."""
    goal, meets = f"the target of {target:.2f}", None
    now = f"Agreement is {brief(alpha, 'z.2f')}" + (f" in the round {name!r}" if name else "")
    names = (
        [", ".join(members(x)) or "nothing" if multiple else x for x in confused[0].labels]
        if confused
        else []
    )
    where = " between {!r} and {!r}".format(*names) if names else ""
    if (
        differences
        and max(differences.missed, differences.loose_boundary) > differences.wrong_label
    ):
        is_missing = differences.missed >= differences.loose_boundary
        where = " on what to mark" if is_missing else " on where regions begin and end"
    if alpha.value is None:
        words = f"Agreement cannot be measured against {goal} yet, as {alpha.reason}."
    elif alpha.low is None or alpha.high is None:
        words = f"{now}, which is too little to judge by {goal}: give more tasks a second vote."
    elif round(alpha.low, 2) >= target:
        meets, words = True, f"{now}, which meets {goal}: keep the guidelines as they are."
    elif round(alpha.high, 2) < target:
        advice = f"clarify the guidelines where people differ{where}, and start a new round"
        if weak:
            advice = f"first look at {count(weak, 'annotator')} whose known answers are often wrong"
        meets, words = False, f"{now}, which is below {goal}: {advice}."
    elif round(alpha.value, 2) >= target:
        words = f"{now}, which probably meets {goal}: keep labelling, as more votes will tell."
    else:
        advice = f"read the tasks where people differ{where} while more votes come in"
        words = f"{now}, which is probably below {goal}: {advice}."
    return Standing(alpha, in_words(alpha), name, target, meets, words)
