"""The agreement report, and how it reads as text."""

import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from dissent.choices import Structure
from dissent.coefficients.coefficient import Coefficient
from dissent.coefficients.details import Confusion, Differences, LabelAgreement, PairAgreement
from dissent.coefficients.measures import ALPHA, NOT_SETS, TITLES, UNORDERED, in_words
from dissent.domain import Estimate
from dissent.files.how_read import HowRead
from dissent.reports.standing import Standing
from dissent.structured.structures import in_brief
from dissent.text import ADAPTIVE, brief, count, grid, when

PAIRS_SHOWN = 45
_COLUMNS = ["value", "95% interval", "tasks", ""]
DIFFERENCES = {
    "missed": ("Missed regions", "What must be marked, with examples that are easy to overlook."),
    "wrong_label": ("Wrong labels", "How to tell apart the labels that get confused."),
    "loose_boundary": ("Loose boundaries", "Where a region begins and ends."),
}


@dataclass(frozen=True)
class Reading:
    """The coefficient to quote, why, its band in words, and what else a reader should know."""

    measure: str
    why: str
    band: str | None
    notes: list[str]


@dataclass(frozen=True)
class DividedTask:
    """A task worth discussing, and its number of votes for each label."""

    task_id: str
    votes: dict[str, int]
    text: str


@dataclass(frozen=True)
class Group:
    """Some of the tasks, and Krippendorff's alpha on them."""

    name: str
    alpha: Coefficient


@dataclass(frozen=True)
class RoundAgreement:
    """The votes cast during one guideline round.

    Attributes:
        change: Of alpha, since the round before.
        verdict: `rose`, `fell`, `no clear change` or `cannot tell`. None for the first round.
    """

    name: str
    starts_at: float | None
    alpha: Coefficient
    change: Estimate | None
    verdict: str | None
    confusions: list[Confusion]
    to_discuss: list[DividedTask]


@dataclass(frozen=True)
class AuditAgreement:
    """Agreement on the audit sample's first votes.

    Attributes:
        started: Its tasks that have a vote.
        complete: Whether enough of those have a second for the figures to be unbiased.
        quote: Whether these figures are fairer than the uncorrected ones on all votes.
    """

    started: int
    complete: bool
    quote: bool
    coefficients: dict[str, Coefficient]


