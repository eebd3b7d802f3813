"""Votes to report on, whether they come from a project or from a file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.domain import Bools, Corpus, Floats, Votes
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.planning.audit import is_biased
from dissent.reports.warnings import warnings_of
from dissent.store.home import Home
from dissent.store.people import emails, name_of
from dissent.store.profiles import load_profiles
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks


@dataclass(frozen=True)
class Source:
    """A corpus, and what else reports need to know of it.

    Attributes:
        column: Returns each task's value in a column of the task data.
        rounds: Each guideline round's name, and the Unix time at which it began.
        gold: Each task's right answer or NaN, if a column gives them.
        adaptive: Whether Dissent chose enough of the votes to bias figures on all of them.
        test: Which tasks are test tasks.
        profiles: Returns the annotators' profiles.
        audited: The first votes on the tasks of the audit sample, if there is one.
    """

    corpus: Corpus
    column: Callable[[str], list[str]]
    test: Bools
    profiles: Callable[[], Profiles]
    notices: list[str] = field(default_factory=list)
    rounds: dict[str, float] = field(default_factory=dict)
    gold: Floats | None = None
    adaptive: bool = False
    audited: Votes | None = None


def from_file(data: DataSet) -> Source:
    """Return a data set as a source."""
    return Source(data.corpus, data.column, data.test, data.profiles, data.notices, gold=data.gold)


def from_project(home: Home, project_id: int, loaded: Corpus | None = None) -> Source:
    """Return a project as of its last sync, with annotators named by their email."""
    project = home.project(project_id)
    stored = StoredTasks(home, project)
    corpus = loaded or stored.corpus()

    def column(name: str) -> list[str]:
        rows = stored.tasks.field("attributes")
        known = sorted({key for row in rows.values() for key in row})
        if name not in known:
            raise DissentError(
                f"No task of project {project_id} has a short value under {name!r}. "
                f"Its data columns are: {', '.join(known) or 'none besides the text'}."
            )
        return [rows.get(int(task_id), {}).get(name, "") for task_id in corpus.task_ids]

    known, users = emails(home), corpus.votes.annotators
    names = tuple(name_of(user, known) for user in users)

    def profiles() -> Profiles:
        stored = load_profiles(home)
        return {
            name: stored[user] for user, name in zip(users, names, strict=True) if user in stored
        }

    corpus = replace(corpus, votes=replace(corpus.votes, annotators=names))
    audit, notices = stored.audit(), warnings_of(project)
    notices += [f"Project {project_id} has not been synced yet."] * (not project.synced_at)
    notices += [
        "Flags are provisional until the first model is trained."
    ] * project.tally.provisional
    return Source(
        corpus,
        column,
        np.zeros(len(corpus.task_ids), dtype=bool),
        profiles,
        notices,
        rounds_of(home, project_id),
        adaptive=is_biased(corpus.votes, project.tally.bought),
        audited=audit.first_votes(corpus.votes, audit.among(corpus.task_ids))
        if audit.share
        else None,
    )
