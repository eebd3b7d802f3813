"""A project in the store, without a Label Studio."""

import time
from dataclasses import asdict

from dissent.core.question import Options, Question
from dissent.core.texts import searchable
from dissent.store.mirror import full_panel, load_corpus
from dissent.store.roster import note_work, roster_of
from dissent.store.tables import Decision, Project, Task, User, Vote
from dissent.sync import forecasts
from dissent.sync.decide import account, decide
from dissent.sync.plan import Circumstances
from dissent.training import profiles, registry


def mirror(home, corpus):
    """Store a corpus as project 1."""
    question = Question("label", "choices", corpus.scale, corpus.fields).to_json()
    blank = {
        "stamp": "",
        "overlap": 1,
        "is_labeled": True,
        "taken": 0,
        "finishers": 0,
        "seen_by": [],
        "ignored": {},
        "columns": {},
    }
    votes = zip(
        corpus.votes.task.tolist(), corpus.votes.annotator.tolist(), corpus.votes.value, strict=True
    )
    with home.database.begin() as db:
        project = Project(
            id=1,
            created_at="",
            title="",
            state="connected",
            options=asdict(Options()),
            question=question,
            mirror={"overlap": 1},
        )
        db.put([project], replace=False)
        db.delete(Vote)
        db.put(
            [
                Task(project_id=1, task_id=i, texts=list(t), **blank)
                for i, t in enumerate(corpus.texts)
            ]
        )
        db.put(
            [
                Vote(
                    project_id=1,
                    task_id=t,
                    annotator=a,
                    label=corpus.scale.labels[int(v)] if corpus.scale.labels else f"{v:g}",
                    cast_at=0,
                    seconds=None,
                    ground_truth=False,
                )
                for t, a, v in votes
            ]
        )


def as_if_synced(home, corpus, title="Simulated"):
    """Store a corpus as project 1, with its people, and places taken as its votes would take them."""
    mirror(home, corpus)
    voters, names = corpus.votes.voters(), corpus.votes.annotators
    with home.database.begin() as db:
        db.put([User(id=user, email=name, name="") for user, name in enumerate(names)])
        tasks = db.all(Task)
        for task, people in zip(tasks, voters, strict=True):
            task.search, task.seen_by, task.is_labeled = (
                searchable(task.texts),
                people,
                bool(people),
            )
            task.taken = task.finishers = task.blocking = len(people)
        db.put(tasks)
    note_work(home, 1, dict.fromkeys(range(len(names)), (time.time(), False)))
    known = {"overlap": 1, "members": list(range(len(names)))}
    home.update_project(1, title=title, mirror=known, vote_changes=len(corpus.votes))
    return replan(home)


def replan(home):
    """Do the part of a pass that needs no Label Studio, and return the plan."""
    project = home.project(1)
    corpus, options = load_corpus(home, project), Options.read(project.options)
    served = profiles.served(home, 1, registry.serving(home, project), corpus)
    forecast = forecasts.refresh(home, 1, corpus, served, full_panel(project), options.goal)
    with home.database.begin() as db:
        decisions = dict(db.values(Decision, "task_id", "votes"))
    roster = roster_of(home, project, time.time())
    given = Circumstances(options, full_panel(project), roster, decisions=decisions)
    plan, _ = decide(home, 1, corpus, served.knowledge, forecast, given)
    report = account(plan, given, corpus) | {"basis": served.basis}
    home.update_project(1, report=report, synced_at=time.time())
    return plan
