"""A project's tasks, with their votes and all that is decided about them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

import numpy as np

from dissent.annotators.roster import SET_ASIDE
from dissent.domain import Corpus, Question, Votes
from dissent.errors import UnknownError
from dissent.planning import ledger
from dissent.planning.audit import Audit
from dissent.planning.ledger import Ledger
from dissent.store import tables
from dissent.store.database import Transaction
from dissent.store.home import Home
from dissent.store.prelabels import with_prelabels
from dissent.store.records import OwnData, Project, State, Task, Vote
from dissent.store.review_records import Truth
from dissent.store.tables import Record, Table

Ids = Collection[int] | None
"""Some tasks, or with None all."""
VOTE_COLUMNS = ("task_id", "annotator", "label", "cast_at", "seconds", "ground_truth")


@dataclass(frozen=True)
class PerTask(Generic[Record]):
    """One kind of record, of which a task has one at most."""

    _home: Home
    _table: Table[Record]
    _key: dict[str, Any]

    def read(self, task_ids: Ids = None, **fields: Any) -> dict[int, Record]:
        """Return the records that have the given values, by task id and in that order."""
        table, where = self._table, fields | self._key
        with self._home.database.begin() as db:
            rows = db.values(table, "task_id", *table.fields, task_id=task_ids, **where)
        return {task_id: table.record(*values) for task_id, *values in rows}

    def get(self, task_id: int) -> Record | None:
        """Return one task's record."""
        return self.read([task_id]).get(task_id)

    def field(self, name: str, task_ids: Ids = None, **fields: Any) -> dict[int, Any]:
        """Return one field of each record, which is much faster than `read`."""
        with self._home.database.begin() as db:
            where = fields | self._key
            return dict(db.values(self._table, "task_id", name, task_id=task_ids, **where))

    def count(self, **fields: Any) -> int:
        """Return how many records have the given values."""
        with self._home.database.begin() as db:
            return db.count(self._table, **fields, **self._key)

    def write(self, records: Mapping[int, Record], *, replace: bool = True) -> None:
        """Store records by task id."""
        with self._home.database.begin() as db:
            db.put(self._table, records, replace=replace, **self._key)

    def delete(self, task_ids: Ids = None) -> None:
        """Delete records."""
        with self._home.database.begin() as db:
            db.delete(self._table, task_id=task_ids, **self._key)


