"""Profiles: what people chose to say about themselves, and the groups that this puts them in."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dissent.domain import Floats, as_number
from dissent.domain.content import plain

Profile = dict[str, str]
"""A value for each attribute that is known."""
Profiles = Mapping[str, Profile]
"""By annotator."""
Group = tuple[str, str]
"""An attribute and one of its values."""

AGE_BANDS = ((18, "under 18"), (30, "18-29"), (40, "30-39"), (50, "40-49"), (60, "50-59"))
OLDEST_BAND, OLDEST = "60+", 120
LONGEST_VALUE = 200
_AGE = re.compile(r"(\w+ )?age( (in )?years| group| band| range| bracket)?")
_UNKNOWN = re.compile(
    r"[-?.]*|#?n/?a|<na>|nan|null|unknown|undisclosed|no answer|not (given|stated|specified)"
    r"|data.expired|consent.revoked|declined?( to \w+)?"
    r"|(i |i.d |i would )?(prefer|rather).not.(to.)?(say|answer|disclose|respond|state)\.?"
)


def _band(age: float) -> str:
    return next((name for end, name in AGE_BANDS if age < end), OLDEST_BAND)


def age_band(given: str) -> str | None:
    """Return the band of an age, or None if it cannot be one. A range over two bands is kept.

    >>> [age_band(age) for age in ("22", "41.0", "25-29", ">65", "25-34", "33 years", "-1")]
    ['18-29', '40-49', '18-29', '60+', '25-34', '30-39', None]
    """
    exact = as_number(re.sub(r" ?(years?( old)?|yrs?|y)$", "", given).replace(",", "."))
    if exact is not None:
        return _band(exact) if 0 < exact <= OLDEST else None
    ends = [int(number) for number in re.findall(r"\d{1,3}", given)]
    if not ends:
        return None
    if len(ends) == 1 and re.search(r"[>+]|over|older", given):
        ends.append(OLDEST)
    bands = {_band(end) for end in ends}
    return bands.pop() if len(ends) == 2 and len(bands) == 1 else given


def is_bad_age(question: str, answer: str) -> bool:
    """Say whether an answer is meant as an age, and cannot be one."""
    given = plain(answer)
    asks = _AGE.fullmatch(attribute_name(question))
    return bool(asks and not _UNKNOWN.fullmatch(given) and age_band(given) is None)


def attribute_name(given: str) -> str:
    """Return an attribute's name as it is stored."""
    return plain(given.replace("_", " "))


def clean_profile(answers: Mapping[str, str], *, banded: bool = True) -> Profile:
    """Return answers as they are stored: in lower case, ages banded, and unknowns left out.

    >>> clean_profile({"Age": "34", "Gender": " Woman ", "Faith": "Prefer not to say", "Job": ""})
    {'age': '30-39', 'gender': 'woman'}
    """
    profile = {}
    for question, answer in answers.items():
        name, value = attribute_name(question), plain(answer)[:LONGEST_VALUE]
        if name and not _UNKNOWN.fullmatch(value):
            known = age_band(value) if banded and _AGE.fullmatch(name) else value
            if known:
                profile[name] = known
    return profile


def group_sizes(profiles: Profiles, people: Iterable[str]) -> Counter[Group]:
    """Return how many of the people each group has."""
    return Counter(group for name in people for group in profiles.get(name, {}).items())


def membership(profiles: Profiles, people: Sequence[str], groups: Sequence[Group]) -> Floats:
    """Return a people-by-groups table, with 1 for members and 0 for everyone else."""
    rows = [[profiles.get(name, {}).get(a) == value for a, value in groups] for name in people]
    return np.array(rows, dtype=float).reshape(len(people), len(groups))
