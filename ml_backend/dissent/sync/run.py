"""One pass of the sync: pull, ask for model work that is due, assess, plan, publish."""

import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from dissent import names
from dissent.domain import Corpus, Form
from dissent.domain.votes import annotations_of
from dissent.label_config.form import read_form
from dissent.planning.flags import Flag
from dissent.planning.planner import Plan, make_plan
from dissent.planning.snapshot import Snapshot, TaskState
from dissent.planning.tally import Tally, tally_of
from dissent.planning.task_plan import TaskPlan
from dissent.store import incidents, keys, people
from dissent.store.jobs import Kind
from dissent.store.records import Task
from dissent.store.tasks import PerTask, StoredTasks
from dissent.studio.client import Member
from dissent.studio.project import StudioProject
from dissent.sync import changes, holds, rivals, snapshot, tabs
from dissent.sync.context import ProjectContext
from dissent.sync.model_work import ModelWork
from dissent.sync.predictions import Scores
from dissent.sync.prelabels import pull_prelabels
from dissent.sync.publish import publish_column, publish_places
from dissent.sync.pull import pull
from dissent.sync.ranking import Ranking
from dissent.sync.team import Team
from dissent.sync.throttle import Chore, Throttle, next_part
from dissent.training import profiles, registry

_OTHER_COLUMNS: dict[Chore, str] = {
    "final": names.FINAL_COLUMN,
    "reasons": names.REASON_COLUMN,
    "disagreement": names.DISAGREEMENT_COLUMN,
    "consensus": names.CONSENSUS_COLUMN,
    "confidence": names.CONFIDENCE_COLUMN,
    "recommended": names.VOTES_COLUMN,
}


