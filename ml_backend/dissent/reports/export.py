"""The tables that `dissent export` writes."""

import hmac
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from dissent.answers.kinds import kind_of
from dissent.answers.labels import as_label
from dissent.choices import Goal, Level
from dissent.domain import Corpus, Floats, Ints
from dissent.names import FLAG_COLUMN
from dissent.planning.flags import Flag, Reason
from dissent.planning.snapshot import TaskState
from dissent.replay.project import as_it_stands
from dissent.reports.source import Source
from dissent.reports.verdicts import CONSENSUS, NOT_APPLICABLE, Verdict
from dissent.store.home import Home
from dissent.store.people import goal_of
from dissent.store.tasks import StoredTasks
from dissent.structured.regions import Region, regions_in
from dissent.sync.snapshot import room_for_each
from dissent.training import registry
from dissent.training.profiles import served
from dissent.vote_model.consensus import soft_labels
from dissent.vote_model.project_model import ProjectModel

Columns = dict[str, Sequence[Any]]
Flags = Mapping[str, tuple[str | None, str | None]]
"""Each task's flag and its reason, by task id."""


def _texts(corpus: Corpus, tasks: Sequence[int], taken: Collection[str]) -> Columns:
    """Return the tasks' texts, under names that no other column has."""
    names = [f"text_{name}" if name in taken else name for name in corpus.fields]
    return {name: [corpus.texts[task][i] for task in tasks] for i, name in enumerate(names)}


