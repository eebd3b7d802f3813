"""The budget and the most votes, against a model of how Label Studio serves and closes tasks."""

from dataclasses import dataclass, field

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dissent.planning import ledger
from dissent.planning.audit import Audit
from dissent.planning.locks import Locks
from dissent.planning.options import Options
from dissent.sync import changes
from tests.support.plans import MOST_VOTES, places, plan_of

TASKS, PEOPLE = 8, range(10, 16)


@dataclass
class Modelled:
    overlap: int
    imported: int
    labels: dict = field(default_factory=dict)
    locks: set = field(default_factory=set)
    is_labeled: bool = False

    @property
    def votes(self):
        return self.imported + len(self.labels)

    def serves(self, person):
        has_room = len(self.labels) + len(self.locks) < self.overlap
        return has_room and not self.is_labeled and person not in self.labels


class World:
    """People act between Dissent's reads and writes, and a write may be cut off."""

    def __init__(self, seed, own, imported):
        self.rng, self.own, self.requests, self.plan = np.random.default_rng(seed), own, {}, None
        self.tasks = [Modelled(own, imported, is_labeled=imported >= own) for _ in range(TASKS)]

    @property
    def paid(self):
        return sum(max(0, task.votes - max(self.own, task.imported)) for task in self.tasks)

    def work(self, chance):
        for person in (person for person in PEOPLE if self.rng.random() < chance):
            if held := next((task for task in self.tasks if person in task.locks), None):
                held.locks.remove(person)
                held.labels[person] = self.rng.integers(2)
                held.is_labeled = held.votes >= held.overlap
            elif free := [task for task in self.tasks if task.serves(person)]:
                free[self.rng.integers(len(free))].locks.add(person)

    def read(self, options, chosen=range(TASKS), **given):
        rows = {
            i: places(
                task.votes,
                task.overlap,
                blocking=len(task.labels),
                is_labeled=task.is_labeled,
                seen_by=[*range(task.imported), *task.labels],
            )
            for i in chosen
            for task in [self.tasks[i]]
        }
        others = [each for i, each in self.requests.items() if i not in rows]
        labels = ([0] * self.tasks[i].imported + [*self.tasks[i].labels.values()] for i in chosen)
        doubts = self.rng.choice([0.01, 0.15, 0.6], TASKS)
        self.plan = plan_of(
            rows,
            [[each.count(0), each.count(1)] for each in labels],
            options,
            figures=lambda i: {"doubt": doubts[i], "value": doubts[i]},
            after=self.plan,
            people=PEOPLE,
            ledgers=self.requests,
            bought_elsewhere=sum(each.bought for each in others),
            open_elsewhere=sum(map(ledger.last_open, others)),
            locks={i: Locks(len(task.locks)) for i, task in enumerate(self.tasks)},
            **given,
        )
        self.requests |= {p.task.id: p.ledger for p in self.plan.tasks if p.ledger}
        return self.plan

    def write(self, *, busy):
        for plan in changes.places(self.plan.tasks):
            i = plan.task.id
            self.requests[i], after = plan.ledgers()
            self.work(0.2 * busy)
            if (luck := self.rng.random()) > 0.05:
                self.tasks[i].overlap, self.tasks[i].is_labeled = plan.overlap, plan.is_labeled
            if luck < 0.1:
                return
            self.requests[i] = after


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3), st.integers(1, 4))
def test_many_people_at_once_never_exceed_the_budget_or_the_most_votes(seed, budget, own, fewest):
    world = World(seed, own, imported=0)
    for _ in range(40):
        options = Options(budget=budget, min_votes=fewest, advise_only=world.rng.random() < 0.15)
        plan = world.read(options, audit=Audit(str(seed), 0.2))
        assert (plan.bought, sum(p.unasked for p in plan.tasks)) == (world.paid, 0)
        assert plan.bought + plan.open <= budget
        assert {request.own_overlap for request in world.requests.values()} <= {own}
        world.write(busy=True)
        world.work(0.7)
        assert world.paid <= budget
        assert max(task.votes for task in world.tasks) <= MOST_VOTES


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 2), st.integers(2, 4))
def test_nor_with_imported_votes_that_label_studio_does_not_count(seed, budget, own, imported):
    world = World(seed, own, imported)
    for _ in range(40):
        assert world.read(Options(budget=budget)).bought == world.paid
        world.write(busy=True)
        world.work(0.7)
        assert world.paid <= budget
        assert max(task.votes for task in world.tasks) <= MOST_VOTES


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3))
def test_nor_when_only_some_tasks_are_planned(seed, budget, own):
    """Those that are or were just held always are. Votes come for the others too."""
    world, held = World(seed, own, imported=0), set()
    for _ in range(40):
        before, held = held, {i for i, task in enumerate(world.tasks) if task.locks}
        chosen = [i for i in range(TASKS) if i in before | held or world.rng.random() < 0.4]
        world.read(Options(budget=budget, min_votes=3), chosen, reserve=seed % 3)
        world.write(busy=False)
        world.work(0.7)
        assert world.paid <= budget


@given(st.integers(0, 10_000), st.integers(0, 25), st.integers(1, 3), st.integers(0, 2))
def test_every_project_ends_with_the_teams_own_plan_met(seed, budget, own, imported):
    world = World(seed, own, imported)
    for _ in range(80):
        world.read(Options(budget=budget))
        world.write(busy=False)
        world.work(1)
    assert all(task.is_labeled and task.votes >= own for task in world.tasks)
