"""The data statement, which tells whoever receives a data set how it was made. It names nobody."""

import textwrap
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from dissent.annotators.roster import Membership, Person
from dissent.reports import agreement
from dissent.reports.export import Columns
from dissent.reports.profiles import make_up
from dissent.reports.source import Source
from dissent.reports.verdicts import CONSENSUS, SOURCES
from dissent.store.records import Project
from dissent.text import CORRECTED, brief, count, when

CAUSES = {
    "excluded": "by people who were excluded or did not qualify",
    "check": "answers to checks",
    "superseded": "repeated by the same person, of which the latest counts",
    "final_label": "reviewers' ground-truth annotations",
    "deleted_author": "by users who were deleted",
    "unknown_label": "with a label that the label config lacks",
    "empty": "without an answer",
}


def left_out_lines(source: Source) -> list[str]:
    """Return each kind of annotation that is not a vote, with its number."""
    found = source.left_out().items()
    return [f"{CAUSES.get(cause.replace(' ', '_'), cause)}: {n:,}" for cause, n in found]


def statement(
    source: Source,
    labels: Columns,
    title: str,
    smallest_group: int,
    project: Project | None = None,
    people: list[Person] | None = None,
) -> str:
    """Return the statement for a table of labels, as plain text."""
    sections = {
        "The question": _question(source, project),
        "The labels": _labels(labels),
        "Who voted": _voters(source, smallest_group, project, people or []),
        "Agreement and guideline rounds": _agreement(source),
        "What was left out": _left_out(source, labels, people or []),
    }
    lines = [
        f"Data statement: {' '.join(title.split())}",
        f"Written by Dissent at {when(time.time())}.",
    ]
    for heading, sentences in sections.items():
        items = (
            textwrap.fill(x, 100, initial_indent="- ", subsequent_indent="  ") for x in sentences
        )
        lines += ["", heading, *items]
    return "\n".join(lines) + "\n"


def _question(source: Source, project: Project | None) -> Iterator[str]:
    corpus, scale = source.corpus, source.corpus.scale
    if project:
        asked = project.question
        yield (
            f"Annotators were asked: {asked.prompt}"
            if asked.prompt
            else f"It is {asked.control!r}."
        )
        yield from (
            f"The label {label!r} was shown as {text!r}." for text, label in asked.aliases.items()
        )
    yield f"The answers are {scale.describe()}."
    if scale.is_fine():
        yield "This scale is fine, so a consensus is one of five equal bins."
    if corpus.fields:
        yield f"Each task showed: {', '.join(corpus.fields)}."


def _labels(labels: Columns) -> Iterator[str]:
    yield f"The table has {count(len(labels['task_id']), 'task')}. Train on `label`, if filled."
    for name, tasks in Counter(labels["label_source"]).most_common():
        yield f"For {count(tasks, 'task')} it is {SOURCES[name]} (`label_source` is {name})."
    rows = zip(labels["label_source"], labels["flag"], labels["confidence"], strict=True)
    if voted := [(flag, sure) for name, flag, sure in rows if name == CONSENSUS]:
        mean, open_ = np.mean([sure for _, sure in voted]), sum(f != "settled" for f, _ in voted)
        yield (
            "A consensus is a model's estimate from the votes, and can differ from their majority. "
            f"Its own mean confidence in these is {mean:.0%}, and {open_:,} are not settled."
        )
    yield "The `share_` columns are soft labels: the share of people expected to choose each label."


def _voters(
    source: Source, smallest: int, project: Project | None, people: list[Person]
) -> Iterator[str]:
    votes = source.corpus.votes
    sizes, busiest = (
        votes.per_task()[votes.per_task() > 0],
        votes.per_annotator().max() / len(votes),
    )
    spread = f"from {sizes.min()} to {sizes.max()} a task, and {sizes.mean():.1f} on average"
    yield f"There are {count(len(votes), 'vote')}: {spread}."
    if source.planned is not None:
        yield "Doubtful tasks were given more votes than clear ones."
    if votes.anonymous:
        yield "The votes do not say who cast them."
        return
    team = count(len(votes.annotators), "annotator")
    yield f"They are by {team}. The busiest cast {busiest:.0%}."
    if votes.cast_at is not None and not np.isnan(votes.cast_at).all():
        first, last = map(when, np.nanpercentile(votes.cast_at, [0, 100]).tolist())
        yield f"They are dated from {first} to {last}."
    if project and (tested := [person for person in people if person.score]):
        passed = sum(str(person.score).startswith("passed") for person in tested)
        yield f"Of {count(len(tested), 'newcomer')} tested on known answers, {passed:,} passed."
    reports = make_up(source.profiles(), votes.annotators, smallest)
    for each in reports:
        groups = [f"{group.value} {group.people:,}" for group in each.groups]
        groups += [f"in groups too small to show {each.hidden:,}"] * bool(each.hidden)
        groups += [f"did not say {each.unknown:,}"] * bool(each.unknown)
        yield f"People by {each.attribute}: {', '.join(groups)}."
    if not reports:
        yield "Nothing is recorded of their backgrounds."


def _agreement(source: Source) -> Iterator[str]:
    alpha = agreement.fair_alpha(source)
    yield f"Krippendorff's alpha is {alpha.describe('z.2f')}, without final labels."
    if source.colleagues:
        yield CORRECTED
    for each in (rounds := agreement.rounds(source)):
        name = (
            f"From {when(each.starts_at)}, the round {each.name!r}"
            if each.starts_at
            else "At first"
        )
        figure = brief(each.alpha, "z.2f") or "undefined"
        yield f"{name}: alpha {figure}, on {count(each.alpha.tasks, 'task')}."
    if not rounds:
        yield "No change of guidelines was marked."


def _left_out(source: Source, labels: Columns, people: list[Person]) -> Iterator[str]:
    excluded = sum(person.choice is Membership.EXCLUDED for person in people)
    unlabelled = len(source.corpus.task_ids) - len(labels["task_id"])
    found = [f"The votes of {count(excluded, 'annotator')} were excluded."] * bool(excluded)
    found += [f"Annotations that are not votes, {line}." for line in left_out_lines(source)]
    found += [f"Tasks with no vote and no label, which have no row: {unlabelled:,}."] * bool(
        unlabelled
    )
    if dropped := list(labels["label_source"]).count("dropped"):
        found.append(f"Tasks that a reviewer dropped, which have a row but no label: {dropped:,}.")
    yield from found or ["Nothing."]
