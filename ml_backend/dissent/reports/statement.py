"""The data statement, which tells whoever receives a data set how it was made. It names nobody."""

import textwrap
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from dissent.annotators.quality import IMPORTED_SECONDS_APART
from dissent.annotators.roster import Membership, Person
from dissent.choices import Goal
from dissent.coefficients.measures import ALPHA, TITLES
from dissent.domain import Scale
from dissent.reports import agreement
from dissent.reports.export import Columns
from dissent.reports.form import question_notes
from dissent.reports.profiles import make_up
from dissent.reports.source import Source
from dissent.reports.verdicts import CONSENSUS, KNOWN, SOURCES
from dissent.store.people import goal_of, people_of
from dissent.store.records import Project, Vote
from dissent.store.review import known_answers
from dissent.store.tasks import VOTE_COLUMNS, StoredTasks, as_corpus
from dissent.text import CORRECTED, brief, count, inflated, when

CAUSES = {
    "skipped": "skips",
    "draft": "drafts",
    "excluded": "answers by people who were excluded or did not qualify",
    "check": "answers to checks",
    "superseded": "earlier answers by people who answered a task again",
    "final_label": "reviewers' ground-truth annotations",
    "deleted_author": "answers by users who were deleted",
    "unknown_label": "answers with a label that the label config lacks",
    "empty": "annotations without an answer",
    "model_labelled": "annotations that were copied from a model's prediction",
    "not_shown": "annotations in which the question was not shown",
}


def left_out_lines(source: Source) -> list[str]:
    """Return each kind of annotation that is not a vote, with its number."""
    found = source.left_out().items()
    return [f"{n:,} {CAUSES.get(cause.replace(' ', '_'), cause)}" for cause, n in found]


def unchosen(source: Source, labels: Columns) -> list[str]:
    """Say how many consensus labels are none of their task's votes, if any are."""
    corpus, scale = source.corpus, source.corpus.scale
    if scale.structure or scale.multiple or scale.is_fine():  # Those are put together from parts.
        return []
    votes = corpus.votes
    cast = {
        (corpus.task_ids[task], votes.label(value))
        for task, value in zip(votes.task.tolist(), votes.value.tolist(), strict=True)
    }
    rows = zip(labels["task_id"], labels["label"], labels["label_source"], strict=True)
    if not (ids := [i for i, x, how in rows if x and how == CONSENSUS and (i, x) not in cast]):
        return []
    return [
        f"On {count(len(ids), 'task')}, such as {ids[0]}, `label` is one that no voter chose: the "
        "model expects most people to choose it. For the votes' own winner, see `majority`."
    ]


def statement(
    questions: Sequence[tuple[Source, Columns, StoredTasks | None]], title: str, smallest_group: int
) -> str:
    """Return the statement for some questions, each with its table of labels, as plain text."""
    sections: dict[str, Iterable[str]] = {}
    for source, labels, stored in questions:
        project = stored.project if stored else None
        people = people_of(stored.home, stored.project.id) if stored else []
        own: dict[str, Iterable[str]] = {
            "The question": _question(source, project),
            "The labels": [
                *_labels(labels, stored, source.corpus.scale),
                *unchosen(source, labels),
                *_prelabels(source),
            ],
            "Who voted": _voters(source, smallest_group, project, people),
            "Agreement and guideline rounds": [
                *_agreement(source),
                *_with_the_excluded(stored, people),
            ],
            "What was left out": _left_out(source, labels, people),
        }
        named = f"{source.question}: " * (len(questions) > 1)
        sections |= {named + heading: sentences for heading, sentences in own.items()}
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
            else f"It has no heading. Its control is called {asked.control!r}."
        )
        yield from (
            f"The label {label!r} was shown as {text!r}." for text, label in asked.aliases.items()
        )
        yield from question_notes(asked)
    yield f"The answers are {scale.describe()}."
    if scale.is_fine():
        yield "On this fine scale, a consensus is one of five bins and its label is the median."
    if corpus.fields:
        yield f"Each task showed: {', '.join(corpus.fields)}."


def _labels(labels: Columns, stored: StoredTasks | None, scale: Scale) -> Iterator[str]:
    yield f"The table has {count(len(labels['task_id']), 'task')}. Train on `label`, if filled."
    for name, tasks in Counter(labels["label_source"]).most_common():
        yield f"For {count(tasks, 'task')} it is {SOURCES[name]} (`label_source` is {name})."
    known = known_answers(stored) if stored else {}
    used = (
        int(i)
        for i, x in zip(labels["task_id"], labels["label_source"], strict=True)
        if stored and x == KNOWN
    )
    for origin, tasks in Counter(known[i].origin for i in used).items():
        yield f"Of the known answers, {tasks:,} came from {origin}."
    of_panel = stored and goal_of(stored.home, stored.project) is not Goal.CONSENSUS
    aim = "the full panel's majority" if of_panel else "the most common answer of people like these"
    rows = zip(labels["label_source"], labels["flag"], labels["confidence"], strict=True)
    if voted := [(flag, sure) for name, flag, sure in rows if name == CONSENSUS]:
        mean, open_ = np.mean([sure for _, sure in voted]), sum(f != "settled" for f, _ in voted)
        yield (
            "A consensus merges people's answers part by part. By the model's own "
            f"estimate, {mean:.0%} of the parts are right."
            if scale.structure
            else (
                f"A consensus is a model's estimate of {aim}. The model's own mean confidence "
                f"in that is {mean:.0%}."
            )
        ) + f" Of these tasks, {open_:,} are contested or could use more votes."
    if not scale.structure:
        yield (
            "The `share_` columns are soft labels: the share of people expected to choose each "
            "label."
        )


