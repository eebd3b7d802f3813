"""Votes to report on, whether they come from a project or from a file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dissent.annotators.profiles import Profiles
from dissent.domain import Bools, Corpus, Floats, Ints, Votes
from dissent.domain.colleagues import Colleagues
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.planning.audit import is_biased
from dissent.planning.options import DEFAULT_TARGET
from dissent.reports.warnings import warnings_of
from dissent.store.home import Home
from dissent.store.people import emails, name_of
from dissent.store.profiles import load_profiles
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.profiles import served
from dissent.vote_model.project_model import ProjectModel, from_votes_alone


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
        planned: If Dissent bought any votes, how many of each task's were due whatever they said.
        trained: Returns the project's trained model, if it has one.
        target: The alpha that the team wants to reach.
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
    planned: Ints | None = None
    trained: Callable[[], ProjectModel | None] = lambda: None
    target: float = DEFAULT_TARGET

    @cached_property
    def model(self) -> ProjectModel:
        """The trained model, or else one of the votes alone, of which there must be some."""
        return self.trained() or from_votes_alone(self.corpus)

    @cached_property
    def colleagues(self) -> Colleagues | None:
        """What corrects figures for the votes that Dissent bought, if it bought any."""
        return None if self.planned is None else self.model.colleagues(self.corpus, self.planned)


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

    def trained() -> ProjectModel | None:
        model = served(home, project, registry.serving(home, project), corpus).project_model
        return model.renamed(dict(zip(users, names, strict=True))) if model.trained else None

    corpus = replace(corpus, votes=replace(corpus.votes, annotators=names))
    audit, notices = stored.audit(), warnings_of(project)
    notices += [f"Project {project_id} has not been synced yet."] * (not project.synced_at)
    notices += [
        "Flags are provisional until the first model is trained."
    ] * project.tally.provisional
    sampled, bought = audit.among(corpus.task_ids), stored.ledgers.field("bought")
    extra = np.array([bought.get(int(task_id), 0) for task_id in corpus.task_ids], dtype=np.int64)
    least = np.maximum(sampled * audit.votes, project.options.min_votes or 1)
    return Source(
        corpus,
        column,
        np.zeros(len(corpus.task_ids), dtype=bool),
        profiles,
        notices,
        rounds_of(home, project_id),
        adaptive=is_biased(corpus.votes, project.tally.bought),
        audited=audit.first_votes(corpus.votes, sampled) if audit.share else None,
        planned=np.maximum(corpus.votes.per_task() - extra, least)
        if extra.any() and len(corpus.votes)
        else None,
        trained=trained,
        target=project.options.target,
    )
