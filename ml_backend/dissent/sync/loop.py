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
from dissent.store import incidents
from dissent.store.jobs import Kind
from dissent.store.mirror import audit_of, load_corpus
from dissent.store.tables import Decision, Forecast, Project, Request, Standing, Task
from dissent.studio.client import Member
from dissent.studio.label_config import read_question
from dissent.studio.project import StudioProject
from dissent.sync import forecasts, ledger, queue, routes
from dissent.sync.link import Link
from dissent.sync.model_work import ModelWork
from dissent.sync.pace import Chore, Pace
from dissent.sync.plan import Circumstances, Plan, make_plan
from dissent.sync.priorities import publish_predictions, publish_reopened
from dissent.sync.publish import publish_column, publish_overlaps
from dissent.sync.pull import pull
from dissent.training import profiles, registry
from dissent.training.knowledge import Knowledge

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

    work = ModelWork(home, link.id, retry=thorough)
    project = replace(home.project(link.id), training_asked=asked)
    corpus, serving = load_corpus(home, project), registry.serving(home, project)
    work.train_if_due(project, corpus, serving)
    if serving.problem:
        incidents.record(home, link.id, serving.problem)

    panel, served = options.panel(remote.overlap), profiles.served(home, link.id, serving, corpus)
    forecast = forecasts.refresh(home, link.id, corpus, served, panel, options.goal)
    reads_text = serving.model is not None and serving.model.card.signal
    unread = sum(row.predicted is None for row in forecast.values()) if reads_text else 0
    work.catch_up(unread, stale_profiles=served.stale)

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
        awaiting_model=serving.model is None and Kind.TRAIN in work.busy,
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
        "up_to_date": finished and not work.busy,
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
    # Whoever finds a task in their tab is told why at once.
    if routed := [p for p in plan.tasks if p.standing.person is not None]:
        publish_column(link, routed, REASON_COLUMN)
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
