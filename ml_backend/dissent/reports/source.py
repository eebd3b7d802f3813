"""Votes to report on, whether they come from a project or from a file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from dissent.core.arrays import Floats
from dissent.core.corpus import Corpus
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.store.home import Home
from dissent.store.mirror import load_corpus
from dissent.store.tables import Round, Task, User


@dataclass(frozen=True)
class Source:
    """A corpus, and what else reports need to know of it.

    Attributes:
        column: Returns each task's value in a column of the task data.
        rounds: Each guideline round's name, and the Unix time at which it began.
        gold: Each task's right answer or NaN, if a column gives them.
        adaptive: Whether Dissent chose which tasks got more votes.
    """

    corpus: Corpus
    column: Callable[[str], list[str]]
    notices: list[str] = field(default_factory=list)
    rounds: dict[str, float] = field(default_factory=dict)
    gold: Floats | None = None
    adaptive: bool = False


def from_file(data: DataSet) -> Source:
    """Return a data set as a source."""
    return Source(data.corpus, data.column, data.notices, gold=data.gold)


def from_project(home: Home, project_id: int) -> Source:
    """Return a project as of its last sync, with annotators named by their email."""
    project = home.project(project_id)
    corpus = load_corpus(home, project)
    with home.database.begin() as db:
        emails = {str(user.id): user.email for user in db.all(User)}
        rounds = dict(db.values(Round, "name", "starts_at", project_id=project_id))

    def column(name: str) -> list[str]:
        with home.database.begin() as db:
            rows = db.values(Task, "task_id", "attributes", project_id=project_id)
        known = sorted({key for row in rows for key in row.attributes})
        if name not in known:
            raise DissentError(
                f"No task of project {project_id} has a short value under {name!r}. "
                f"Its data columns are: {', '.join(known) or 'none besides the text'}."
            )
        values = {str(row.task_id): row.attributes.get(name, "") for row in rows}
        return [values.get(task_id, "") for task_id in corpus.task_ids]

    names = tuple(emails.get(user) or f"user {user}" for user in corpus.votes.annotators)
    corpus = replace(corpus, votes=replace(corpus.votes, annotators=names))
    notices = [] if project.synced_at else [f"Project {project_id} has not been synced yet."]
    return Source(corpus, column, notices, rounds, adaptive=bool(project.report.get("bought")))
