"""One pass of the loop: pull, ask for training if it is due, forecast, plan, publish."""

import time
from collections import Counter
from dataclasses import replace

from dissent.core.corpus import Corpus
from dissent.core.names import DISAGREEMENT_COLUMN, FLAG_COLUMN, version_name
from dissent.core.question import Options
from dissent.store import jobs
from dissent.store.jobs import Kind
from dissent.store.mirror import load_corpus
from dissent.store.tables import Job, Project, Request, Task
from dissent.studio.label_config import read_question
from dissent.sync import forecasts, ledger, queue
from dissent.sync.link import Link
from dissent.sync.plan import make_plan
from dissent.sync.priorities import publish_predictions
from dissent.sync.publish import publish_column, publish_overlaps
from dissent.sync.pull import pull
from dissent.training import registry, triggers
from dissent.training.fast import MIN_TASKS


def run_pass(link: Link, *, thorough: bool = False) -> bool:
    """Run one pass, and say whether Label Studio is up to date. The caller holds the sync lock.

    Args:
        link: The project.
        thorough: Compare every task, and retry failed training at once.
    """
    home = link.home
    project = home.project(link.id)
    remote = link.read_project(project)
    options = Options.read(project.options)
    question = read_question(remote.label_config, project.question["control"], options.level)
    asked = project.training_asked  # Only a request from before this pull is served by it.
    members = pull(link, project, remote, question, check=thorough)

    # The jobs are read before the model, so that a run which ends now is not asked for again.
    last_training, encoding = (jobs.find(home, kind, link.id) for kind in (Kind.TRAIN, Kind.ENCODE))
    project = replace(home.project(link.id), training_asked=asked)
    corpus, serving = load_corpus(home, project), registry.serving(home, project)
    train = _training_wanted(link, project, corpus, serving, last_training, retry=thorough)
    if train:
        jobs.request(home, Kind.TRAIN, link.id)
    if asked:
        home.update_project(link.id, training_asked=False)

    panel = options.panel(remote.overlap)
    forecast = forecasts.refresh(home, link.id, corpus, serving, panel)
    reads_text = serving.model is not None and serving.model.card.signal
    unread = sum(row.predicted is None for row in forecast.values()) if reads_text else 0
    encode = unread > 0 and _may_ask(encoding, retry=thorough)
    if encode:
        jobs.request(home, Kind.ENCODE, link.id)
    model_busy = train or encode or jobs.is_pending(last_training) or jobs.is_pending(encoding)

    tasks, requests = _settle_ledger(link)
    plan = make_plan(
        tasks,
        forecast,
        requests,
        options,
        panel=panel,
        members={member.id for member in members},
        awaiting_model=serving.model is None and (train or jobs.is_pending(last_training)),
    )
    finished = [
        publish_overlaps(link, plan.tasks, requests),
        publish_column(link, plan.tasks, FLAG_COLUMN),
    ]
    counts = link.predictions.counts()
    if queue.still_in_charge(link, project, remote, counts):
        version = version_name(serving.version)
        finished.append(publish_predictions(link, plan.tasks, remote, question, version, counts))
    finished.append(publish_column(link, plan.tasks, DISAGREEMENT_COLUMN))

    report = {
        "flags": Counter(
            p.verdict.flag for p in plan.tasks if p.verdict.flag and not p.provisional
        ),
        "bought": plan.bought,
        "open": plan.open,
        "waiting": plan.waiting,
        "unread": unread,
        "up_to_date": all(finished) and not model_busy,
        "drafts": link.tasks.count_with_drafts(),
    }
    home.update_project(link.id, report=report, synced_at=time.time())
    return all(finished)


def _may_ask(job: Job, *, retry: bool) -> bool:
    return not jobs.is_pending(job) and (retry or not triggers.failed_recently(job, time.time()))


def _training_wanted(
    link: Link,
    project: Project,
    corpus: Corpus,
    serving: registry.Serving,
    job: Job,
    *,
    retry: bool,
) -> bool:
    if (corpus.votes.per_task() > 0).sum() < MIN_TASKS:
        return False
    due = triggers.is_due(link.home.settings, project, serving, job, len(corpus.votes), time.time())
    return project.training_asked or (due and _may_ask(job, retry=retry))


def _settle_ledger(link: Link) -> tuple[list[Task], dict[int, Request]]:
    with link.home.database.begin() as db:
        tasks = db.all(Task, project_id=link.id)
        requests = {row.task_id: row for row in db.all(Request, project_id=link.id)}
        settled = [ledger.settle(requests[t.task_id], t) for t in tasks if t.task_id in requests]
        changed = [row for row in settled if row != requests[row.task_id]]
        db.put(changed)
    return tasks, requests | {row.task_id: row for row in changed}
