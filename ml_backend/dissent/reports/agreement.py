"""Measuring agreement: every coefficient, which one to quote, and where agreement is lost."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dissent.annotators.known import under_the_mark
from dissent.answers.kinds import kind_of
from dissent.coefficients import details
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.corrected import corrected_alpha
from dissent.coefficients.measures import ALPHA, Advice, Measures, in_words
from dissent.domain import Bools, Corpus, Floats, Ints, Votes, as_number
from dissent.domain.encoding import briefly, with_media
from dissent.domain.estimate import Estimate, difference
from dissent.errors import DissentError
from dissent.planning.audit import FEWEST_TASKS, is_complete
from dissent.reports.agreement_report import (
    Agreement,
    AuditAgreement,
    DividedTask,
    Group,
    Reading,
    RoundAgreement,
)
from dissent.reports.source import Source
from dissent.reports.standing import Standing, speaks, standing
from dissent.text import CORRECTED, order_hint

BREAKDOWNS = ("label", "pair", "time")
SHOWN = 5
MOST_GROUPS = 200
MOST_PERIODS = 30
DOMINANT_FROM = 0.85
FIRST_ROUND = "(start)"


def measures_of(corpus: Corpus, votes: Votes) -> Measures:
    """Return the coefficients on some of a corpus's votes."""
    return kind_of(corpus.scale).compare(votes, corpus.scale)


def fair_alpha(source: Source, keep: Callable[[Votes], Bools] | None = None) -> Coefficient:
    """Return alpha on the votes to `keep`, or all, allowing for any that Dissent chose."""
    corpus, known = source.corpus, source.colleagues
    if known is None:
        votes = corpus.votes.where(keep(corpus.votes)) if keep else corpus.votes
        return measures_of(corpus, votes).one(ALPHA)
    return corrected_alpha(known.where(keep(known.votes)) if keep else known, corpus.scale)


def report(
    source: Source,
    by: Collection[str] = (),
    columns: Iterable[str] = (),
    only: Iterable[str] | None = None,
) -> Agreement:
    """Measure agreement.

    Args:
        source: The votes.
        by: Any of `BREAKDOWNS`.
        columns: Columns of the task data to group tasks by.
        only: Work out just these coefficients, with no advice or tasks to discuss.
    """
    if unknown := set(by) - set(BREAKDOWNS):
        raise DissentError(
            f"Cannot break down by {min(unknown)!r}: choose {', '.join(BREAKDOWNS)}."
        )
    corpus, votes, scale = source.corpus, source.corpus.votes, source.corpus.scale
    measures, only = measures_of(corpus, votes), None if only is None else list(only)
    by_label = "label" in by or ((scale.multiple or scale.structure) and only is None)
    parts = kind_of(scale).details
    labels, left_out = parts.by_label(votes, scale) if by_label and len(votes) else ([], 0)
    named = len(votes) > 0 and not votes.anonymous
    unnamed = ["Agreement for each pair needs the annotators' names."] * (
        "pair" in by and votes.anonymous
    )
    found = Agreement(
        tasks=measures.coded.votes.n_tasks,
        annotators=len(votes.annotators) * named,
        votes=len(votes),
        level=str(scale.level),
        coefficients=measures.all(only),
        multi_select=scale.multiple,
        by_label=labels,
        labels_left_out=left_out,
        by_pair=parts.by_pair(votes, scale) if "pair" in by and named else [],
        by_time=_by_time(source) if "time" in by and len(votes) else [],
        by_column={name: _by_column(source, name) for name in columns},
        rounds=rounds(source),
        notices=source.notices + unnamed,
        audit=audit_agreement(source, only),
        structure=scale.structure,
        read=source.read,
    )
    if only is not None:
        return found
    found = replace(found, corrected=fair_alpha(source) if source.colleagues else None)
    found = replace(
        found,
        advice=_reading(measures, found),
        confusions=parts.confusions(votes, scale, SHOWN),
        differences=parts.differences(votes, scale),
        to_discuss=_to_discuss(source, votes),
    )
    return replace(found, standing=current_standing(source, found))


