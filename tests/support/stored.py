"""A project in the store, without a Label Studio."""

from dataclasses import asdict

from dissent.core.question import Options, Question
from dissent.store.tables import Project, Task, Vote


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
                    label=corpus.scale.labels[int(v)],
                    cast_at=0,
                    seconds=None,
                    ground_truth=False,
                )
                for t, a, v in votes
            ]
        )
