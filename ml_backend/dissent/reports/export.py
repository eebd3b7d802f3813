"""The tables that `dissent export` writes."""

import hashlib
import hmac
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from dissent.core.aggregation import aggregate
from dissent.core.arrays import Floats
from dissent.core.corpus import Corpus
from dissent.core.fitting import fit_without_text
from dissent.core.flags import judge
from dissent.core.level import Level
from dissent.core.panels import forecast
from dissent.core.question import Options
from dissent.store.home import Home
from dissent.store.mirror import full_panel
from dissent.store.tables import Forecast, Request, Task
from dissent.sync import ledger
from dissent.sync.plan import verdict_of

Columns = dict[str, Sequence[Any]]


def _texts(corpus: Corpus, tasks: Sequence[int], taken: Columns) -> Columns:
    """Return the tasks' texts, under names that no other column has."""
    names = [f"text_{name}" if name in taken else name for name in corpus.fields]
    return {name: [corpus.texts[task][i] for task in tasks] for i, name in enumerate(names)}


def _known(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def vote_table(corpus: Corpus, pseudonym_key: bytes | None) -> Columns:
    """Return one row for each vote. With a key, annotators get names that only it can trace."""
    votes, names = corpus.votes, list(corpus.votes.annotators)
    if pseudonym_key:
        digests = (
            hmac.new(pseudonym_key, n.encode(errors="replace"), hashlib.sha256) for n in names
        )
        names = [f"annotator-{digest.hexdigest()[:10]}" for digest in digests]
        # Rows in the order of the real names would give those away.
        votes = votes.where(np.lexsort((np.array(names, dtype=str)[votes.annotator], votes.task)))
    tasks = votes.task.tolist()
    table: Columns = {
        "task_id": [corpus.task_ids[task] for task in tasks],
        "annotator": [names[person] for person in votes.annotator.tolist()],
        "label": [votes.label(value) for value in votes.value.tolist()],
    }
    if votes.cast_at is not None:
        moments = (
            t if t is None else datetime.fromtimestamp(t, UTC) for t in _known(votes.cast_at)
        )
        table["timestamp"] = [moment and moment.isoformat() for moment in moments]
    if votes.seconds is not None:
        table["seconds"] = _known(votes.seconds)
    if votes.truth is not None:
        table["ground_truth"] = votes.truth.tolist()
    return table | _texts(corpus, tasks, table)


def _majorities(corpus: Corpus, names: list[str]) -> list[str | None]:
    """Return each task's most common label, or bin, or None on a tie."""
    votes, scale = corpus.votes, corpus.scale
    if scale.level is Level.NOMINAL:
        given = list(map(votes.label, votes.value.tolist()))
    else:
        given = [names[place] for place in scale.classes(votes.value).of(votes.value)]
    tallies: list[Counter[str]] = [Counter() for _ in range(votes.n_tasks)]
    for task, label in zip(votes.task.tolist(), given, strict=True):
        tallies[task][label] += 1
    tops = (tally.most_common(2) for tally in tallies)
    return [None if len(top) > 1 and top[0][1] == top[1][1] else top[0][0] for top in tops]


def label_table(corpus: Corpus, flags: Mapping[str, str]) -> Columns:
    """Return one row for each task that has a vote."""
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    consensus = aggregate(corpus.votes, corpus.scale)
    table: Columns = {
        "task_id": corpus.task_ids,
        "votes": corpus.votes.per_task().tolist(),
        "consensus": consensus.labels,
        "confidence": consensus.confidence.astype(float).round(4).tolist(),
        "majority": _majorities(corpus, consensus.names),
        "flag": [flags.get(task_id) for task_id in corpus.task_ids],
    }
    if corpus.scale.level in (Level.INTERVAL, Level.RATIO):
        totals = np.bincount(corpus.votes.task, corpus.votes.value)
        table["mean"] = (totals / corpus.votes.per_task()).tolist()
    for name, shares in zip(consensus.names, consensus.shares.T, strict=True):
        table[f"share_{name}"] = shares.astype(float).round(6).tolist()
    return table | _texts(corpus, range(len(corpus.task_ids)), table)


def project_flags(home: Home, project_id: int) -> dict[str, str]:
    """Return a project's flags as of its last sync."""
    project = home.project(project_id)
    options = Options.read(project.options)
    panel = full_panel(project)
    with home.database.begin() as db:
        tasks = db.all(Task, project_id=project_id)
        forecasts = {row.task_id: row for row in db.all(Forecast, project_id=project_id)}
        requests = {row.task_id: row for row in db.all(Request, project_id=project_id)}
    flags = {}
    for task in (task for task in tasks if task.task_id in forecasts):
        own = ledger.own_overlap(requests.get(task.task_id), task)
        if flag := verdict_of(forecasts[task.task_id], own, options, panel).flag:
            flags[str(task.task_id)] = str(flag)
    return flags


def file_flags(corpus: Corpus, max_votes: int) -> dict[str, str]:
    """Return the flags that the loop would give these votes, planning without the text."""
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    votes = corpus.votes
    model = fit_without_text(votes, corpus.scale.classes(votes.value))
    doubts = forecast(model, model.lean(model.signals(votes.n_tasks)), max_votes, votes).doubt
    rows = zip(corpus.task_ids, votes.tallies(model.classes), doubts.tolist(), strict=True)
    return {task_id: str(judge(tally, doubt, 1, max_votes).flag) for task_id, tally, doubt in rows}
