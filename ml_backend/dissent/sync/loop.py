"""One pass of the loop: pull, ask for model work that is due, forecast, plan, publish."""

import time
from collections import Counter
from dataclasses import replace

from dissent.core.corpus import Corpus
from dissent.core.names import (
    DISAGREEMENT_COLUMN,
    FLAG_COLUMN,
    FOR_COLUMN,
    REASON_COLUMN,
    VOTES_COLUMN,
    addressee,
    version_name,
)
from dissent.core.question import Options, Question
from dissent.schedule import seconds_in
from dissent.store import incidents, jobs
from dissent.store.jobs import MODEL_WORK, Kind
from dissent.store.mirror import audit_of, load_corpus
from dissent.store.tables import Decision, Forecast, Job, Project, Request, Standing, Task
from dissent.studio.client import Member
from dissent.studio.label_config import read_question
from dissent.studio.project import StudioProject
from dissent.sync import forecasts, ledger, queue, routes
from dissent.sync.link import Link
from dissent.sync.pace import Chore, Pace
from dissent.sync.plan import Circumstances, Plan, make_plan
from dissent.sync.priorities import publish_predictions, publish_reopened
from dissent.sync.publish import publish_column, publish_overlaps
from dissent.sync.pull import pull
from dissent.training import profiles, registry, triggers
from dissent.training.embeddings import SHARED_FROM
from dissent.training.fast import MIN_TASKS
from dissent.training.knowledge import Knowledge

MOST_PARTS = 16
"""So many workers can encode one project's texts at once."""
_OTHER_COLUMNS: dict[Chore, str] = {
    "reasons": REASON_COLUMN,
    "disagreement": DISAGREEMENT_COLUMN,
    "recommended": VOTES_COLUMN,
}


