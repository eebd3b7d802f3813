"""One pass of the loop: pull, ask for model work that is due, forecast, plan, publish."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from dissent.core.corpus import Corpus
from dissent.core.flags import Flag
from dissent.core.names import (
    DISAGREEMENT_COLUMN,
    FLAG_COLUMN,
    FOR_COLUMN,
    REASON_COLUMN,
    VOTES_COLUMN,
    addressee,
    is_ours,
    version_name,
)
from dissent.core.question import Options, Question
from dissent.store import incidents
from dissent.store.jobs import Kind
from dissent.store.mirror import audit_of, load_corpus
from dissent.store.roster import note_awaited, roster_of
from dissent.store.tables import Decision, Forecast, Project, Request, Standing
from dissent.studio.client import Member
from dissent.studio.label_config import read_question
from dissent.studio.project import StudioProject
from dissent.sync import forecasts, holds, queue, routes, tabs
from dissent.sync.decide import account, decide
from dissent.sync.focus import Focus
from dissent.sync.link import Link
from dissent.sync.model_work import ModelWork
from dissent.sync.pace import Chore, Pace
from dissent.sync.plan import Circumstances, TaskPlan
from dissent.sync.priorities import publish_predictions, publish_reopened
from dissent.sync.publish import publish_column, publish_overlaps
from dissent.sync.pull import pull
from dissent.sync.ranking import Ranking
from dissent.training import profiles, registry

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
        considerate: While people vote, keep to a gentle `Pace` and to the `Focus`.
    """
    home = link.home
    before = home.project(link.id)
    if considerate:
        link.pace = Pace.after(before.report, time.time())
    remote, options = link.read_project(before), Options.read(before.options)
    question = read_question(remote.label_config, before.question["control"], options.level)
    question, locks = replace(question, renamed=options.label_map), link.tasks.locks()
    looked_at = link.studio.now()
    members, changed, lost_tasks = pull(
        link, before, remote, question, check=thorough, recent_members=considerate
    )

    work = ModelWork(home, link.id, retry=thorough)
    # Only a request for training from before this pull is served by it.
    project = replace(home.project(link.id), training_asked=before.training_asked)
    voted = bool(before.pulled_until) and project.vote_changes > before.vote_changes
    serving = registry.serving(home, project)
    if serving.problem:
        incidents.record(home, link.id, serving.problem)
    with home.database.begin() as db:
        ruled = db.values(
            Decision, "task_id", "votes", project_id=link.id, question=question.control
        )
    decisions, roster = dict(ruled), roster_of(home, project, looked_at)
    given = Circumstances(
        options,
        options.panel(remote.overlap),
        roster,
        audit_of(home, project),
        has_model=serving.model is not None,
        decisions=decisions,
        holds=holds.track(home, project, locks, looked_at),
        bought_before=project.bought_before,
        has_cohort=remote.has_cohort,
    )
    ranking = Ranking(link, roster.people, remote.model_version)
    ranking.guard()
    if lost_tasks:  # Label Studio deletes every tab with a project's last task.
        tabs.add_missing(link, tabs.wanted_tabs())
    this = _Pass(link, project, remote, members, serving, given, ranking, thorough or lost_tasks)

    focus = None
    if considerate and serving.model and (voted or link.pace.gentle):
        focus = Focus.widened(project, roster, {*changed, *decisions, *given.holds}, time.time())
    finished, report = this.follow(focus) if focus else this.plan_everything(work)
    report |= {"put_off": link.pace.gentle, "turn": link.pace.turn or before.report.get("turn", 0)}
    report |= {"looked_at": looked_at, "locks_hidden": locks is None}
    if not link.pace.gentle:
        report["full_at"] = time.time()
    if link.pace.allows("drafts"):
        report["drafts"] = link.tasks.count_with_drafts()
    if voted:
        report["voted_at"] = time.time()
    home.update_project(link.id, report=before.report | report, synced_at=time.time())
    return finished or link.pace.gentle