def run_pass(context: ProjectContext, *, thorough: bool = False, in_worker: bool = False) -> bool:
    """Run one pass, and say whether the next can wait. The caller holds the sync lock.

    Args:
        context: The project.
        thorough: Compare every task, and retry failed training at once.
        in_worker: While people vote, keep to a `Throttle`.
    """
    home, before = context.home, context.home.project(context.id)
    if in_worker:
        context.throttle = Throttle.for_worker(before, time.time())
    remote, options = context.read_project(before), before.options
    form = read_form(remote.label_config, options, Form(before.questions))
    lock_counts, looked_at = context.tasks.locks(), context.studio.now()
    asking = replace(before, form=form, question=form.questions[0])
    pulled = pull(context, asking, remote, check=thorough)
    work = ModelWork(home, context.id, retry=thorough)
    # Only a request for training from before this pull is served by it.
    project = replace(home.project(context.id), training_asked=before.training_asked)
    if context.throttle.allows("slow work"):
        copied = pull_prelabels(context, StoredTasks(home, project), check=thorough)
        is_new = bool(copied.prelabels.keys() - project.sync.prelabels.keys())
        project = replace(project, sync=copied, training_asked=project.training_asked or is_new)
    stored, servings = StoredTasks(home, project), registry.servings(home, project)
    for problem in filter(None, (each.problem for each in servings)):
        incidents.record(home, context.id, problem)

    dealt_at, team = time.time(), Team.of(stored, looked_at)
    roster, review = team.roster, team.digest()
    locks = holds.track(stored, lock_counts, looked_at)
    ranking = Ranking(context, roster.people, remote.model_version)
    ranking.guard()
    if pulled.lost_tasks:  # Label Studio deletes every tab with a project's last task.
        tabs.add_missing(context, tabs.wanted_tabs())

    voted = bool(before.pulled_until) and project.vote_changes > before.vote_changes
    changed = {*pulled.changed, *stored.overrides.read(), *locks, *team.in_use}
    part = context.throttle.part(project, roster, changed, voted=voted, review=review)
    part = part if any(each.model for each in servings) else None
    corpora = stored.corpora(task_ids := part.tasks if part else None)
    served = profiles.served_each(home, project, servings, corpora)
    if part:
        context.throttle = Throttle(project.sync.turn + 1)
    else:
        work.train_if_due(project, corpora, servings)

    assessed = snapshot.assess_all(stored, corpora, served, roster, task_ids)
    if not part:
        unread, unreadable = work.catch_up(project, assessed, any(each.stale for each in served))
    awaiting_model = Kind.TRAIN in work.busy and work.lacks_a_model(corpora, servings)
    tasks = stored.tasks.read(task_ids)
    seen = replace(
        snapshot.take_snapshot(stored, tasks, assessed, roster, locks, part, team.reviews),
        workers=team.workers,
        awaiting_model=awaiting_model,
        awaiting_scores=bool(part) or awaiting_model or Kind.ENCODE in work.busy,
    )
    plan = make_plan(seen)
    snapshot.remember(stored, plan, task_ids)

    context.throttle = context.throttle.with_queue(stored.tasks.count(is_labeled=False), roster)
    writer = _Writer(context, stored, remote, ranking, plan.tasks, tasks)
    links = keys.links(home, project.id).items()
    arrived = {user for user, key in links if (key.used_at or 0) > project.sync.dealt_at}
    finished = writer.urgent(pulled.members, arrived, every_tab=thorough or pulled.lost_tasks)
    if not part:
        version = names.version_name(max(each.version for each in servings))
        finished &= writer.scores(version, Kind.ENCODE in work.busy)
    finished = writer.the_rest() and finished and not plan.deferred and not part

    state = replace(project.sync, looked_at=looked_at, locks_hidden=lock_counts is None)
    state = replace(state, label=writer.label, up_to_date=finished and not work.busy)
    if part:
        tally = replace(_flags_counted(stored), bought=plan.bought, open=plan.open)
    else:
        tally = _sum_up(team, plan, seen, corpora, tasks, looked_at)
        part = next_part(plan, seen, review)
        basis = " ".join(each.basis for each in served)
        state = replace(state, planned=True, unread=unread, unreadable=unreadable, basis=basis)
        prefilled = (int(each.prelabels.prefilled.sum()) for each in corpora if each.prelabels)
        state = replace(state, prefilled=max(prefilled, default=0))
    if context.throttle.allows("drafts"):
        state = replace(state, drafts=context.tasks.count_with_drafts())
    state = state if plan.deferred else replace(state, dealt_at=dealt_at)
    state = replace(state, partial=part, voted_at=time.time() if voted else state.voted_at)
    state = context.throttle.after(state)
    home.update_project(context.id, tally=tally, sync=state, synced_at=time.time())
    return finished or state.put_off


def _flags_counted(stored: StoredTasks) -> Tally:
    """Return the last tally, with the flags as they are stored now."""

    def counted(states: PerTask[TaskState]) -> dict[Flag, int]:
        return {flag: states.count(flag=flag) for flag in Flag}

    several = stored.each() if stored.project.has_several else []
    each = {own.project.question.control: counted(own.states) for own in several}
    return replace(stored.project.tally, flags=counted(stored.task_states), question_flags=each)


def _sum_up(
    team: Team,
    plan: Plan,
    seen: Snapshot,
    corpora: list[Corpus],
    tasks: dict[int, Task],
    now: float,
) -> Tally:
    """Tally a plan of every task, and note whom the last tasks wait for."""
    unknown = [Counter(each) for task in tasks.values() for each in task.unknown_labels.values()]
    votes = annotations_of([corpus.votes for corpus in corpora])
    tally = tally_of(plan, seen, votes, sum(unknown, Counter()))
    near_the_end = all(p.is_labeled or p.task.places.taken for p in plan.tasks)
    awaited = {person: near_the_end and left > 0 for person, left in tally.open_to.items()}
    people.note_awaited(team.stored.home, team.stored.project.id, awaited, now)
    checks = sum(map(len, team.stored.checks.field("takers").values()))
    return replace(tally, checks=checks, team_warnings=list(team.warnings(tasks, now)))


