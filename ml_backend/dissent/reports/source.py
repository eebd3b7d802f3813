"""Votes to report on, whether they come from a project or from a file."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from dissent.annotators.known import PASS_MARK, Marks, marks_of
from dissent.annotators.profiles import Profiles
from dissent.annotators.roster import SET_ASIDE
from dissent.answers.places import chosen_by
from dissent.domain import Bools, Corpus, Ints, Votes
from dissent.domain.colleagues import Colleagues
from dissent.domain.form import Use
from dissent.domain.votes import aligned
from dissent.errors import DissentError
from dissent.files.dataset import DataSet
from dissent.files.how_read import HowRead
from dissent.planning.audit import is_biased
from dissent.planning.flags import Flag
from dissent.planning.options import DEFAULT_TARGET
from dissent.reports import verdicts
from dissent.reports.verdicts import Verdict
from dissent.reports.warnings import warnings_of
from dissent.store import review
from dissent.store.home import Home
from dissent.store.people import emails, name_of, people_of
from dissent.store.profiles import load_profiles
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.profiles import served
from dissent.vote_model.project_model import ProjectModel, from_votes_alone

MOST_OWN_COLUMNS = 200


@dataclass(frozen=True)
class Source:
    """One question's corpus, and what else reports need to know of it.

    Attributes:
        column: Returns each task's value in a column of the task data.
        rounds: Each guideline round's name, and the Unix time at which it began.
        marks: How everyone did on known answers, if that is more than the votes' own marks tell.
        adaptive: Whether Dissent chose enough of the votes to bias figures on all of them.
        test: Which tasks are test tasks.
        profiles: Returns the annotators' profiles.
        audited: The first votes on the tasks of the audit sample, if there is one.
        planned: If Dissent bought any votes, how many of each task's were due whatever they said.
        trained: Returns the project's trained model, if it has one.
        target: The alpha that the team wants to reach.
        verdicts: Returns the labels that do not come from the votes, by task id.
        own_columns: Returns the team's own columns, each with a value for every task.
        left_out: Returns how many annotations are not votes, by cause.
        settled: Which tasks are flagged so, if that is known.
        comments: Returns what was written, by task id and annotator, and then by control.
        chosen: Given a task's id and a label, returns what that points at. See `chosen_by`.
        controls: Those of the label config, as far as they are known.
        read: How a file was read.
    """

    corpus: Corpus
    column: Callable[[str], list[str]]
    test: Bools
    profiles: Callable[[], Profiles]
    notices: list[str] = field(default_factory=list)
    rounds: dict[str, float] = field(default_factory=dict)
    marks: Marks | None = None
    adaptive: bool = False
    audited: Votes | None = None
    planned: Ints | None = None
    trained: Callable[[], ProjectModel | None] = lambda: None
    target: float = DEFAULT_TARGET
    pass_mark: float = PASS_MARK
    verdicts: Callable[[], dict[str, Verdict]] = dict
    own_columns: Callable[[], Mapping[str, Sequence[Any]]] = dict
    left_out: Callable[[], dict[str, int]] = dict
    settled: Bools | None = None
    question: str = "label"
    comments: Callable[[], Mapping[tuple[str, str], Mapping[str, str]]] = dict
    chosen: Callable[[str, str | None], str | None] | None = None
    controls: Mapping[str, Use] = field(default_factory=dict)
    read: HowRead | None = None

    @cached_property
    def scored(self) -> Marks:
        """How each person whose votes count did on known answers."""
        votes = self.corpus.votes
        return marks_of(votes, None, self.corpus.scale) if self.marks is None else self.marks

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
    corpus = data.corpus
    known = np.full(len(corpus.task_ids), np.nan) if data.gold is None else data.gold.copy()
    known[list(data.finals)] = [value for value, _ in data.finals.values()]
    return Source(
        corpus,
        data.column,
        data.test,
        data.profiles,
        data.notices,
        marks=marks_of(corpus.votes, known, corpus.scale, data.gold_labels),
        verdicts=partial(verdicts.of_file, data),
        own_columns=data.own_columns,
        left_out=lambda: data.left_out,
        question=data.question,
        comments=data.comments,
        controls=data.controls,
        read=data.read,
    )


def _own_columns(stored: StoredTasks, task_ids: list[str]) -> dict[str, list[Any]]:
    data = stored.own_data.field("data")
    rows = [data.get(int(task_id), {}) for task_id in task_ids]
    names = Counter(name for row in rows for name in row)
    common = {name for name, _ in names.most_common(MOST_OWN_COLUMNS)}
    return {name: [row.get(name) for row in rows] for name in names if name in common}


def left_out_of(stored: StoredTasks) -> dict[str, int]:
    """Return how many of a project's annotations are not votes, by cause."""
    control, takers = stored.project.question.control, stored.checks.field("takers")
    ignored = (each.get(control) for each in stored.tasks.field("ignored").values())
    found = Counter(
        "check" if who in takers.get(i, ()) else "excluded" for i, who in stored.not_votes()
    )
    return dict(sum(map(Counter, filter(None, ignored)), found))


