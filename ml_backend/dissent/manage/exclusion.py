"""What it would cost to set someone's votes aside. This only reads."""

import time
from dataclasses import dataclass, replace

import numpy as np

from dissent.answers.kinds import KINDS
from dissent.domain import Corpus
from dissent.planning.snapshot import NO_REVIEW
from dissent.planning.task_plan import TaskPlan
from dissent.store.home import Home
from dissent.store.people import goal_of, roster_of
from dissent.store.review import known_answers
from dissent.store.tasks import StoredTasks
from dissent.sync.snapshot import take_snapshot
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
    whole, options = stored.corpus(), project.options
    left = 0 if options.advise_only else max(options.limit - project.tally.bought, 0)
    if str(user_id) not in whole.votes.annotators:
        return Cost(0, 0, 0, 0, 0, None, left)
    theirs = whole.votes.annotator == whole.votes.annotators.index(str(user_id))
    rest = replace(whole, votes=whole.votes.where(~theirs))
    keep, serving = whole.votes.where(theirs).per_task() > 0, registry.serving(home, project)
    ids, goal = list(map(int, whole.of_tasks(keep).task_ids)), goal_of(home, project)
    known = reviews(stored, known_answers(stored), stored.checks.read(in_use=True))

    def plans(corpus: Corpus, aside: int) -> list[TaskPlan]:
        model, part = (
            profiles.served(home, project, serving, corpus).project_model,
            corpus.of_tasks(keep),
        )
        found = KINDS[part.kind].assess(part, model, goal, np.full(len(ids), project.most_votes))
        these = {i: known.get(i, NO_REVIEW) for i in ids}
        these = {i: replace(each, set_aside=each.set_aside + aside) for i, each in these.items()}
        team = replace(roster, people=roster.people - {user_id}) if aside else roster
        given = stored.tasks.read(ids), dict(zip(ids, found, strict=True)), part, model, team
        seen = take_snapshot(stored, *given, {}, reviews=these)
        return [TaskPlan(task, seen) for task in seen.tasks]

    pairs = [
        (a, b)
        for a, b in zip(plans(whole, 0), plans(rest, 1), strict=True)
        if not a.task.review.closed
    ]
    wanting = [(a.decision.wanted, min(b.decision.wanted, b.able)) for a, b in pairs]
    more = [max(then - now, 1) for now, then in wanting if then]
    return Cost(
        int(theirs.sum()),
        sum(a.task.assessment.consensus != b.task.assessment.consensus for a, b in pairs),
        len(more),
        sum(more),
        sum(not b.able for _, b in pairs),
        None if options.price is None else options.price * sum(more),
        left,
    )