def report_on_each(
    sources: Sequence[Source],
    by: Collection[str] = (),
    columns: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Agreement:
    """Return the first question's `report`, with every question's in it."""
    found = {source.question: report(source, by, columns, only) for source in sources}
    return replace(found[sources[0].question], questions=found)


def current_standing(source: Source, whole: Agreement | None = None) -> Standing:
    """Return the standing in the latest round that has enough votes, or else on all votes."""
    known, corpus = whole.rounds if whole else rounds(source), source.corpus
    weak, parts = (
        len(under_the_mark(source.scored, source.pass_mark)),
        kind_of(corpus.scale).details,
    )
    judged = partial(standing, target=source.target, weak=weak, multiple=corpus.scale.multiple)
    if latest := next((each for each in reversed(known[1:]) if speaks(each.alpha)), None):
        return judged(latest.alpha, latest.name, confused=latest.confusions)
    if whole:
        overall = whole.corrected or whole.coefficients[ALPHA]
        return judged(overall, None, confused=whole.confusions, differences=whole.differences)
    confused, differences = (
        parts.confusions(corpus.votes, corpus.scale, 1),
        parts.differences(corpus.votes, corpus.scale),
    )
    return judged(fair_alpha(source), None, confused=confused, differences=differences)


def audit_agreement(source: Source, names: Iterable[str] | None) -> AuditAgreement | None:
    """Return the named coefficients on the audit sample, if there is one."""
    if source.audited is None:
        return None
    sizes, complete = source.audited.per_task(), is_complete(source.audited)
    quote = source.adaptive and complete and int((sizes > 1).sum()) >= FEWEST_TASKS
    found = measures_of(source.corpus, source.audited).all(names)
    return AuditAgreement(int((sizes > 0).sum()), complete, quote, found)


def _reading(measures: Measures, report: Agreement) -> Reading:
    advice, coded, found = measures.advice(), measures.coded, report.coefficients
    if report.corrected:
        advice = Advice(ALPHA, CORRECTED)
    best, notes = report.corrected or found[advice.measure], []
    if best.value is not None:
        if best.value < 0:
            notes.append(
                "Below 0, votes on one task differ more than votes picked at random would."
            )
        top = coded.prevalence.max()
        fair = report.audit.coefficients if report.audit and report.audit.quote else found
        if top >= DOMINANT_FROM and (ac1 := fair.get("gwet_ac1")) and ac1.value is not None:
            notes.append(
                f"One label has {top:.0%} of the votes, so chance agreement is high and a dissent "
                f"costs a lot. Gwet's AC1, which allows for that, is {ac1.describe()}."
            )
        if report.corrected:
            notes.append(f"Uncorrected, on all votes, it is {found[ALPHA].describe()}.")
    notes += order_hint(coded.scale)
    return Reading(advice.measure, advice.why, in_words(best), notes)


def _to_discuss(source: Source, votes: Votes) -> list[DividedTask]:
    corpus, found = source.corpus, []
    votes = votes if source.settled is None else votes.where(~source.settled[votes.task])
    for task in details.most_divided(votes, corpus.scale, SHOWN):
        split = Counter(votes.label(v) for v in np.sort(votes.value[votes.task == task]).tolist())
        found.append(
            DividedTask(
                corpus.task_ids[task],
                dict(split),
                " | ".join(briefly(*x) for x in with_media(corpus.texts[task], corpus.media)),
            )
        )
    return found


def alpha_of_tasks(source: Source, tasks: Bools) -> Coefficient:
    """Return `fair_alpha` on some of the tasks."""
    return fair_alpha(source, lambda votes: tasks[votes.task])


def _groups(source: Source, names: list[str], group_of_task: Ints) -> list[Group]:
    voted = np.unique(group_of_task[source.corpus.votes.task])
    return [Group(names[i], alpha_of_tasks(source, group_of_task == i)) for i in voted[voted >= 0]]


def _by_column(source: Source, name: str) -> list[Group]:
    values = [value.strip() or "(empty)" for value in source.column(name)]
    names = sorted(set(values), key=lambda v: (as_number(v) is None, as_number(v) or 0, v))
    if len(names) > MOST_GROUPS:
        raise DissentError(
            f"The column {name!r} has {len(names):,} values; at most {MOST_GROUPS} can be compared."
        )
    place = {value: i for i, value in enumerate(names)}
    group = np.array([place[value] for value in values], dtype=np.int64)
    return _groups(source, names, group)


def _times(votes: Votes) -> Floats:
    if votes.cast_at is None or (len(votes) and np.isnan(votes.cast_at).all()):
        raise DissentError("The votes have no times. Give them a column such as timestamp.")
    return votes.cast_at


def _by_time(source: Source) -> list[Group]:
    """Group tasks by the period of their last vote, in UTC, in the finest unit that stays few."""
    votes = source.corpus.votes
    last = np.full(votes.n_tasks, np.nan)
    np.fmax.at(last, votes.task, _times(votes))
    dated = ~np.isnan(last)
    moments = last[dated].astype("datetime64[s]")
    days = moments.astype("datetime64[D]")
    units = {
        "{}:00": moments.astype("datetime64[h]"),
        "{}": days,
        "week of {}": days - (days.astype(np.int64) + 3) % 7,  # 1970 began on a Thursday.
        "month of {}": moments.astype("datetime64[M]"),
    }
    if len(np.unique(days)) > 1:
        del units["{}:00"]
    for form, periods in units.items():
        starts, period = np.unique(periods, return_inverse=True)
        names = [form.format(start).replace("T", " ") for start in starts]
        if len(names) <= MOST_PERIODS:
            break
    group = np.full(len(last), -1)
    group[dated] = period
    return _groups(source, names, group)


def rounds(source: Source) -> list[RoundAgreement]:
    """Return agreement in each guideline round."""
    if not source.rounds:
        return []
    corpus, marks = source.corpus, sorted(source.rounds.items(), key=lambda mark: mark[1])

    def in_round(number: int, votes: Votes) -> Bools:
        times = _times(votes)
        inside: Bools = np.searchsorted([t for _, t in marks], times, "right") == number
        return inside & ~np.isnan(times)

    found: list[RoundAgreement] = []
    for number, (name, start) in enumerate([(FIRST_ROUND, None), *marks]):
        votes = corpus.votes.where(in_round(number, corpus.votes))
        alpha = fair_alpha(source, partial(in_round, number))
        change = difference(alpha, found[-1].alpha) if found else None
        confused = kind_of(corpus.scale).details.confusions(votes, corpus.scale, SHOWN)
        verdict = direction(change) if change else None
        found.append(
            RoundAgreement(
                name, start, alpha, change, verdict, confused, _to_discuss(source, votes)
            )
        )
    return found


def direction(change: Estimate) -> str:
    """Return `rose`, `fell`, `no clear change` or `cannot tell`, by the interval as it is shown."""
    if change.low is None or change.high is None:
        return "cannot tell"
    low, high = round(change.low, 2), round(change.high, 2)
    return "rose" if low > 0 else "fell" if high < 0 else "no clear change"