def _prelabels(source: Source) -> Iterator[str]:
    if (
        (found := source.corpus.prelabels)
        and len(found.labels)
        and not source.corpus.scale.structure
    ):
        yield (
            f"Model-labelled pre-labels by {', '.join(found.labels.annotators)} informed the "
            "consensus as far as people's votes bore them out. They are not among the votes, and "
            "do not count in agreement. Do not use these labels to evaluate those models."
        )
    if found and found.prefilled.any():
        yield inflated(int(found.prefilled.sum()))


def _voters(
    source: Source, smallest: int, project: Project | None, people: list[Person]
) -> Iterator[str]:
    votes = source.corpus.votes
    sizes, busiest = (
        votes.per_task()[votes.per_task() > 0],
        votes.per_annotator().max() / len(votes),
    )
    spread = f"from {sizes.min()} to {sizes.max()} a task, and {sizes.mean():.1f} on average"
    spread = spread if np.ptp(sizes) else f"{sizes[0]} on each task"
    yield f"There are {count(len(votes), 'vote')}: {spread}."
    if source.planned is not None:
        yield "Doubtful tasks were given more votes than clear ones."
    if votes.anonymous:
        yield "The votes do not say who cast them."
        return
    team = count(len(votes.annotators), "annotator")
    yield f"They are by {team}. The busiest cast {busiest:.0%}."
    if votes.cast_at is not None and not np.isnan(votes.cast_at).all():
        first, last = np.nanpercentile(votes.cast_at, [0, 100]).tolist()
        if last - first > IMPORTED_SECONDS_APART * len(sizes):
            yield f"They were cast or imported from {when(first)} to {when(last)}."
    if project and (tested := [person for person in people if person.score]):
        passed = sum(str(person.score).startswith("passed") for person in tested)
        yield f"Of {count(len(tested), 'newcomer')} tested on known answers, {passed:,} passed."
        if tasks := project.options.qualify_tasks:
            yield f"The test is {tasks:,} tasks, to get {project.options.pass_mark:.0%} right."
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
    if source.corpus.scale.structure:
        measures = agreement.measures_of(source.corpus, source.corpus.votes)
        for name in (name for name in measures.names if name != ALPHA):
            yield (
                f"{TITLES[name]}, on all votes as they are: {measures.one(name).describe('z.2f')}."
            )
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


def _with_the_excluded(stored: StoredTasks | None, people: list[Person]) -> Iterator[str]:
    """Excluding people raises agreement, so an outsider is told by how much."""
    excluded = {person.id for person in people if person.choice is Membership.EXCLUDED}
    if stored is None or not excluded:
        return
    question, takers = stored.project.question, stored.checks.field("takers")
    theirs = [
        x for x in stored.answers(people=excluded) if x.annotator not in takers.get(x.task_id, ())
    ]
    tasks, votes = [(i, question.fields) for i in stored.tasks.field("taken")], stored.votes()

    def alpha(cast: list[Vote]) -> str:
        corpus = as_corpus(question, tasks, list(map(attrgetter(*VOTE_COLUMNS), cast)))
        return brief(agreement.measures_of(corpus, corpus.votes).one(ALPHA), "z.2f") or "undefined"

    before, after = alpha(votes + theirs), alpha(votes)
    yield f"Uncorrected, it is {before} with the excluded people's votes, and {after} without."


def _left_out(source: Source, labels: Columns, people: list[Person]) -> Iterator[str]:
    excluded = sum(person.choice is Membership.EXCLUDED for person in people)
    unlabelled = len(source.corpus.task_ids) - len(labels["task_id"])
    found = [f"The votes of {count(excluded, 'annotator')} were excluded."] * bool(excluded)
    found += [f"Not counted as votes: {line}." for line in left_out_lines(source)]
    found += [f"Tasks with no vote and no label, which have no row: {unlabelled:,}."] * bool(
        unlabelled
    )
    if dropped := list(labels["label_source"]).count("dropped"):
        found.append(f"Tasks that a reviewer dropped, which have a row but no label: {dropped:,}.")
    yield from found or ["Nothing."]
