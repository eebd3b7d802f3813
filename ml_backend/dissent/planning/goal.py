"""What a team wants from its votes."""

from enum import StrEnum


class Goal(StrEnum):
    """`label` settles the majority's label; `shares` estimates how opinion is divided."""

    LABEL = "label"
    SHARES = "shares"
