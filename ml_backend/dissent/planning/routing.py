"""Choosing whom to ask for a missing viewpoint."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dissent.domain import Corpus
from dissent.planning.snapshot import Snapshot
from dissent.planning.task_plan import TaskPlan
from dissent.planning.viewpoints import viewpoints_of
from dissent.schedule import seconds_in
from dissent.vote_model.panels import worth
from dissent.vote_model.project_model import ProjectModel

NEWCOMER = 0.5
"""Someone who has not voted in the project yet may be slow to, so counts for this much."""


def available_viewpoints(model: ProjectModel, roster: Mapping[str, int]) -> dict[str, set[int]]:
    """Return the ids of each viewpoint's members on a roster, which holds the ids by name."""
    probs = model.probs(model.read([]), ())
    return {
        each.key: {roster[name] for p in each.members if (name := probs.people[p]) in roster}
        for each in viewpoints_of(probs, model.groups)
    }


def worth_of_each(
    corpus: Corpus, model: ProjectModel, people: Mapping[int, list[str]]
) -> dict[int, list[float]]:
    """Return, by task number, how much each named person's vote would tell of them all."""
    part = corpus.of_tasks(np.isin(np.arange(len(corpus.texts)), list(people)))
    everyone = (*part.votes.annotators, *(name for names in people.values() for name in names))
    probs = model.probs(model.read(part.texts), everyone, part.prelabels)
    posterior, found = probs.posterior(part.votes), {}
    number = {name: place for place, name in enumerate(probs.people)}
    for place, task in enumerate(sorted(people)):
        asked = np.array([[number[name] for name in people[task]]])
        chances = probs.vote(np.array([[place]]), asked).of_all()
        told = worth(chances, posterior[[place]], asked.size)
        found[task] = (told * np.where(probs.activity[asked] > 0, 1, NEWCOMER))[0].tolist()
    return found


def name_people(plans: Sequence[TaskPlan], project: Snapshot) -> None:
    """Put a person in the state of just those tasks that are reopened for a viewpoint.

    Each goes to whoever would add most, allowing for the requests that they have open. It passes
    on if they do not answer in time, or else stays overdue.
    """
    late, load, new = project.now - seconds_in(project.options.reroute_after), Counter[int](), []
    for plan in (plan for plan in plans if plan.fitting or plan.state.person is not None):
        state = plan.state
        if not (plan.extra and plan.fitting):
            plan.state = replace(state, person=None) if state.person is not None else state
        elif state.person in plan.fitting and (
            state.asked_at > late or {state.person, *state.passed}.issuperset(plan.fitting)
        ):
            load[state.person] += 1
        else:
            new.append(plan)
    worths = project.worth({plan.task.id: plan.fitting for plan in new}) if new else {}
    for plan in sorted(new, key=lambda plan: -plan.decision.need):
        passed = [] if plan.state.person is None else [*plan.state.passed, plan.state.person]
        pairs = zip(plan.fitting, worths[plan.task.id], strict=True)
        person = -max((p not in passed, w / (1 + load[p]), -load[p], -p) for p, w in pairs)[-1]
        load[person] += 1
        plan.state = replace(plan.state, person=person, asked_at=project.now, passed=passed)