@dataclass
class _Pass:
    """A pass after its pull. Each way to go on says if it finished, and what `status` needs."""

    link: Link
    project: Project
    remote: StudioProject
    members: list[Member]
    serving: registry.Serving
    given: Circumstances
    ranking: Ranking
    thorough: bool

    def plan_everything(self, work: ModelWork) -> tuple[bool, dict[str, object]]:
        link, model = self.link, self.serving.model
        corpus = load_corpus(link.home, self.project)
        work.train_if_due(self.project, corpus, self.serving)
        served, forecast = self._forecast(corpus)
        reads_text = model is not None and model.card.signal
        unread = sum(row.predicted is None for row in forecast.values()) if reads_text else 0
        work.catch_up(unread, stale_profiles=served.stale)

        awaiting_model = model is None and Kind.TRAIN in work.busy
        awaiting_scores = awaiting_model or Kind.ENCODE in work.busy
        given = self._given(served, awaiting_model=awaiting_model, awaiting_scores=awaiting_scores)
        plan, requests = decide(link.home, link.id, corpus, served.knowledge, forecast, given)
        finished = [self._publish_urgent(plan.tasks, requests)]
        done, label = self._publish_predictions(plan.tasks, more_coming=Kind.ENCODE in work.busy)
        self._rank(label)
        finished += [done, self._publish_columns(plan.tasks), not plan.deferred]
        focus = Focus.after(plan, self.project, given.roster, time.time())
        report = account(plan, given, corpus)
        near_the_end = all(p.is_labeled or p.task.taken for p in plan.tasks)
        awaited = {int(i) for i, tasks in report["open_to"].items() if tasks and near_the_end}
        note_awaited(link.home, link.id, given.roster, awaited, link.studio.now())
        return all(finished), report | {
            "label": label,
            "unread": unread,
            "basis": served.basis,
            "up_to_date": all(finished) and not work.busy,
            "focus": focus and asdict(focus),
        }

    def follow(self, focus: Focus) -> tuple[bool, dict[str, object]]:
        link = self.link
        link.pace = Pace(self.project.report.get("turn", 0) + 1)
        corpus = load_corpus(link.home, self.project, focus.tasks)
        served, forecast = self._forecast(corpus, focus.tasks)
        given = self._given(served, reserve=focus.reserve, awaiting_scores=True)
        plan, requests = decide(
            link.home, link.id, corpus, served.knowledge, forecast, given, focus.tasks
        )
        self._publish_urgent(plan.tasks, requests)
        self._rank(self._label())
        self._publish_columns(plan.tasks)
        with link.home.database.begin() as db:
            flags = {flag: db.count(Standing, project_id=link.id, flag=flag) for flag in Flag}
        figures = {"flags": flags, "bought": plan.bought, "open": plan.open}
        return False, figures | {"up_to_date": False, "focus": asdict(focus)}

    def _forecast(
        self, corpus: Corpus, task_ids: list[int] | None = None
    ) -> tuple[profiles.Served, dict[int, Forecast]]:
        home, project_id, given = self.link.home, self.link.id, self.given
        served = profiles.served(home, project_id, self.serving, corpus)
        return served, forecasts.refresh(
            home, project_id, corpus, served, given.panel, given.options.goal, task_ids
        )

    def _given(self, served: profiles.Served, **more: Any) -> Circumstances:
        if self.given.options.routing:
            more["voices"] = routes.available_voices(served.knowledge, self.given.roster)
        return replace(self.given, **more)

    def _label(self) -> str | None:
        """Return the version that Dissent's predictions stand under, if it orders the queue."""
        shown, project = self.remote.model_version, self.link.home.project(self.link.id)
        if project.undo.get("rival"):
            return None
        return shown if is_ours(shown) else project.report.get("label")

    def _rank(self, label: str | None) -> None:
        if label and not self.link.home.project(self.link.id).undo.get("rival"):
            self.ranking.follow(label)

    def _publish_urgent(self, plans: list[TaskPlan], requests: dict[int, Request]) -> bool:
        """Write flags, reopen and close tasks, and address those that wait for someone."""
        link, project = self.link, self.project
        routed = [p for p in plans if p.standing.person is not None]
        newly_asked = {
            p.standing.person
            for p in routed
            if self.thorough or p.task.columns.get(FOR_COLUMN) != addressee(p.standing.person)
        }
        routes.give_tabs(link, [member for member in self.members if member.id in newly_asked])
        finished = [publish_column(link, plans, FLAG_COLUMN)]
        finished.append(publish_overlaps(link, plans, requests))
        publish_column(link, routed, REASON_COLUMN)  # Whoever is asked is told why at once.
        finished.append(publish_column(link, plans, FOR_COLUMN))
        if link.pace.gentle and (label := self._label()):
            publish_reopened(link, plans, Question.read(project.question), label)
        return all(finished)

    def _publish_predictions(
        self, plans: list[TaskPlan], *, more_coming: bool
    ) -> tuple[bool, str | None]:
        """Return whether all are written, and the version that they stand under."""
        link, project = self.link, self.link.home.project(self.link.id)
        if link.pace.allows("predictions"):
            counts, name = link.predictions.counts(), version_name(self.serving.version)
            if queue.still_in_charge(link, project, self.remote, counts):
                question, label = Question.read(project.question), self._label()
                standing = label if label in counts else None
                return publish_predictions(
                    link,
                    plans,
                    self.ranking,
                    question,
                    standing,
                    name,
                    counts,
                    more_coming=more_coming,
                )
        return True, project.report.get("label")

    def _publish_columns(self, plans: list[TaskPlan]) -> bool:
        allowed = [name for chore, name in _OTHER_COLUMNS.items() if self.link.pace.allows(chore)]
        finished = [publish_column(self.link, plans, column) for column in allowed]
        return all(finished) and allowed == list(_OTHER_COLUMNS.values())
