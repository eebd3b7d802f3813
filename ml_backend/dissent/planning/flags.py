"""Where a task's flag is decided: whether its votes have settled it, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dissent.choices import Goal, Ruling
from dissent.planning.assessment import Assessment
from dissent.vote_model.predictor import CONFIDENCE, USUAL_PANEL

SHARE_ERROR = 0.045
"""Shares are known well enough at this squared error: 15 points moved between two labels."""
LEEWAY = 2.0
"""Without a new vote, a flag changes only once its threshold is passed by this factor."""
HARDLY_HELPS = 0.05
"""Below this value of a vote, a task that stays split is left to be discussed."""
HARDLY_HELPS_THE_POOL = 0.02
"""The same under the goal `consensus`, whose values are smaller: no vote makes its answer sure."""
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
    SPLIT = "It is still split after all the votes that it can get. Review it."
    STUCK = "It stays split, and more votes would change little. Review it."
    DIVIDED = "People are likely to stay divided on it, however many vote. Review it."
    UNSURE = "Its answer is still in doubt after all the votes that it can get. Review it."
    CLEAR = "More votes are unlikely to change the majority."
    KNOWN = "How opinion is divided is known well enough."
    FULL = "It has all the votes that it can get, and one answer is clearly ahead."
    NOBODY_LEFT = "Nobody else on the roster can vote on it, and one answer is clearly ahead."
    SKIPPED = "Everyone on the roster has seen it, and nobody gave a vote. Look at it."
    UNREADABLE = "Some of its votes have a label that the label config lacks."
    ASKED = "A manager asked for another vote."
    ACCEPTED = "A manager accepted it as it is."
    DECIDED = "A reviewer gave it its final label."
    AMBIGUOUS = "A reviewer found it ambiguous, and kept its split."
    DROPPED = "A reviewer dropped it."
    ANSWERED = "It needs no more votes."
    NOT_APPLICABLE = "It does not apply, given the answer that it depends on."


RULED = {
    Ruling.LABEL: Reason.DECIDED,
    Ruling.AMBIGUOUS: Reason.AMBIGUOUS,
    Ruling.DROPPED: Reason.DROPPED,
}

_SLACK = {None: 1, Flag.NEEDS_DIFFERENT: 1, Flag.NEEDS_MORE: 1 / LEEWAY}
_OWED = (Reason.AUDIT, Reason.MINIMUM, Reason.ASKED)
_BY_COUNT = (
    Reason.TIED,
    Reason.ACCEPTED,
    Reason.SPLIT,
    Reason.SKIPPED,
    Reason.UNREADABLE,
    Reason.ANSWERED,
    Reason.NOT_APPLICABLE,
    *RULED.values(),
)


class Rules(NamedTuple):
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


class FlagDecision(NamedTuple):
    """A task's flag.

    Attributes:
        wanted: How many more votes to ask for now.
        need: From 0 to 1, how much the next vote matters.
        viewpoint: Whose vote is wanted, if not just anyone's.
        or_anyone: Whether anyone's is better than none, should nobody of the viewpoint be left.
    """

    flag: Flag | None
    reason: Reason | None = None
    wanted: int = 0
    need: float = 0.0
    viewpoint: str | None = None
    or_anyone: bool = True

    @property
    def owed(self) -> bool:
        """Whether the votes are due whatever the votes so far say."""
        return self.reason in _OWED

    @property
    def by_count(self) -> bool:
        """Whether the counts alone, or a manager, decide it, whatever a model says."""
        return self.owed or self.reason in _BY_COUNT


@dataclass(frozen=True)
class Override:
    """A manager's word on a task: the `votes` that it should reach.

    Before there were final labels, None accepted it as it was. Such a task stays settled.
    """

    votes: int | None


UNFLAGGED = FlagDecision(None)


def decide_flag(
    task: Assessment,
    rules: Rules,
    before: Flag | None = None,
    awaited: str | None = None,
    askable: Mapping[str, bool] | None = None,
    override: Override | None = None,
    *,
    unreadable: bool = False,
    emptied: bool = False,
) -> FlagDecision:
    """Flag a task.

    Args:
        task: What its votes say.
        rules: Its limits.
        before: The flag that it was given on these same votes and rules, if any.
        awaited: The viewpoint that it has been waiting for. Only such a vote ends the wait.
        askable: For each viewpoint that it has not heard, whether someone of it can be asked.
        override: It leaves the audit sample alone, which stopping on its votes would bias.
        unreadable: Some votes have a label that the config lacks. None is bought again for those.
        emptied: Some of its places hold answers that are not votes, and must be filled again.

    >>> decide_flag(Assessment([1, 1], doubt=0.02), Rules(1, 5)).reason.value
    'The votes are tied.'
    >>> decide_flag(Assessment([3, 2], doubt=0.3), Rules(1, 5)).flag.value
    'contested'
    """
    votes = sum(task.counts)
    if unreadable:
        found = FlagDecision(Flag.NEEDS_MORE, Reason.UNREADABLE)
    elif not votes and not (emptied and rules.anyone_left):
        found = UNFLAGGED if rules.anyone_left else FlagDecision(Flag.CONTESTED, Reason.SKIPPED)
    elif not rules.anyone_left:
        found = _by_the_votes(task, rules, before)
        if task.is_split and (found.wanted or before is not Flag.SETTLED):
            found = FlagDecision(Flag.CONTESTED, Reason.SPLIT)
        elif found.wanted and rules.goal is Goal.CONSENSUS:
            found = _at_the_limit(task, rules, before)
        elif found.wanted:
            found = FlagDecision(Flag.SETTLED, Reason.NOBODY_LEFT)
    elif votes < rules.audit_votes:
        # A need that followed the votes would finish divided audit tasks first, and bias them.
        wanted = max(rules.audit_votes, rules.min_votes) - votes
        return FlagDecision(Flag.NEEDS_MORE, Reason.AUDIT, wanted, need=1.0)
    elif votes < rules.min_votes:
        found = FlagDecision(Flag.NEEDS_MORE, Reason.MINIMUM, rules.min_votes - votes, task.value)
    else:
        found = _by_the_votes(task, rules, before)
        found = _with_viewpoints(task, found, rules.goal, awaited, askable) if askable else found
    if override is None or found.flag is None:
        return found
    if override.votes is None:
        return FlagDecision(Flag.SETTLED, Reason.ACCEPTED)
    if votes < override.votes and rules.anyone_left:
        return FlagDecision(Flag.NEEDS_MORE, Reason.ASKED, max(found.wanted, 1), need=1.0)
    return found


def _at_the_limit(task: Assessment, rules: Rules, before: Flag | None) -> FlagDecision:
    if rules.goal is Goal.CONSENSUS:
        most_doubt = (1 - rules.confidence) / (LEEWAY if before is Flag.CONTESTED else 1)
        is_clear = task.lead > 0 and not task.outvoted and task.doubt <= most_doubt
    else:
        is_clear = not task.is_split
    if is_clear:
        return FlagDecision(Flag.SETTLED, Reason.FULL)
    return FlagDecision(Flag.CONTESTED, Reason.SPLIT if task.is_split else Reason.UNSURE)


def _by_the_votes(task: Assessment, rules: Rules, before: Flag | None) -> FlagDecision:
    votes = sum(task.counts)
    if votes >= rules.max_votes:
        return _at_the_limit(task, rules, before)

    slack = _SLACK.get(before, LEEWAY)
    if rules.goal is Goal.SHARES:
        if task.error > slack * SHARE_ERROR:
            return FlagDecision(Flag.NEEDS_MORE, Reason.VAGUE, 1, task.value)
        if task.is_split and votes >= USUAL_PANEL:
            return FlagDecision(Flag.CONTESTED, Reason.STUCK)
        return FlagDecision(Flag.SETTLED, Reason.KNOWN)
    # Leeway may keep a task open, but never settled with less than the confidence asked for.
    sure = not task.outvoted and task.doubt <= min(slack, 1) * (1 - rules.confidence)
    if rules.goal is Goal.CONSENSUS:
        if sure:
            return FlagDecision(Flag.SETTLED, Reason.CLEAR)
        is_divided = task.is_split and task.divided >= 0.5 / max(slack, 1)
        if is_divided and task.value < slack * HARDLY_HELPS_THE_POOL:
            return FlagDecision(Flag.CONTESTED, Reason.DIVIDED)
    else:
        sure &= task.lead > 0
        if sure and before is not Flag.CONTESTED:
            return FlagDecision(Flag.SETTLED, Reason.CLEAR)
        long_enough = votes >= max(USUAL_PANEL, rules.max_votes / 2)
        if task.is_split and long_enough and (sure or task.value < slack * HARDLY_HELPS):
            return FlagDecision(Flag.CONTESTED, Reason.STUCK)
    return FlagDecision(
        Flag.NEEDS_MORE, Reason.DOUBTFUL if task.lead else Reason.TIED, 1, task.value
    )


def _with_viewpoints(
    task: Assessment,
    found: FlagDecision,
    goal: Goal,
    awaited: str | None,
    askable: Mapping[str, bool],
) -> FlagDecision:
    """Wait for a missing viewpoint. If nobody of it can be asked, anyone's vote is tried first."""
    if awaited is None or awaited not in askable:
        awaited = task.missed
        if awaited is None or awaited not in askable:
            return found
        if found.flag is Flag.CONTESTED or (found.wanted and not askable[awaited]):
            return found
    # What a vote tells of the pool already allows for who has voted.
    need = task.value if goal is Goal.CONSENSUS else max(task.value, task.unheard[awaited] / 2)
    return FlagDecision(Flag.NEEDS_DIFFERENT, Reason.UNHEARD, 1, need, awaited, found.wanted > 0)