def run_pass(link: Link, *, thorough: bool = False, considerate: bool = False) -> bool:
    """Run one pass, and say whether the next can wait. The caller holds the sync lock.

    Args:
        link: The project.
        thorough: Compare every task, and retry failed training at once.
        considerate: While people vote, keep to a gentle `Pace`.
    """
    home = link.home
    project = home.project(link.id)
    if considerate:
        link.pace = Pace.after(project.report, time.time())
    remote, before = link.read_project(project), project
    options = Options.read(project.options)
    question = read_question(remote.label_config, project.question["control"], options.level)
    asked = project.training_asked  # Only a request from before this pull is served by it.
    members = pull(link, project, remote, question, check=thorough, recent_members=considerate)

    # The jobs are read before the model, so that a run which ends now is not asked for again.
    last = {kind: jobs.find(home, kind, link.id) for kind in (*MODEL_WORK, Kind.FINETUNE)}
    busy = {kind for kind in MODEL_WORK if jobs.is_pending(last[kind])}

    def ask(kind: Kind, texts: int = 0) -> None:
        for part in range(min(max(texts // SHARED_FROM, 1), MOST_PARTS)):
            jobs.request(home, kind, link.id, part)
        busy.add(kind)

    project = replace(home.project(link.id), training_asked=asked)
    corpus, serving = load_corpus(home, project), registry.serving(home, project)
    voted = int((corpus.votes.per_task() > 0).sum())
    if _training_wanted(link, project, corpus, serving, last[Kind.TRAIN], retry=thorough):
        ask(Kind.TRAIN)
        if serving.model is None and voted >= 2 * SHARED_FROM:
            ask(Kind.ENCODE, voted)
    if serving.problem:
        incidents.record(home, link.id, serving.problem)
    if asked:
        home.update_project(link.id, training_asked=False)

    panel, served = options.panel(remote.overlap), profiles.served(home, link.id, serving, corpus)
    forecast = forecasts.refresh(home, link.id, corpus, served, panel, options.goal)
    reads_text = serving.model is not None and serving.model.card.signal
    unread = sum(row.predicted is None for row in forecast.values()) if reads_text else 0
    if unread and _may_ask(last[Kind.ENCODE], retry=thorough):
        ask(Kind.ENCODE, unread)
    if served.stale and _may_ask(last[Kind.PROFILES], retry=thorough):
        ask(Kind.PROFILES)

    # It takes too long to wait for, so it never makes the project `busy`.
    tuning = last[Kind.FINETUNE]
    due = triggers.finetuning_is_due(project, tuning, voted, time.time())
    if due and serving.model and _may_ask(tuning, retry=thorough):
        jobs.request(home, Kind.FINETUNE, link.id)

    knowledge = served.knowledge
    with home.database.begin() as db:
        decisions = dict(db.values(Decision, "task_id", "votes", project_id=link.id))
    given = Circumstances(
        options,
        panel,
        {member.id for member in members},
        audit_of(home, project),
        routes.available_voices(knowledge, members, link.studio.now()) if options.routing else {},
        has_model=serving.model is not None,
        awaiting_model=serving.model is None and Kind.TRAIN in busy,
        decisions=decisions,
    )
    plan, requests = _decide(link, corpus, knowledge, forecast, given)
    finished, label = _publish(
        link, project, remote, plan, requests, members, serving.version, thorough
    )
    report = _account(plan, given, corpus) | {
        "label": label,
        "unread": unread,
        "basis": served.basis,
        "up_to_date": finished and not busy,
        "put_off": link.pace.gentle,
        "turn": link.pace.turn or before.report.get("turn", 0),
    }
    if not link.pace.gentle:
        report["full_at"] = time.time()
    if link.pace.allows("drafts"):
        report["drafts"] = link.tasks.count_with_drafts()
    if before.pulled_until and project.vote_changes > before.vote_changes:
        report["voted_at"] = time.time()
    home.update_project(link.id, report=before.report | report, synced_at=time.time())
    return finished or link.pace.gentle


def _decide(
    link: Link,
    corpus: Corpus,
    knowledge: Knowledge,
    forecast: dict[int, Forecast],
    given: Circumstances,
) -> tuple[Plan, dict[int, Request]]:
    """Return the plan and the settled ledger, and remember both."""
    with link.home.database.begin() as db:
        tasks = db.all(Task, project_id=link.id)
        standings = {row.task_id: row for row in db.all(Standing, project_id=link.id)}
        requests = {row.task_id: row for row in db.all(Request, project_id=link.id)}
        settled = [ledger.settle(requests[t.task_id], t) for t in tasks if t.task_id in requests]
        changed = [row for row in settled if row != requests[row.task_id]]
        db.put(changed)
    requests |= {row.task_id: row for row in changed}
    plan = make_plan(tasks, forecast, requests, standings, given)
    patience = seconds_in(given.options.reroute_after)
    plans = routes.assign(plan.tasks, corpus, knowledge, time.time(), patience)
    pairs = ((p.standing, standings.get(p.task.task_id)) for p in plans)
    with link.home.database.begin() as db:
        db.put([new for new, old in pairs if new is not old and new != old])
    return replace(plan, tasks=plans), requests


def _publish(
    link: Link,
    project: Project,
    remote: StudioProject,
    plan: Plan,
    requests: dict[int, Request],
    members: list[Member],
    version: int,
    thorough: bool,
) -> tuple[bool, str | None]:
    """Return whether all is written, and the version that the predictions stand under."""
    newly_asked = {
        p.standing.person
        for p in plan.tasks
        if thorough or p.task.columns.get(FOR_COLUMN) != addressee(p.standing.person)
    }
    routes.give_tabs(link, [member for member in members if member.id in newly_asked])
    finished = [publish_column(link, plan.tasks, FLAG_COLUMN)]
    finished.append(publish_overlaps(link, plan.tasks, requests))
    finished.append(publish_column(link, plan.tasks, FOR_COLUMN))
    question, project = Question.read(project.question), link.home.project(link.id)
    label = project.report.get("label")
    if link.pace.gentle and label == remote.model_version and not project.undo.get("rival"):
        publish_reopened(link, plan.tasks, question, remote.model_version)
    if link.pace.allows("predictions"):
        counts, name = link.predictions.counts(), version_name(version)
        if queue.still_in_charge(link, project, remote, counts):
            done, label = publish_predictions(link, plan.tasks, remote, question, name, counts)
            finished.append(done)
    for chore, column in _OTHER_COLUMNS.items():
        finished.append(link.pace.allows(chore) and publish_column(link, plan.tasks, column))
    return all(finished), label


def _account(plan: Plan, given: Circumstances, corpus: Corpus) -> dict[str, object]:
    """Return what `status` needs of a plan."""
    routed = [p.standing for p in plan.tasks if p.standing.person is not None]
    late = time.time() - seconds_in(given.options.reroute_after)
    overdue = Counter(row.voice for row in routed if row.voice and row.asked_at <= late)
    return {
        "tasks": len(plan.tasks),
        "voted_tasks": int((corpus.votes.per_task() > 0).sum()),
        "votes": len(corpus.votes),
        "annotators": len(corpus.votes.annotators),
        "open_tasks": sum(not p.is_labeled for p in plan.tasks),
        "flags": Counter(
            p.verdict.flag for p in plan.tasks if p.verdict.flag and not p.provisional
        ),
        **{name: getattr(plan, name) for name in ("bought", "open", "unasked", "waiting")},
        "score_marks": plan.score_marks,
        "routed": Counter(row.person for row in routed),
        "recruit": plan.nobody_fits + overdue,
    }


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