def questions_of(stored: StoredTasks, corpora: Sequence[Corpus] = ()) -> list[Source]:
    """Return each of a project's questions as of the last sync. People go by their email."""
    corpora = corpora or stored.corpora()
    rows = aligned([corpus.votes for corpus in corpora])
    return [_source(*each) for each in zip(stored.each(), corpora, rows, strict=True)]


def from_project(home: Home, project_id: int) -> list[Source]:
    """Return `questions_of` a connected project."""
    return questions_of(StoredTasks(home, home.project(project_id)))


def _source(stored: StoredTasks, corpus: Corpus, annotations: Votes) -> Source:
    home, project, project_id = stored.home, stored.project, stored.project.id
    question, annotations = project.question, annotations.in_order_cast()
    own_data = cache(partial(stored.own_data.field, "data"))

    def chosen(task_id: str, label: str | None) -> str | None:
        return chosen_by(label, question, own_data().get(int(task_id), {}))

    def comments() -> dict[tuple[str, str], dict[str, str]]:
        written = stored.tasks.field("comments").items()
        return {
            (str(i), name_of(user, known)): x for i, each in written for user, x in each.items()
        }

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
    due = annotations.where(
        annotations.turns() < (annotations.per_task() - extra)[annotations.task]
    )
    least = np.maximum(sampled * audit.votes, project.options.min_votes or 1)
    aside = {str(each.id) for each in people_of(home, project_id) if each.choice in SET_ASIDE}
    marks = review.marks(stored, review.known_answers(stored, imported=True)).items()
    settled = {*stored.states.field("flag", flag=Flag.SETTLED), *review.final_labels(stored)}
    return Source(
        corpus,
        column,
        np.zeros(len(corpus.task_ids), dtype=bool),
        profiles,
        notices,
        rounds_of(home, project_id),
        adaptive=is_biased(corpus.votes, project.tally.bought),
        audited=audit.first_votes(corpus.votes, sampled) if audit.share else None,
        planned=np.maximum(due.known().per_task(), least)
        if extra.any() and len(corpus.votes)
        else None,
        trained=trained,
        target=project.options.target,
        marks={name_of(user, known): right for user, right in marks if user not in aside},
        pass_mark=project.options.pass_mark,
        verdicts=partial(verdicts.of_project, stored),
        own_columns=partial(_own_columns, stored, corpus.task_ids),
        left_out=partial(left_out_of, stored),
        settled=np.array([int(task_id) in settled for task_id in corpus.task_ids], dtype=bool),
        question=question.control,
        comments=comments,
        chosen=chosen if question.options or question.sides else None,
        controls={each.control: each for each in project.form.controls},
    )
