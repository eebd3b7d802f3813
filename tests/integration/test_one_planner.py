"""The project behind `replay` against a live one. The votes are simulated."""

from dataclasses import replace

import numpy as np

from dissent.choices import Goal
from dissent.planning.flags import Reason
from dissent.replay.project import Retraining, SimulatedProject, Strand
from dissent.training.cards import Adaptive
from dissent.training.embeddings import Embedder
from dissent.vote_model.project_model import ProjectModel
from tests.support.stored import tasks_of

TASKS, BUDGET, MOST, VOTES_A_SYNC = 70, 35, 4, 7


def test_given_the_same_arrivals_they_ask_for_the_same_votes(admin, people, manager, sample):
    recorded = sample.corpus.of_tasks(~sample.test)
    recorded = recorded.of_tasks(np.arange(len(recorded.texts)) < TASKS)
    project, ids = admin.new_project([text for (text,) in recorded.texts])
    manager.connect(project, goal=Goal.LABEL, budget=BUDGET, max_votes=MOST, audit_share=0.3)
    manager.sync(project)
    stored, embedder = tasks_of(manager.home, project), Embedder(manager.home)
    embedder.fill(recorded.texts)
    team = sorted(people, key=lambda person: str(person.id))
    unvoted, audit = stored.corpus(), stored.audit()
    unvoted = replace(
        unvoted, votes=replace(unvoted.votes, annotators=tuple(str(p.id) for p in team))
    )
    priors = ProjectModel(unvoted.scale.classes(unvoted.votes.value))
    only = Strand("label", unvoted, priors, retraining=Retraining(embedder, Adaptive(MOST, audit)))
    simulated = SimulatedProject([only], stored.project.options, MOST, audit=audit)
    rng, reopened = np.random.default_rng(0), set()

    def vote_in_both(plan):
        person = int(rng.choice(sorted(set(range(4)) - set(plan.task.places.seen_by))))
        value = rng.choice(recorded.votes.value[recorded.votes.task == plan.task.id])
        team[person].vote(ids[plan.task.id], unvoted.scale.labels[int(value)])
        return person, value

    while simulated.work(vote_in_both, VOTES_A_SYNC):
        status = manager.sync(project)
        live = {
            i: (
                task["data"].get("dissent_flag") or None,
                not task["is_labeled"] and task["overlap"],
            )
            for i, task in admin.tasks(project).items()
        }
        plans = simulated.plan.tasks
        assert live == {
            ids[p.task.id]: (p.state.flag, not p.is_labeled and p.overlap) for p in plans
        }
        reopened |= {plan.decision.reason for plan in plans if plan.extra}
    assert status["extra_votes"]["cast"] == simulated.plan.bought > BUDGET / 2
    assert (len(status["model"]["versions"]) > 2, Reason.DOUBTFUL in reopened) == (True, True)
