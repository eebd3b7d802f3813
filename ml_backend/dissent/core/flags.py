"""Flags: whether a task's votes have settled it, why, and its place in the queue."""

from __future__ import annotations

import math
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from dissent.core.goal import Goal
from dissent.core.outlook import Outlook
from dissent.core.predictor import CONFIDENCE, USUAL_PANEL

REOPENED_BELOW = 0.1
"""Tasks that need another vote score below this and all others from it, so they come first."""
LAST_PLACE = 1.0
"""The score of an open task that waits for someone, or no longer has a reason to come early."""
UNRANKED = 0.9
"""Open tasks of which nothing is known score from this to a hundredth more."""
SHARE_ERROR = 0.045
"""Shares are known well enough at this squared error: 15 points moved between two labels."""
LEEWAY = 2.0
"""Without a new vote, a flag changes only once its threshold is passed by this factor."""
HARDLY_HELPS = 0.05
"""Below this value of a vote, a task that stays split is left to be discussed."""
PROVISIONAL = "This is provisional until the first model is trained."


class Flag(StrEnum):
    """What a task's votes say so far. A task without votes has no flag."""

    NEEDS_MORE = "needs_more"
    NEEDS_DIFFERENT = "needs_different"
    CONTESTED = "contested"
    SETTLED = "settled"


class Reason(StrEnum):
    """Why a task has its flag. Annotators can read these, so none names a label or a group."""

    AUDIT = "It is in the random sample that measures agreement."
    MINIMUM = "It has fewer votes than the minimum."
    TIED = "The votes are tied."
    DOUBTFUL = "More votes could well change the majority."
    VAGUE = "How opinion is divided is still uncertain."
    UNHEARD = "People who may see it differently have not voted yet."
    SPLIT = "It is still split after all the votes that it can get. Discuss it."
    STUCK = "It stays split, and more votes would change little. Discuss it."
    CLEAR = "More votes are unlikely to change the majority."
    KNOWN = "How opinion is divided is known well enough."
    FULL = "It has all the votes that it can get, and they are not split."
    NOBODY_LEFT = "Nobody else on the roster can vote on it, and its votes are not split."
    SKIPPED = "Everyone on the roster has seen it, and nobody gave a vote. Look at it."
    UNREADABLE = "Some of its votes have a label that the label config lacks."
    ASKED = "A manager asked for another vote."
    ACCEPTED = "A manager accepted it as it is."


_BY_COUNT = (Reason.TIED, Reason.ACCEPTED, Reason.SPLIT, Reason.SKIPPED, Reason.UNREADABLE)


@dataclass(frozen=True)
class Rules:
    """The limits for one task.

    Attributes:
        audit_votes: How many it gets whatever they say, if it is in the audit sample.
        anyone_left: Whether someone on the roster has not seen it yet.
    """

    min_votes: int
    max_votes: int
    goal: Goal = Goal.LABEL
    confidence: float = CONFIDENCE
    audit_votes: int = 0
    anyone_left: bool = True


@dataclass(frozen=True)
class Verdict:
    """A task's flag.

    Attributes:
        wanted: How many more votes to ask for now.
        need: From 0 to 1, how much the next vote matters.
        voice: Whose vote is wanted, if not just anyone's.
        or_anyone: Whether anyone's is still better than none, should nobody of the voice be left.
    """

    flag: Flag | None
    reason: Reason | None = None
    wanted: int = 0
    need: float = 0.0
    voice: str | None = None
    or_anyone: bool = True

    @property
    def owed(self) -> bool:
        """Whether the votes are due whatever the votes so far say."""
        return self.reason in (Reason.AUDIT, Reason.MINIMUM, Reason.ASKED)

    @property
    def by_count(self) -> bool:
        """Whether the counts alone, or a manager, decide it, whatever a model says."""
        return self.owed or self.reason in _BY_COUNT


