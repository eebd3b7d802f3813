"""Reports on profiles: the pool's make-up, which attributes matter, and how groups agree.

They show groups, never a person's answers, and hide every group below a size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dissent.annotators.profiles import Profiles, group_sizes, membership
from dissent.coefficients.groups import GroupAgreement, group_agreement
from dissent.domain import Corpus, Estimate
from dissent.text import ADAPTIVE, brief, grid
from dissent.vote_model.group_fitting import Finding

PROMISING = 0.03


@dataclass(frozen=True)
class GroupReport:
    """A group that is large enough to show."""

    value: str
    people: int
    agreement: GroupAgreement | None = None


@dataclass(frozen=True)
class AttributeReport:
    """An attribute. See `Finding` for the gains, which are undefined until it has been tested.

    Attributes:
        hidden: People in groups too small to show.
        unknown: People who gave no value.
    """

    attribute: str
    groups: list[GroupReport]
    hidden: int
    unknown: int
    used: bool = False
    gain: Estimate | None = None
    text_gain: Estimate | None = None


def make_up(profiles: Profiles, people: Sequence[str], smallest: int) -> list[AttributeReport]:
    """Return how many of the people each group has, the largest first."""
    sizes, found = group_sizes(profiles, people), []
    for attribute in sorted({name for name, _ in sizes}):
        own = sorted((-n, value) for (name, value), n in sizes.items() if name == attribute)
        groups = [GroupReport(value, -n) for n, value in own if -n >= smallest]
        known = -sum(n for n, _ in own)
        hidden = known - sum(group.people for group in groups)
        found.append(AttributeReport(attribute, groups, hidden, len(people) - known))
    return found


def profile_report(
    corpus: Corpus, profiles: Profiles, findings: Sequence[Finding], smallest: int
) -> list[AttributeReport]:
    """Return the make-up of those who voted, with each group's agreement and each finding."""
    people, tested = corpus.votes.annotators, {found.attribute: found for found in findings}
    reports = []
    for report in make_up(profiles, people, smallest):
        name, untested = report.attribute, Estimate(reason="it has not been tested yet")
        shown = membership(profiles, people, [(name, g.value) for g in report.groups]) > 0
        # Hidden groups stay out of `between`, which would else be their figure under another name.
        groups = [
            replace(group, agreement=group_agreement(corpus.votes, corpus.scale, own, others))
            for group, own in zip(report.groups, shown.T, strict=True)
            for others in [shown.any(axis=1) & ~own]
        ]
        found = tested.get(name) or Finding(name, untested, untested)
        report = replace(report, gain=found.gain, text_gain=found.text_gain)
        reports.append(replace(report, groups=groups, used=found.used))
    return reports


def _rest(report: AttributeReport, smallest: int) -> list[str]:
    hidden = f"{report.hidden:,} in groups of fewer than {smallest}, not shown"
    return [hidden] * bool(report.hidden) + [f"{report.unknown:,} unknown"] * bool(report.unknown)


def make_up_lines(reports: list[AttributeReport], smallest: int) -> Iterator[str]:
    """Return a make-up for people."""
    for report in reports:
        parts = [f"{group.value} {group.people:,}" for group in report.groups]
        yield f"  {report.attribute}: {'; '.join(parts + _rest(report, smallest))}"


def report_lines(reports: list[AttributeReport], smallest: int, *, adaptive: bool) -> Iterator[str]:
    """Return a report for people."""
    if not reports:
        yield "Nobody who voted has a profile. Dissent routes by voting history alone."
        return

    def cell(gain: Estimate | None) -> str:
        return "" if gain is None else brief(gain, "+z.1%") or f"undefined: {gain.reason}"

    rows = [
        [r.attribute, "yes" if r.used else "no", cell(r.gain), cell(r.text_gain)] for r in reports
    ]
    yield "How much each attribute cuts the log loss of held-out votes, with 95% intervals"
    yield from grid(["attribute", "used", "for a newcomer", "by text"], rows)
    yield "  for a newcomer: predicting a person from the others in their group"
    yield "  by text: letting a group's view depend on the text"
    for report in reports:
        if not report.used and report.gain and (report.gain.value or 0) > PROMISING:
            yield f"  {report.attribute} looks useful, but too few people have it to rule out luck."
    yield from ("", "Agreement is the share of pairs of votes that match, with 95% intervals.")
    yield "The gap is taken on tasks that have both kinds of pair, so is not the difference."
    for report in reports:
        rows = [
            [
                group.value,
                f"{group.people:,}",
                brief(found.within, ".0%"),
                brief(found.between, ".0%"),
                brief(found.gap, "+z.0%"),
                brief(found.alpha, ".2f"),
            ]
            for group in report.groups
            if (found := group.agreement)
        ]
        header = [
            report.attribute,
            "people",
            "agree within",
            "agree between",
            "gap",
            "alpha within",
        ]
        yield from ("", *(grid(header, rows) if rows else [f"  {report.attribute}"]))
        if rest := _rest(report, smallest):
            yield f"  People: {'; '.join(rest)}."
    if adaptive:
        yield from ("", ADAPTIVE)