@dataclass
class _Writer:
    """Publishes a plan, in the order of its methods. Each says whether it has finished."""

    context: ProjectContext
    stored: StoredTasks
    remote: StudioProject
    ranking: Ranking
    plans: list[TaskPlan]
    tasks: dict[int, Task]

    def __post_init__(self) -> None:
        project, shown = self.stored.project, self.remote.model_version
        self._in_charge, self._scores = not project.undo.rival, Scores(self.context, self.stored)
        self.label = shown if names.is_ours(shown) else project.sync.label

    def _column(self, column: str, plans: list[TaskPlan], *, urgent: bool = True) -> bool:
        write = partial(publish_column, self.context, self.stored, plans, self.tasks, urgent=urgent)
        return all(write(*each) for each in self._columns(column))

    def _columns(self, column: str) -> list[tuple[str, int | None]]:
        """Return a column, or one for each question and for any that is no longer asked."""
        if column not in (names.CONSENSUS_COLUMN, names.FINAL_COLUMN):
            return [(column, 0)]
        controls = [question.control for question in self.stored.project.questions]
        found = {name: i for i, name in enumerate(names.question_columns(column, controls))}
        written = {name for task in self.tasks.values() for name in task.columns}
        return [
            (name, found.get(name))
            for name in sorted({*found, *written})
            if name.startswith(column)
        ]

    def urgent(self, members: list[Member], arrived: set[int], *, every_tab: bool) -> bool:
        """Write flags, reopen and close tasks, and address those that are meant for someone.

        Known answers are hidden first. Those who have `arrived` by their link get their tab mended.
        """
        known = [plan for plan in self.plans if plan.task.review.is_known]
        hidden = all(self._column(c, known) for c in (names.CONSENSUS_COLUMN, names.FINAL_COLUMN))
        plans = self.plans if hidden else [p for p in self.plans if not p.task.review.is_known]
        routed = [plan for plan in self.plans if plan.state.person is not None]
        shown = ((p.state, self.tasks[p.task.id].columns.get(names.FOR_COLUMN)) for p in routed)
        asked = {
            s.person for s, cell in shown if every_tab or cell != names.addressees(s.meant_for)
        }
        wanted = [tabs.personal_tab(m) for m in members if m.id in asked or m.id in arrived]
        tabs.add_missing(self.context, wanted)
        finished = hidden & self._column(names.FLAG_COLUMN, self.plans)
        finished &= publish_places(self.context, self.stored, plans)
        self._column(names.REASON_COLUMN, routed, urgent=False)  # Whoever is asked is told why.
        finished &= self._column(names.FOR_COLUMN, plans)
        if self._in_charge and self.label and not self.context.throttle.allows("slow work"):
            self._scores.publish_moves(self.plans, self.label)
        return finished

    def scores(self, version: str, more_coming: bool) -> bool:
        """Write the predictions, unless the team has a model of its own."""
        if not self._in_charge:
            return True
        if not self.context.throttle.allows("predictions"):
            published, question = self.stored.predictions.read(), self.stored.project.question
            return not changes.scores(self.plans, published, question, self.label or version)
        counts = self.context.predictions.counts()
        self._in_charge = rivals.still_in_charge(self.context, self.remote, counts)
        if not self._in_charge:
            return True
        standing = self.label if self.label in counts else None
        finished, self.label = self._scores.publish(
            self.plans, self.ranking, standing, version, counts, more_coming=more_coming
        )
        return finished

    def the_rest(self) -> bool:
        """Have the queue follow the scores, and write the columns that nobody waits for."""
        if self._in_charge and self.label:
            self.ranking.follow(self.label)
        finished = True
        for chore, column in _OTHER_COLUMNS.items():
            if self.context.throttle.allows(chore):
                finished &= self._column(column, self.plans, urgent=False)
            elif finished:
                due = (changes.cells(self.plans, self.tasks, *x) for x in self._columns(column))
                finished = not any(due)
        return finished
