"""A project in the store, without a Label Studio."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from dissent.domain.content import searchable
from dissent.domain.question import Question
from dissent.domain.votes import annotations_of
from dissent.files.label_configs import ready_config
from dissent.label_config.form import read_form
from dissent.planning.options import Options
from dissent.planning.planner import make_plan
from dissent.planning.tally import tally_of
from dissent.store.people import note_work, save_users
from dissent.store.records import Project, State, SyncState, Task, User, Vote
from dissent.store.tasks import StoredTasks
from dissent.sync import snapshot
from dissent.sync.team import Team
from dissent.training import profiles, registry


def read_question(config, **options):
    """Return a config's first question."""
    return read_form(config, Options(**options)).questions[0]


def add_project(home, project_id=1, question=None, **more):
    question = question or read_question(ready_config("sentiment"))
    home.add_project(Project(project_id, "", "", State.CONNECTED, Options(), question, **more))


def tasks_of(home, project_id=1):
    return StoredTasks(home, home.project(project_id))


def mirror(home, corpus, users=None):
    """Store a corpus as project 1. By default, its annotators' numbers are their user ids."""
    add_project(
        home, 1, Question("label", "choices", corpus.scale, corpus.fields, media=corpus.media)
    )
    votes, labels = corpus.votes, corpus.scale.labels
    if users:
        votes = replace(votes, annotator=np.array(users)[votes.annotator])
    tasks = {
        i: Task(1, bool(people), *[len(people)] * 3, people, list(texts), search=searchable(texts))
        for i, (texts, people) in enumerate(zip(corpus.texts, votes.voters(), strict=True))
    }
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.value, strict=True)
    cast = [Vote(t, a, labels[int(v)] if labels else f"{v:g}", cast_at=t) for t, a, v in rows]
    changes = home.project(1).vote_changes
    tasks_of(home).replace(list(tasks), tasks, {"label": cast}, watched=False)
    home.update_project(1, vote_changes=changes)


def as_if_synced(home, corpus, title="Simulated"):
    """Store a corpus as project 1, with its people, and plan it."""
    mirror(home, corpus)
    users = [User(*each) for each in enumerate(corpus.votes.annotators)]
    save_users(home, users)
    note_work(home, 1, {user.id: (time.time(), False) for user in users})
    home.update_project(1, title=title, vote_changes=len(corpus.votes))
    return replan(home)


def replan(home):
    """Do the part of a pass that needs no Label Studio, and return the plan."""
    project, stored = home.project(1), tasks_of(home)
    team = Team.of(stored, time.time())
    corpora, roster = stored.corpora(), team.roster
    served = profiles.served_each(home, project, registry.servings(home, project), corpora)
    known = stored.tasks.read(), snapshot.assess_all(stored, corpora, served, roster)
    seen = snapshot.take_snapshot(stored, *known, roster, {}, None, team.reviews)
    snapshot.remember(stored, plan := make_plan(replace(seen, viewpoints={}, more_viewpoints={})))
    tally = tally_of(plan, seen, annotations_of([each.votes for each in corpora]), Counter())
    state = SyncState(True, basis=" ".join(each.basis for each in served))
    home.update_project(1, tally=tally, sync=state, synced_at=time.time())
    return plan
