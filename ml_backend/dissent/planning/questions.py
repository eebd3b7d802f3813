"""A task with several questions. One annotation answers them all, so votes are bought for it."""

from collections.abc import Iterable, Sequence

from dissent.domain import Question
from dissent.domain.scale import PATH_MARK, members
from dissent.planning.assessment import Assessment
from dissent.planning.flags import Flag, FlagDecision, Reason, Rules
from dissent.planning.snapshot import QuestionSnapshot

_URGENCY = {
    None: 0,
    Flag.SETTLED: 1,
    Flag.CONTESTED: 2,
    Flag.NEEDS_MORE: 3,
    Flag.NEEDS_DIFFERENT: 4,
}


def note_which_apply(
    questions: Sequence[Question], seen: Sequence[QuestionSnapshot], answers: int
) -> None:
    """Mark the conditional questions that a task's other labels would hide.

    One that depends on something else applies if half of the task's `answers` include it.
    """
    chosen: dict[str | None, list[str]] = {}
    for question, each in zip(questions, seen, strict=True):
        is_common = 2 * sum(each.assessment.counts) >= answers
        each.applies = all(
            rule.holds(chosen[rule.control]) if rule.control in chosen else is_common
            for rule in question.shown_when
        )
        is_decided = each.review.closed is Reason.DECIDED
        label = each.review.final if is_decided else each.assessment.consensus
        if not each.applies:
            chosen[question.control] = []
        elif label and not (question.scale.is_fine() or question.scale.structure):
            named = members(label) if question.scale.multiple else [label]
            chosen[question.control] = [x for name in named for x in (name, *name.split(PATH_MARK))]


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def together(seen: Sequence[QuestionSnapshot], answers: int) -> Assessment:
    """Return the assessment of the whole task, which so many people have answered.

    A vote is worth the sum over the undecided questions, each as far as people answer it.
    Disagreement is the mean over the questions, and doubt is that of the most doubtful.
    """
    counted = [each for each in seen if each.applies] or seen
    every = [each.assessment for each in counted]
    voted = [each for each in every if any(each.counts)]
    undecided = (each.assessment for each in counted if not each.review.closed)
    return Assessment(
        counts=[answers] * bool(answers),
        doubt=max((each.doubt for each in voted), default=0.0),
        value=sum(each.value * sum(each.counts) for each in undecided) / max(answers, 1),
        predicted=_mean(each.predicted for each in every),
        guess=_mean(each.guess for each in every),
        expected=_mean(each.expected for each in voted or every) or 0.0,
        observed=_mean(each.observed for each in voted),
        recommended=max(each.recommended for each in every),
        consensus=voted[0].consensus if voted else None,
    )


def rules_of(rules: Rules, missing: int) -> Rules:
    """Return a task's limits for a question that so many of its annotations do not answer."""
    fewest, most, audit = (
        max(n - missing, 0) for n in (rules.min_votes, rules.max_votes, rules.audit_votes)
    )
    return rules._replace(min_votes=fewest, max_votes=most, audit_votes=audit) if missing else rules


def most_pressing(
    decisions: dict[str, FlagDecision], worth: float
) -> tuple[FlagDecision, str, str]:
    """Return the task's flag, the question that gives it, and all that its reason is about.

    It is settled only when every question is. `worth` is that of a vote on all of them.
    """

    def urgency(control: str) -> tuple[bool, int, bool, float]:
        each = decisions[control]
        return each.owed, _URGENCY[each.flag], not each.by_count or each.wanted > 0, each.need

    control = max(decisions, key=urgency)
    first, every = decisions[control], decisions.values()
    found = first._replace(
        wanted=max(each.wanted for each in every),
        need=max(first.need, worth) * bool(first.wanted),
        or_anyone=any(each.wanted and each.or_anyone for each in every) or not first.wanted,
    )
    if first.flag in (None, Flag.SETTLED) or first.owed:
        return found, control, ""
    return found, control, ", ".join(c for c, each in decisions.items() if each[:2] == first[:2])