def judge(
    outlook: Outlook,
    rules: Rules,
    before: Flag | None = None,
    awaited: str | None = None,
    absent: Collection[str] = (),
) -> Verdict:
    """Flag a task.

    Args:
        outlook: What its votes say.
        rules: Its limits.
        before: The flag that it was given on these same votes and rules, if any.
        awaited: The voice that it has been waiting for. Only that voice's vote ends the wait.
        absent: Voices of which nobody can be asked. Anyone's vote is tried before waiting for one.

    >>> judge(Outlook([1, 1], doubt=0.02), Rules(1, 5)).reason.value
    'The votes are tied.'
    >>> judge(Outlook([3, 2], doubt=0.0), Rules(1, 5)).flag.value
    'contested'
    """
    votes = sum(outlook.counts)
    if votes == 0:
        return Verdict(None)
    if not rules.anyone_left:
        verdict = _by_the_votes(outlook, rules, before)
        return Verdict(Flag.SETTLED, Reason.NOBODY_LEFT) if verdict.wanted else verdict
    if votes < rules.audit_votes:
        # A need that followed the votes would finish divided audit tasks first, and bias them.
        wanted = max(rules.audit_votes, rules.min_votes) - votes
        return Verdict(Flag.NEEDS_MORE, Reason.AUDIT, wanted, need=1.0)
    if votes < rules.min_votes:
        return Verdict(Flag.NEEDS_MORE, Reason.MINIMUM, rules.min_votes - votes, outlook.value)
    verdict = _by_the_votes(outlook, rules, before)
    if awaited not in outlook.unheard:
        in_vain = verdict.flag is Flag.CONTESTED or (verdict.wanted and outlook.missed in absent)
        awaited = None if in_vain else outlook.missed
    if awaited is None:
        return verdict
    need = max(outlook.value, outlook.unheard[awaited] / 2)
    return Verdict(Flag.NEEDS_DIFFERENT, Reason.UNHEARD, 1, need, awaited, verdict.wanted > 0)


def overrule(verdict: Verdict, votes: int, target: int | None) -> Verdict:
    """Apply a manager's word: reach a number of votes, or with None, take no more.

    The audit sample is left alone, since stopping on what its votes say would bias it.

    >>> overrule(Verdict(Flag.SETTLED, Reason.CLEAR), votes=2, target=3).wanted
    1
    """
    if verdict.flag is None or verdict.reason is Reason.AUDIT:
        return verdict
    if target is None:
        return Verdict(Flag.SETTLED, Reason.ACCEPTED)
    if votes < target:
        return Verdict(Flag.NEEDS_MORE, Reason.ASKED, max(verdict.wanted, 1), need=1.0)
    return verdict


def _by_the_votes(outlook: Outlook, rules: Rules, before: Flag | None) -> Verdict:
    votes = sum(outlook.counts)
    first, second, *_ = [*sorted(outlook.counts, reverse=True), 0]
    split = second > 0 and (first - second <= 1 or 2 * first <= votes)
    if split and (votes >= rules.max_votes or not rules.anyone_left):
        return Verdict(Flag.CONTESTED, Reason.SPLIT)
    if votes >= rules.max_votes:
        return Verdict(Flag.SETTLED, Reason.FULL)

    slack = {None: 1, Flag.NEEDS_DIFFERENT: 1, Flag.NEEDS_MORE: 1 / LEEWAY}.get(before, LEEWAY)
    if rules.goal is Goal.SHARES:
        if outlook.error > slack * SHARE_ERROR:
            return Verdict(Flag.NEEDS_MORE, Reason.VAGUE, 1, outlook.value)
        if split and votes >= USUAL_PANEL:
            return Verdict(Flag.CONTESTED, Reason.STUCK)
        return Verdict(Flag.SETTLED, Reason.KNOWN)
    sure = first > second and outlook.doubt <= slack * (1 - rules.confidence)
    if sure and before is not Flag.CONTESTED:
        return Verdict(Flag.SETTLED, Reason.CLEAR)
    long_enough = votes >= max(USUAL_PANEL, rules.max_votes / 2)
    if split and long_enough and (sure or outlook.value < slack * HARDLY_HELPS):
        return Verdict(Flag.CONTESTED, Reason.STUCK)
    reason = Reason.TIED if first == second else Reason.DOUBTFUL
    return Verdict(Flag.NEEDS_MORE, reason, 1, outlook.value)


def placeholder(task_id: int) -> float:
    """Return the score of an open task of which nothing is known: a random place, but a fixed one.

    Label Studio looks only at tasks with a score while there are any, so every open one needs one.
    """
    return round(UNRANKED + zlib.crc32(str(task_id).encode()) / 2**32 / 100, 6)


def priority(verdict: Verdict, disagreement: float | None, *, routed: bool = False) -> float | None:
    """Return a task's score, which Label Studio serves lowest first, or None if it has no claim.

    Before any vote it is the predicted agreement. A task that needs more ranks ahead, by need.
    One that waits in a person's tab comes last, so that others do not take it first.
    """
    if routed:
        return LAST_PLACE
    if verdict.wanted:
        return round(0.99 * REOPENED_BELOW * (1 - math.sqrt(min(verdict.need, 1))), 4)
    if disagreement is None:
        return None
    return round(max(1 - disagreement, REOPENED_BELOW), 4)
