"""The schema, which only the store knows. Every change needs a migration."""

from dataclasses import asdict, is_dataclass
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import sqlalchemy as sa
from pydantic import TypeAdapter

from dissent.annotators.roster import Membership
from dissent.planning.assessment import Assessment
from dissent.planning.flags import Override
from dissent.planning.ledger import Ledger
from dissent.planning.snapshot import TaskState
from dissent.store import records, review_records

REVISION = "0011"
"""The newest migration."""
METADATA = sa.MetaData()
Record = TypeVar("Record")
_PLAIN = {bool: sa.Boolean, int: sa.BigInteger, float: sa.Double, str: sa.Text}
_PLAIN |= {bytes: sa.LargeBinary, list: sa.JSON, dict: sa.JSON}
_KEYS = {"project_id": int, "task_id": int, "question": str}
_reader = cache(TypeAdapter)


class _Named(sa.TypeDecorator[Any]):
    """A member of an enumeration, kept under its name."""

    impl, cache_ok = sa.Text, True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind = kind

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return value and self.kind(value).name.lower()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return value and self.kind[value.upper()]


class _Nested(_Named):
    """A dataclass, kept as JSON. A field that an older Dissent did not write gets its default."""

    impl, cache_ok = sa.JSON, True  # type: ignore[assignment]

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return asdict(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return _reader(self.kind).validate_python(value)


def _column(name: str, hint: Any, *, is_key: bool) -> sa.Column[Any]:
    optional = type(None) in get_args(hint)
    kind = get_args(hint)[0] if optional else get_origin(hint) or hint
    stored = _PLAIN.get(kind) or (_Nested if is_dataclass(kind) else _Named)(kind)
    return sa.Column(name, stored, primary_key=is_key, nullable=optional, autoincrement=False)


class Table(Generic[Record]):
    """A column for each field of a record, and for each part of the key that it lacks."""

    def __init__(self, name: str, record: type[Record], *key: str) -> None:
        hints = get_type_hints(record)
        kinds = {part: hints.get(part) or _KEYS[part] for part in key} | hints
        columns = (_column(each, hint, is_key=each in key) for each, hint in kinds.items())
        self.record, self.fields, self.sql = record, list(hints), sa.Table(name, METADATA, *columns)
        self.c = self.sql.c


class Installation(NamedTuple):
    """Its id keeps its queues apart on a shared Redis, and may be `marked` in its model folder."""

    id: str
    marked: bool = False


class RosterEntry(NamedTuple):
    """See `Person`."""

    user_id: int
    choice: Membership | None = None
    worked_at: float | None = None
    imported_only: bool = True
    awaited_since: float | None = None
    score: str | None = None
    set_aside_at: float | None = None


class Round(NamedTuple):
    """A guideline round. It lasts until the next one starts."""

    name: str
    starts_at: float


class Incident(NamedTuple):
    """Something that went wrong: when last, and how often."""

    what: str
    last_at: float = 0.0
    times: int = 0


class Embedding(NamedTuple):
    """In float16, under a digest of its encoder and content."""

    key: bytes
    vector: bytes


WHOLE_TASK = ""
"""Stands for the question, in rows about a task that has several."""

_TASK = ("project_id", "task_id")
INSTALLATION = Table("installation", Installation, "id")
PROJECTS = Table("projects", records.Project, "id")
USERS = Table("users", records.User, "id")
PROFILES = Table("profiles", records.StoredProfile, "user_id")
SURVEYS = Table("surveys", records.Survey, "project_id")
EMBEDDINGS = Table("embeddings", Embedding, "key")
UNREADABLE = Table("unreadable", records.Unreadable, "key")
ROSTER = Table("roster", RosterEntry, "project_id", "user_id")
ROUNDS = Table("rounds", Round, "project_id", "name")
JOBS = Table("jobs", records.Job, "project_id", "kind", "part")
INCIDENTS = Table("incidents", Incident, "project_id", "what")
VERSIONS = Table("model_versions", records.ModelVersion, "project_id", "version")
PROFILE_FITS = Table("profile_fits", records.ProfileFit, "project_id", "question")
SUMMARIES = Table("summaries", records.Summary, "project_id", "question")
TASKS = Table("tasks", records.Task, *_TASK)
HOLDS = Table("holds", records.Hold, *_TASK)
LEDGERS = Table("requests", Ledger, *_TASK)
PREDICTIONS = Table("predictions", records.Prediction, *_TASK)
ORIGINALS = Table("original_columns", records.OriginalColumns, *_TASK)
VOTES = Table("votes", records.Vote, *_TASK, "question", "annotator")
ASSESSMENTS = Table("forecasts", Assessment, *_TASK, "question")
STATES = Table("standings", TaskState, *_TASK, "question")
OVERRIDES = Table("decisions", Override, *_TASK, "question")
PRELABELS = Table("prelabels", records.PreLabel, *_TASK, "question")
OWN_DATA = Table("own_data", records.OwnData, *_TASK)
TRUTHS = Table("truths", review_records.Truth, *_TASK, "question")
DECISIONS = Table("reviews", review_records.Decision, *_TASK, "question")
KNOWN_ANSWERS = Table("known_answers", review_records.KnownAnswer, *_TASK, "question")
CHECKS = Table("checks", review_records.Check, *_TASK)
KEYS = Table("access_keys", records.Key, "secret")