@dataclass(frozen=True)
class Agreement:
    """Agreement among annotators. A breakdown that was not asked for is empty.

    Attributes:
        coefficients: On all votes, as they are.
        corrected: The alpha to quote, if Dissent chose which tasks got more votes.
        questions: The same report for each question, by name. This one is the first's.
        structure: What the answers are made of, if they are no labels.
        read: How a file was read.
        labels_left_out: How many of the least used labels are not in `by_label`.
    """

    tasks: int
    annotators: int
    votes: int
    level: str
    coefficients: dict[str, Coefficient]
    multi_select: bool = False
    advice: Reading | None = None
    confusions: list[Confusion] = field(default_factory=list)
    to_discuss: list[DividedTask] = field(default_factory=list)
    by_label: list[LabelAgreement] = field(default_factory=list)
    by_pair: list[PairAgreement] = field(default_factory=list)
    by_time: list[Group] = field(default_factory=list)
    by_column: dict[str, list[Group]] = field(default_factory=dict)
    rounds: list[RoundAgreement] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    audit: AuditAgreement | None = None
    corrected: Coefficient | None = None
    standing: Standing | None = None
    questions: dict[str, "Agreement"] = field(default_factory=dict)
    structure: Structure | None = None
    differences: Differences | None = None
    read: HowRead | None = None
    labels_left_out: int = 0

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `dissent agreement --json` prints it."""
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(agreement_lines(self))


def _cells(found: Coefficient, remark: str | None = None) -> list[str]:
    if found.value is None:
        return ["-", "", f"{found.tasks:,}", f"undefined: {found.reason}"]
    if found.low is None or found.high is None:
        return [f"{found.value:z.3f}", "-", f"{found.tasks:,}", f"no interval: {found.reason}"]
    interval = f"{found.low:z.3f} to {found.high:z.3f}"
    return [f"{found.value:z.3f}", interval, f"{found.tasks:,}", remark or found.note or ""]


def agreement_lines(report: Agreement) -> Iterator[str]:
    """Return the report for people: of several questions, all at a glance and then each."""
    if len(report.questions) < 2:
        yield from _question_lines(report)
        return
    alphas = {n: x.corrected or x.coefficients.get(ALPHA) for n, x in report.questions.items()}
    rows = [[name, *_cells(alpha, in_words(alpha))] for name, alpha in alphas.items() if alpha]
    yield from (f"{TITLES[ALPHA]} for each question", *grid(["question", *_COLUMNS], rows))
    for name, each in report.questions.items():
        yield from ("", f"The question {name!r}", *_question_lines(each))


def _question_lines(report: Agreement) -> Iterator[str]:
    kind = "multi-select" if report.multi_select else report.level
    people = f" by {count(report.annotators, 'annotator')}" * bool(report.annotators)
    votes = count(report.votes, f"{kind} vote")
    if report.structure:
        votes = f"{count(report.votes, 'vote')} ({report.structure})"
    yield f"{votes} on {count(report.tasks, 'task')}{people}"
    if report.standing:
        yield from ("", report.standing.sentence)
    if advice := report.advice:
        best = report.corrected or report.coefficients[advice.measure]
        band = f": {advice.band}" if advice.band else ""
        where = " over all rounds" * bool(report.rounds)
        yield from ("", f"{TITLES[advice.measure]}{where} is {best.describe('z.3f')}{band}.")
        yield from (f"  {line}" for line in (advice.why, *advice.notes))
    shown = {n: c for n, c in report.coefficients.items() if c.reason not in (UNORDERED, NOT_SETS)}
    tables = {}
    if report.audit and report.audit.quote:
        audited = {name: report.audit.coefficients[name] for name in shown}
        tables = {"On the audit sample": audited}
    tables["On all votes, uncorrected" if report.corrected else ""] = shown
    for title, found in tables.items():
        yield from (
            "",
            *grid([title, *_COLUMNS], [[TITLES[n], *_cells(c)] for n, c in found.items()]),
        )
    if report.corrected:
        yield f"  {ADAPTIVE}"
    if any(each.reason == UNORDERED for each in report.coefficients.values()):
        yield "  Weighted kappa, AC2 and the ICCs need ordered labels."

    if report.differences:
        yield from _difference_lines(report.differences)
    if report.by_label[1:] and report.structure:
        names = list(report.by_label[0].coefficients)
        rows = [
            [
                x.label,
                f"{x.chosen:,}",
                *(brief(c, "z.3f") or "-" for c in (x.alpha, *x.coefficients.values())),
            ]
            for x in report.by_label
        ]
        title = "Each label's regions alone" + ", uncorrected" * bool(report.corrected)
        yield from (
            "",
            title,
            *grid(["label", "regions", "alpha", *map(TITLES.__getitem__, names)], rows),
        )
    elif report.by_label and not report.structure:
        rows = [
            [x.label, f"{x.chosen:,}", *_cells(x.alpha, in_words(x.alpha))] for x in report.by_label
        ]
        yield from (
            "",
            "Alpha on each label, against all others" + ", uncorrected" * bool(report.corrected),
            *grid(["label", "votes", *_COLUMNS], rows),
        )
    if report.labels_left_out:
        shown_labels = len(report.by_label)
        total = shown_labels + report.labels_left_out
        yield f"  These are the {shown_labels} most used of {total:,} labels."
    if report.votes and not report.annotators:
        yield "  With no names, there are no figures for pairs or for single annotators."
    if report.by_pair:
        yield from _pair_lines(report)
    if report.by_time:
        yield from _group_lines("Alpha over time, by each task's last vote (UTC)", report.by_time)
    for column, groups in report.by_column.items():
        yield from _group_lines(f"Alpha by {column}", groups)
    if report.rounds:
        yield from _round_lines(report)
    latest = next((r for r in reversed(report.rounds[1:]) if r.alpha.tasks), None)
    where = f" in the round {latest.name!r}" if latest else ""
    if latest and not latest.to_discuss:
        latest, where = None, " in earlier rounds, as nobody disagrees in the latest"
    shown_of = latest or report
    yield from _trouble_lines(shown_of.confusions, shown_of.to_discuss, where, report.structure)


def _difference_lines(found: Differences) -> Iterator[str]:
    rows = [[name, f"{getattr(found, key):.0%}", what] for key, (name, what) in DIFFERENCES.items()]
    if found.missed or found.wrong_label or found.loose_boundary:
        yield from (
            "",
            *grid(["How regions differ", "share", "what to put in the guidelines"], rows),
        )
    if rows := [[name, *_cells(x, in_words(x))] for name, x in found.choices.items()]:
        header = ["control", *(name.replace("tasks", "regions") for name in _COLUMNS)]
        yield from (
            "",
            "Alpha on what is said of a region, among those who marked it",
            *grid(header, rows),
        )


def _pair_lines(report: Agreement) -> Iterator[str]:
    if report.structure:
        names = list(report.by_pair[0].coefficients)
        header = ["pair", "tasks", *map(TITLES.__getitem__, names)]
        figures = [
            [
                f"{x.first}, {x.second}",
                f"{x.tasks:,}",
                *(brief(c, "z.3f") or "-" for c in x.coefficients.values()),
            ]
            for x in report.by_pair[:PAIRS_SHOWN]
        ]
        yield from ("", "For each pair", *grid(header, figures))
    else:
        yield from _kappa_lines(report)
    if len(report.by_pair) > PAIRS_SHOWN:
        yield f"  These {PAIRS_SHOWN} share the most tasks. --json lists more."


def _kappa_lines(report: Agreement) -> Iterator[str]:
    name = "cohen_kappa" if report.level == "nominal" else "cohen_kappa_quadratic"
    rows = [
        [
            f"{pair.first}, {pair.second}",
            "-" if pair.observed is None else f"{pair.observed:.0%}",
            *_cells(pair.coefficients[name], in_words(pair.coefficients[name])),
        ]
        for pair in report.by_pair[:PAIRS_SHOWN]
    ]
    yield from ("", f"{TITLES[name]}, for each pair", *grid(["pair", "agree", *_COLUMNS], rows))


def _group_lines(title: str, groups: list[Group]) -> list[str]:
    rows = [[group.name, *_cells(group.alpha, in_words(group.alpha))] for group in groups]
    return ["", title, *grid(["", *_COLUMNS], rows)]


def _round_lines(report: Agreement) -> Iterator[str]:
    rows = [
        [
            each.name,
            when(each.starts_at) if each.starts_at else "",
            *_cells(
                each.alpha,
                f"{each.verdict}: {each.change.describe('+z.3f')}" if each.change else None,
            ),
        ]
        for each in report.rounds
    ]
    title = f"{TITLES[ALPHA]} on the votes of each guideline round"
    yield from ("", title, *grid(["round", "from", *_COLUMNS], rows))
    yield "  Each round has its own tasks, so a change can also mean easier or harder ones."


def _vote(label: str, votes: int, structure: Structure | None) -> str:
    if structure:
        return f"[{in_brief(label, structure)}]" + f" ({votes})" * (votes > 1)
    return f"{label} ({votes})"


def _trouble_lines(
    confused: list[Confusion], tasks: list[DividedTask], where: str, structure: Structure | None
) -> Iterator[str]:
    if confused:
        rows = [[" / ".join(c.labels), f"{c.tasks:,}", f"{c.share:.0%}"] for c in confused]
        header = ["labels", "tasks", "of all disagreement"]
        yield from ("", f"Most confused labels{where}", *grid(header, rows))
    if tasks:
        rows = [
            [
                task.task_id,
                textwrap.shorten(
                    ", ".join(_vote(x, n, structure) for x, n in task.votes.items()), 70
                ),
                " ".join(task.text.split())[:70],
            ]
            for task in tasks
        ]
        yield from ("", f"Tasks to discuss{where}", *grid(["task", "label (votes)", ""], rows))