class StoredTasks:
    """Whatever can differ from question to question is that of the project's question in view.

    `task_assessments` and `task_states` sum up several questions. With one, they are its own.

    An *answer* is a vote, unless it was a check or its author's answers are set aside.
    """

    def __init__(self, home: Home, project: Project) -> None:
        self.home, self.project = home, project
        own: dict[str, Any] = {"project_id": project.id}
        self._own = own
        self._asked: dict[str, Any] = own | {"question": project.question.control}
        whole = own | {"question": tables.WHOLE_TASK} if project.has_several else self._asked
        self.task_assessments = PerTask(home, tables.ASSESSMENTS, whole)
        self.task_states = PerTask(home, tables.STATES, whole)
        self.tasks = PerTask(home, tables.TASKS, own)
        self.holds = PerTask(home, tables.HOLDS, own)
        self.ledgers = PerTask(home, tables.LEDGERS, own)
        self.predictions = PerTask(home, tables.PREDICTIONS, own)
        self.originals = PerTask(home, tables.ORIGINALS, own)
        self.assessments = PerTask(home, tables.ASSESSMENTS, self._asked)
        self.states = PerTask(home, tables.STATES, self._asked)
        self.overrides = PerTask(home, tables.OVERRIDES, whole)
        self.own_data = PerTask(home, tables.OWN_DATA, own)
        self.prelabels = PerTask(home, tables.PRELABELS, self._asked)
        self.truths = PerTask(home, tables.TRUTHS, self._asked)
        self.decisions = PerTask(home, tables.DECISIONS, self._asked)
        self.known = PerTask(home, tables.KNOWN_ANSWERS, self._asked)
        self.checks = PerTask(home, tables.CHECKS, own)

    def each(self) -> list["StoredTasks"]:
        """Return the same with each of the project's questions in view."""
        return [StoredTasks(self.home, project) for project in self.project.each()]

    def answers(self, task_ids: Ids = None, people: Ids = None) -> list[Vote]:
        """Return answers as they were submitted."""
        with self.home.database.begin() as db:
            return db.all(tables.VOTES, task_id=task_ids, annotator=people, **self._asked)

    def not_votes(self, task_ids: Ids = None) -> set[tuple[int, int]]:
        """Return the task and the author of each annotation whose answers are not votes."""
        checks = self.checks.field("takers", task_ids).items()
        takers, pair = {i: set(people) for i, people in checks if people}, ("task_id", "annotator")
        with self.home.database.begin() as db:
            people = [
                p for (p,) in db.values(tables.ROSTER, "user_id", choice=SET_ASIDE, **self._own)
            ]
            theirs = db.values(tables.VOTES, *pair, task_id=task_ids, annotator=people, **self._own)
            checked = db.values(tables.VOTES, *pair, task_id=takers, **self._own)
        return {*map(tuple, theirs), *((i, who) for i, who in checked if who in takers[i])}

    def voters(self, task_id: int) -> set[int]:
        """Return who has voted on any of a task's questions."""
        return {vote.annotator for each in self.each() for vote in each.votes([task_id])}

    def votes(self, task_ids: Ids = None) -> list[Vote]:
        """Return the answers that are votes."""
        aside = self.not_votes(task_ids)
        return [v for v in self.answers(task_ids) if (v.task_id, v.annotator) not in aside]

    def labels(self, task_ids: Collection[int]) -> dict[int, list[str]]:
        """Return the labels of each task's votes."""
        found: dict[int, list[str]] = {task_id: [] for task_id in task_ids}
        for vote in self.votes(task_ids):
            found[vote.task_id].append(vote.label)
        return found

    def require(self, task_ids: Collection[int]) -> None:
        """Refuse tasks that the project lacks."""
        if missing := set(task_ids) - self.tasks.field("taken", task_ids).keys():
            raise UnknownError(f"Project {self.project.id} has no task {min(missing)}.")

    def corpus(self, task_ids: Ids = None) -> Corpus:
        """Return the tasks in id order, with their votes."""
        return self._corpora([self.project.question], task_ids)[0]

    def corpora(self, task_ids: Ids = None) -> list[Corpus]:
        """Return a `corpus` for each question. All have the same tasks."""
        return self._corpora(self.project.questions, task_ids)

    def _corpora(self, questions: Sequence[Question], task_ids: Ids) -> list[Corpus]:
        aside, found, these = self.not_votes(task_ids), [], self._own | {"task_id": task_ids}
        with self.home.database.begin() as db:
            tasks = [(i, tuple(x)) for i, x in db.values(tables.TASKS, "task_id", "texts", **these)]
            for question in questions:
                votes = db.values(tables.VOTES, *VOTE_COLUMNS, question=question.control, **these)
                votes = [v for v in votes if (v[0], v[1]) not in aside] if aside else votes
                found.append(
                    with_prelabels(db, as_corpus(question, tasks, votes), question, **these)
                )
        return found

    def audit(self) -> Audit:
        """Return the project's audit sample."""
        project, ids = self.project, list(self.tasks.field("taken"))
        sized = project.salt, len(ids), project.mirror.overlap, project.tally.bought
        return project.options.audit(*sized).unless_tiny(ids)

    def spent(self) -> int:
        """Return how much of the budget is spent."""
        return self.project.bought_before + int(sum(self.ledgers.field("bought").values()))

    def replace(
        self,
        task_ids: list[int],
        tasks: Mapping[int, Task],
        votes: Mapping[str, list[Vote]],
        *,
        watched: bool,
    ) -> tuple[set[int], bool]:
        """Replace tasks and their votes. Return those that changed, and whether any has gone.

        The votes are given by question. `watched` says that the project has been connected since
        they were last stored.
        """
        these = self._own | {"task_id": task_ids}
        with self.home.database.begin() as db:
            saved_over = [i for i, task in tasks.items() if task.overwritten]
            earlier = partial(db.all, tables.VOTES, task_id=saved_over, **self._own)
            votes = _with_overwritten(votes, {q: earlier(question=q) for q in votes}, tasks)
            old = db.values(tables.VOTES, "task_id", "annotator", "label", "question", **these)
            new_rows = {(v.task_id, v.annotator, v.label, q) for q in votes for v in votes[q]}
            moved = set(map(tuple, old)) ^ new_rows
            cast = {(v.task_id, v.annotator): v for each in votes.values() for v in each}.values()
            stored = db.values(tables.TASKS, "task_id", "created_at", "stamp", "taken", **these)
            gone = {
                i for i, at, *_ in stored if i not in tasks or is_another(at, tasks[i].created_at)
            }
            self._forget(db, gone)
            same = {row.task_id: row for row in stored if row.task_id not in gone}
            for i in (i for i in same if watched and tasks[i].taken > same[i].taken):
                spans = [(vote.cast_at, vote.seconds) for vote in cast if vote.task_id == i]
                if new := ledger.for_collision(tasks[i], spans, same[i].taken):
                    was = db.one(tables.LEDGERS, task_id=i, **self._own) or Ledger(0)
                    charged = {} if ledger.stands(was) else {i: replace(new, bought=was.bought)}
                    db.put(tables.LEDGERS, charged, **self._own)
            db.delete(tables.VOTES, **these)
            db.delete(tables.TASKS, **these)
            db.put(tables.TASKS, tasks, **self._own)
            for question, each in votes.items():
                db.put(tables.VOTES, each, question=question, **self._own)
            changes = len({vote[:2] for vote in moved})
            db.add(tables.PROJECTS, "vote_changes", changes, id=self.project.id)
        changed = {i for i, task in tasks.items() if i not in same or same[i].stamp != task.stamp}
        return changed | {vote[0] for vote in moved}, bool(gone)

    def _forget(self, db: Transaction, task_ids: set[int]) -> None:
        """Forget what was decided about tasks that are gone. What was spent on them stays spent."""
        these = self._own | {"task_id": task_ids}
        if spent := sum(row.bought for row in db.all(tables.LEDGERS, **these)):
            db.add(tables.PROJECTS, "bought_before", spent, id=self.project.id)
        for table in (*_WHILE_CONNECTED, *_WHILE_THE_TASK_EXISTS):
            db.delete(table, **these)

    def replace_details(
        self,
        task_ids: list[int],
        data: Mapping[int, OwnData],
        truths: Mapping[str, Mapping[int, Truth]],
    ) -> None:
        """Replace what else Label Studio holds of some tasks."""
        with self.home.database.begin() as db:
            for table in (tables.OWN_DATA, tables.TRUTHS):
                db.delete(table, task_id=task_ids, **self._own)
            db.put(tables.OWN_DATA, data, **self._own)
            for question, each in truths.items():
                db.put(tables.TRUTHS, each, question=question, **self._own)

    def before_places(self, task_id: int, meanwhile: Ledger) -> bool:
        """Record a change of places ahead of making it, and say whether it may be made."""
        with self.home.database.begin() as db:
            if allowed := db.count(tables.PROJECTS, id=self.project.id, state=State.CONNECTED):
                db.put(tables.LEDGERS, {task_id: meanwhile}, **self._own)
        return bool(allowed)

    def after_places(self, task_id: int, after: Ledger, *, is_labeled: bool) -> None:
        """Record that it was made."""
        with self.home.database.begin() as db:
            db.put(tables.LEDGERS, {task_id: after}, **self._own)
            places = {"overlap": after.overlap, "is_labeled": is_labeled}
            db.update(tables.TASKS, places, task_id=task_id, **self._own)

    def forget_connection(self) -> None:
        """Forget all that matters only while the project is connected."""
        with self.home.database.begin() as db:
            for table in (*_WHILE_CONNECTED, tables.JOBS, tables.SUMMARIES):
                db.delete(table, **self._own)


