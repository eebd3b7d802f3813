"""What it would cost to set someone's votes aside. This only reads."""

import time
from dataclasses import dataclass, replace

from dissent.answers.kinds import kind_of
from dissent.domain import Corpus
from dissent.domain.votes import annotations_of
from dissent.planning.snapshot import NO_REVIEW, TaskSnapshot
from dissent.planning.task_plan import TaskPlan
from dissent.store.home import Home
from dissent.store.people import goal_of, roster_of
from dissent.store.review import known_by_question
from dissent.store.tasks import StoredTasks
from dissent.sync.snapshot import Assessed, room_for_each, take_snapshot
from dissent.sync.team import reviews
from dissent.text import count
from dissent.training import profiles, registry


@dataclass(frozen=True)
class Cost:
    """Of excluding one person.

    Attributes:
        votes: Theirs, which would no longer count.
        changed: Tasks whose consensus would change or go.
        reopened: Tasks that would want votes in place of theirs: `needed` in all, to begin with.
        stranded: Tasks of theirs that nobody else on the roster could vote on.
        left: What the budget still allows.
    """

    votes: int
    changed: int
    reopened: int
    needed: int
    stranded: int
    money: float | None
    left: int

    def sentences(self) -> list[str]:
        """Return it for people."""
        money = "" if self.money is None else f", which cost {self.money:,.2f}"
        found = [
            f"{count(self.votes, 'vote')} would stay in Label Studio, but leave the consensus, "
            "agreement and training.",
            f"The consensus of {count(self.changed, 'task')} would change or go.",
            f"{count(self.reopened, 'task')} would need others' votes instead: at least "
            f"{self.needed:,}{money}. The budget allows {self.left:,} more.",
        ]
        found += ["Raise the budget, or some will stay short of votes."] * (self.needed > self.left)
        nobody = f"Nobody else on the roster could vote on {self.stranded:,} of their tasks."
        return found + [nobody] * bool(self.stranded)


def cost_of_excluding(home: Home, project_id: int, user_id: int) -> Cost:
    """Flag the person's tasks with their votes and without, under the model that serves now."""
    project = home.project(project_id)
    stored, roster = StoredTasks(home, project), roster_of(home, project, time.time())
    corpora, options, name = stored.corpora(), project.options, str(user_id)
    left = 0 if options.advise_only else max(options.limit - project.tally.bought, 0)
    every = annotations_of([corpus.votes for corpus in corpora])
    if name not in every.annotators:
        return Cost(0, 0, 0, 0, 0, None, left)
    keep, servings = every.where(every.by(name)).per_task() > 0, registry.servings(home, project)
    rest = [replace(each, votes=each.votes.where(~each.votes.by(name))) for each in corpora]
    ids, goal = list(map(int, corpora[0].of_tasks(keep).task_ids)), goal_of(home, project)
    known = reviews(stored, known_by_question(stored), stored.checks.read(in_use=True))

    def plans(wholes: list[Corpus], aside: int) -> list[TaskPlan]:
        parts, assessed = [each.of_tasks(keep) for each in wholes], []
        served = profiles.served_each(home, project, servings, wholes)
        for part, each, most in zip(
            parts, served, room_for_each(parts, project.most_votes), strict=True
        ):
            found = kind_of(part.scale).assess(part, each.project_model, goal, most)
            assessed.append(Assessed(part, each.project_model, dict(zip(ids, found, strict=True))))
        these = {i: known.get(i, NO_REVIEW) for i in ids}
        these = {i: replace(each, set_aside=each.set_aside + aside) for i, each in these.items()}
        team = replace(roster, people=roster.people - {user_id}) if aside else roster
        seen = take_snapshot(stored, stored.tasks.read(ids), assessed, team, {}, reviews=these)
        return [TaskPlan(task, seen) for task in seen.tasks]

    def labels(task: TaskSnapshot) -> list[str | None]:
        return [each.assessment.consensus for each in task.questions] or [task.assessment.consensus]

    pairs = [
        (a, b)
        for a, b in zip(plans(corpora, 0), plans(rest, 1), strict=True)
        if not a.task.review.closed
    ]
    wanting = [(a.decision.wanted, min(b.decision.wanted, b.able)) for a, b in pairs]
    more = [max(then - now, 1) for now, then in wanting if then]
    return Cost(
        int(keep.sum()),
        sum(labels(a.task) != labels(b.task) for a, b in pairs),
        len(more),
        sum(more),
        sum(not b.able for _, b in pairs),
        None if options.price is None else options.price * sum(more),
        left,
    )