def _known(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _own(source: Source, tasks: Sequence[int], taken: Columns) -> Columns:
    """Return the team's columns, each of one type, under names that no other column has."""
    found: Columns = {}
    for name, values in source.own_columns().items():
        while name in taken or name in found:
            name = f"data_{name}"
        cells = [values[task] for task in tasks]
        kinds = {type(cell) for cell in cells if cell is not None}
        are_numbers = kinds <= {int, float} and all(abs(x or 0) < 2**53 for x in cells)
        is_plain = are_numbers or kinds == {bool}
        found[name] = (
            cells
            if is_plain
            else [x if x is None or isinstance(x, str) else _json(x) for x in cells]
        )
    return found


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _pseudonym(name: str, key: bytes) -> str:
    return f"annotator-{hmac.new(key, name.encode(errors='replace'), 'sha256').hexdigest()[:10]}"


def _moment(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat()


def vote_table(
    source: Source, pseudonym_key: bytes | None, *, comments: bool, several: bool
) -> Columns:
    """Return one row for each vote. With a key, annotators get names that only it can trace."""
    corpus = source.corpus
    votes, names = corpus.votes, list(corpus.votes.annotators)
    if pseudonym_key:
        names = [_pseudonym(name, pseudonym_key) for name in names]
        # Rows in the order of the real names would give those away.
        votes = votes.where(np.lexsort((np.array(names, dtype=str)[votes.annotator], votes.task)))
    tasks = votes.task.tolist()
    table: Columns = {
        "task_id": [corpus.task_ids[task] for task in tasks],
        "annotator": [names[person] for person in votes.annotator.tolist()],
        "label": [votes.label(value) for value in votes.value.tolist()],
    }
    if votes.cast_at is not None:
        table["timestamp"] = list(map(_moment, _known(votes.cast_at)))
    if votes.seconds is not None:
        table["seconds"] = _known(votes.seconds)
    if votes.truth is not None:
        table["ground_truth"] = votes.truth.tolist()
    last: Columns = {"question": [source.question] * len(tasks)} if several else {}
    if source.chosen:
        last["chosen"] = list(map(source.chosen, table["task_id"], table["label"]))
    table |= _texts(corpus, tasks, [*table, *last, "chosen"]) | last
    written = source.comments() if comments else {}
    people = (votes.annotators[person] for person in votes.annotator.tolist())
    said = [written.get(key, {}) for key in zip(table["task_id"], people, strict=True)]
    for name in dict.fromkeys(name for each in written.values() for name in each):
        table[f"comment_{name}" if name in table else name] = [each.get(name) for each in said]
    return table | _own(source, tasks, table)


def _majorities(corpus: Corpus, model: ProjectModel) -> list[str | None]:
    """Return each task's most common label, or bin, or None on a tie."""
    votes = corpus.votes
    if corpus.scale.level is Level.NOMINAL:
        given = list(map(votes.label, votes.value.tolist()))
    else:
        names = model.class_names(corpus)
        given = [names[place] for place in model.classes.of(votes.value)]
    tallies: list[Counter[str]] = [Counter() for _ in range(votes.n_tasks)]
    for task, label in zip(votes.task.tolist(), given, strict=True):
        tallies[task][label] += 1
    tops = (tally.most_common(2) for tally in tallies)
    return [None if len(top) > 1 and top[0][1] == top[1][1] else top[0][0] for top in tops]


def _label_table(
    corpus: Corpus, model: ProjectModel, goal: Goal, most_votes: int | Ints
) -> Columns:
    consensus = kind_of(corpus.scale).merge(corpus, model, goal, most_votes)
    table: Columns = {
        "task_id": corpus.task_ids,
        "votes": corpus.votes.per_task().tolist(),
        "consensus": consensus.labels,
        "confidence": consensus.confidence.astype(float).round(4).tolist(),
        "majority": _majorities(corpus, model),
        "flag": [None] * len(corpus.task_ids),
    }
    if corpus.scale.level in (Level.INTERVAL, Level.RATIO):
        totals = np.bincount(corpus.votes.task, corpus.votes.value)
        table["mean"] = (totals / corpus.votes.per_task()).tolist()
    if consensus.confidences is not None:
        table["region_confidences"] = consensus.confidences
    for name, shares in soft_labels(corpus, model, consensus).items():
        table[f"share_{name}"] = shares.astype(float).round(6).tolist()
    return table


def _verdict(decided: Verdict | None, label: str | None, reason: str | None) -> Verdict:
    """A question that the task's other labels hide has no label, whatever was decided."""
    if reason == Reason.NOT_APPLICABLE:
        return Verdict(None, NOT_APPLICABLE)
    return decided or Verdict(label, CONSENSUS)


def _regions(verdict: Verdict, confidences: list[float] | None) -> list[Region] | None:
    """Return the regions of a task's label. Those of a consensus each have their confidence."""
    if verdict.label is None:
        return None
    found = regions_in(verdict.label)
    sure = confidences if verdict.source == CONSENSUS and confidences else [None] * len(found)
    return [region | {"confidence": own} for region, own in zip(found, sure, strict=True)]


def _comments(source: Source, ids: Sequence[str]) -> Columns:
    """Return everyone's comments on each task, a line for each, if there are any."""
    lines: dict[str, list[str]] = defaultdict(list)
    for (task_id, _), said in source.comments().items():
        lines[task_id] += said.values()
    return {"comments": ["\n".join(lines[i]) or None for i in ids]} if lines else {}


def _with_verdicts(source: Source, voted: Columns, flags: Flags, key: bytes | None) -> Columns:
    """Add the label to train on, and a row for each task that has a verdict but no vote."""
    corpus, verdicts = source.corpus, source.verdicts()
    row = {task_id: place for place, task_id in enumerate(voted["task_id"])}
    tasks = [
        t for t, task_id in enumerate(corpus.task_ids) if task_id in row or task_id in verdicts
    ]
    ids = [corpus.task_ids[task] for task in tasks]
    table: Columns = {n: [c[row[i]] if i in row else None for i in ids] for n, c in voted.items()}
    cast: dict[str, list[str]] = defaultdict(list)
    if corpus.scale.is_fine():
        for task, value in zip(corpus.votes.task, corpus.votes.value.tolist(), strict=True):
            cast[corpus.task_ids[task]].append(corpus.votes.label(value))
    named = (
        as_label(x, cast[i], corpus.scale) if cast else x
        for i, x in zip(ids, table["consensus"], strict=True)
    )
    each = [
        _verdict(verdicts.get(i), label, flags.get(i, (None, None))[1])
        for i, label in zip(ids, named, strict=True)
    ]
    flagged = [
        (Flag.SETTLED.value, v.reason.value) if v.reason else flags.get(i, (None, None))
        for i, v in zip(ids, each, strict=True)
    ]
    table |= {"task_id": ids, "votes": [votes or 0 for votes in table["votes"]]}
    table["flag"] = [flag for flag, _ in flagged]
    if sure := table.pop("region_confidences", None):
        table["regions"] = list(map(_regions, each, sure))
    last: Columns = {
        "flag_reason": [reason for _, reason in flagged],
        "question": [source.question] * len(ids),
        "label": [v.label for v in each],
        "label_source": [v.source for v in each],
        "final_label": [verdicts[i].label if i in verdicts else None for i in ids],
        "decided_by": [
            _pseudonym(v.reviewer, key) if v.reviewer and key else v.reviewer for v in each
        ],
        "reviewed_at": [_moment(v.at) for v in each],
        "review_note": [None if key else v.note for v in each],
    }
    if source.chosen:
        last["chosen"] = list(map(source.chosen, ids, last["label"]))
    last |= {} if key else _comments(source, ids)
    table |= _texts(corpus, tasks, [*table, *last, "chosen"]) | last
    return table | _own(source, tasks, table)


def project_labels(
    home: Home, project_id: int, sources: Sequence[Source], key: bytes | None = None
) -> dict[str, Columns]:
    """Return, for each question, a row for each task with a vote or a verdict.

    A key hides reviewers, notes and comments.
    """
    project, asked, found = home.project(project_id), {x.question: x for x in sources}, {}
    stored = StoredTasks(home, project)
    corpora = stored.corpora()
    for each, corpus, most in zip(
        stored.each(), corpora, room_for_each(corpora, project.most_votes), strict=True
    ):
        if source := asked.get(each.project.question.control):
            model = served(
                home, each.project, registry.serving(home, each.project), corpus
            ).project_model
            voted = corpus.votes.per_task() > 0
            table = _label_table(corpus.of_tasks(voted), model, goal_of(home, project), most[voted])
            found[source.question] = _with_verdicts(source, table, project_flags(each), key)
    return found


def project_flags(stored: StoredTasks) -> Flags:
    """Return each task's flag and reason: the planner's, or else what Label Studio shows."""
    shown = {i: (each.get(FLAG_COLUMN), None) for i, each in stored.tasks.field("columns").items()}
    decided = {i: _as_text(state) for i, state in stored.states.read().items()}
    return {str(task_id): flag for task_id, flag in (shown | decided).items()}


def _as_text(state: TaskState) -> tuple[str | None, str | None]:
    return state.flag and state.flag.value, state.reason and state.reason.value


def file_labels(source: Source, max_votes: int, key: bytes | None = None) -> Columns:
    """Return the same for a file, with the flags that a project would give its tasks."""
    corpus = source.corpus.of_tasks(source.corpus.votes.per_task() > 0)
    project = as_it_stands(corpus, max_votes)
    flags = dict(zip(corpus.task_ids, map(_as_text, project.states()), strict=True))
    table = _label_table(corpus, project.strands[0].model, Goal.CONSENSUS, max_votes)
    return _with_verdicts(source, table, flags, key)