_WHILE_CONNECTED: tuple[Table[Any], ...] = (
    tables.PREDICTIONS,
    tables.ORIGINALS,
    tables.STATES,
    tables.HOLDS,
)
_WHILE_THE_TASK_EXISTS: tuple[Table[Any], ...] = (
    tables.ASSESSMENTS,
    tables.OVERRIDES,
    tables.LEDGERS,
    tables.DECISIONS,
    tables.KNOWN_ANSWERS,
    tables.CHECKS,
    tables.PRELABELS,
)


def _with_overwritten(
    votes: Mapping[str, list[Vote]], earlier: Mapping[str, list[Vote]], tasks: Mapping[int, Task]
) -> dict[str, list[Vote]]:
    """Keep the votes that Dissent had read before a colleague saved over them.

    Where the colleague left a label as it was, they have not voted.
    """
    found = {q: {(vote.task_id, vote.annotator): vote for vote in votes[q]} for q in votes}
    for question, old in ((q, old) for q in earlier for old in earlier[q]):
        for author, colleague, at in tasks[old.task_id].overwritten:
            if author == old.annotator and old.cast_at < at:
                found[question].setdefault((old.task_id, author), old)
                new = found[question].get((old.task_id, colleague))
                if new and (new.cast_at, new.label) == (at, old.label):
                    del found[question][old.task_id, colleague]
    return {question: list(each.values()) for question, each in found.items()}


def as_corpus(
    question: Question, tasks: Sequence[Sequence[Any]], votes: Sequence[Sequence[Any]]
) -> Corpus:
    """Return tasks, each an id and its texts, with votes that have the `VOTE_COLUMNS`."""
    # While a pull under a new label config is running, some rows still follow the old one.
    texts = {i: tuple(each) for i, each in tasks if len(each) == len(question.fields)}
    number, scale = {task_id: place for place, task_id in enumerate(texts)}, question.scale
    values = {label: scale.value(label) for label in {vote[2] for vote in votes}}
    valid = {label: value for label, value in values.items() if value is not None}
    votes = [vote for vote in votes if vote[0] in number and vote[2] in valid]
    rows = ((number[task], str(who), valid[label]) for task, who, label, *_ in votes)
    cast_at, seconds, truth = np.array([vote[3:] for vote in votes], float).reshape(-1, 3).T
    table = Votes.from_rows(rows, len(texts))
    table = replace(table, labels=scale.names(valid), cast_at=cast_at, seconds=seconds)
    table, ids = replace(table, truth=truth > 0), list(map(str, texts))
    return Corpus(
        ids, question.fields, list(texts.values()), table, scale, question.kind, question.media
    )


def is_another(stored: str, now: str) -> bool:
    """Say whether two `created_at` show that an id was given to a new task, as SQLite does."""
    return stored not in ("", now)
