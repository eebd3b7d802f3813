"""Reading a project's mirrored tasks and votes in the core's terms."""

from dissent.core.corpus import Corpus
from dissent.core.question import Question
from dissent.core.votes import Votes
from dissent.store.home import Home
from dissent.store.tables import Project, Task, Vote


def load_corpus(home: Home, project: Project) -> Corpus:
    """Return the project's tasks in id order, with their votes."""
    question = Question.read(project.question)
    with home.database.begin() as db:
        tasks = db.values(Task, "task_id", "texts", project_id=project.id)
        votes = db.values(Vote, "task_id", "annotator", "label", project_id=project.id)
    # While a pull under a new label config is running, some rows still follow the old one.
    tasks = [task for task in tasks if len(task.texts) == len(question.fields)]
    number = {task.task_id: i for i, task in enumerate(tasks)}
    rows = (
        (number[task_id], str(annotator), value)
        for task_id, annotator, label in votes
        if task_id in number and (value := question.scale.value(label)) is not None
    )
    return Corpus(
        task_ids=[str(task.task_id) for task in tasks],
        fields=question.fields,
        texts=[tuple(task.texts) for task in tasks],
        votes=Votes.from_rows(rows, len(tasks)),
        scale=question.scale,
    )
