"""The schema. Every change to it needs a migration in `migrations/versions`."""

from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, LargeBinary, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

REVISION = "0006"
"""The newest migration."""


class Base(MappedAsDataclass, DeclarativeBase, kw_only=True):
    """Rows are plain dataclasses outside this package. Times are Unix seconds."""

    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger,
        float: Double,
        str: Text,
        bytes: LargeBinary,
        dict[str, Any]: JSON,
        list[Any]: JSON,
    }


class Installation(Base):
    """One row.

    Attributes:
        id: Keeps this installation's queues apart from others on a shared Redis.
        marked: Whether a service has left a file of that name in its model folder.
    """

    __tablename__ = "installation"
    id: Mapped[str] = mapped_column(primary_key=True)
    marked: Mapped[bool] = mapped_column(default=False)


class Project(Base):
    """A project that is or was connected.

    Attributes:
        id: Label Studio's id.
        created_at: From Label Studio. It tells apart projects of two servers that share an id.
        state: `connected`, `leaving` while a disconnect is unfinished, or `disconnected`.
        options: What the manager chose: see `Options`.
        question: What is voted on, as read from the label config: see `Question`.
        undo: The project's settings before Dissent changed them, and the ids of what it added.
        mirror: What the stored tasks were read under. A change calls for a full pull.
        report: What the last pass found, for `status`.
        pulled_until: Label Studio's clock when the last complete pull began.
        vote_changes: Votes added, edited or removed, ever.
        trained_changes: `vote_changes` when the last training began.
        tuned_changes: The same for the last fine-tuning that was finished.
        bought_before: Extra votes that were bought on tasks which have been deleted since.
    """

    __tablename__ = "projects"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    created_at: Mapped[str]
    title: Mapped[str]
    state: Mapped[str]
    options: Mapped[dict[str, Any]]
    question: Mapped[dict[str, Any]]
    undo: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    mirror: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    report: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    pulled_until: Mapped[float | None] = mapped_column(default=None)
    checked_at: Mapped[float] = mapped_column(default=0.0)
    synced_at: Mapped[float | None] = mapped_column(default=None)
    vote_changes: Mapped[int] = mapped_column(default=0)
    trained_changes: Mapped[int] = mapped_column(default=0)
    tuned_changes: Mapped[int] = mapped_column(default=0)
    training_asked: Mapped[bool] = mapped_column(default=False)
    serving_version: Mapped[int | None] = mapped_column(default=None)
    bought_before: Mapped[int] = mapped_column(default=0)


class User(Base):
    """A member of the Label Studio organization. See `Member`."""

    __tablename__ = "users"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    email: Mapped[str]
    name: Mapped[str]
    removed: Mapped[bool] = mapped_column(default=False)
    logs_in: Mapped[bool] = mapped_column(default=True)


class RosterEntry(Base):
    """Someone who has worked on a project, or whom its manager has named. See `Person`."""

    __tablename__ = "roster"
    project_id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(primary_key=True)
    choice: Mapped[str | None] = mapped_column(default=None)
    worked_at: Mapped[float | None] = mapped_column(default=None)
    imported_only: Mapped[bool] = mapped_column(default=True)
    awaited_since: Mapped[float | None] = mapped_column(default=None)


class StoredProfile(Base):
    """What a user chose to say about themselves. Read it through `store.profiles`.

    Attributes:
        answered_at: Label Studio's time of the last survey answer that was taken in.
    """

    __tablename__ = "profiles"
    user_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    attributes: Mapped[dict[str, Any]]
    stored_at: Mapped[float]
    answered_at: Mapped[float | None] = mapped_column(default=None)


class ProfileFit(Base):
    """What profiles add to a project's model. It can always be worked out again.

    Attributes:
        basis: The model version and the profiles that it was fitted with.
        suits: The classes and encoder of the models that it can be used with.
    """

    __tablename__ = "profile_fits"
    project_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    basis: Mapped[str]
    suits: Mapped[str]
    findings: Mapped[list[Any]]
    model: Mapped[bytes]


class Survey(Base):
    """The project in which people describe themselves. There is one at most."""

    __tablename__ = "surveys"
    project_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    created_at: Mapped[str]
    keep_answers: Mapped[bool]


class OfTask(Base):
    """A row that belongs to one task."""

    __abstract__ = True
    project_id: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)
    task_id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Task(OfTask):
    """A task as Label Studio has it.

    Attributes:
        taken: See `StudioTask`, also for `stamp`, `finishers`, `blocking` and `seen_by`.
        ignored: How many of its annotations are not votes, by cause.
        columns: What it holds under Dissent's data keys.
        attributes: Its other short data values, as text, for grouping agreement.
        reasons: What voters wrote in the reason field, by user id.
        search: Its texts, as `searchable` gives them.
        created_at: It tells apart two tasks that Label Studio gave one id.
        unknown_labels: How many of its votes have each label that the config lacks.
    """

    __tablename__ = "tasks"
    texts: Mapped[list[Any]]
    stamp: Mapped[str]
    overlap: Mapped[int]
    is_labeled: Mapped[bool]
    taken: Mapped[int]
    finishers: Mapped[int]
    seen_by: Mapped[list[Any]]
    ignored: Mapped[dict[str, Any]]
    columns: Mapped[dict[str, Any]]
    attributes: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    reasons: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    search: Mapped[str] = mapped_column(default="")
    blocking: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[str] = mapped_column(default="")
    unknown_labels: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)


class Hold(OfTask):
    """A task that has locks.

    Attributes:
        locks: Each `Lock`, oldest first.
        submitted: How many annotations it had at the last look.
        active: See `Holds`, also for `abandoned`.
    """

    __tablename__ = "holds"
    locks: Mapped[list[Any]]
    submitted: Mapped[int]
    active: Mapped[int]
    abandoned: Mapped[int]


class Vote(OfTask):
    """An annotator's latest label on a task."""

    __tablename__ = "votes"
    annotator: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str]
    cast_at: Mapped[float]
    seconds: Mapped[float | None]
    ground_truth: Mapped[bool]


class Forecast(OfTask):
    """What the model and the votes say about a task. It can always be worked out again.

    Attributes:
        basis: A digest of everything that it was worked out from.
        predicted: Disagreement from the text alone, if a model read the text.
        expected: Disagreement of the full panel, given the votes so far.
        recommended: The votes that it should take, judged before any.
        observed: The disagreement among its votes, if it has two.
        counts: See `Outlook`, also for the other columns.
    """

    __tablename__ = "forecasts"
    basis: Mapped[str]
    counts: Mapped[list[Any]]
    predicted: Mapped[float | None]
    expected: Mapped[float]
    doubt: Mapped[float]
    error: Mapped[float] = mapped_column(default=0.0)
    value: Mapped[float] = mapped_column(default=0.0)
    recommended: Mapped[int] = mapped_column(default=1)
    unheard: Mapped[dict[str, Any]] = mapped_column(default_factory=dict)
    missed: Mapped[str | None] = mapped_column(default=None)
    observed: Mapped[float | None] = mapped_column(default=None)


class Standing(OfTask):
    """What was last decided about a task, so that the next decision can keep to it.

    Attributes:
        unasked_before: Votes beyond any plan that it already had when Dissent first saw it.
        basis: The votes and rules behind `flag`.
        reason: The name of a `Reason`.
        voice: The voice that it waits for.
        person: See `Route`, also for `asked_at` and `passed`.
    """

    __tablename__ = "standings"
    unasked_before: Mapped[int] = mapped_column(default=0)
    basis: Mapped[str] = mapped_column(default="")
    flag: Mapped[str | None] = mapped_column(default=None)
    reason: Mapped[str | None] = mapped_column(default=None)
    voice: Mapped[str | None] = mapped_column(default=None)
    person: Mapped[int | None] = mapped_column(default=None)
    asked_at: Mapped[float] = mapped_column(default=0.0)
    passed: Mapped[list[Any]] = mapped_column(default_factory=list)


class Decision(OfTask):
    """A manager's word on a task.

    Attributes:
        question: The control that it was said of.
        votes: How many votes it should reach. None accepts it as it is.
    """

    __tablename__ = "decisions"
    question: Mapped[str] = mapped_column(primary_key=True)
    votes: Mapped[int | None]


class Prediction(OfTask):
    """Dissent's prediction on a task in Label Studio. A task has at most one."""

    __tablename__ = "predictions"
    version: Mapped[str]
    score: Mapped[float]
    badge: Mapped[float | None]


class Request(OfTask):
    """The ledger of a task whose places Dissent answers for. It outlives a disconnect.

    Attributes:
        own_overlap: The team's overlap, which `disconnect` restores.
        overlap: What Dissent last set. None while the team's own value stands.
        pending_overlap: Recorded before a write, so that a crash cannot pass it off as the team's.
        counted: How many of the task's places were taken, or the team's, at the last count.
        bought: Places beyond the team's that someone filled.
        target: Up to how many filled places Dissent is asking for.
    """

    __tablename__ = "requests"
    own_overlap: Mapped[int]
    overlap: Mapped[int | None] = mapped_column(default=None)
    pending_overlap: Mapped[int | None] = mapped_column(default=None)
    counted: Mapped[int] = mapped_column(default=0)
    bought: Mapped[int] = mapped_column(default=0)
    target: Mapped[int] = mapped_column(default=0)


class OriginalColumns(OfTask):
    """What a task held under Dissent's data keys before Dissent first wrote them."""

    __tablename__ = "original_columns"
    columns: Mapped[dict[str, Any]]


class Round(Base):
    """A guideline round. It lasts until the next one starts."""

    __tablename__ = "rounds"
    project_id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    starts_at: Mapped[float]


class Summary(Base):
    """The dashboard's slower figures for a project. They can always be worked out again.

    Attributes:
        basis: A digest of everything that they were worked out from.
        seconds: How long that took.
    """

    __tablename__ = "summaries"
    project_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    basis: Mapped[str]
    made_at: Mapped[float]
    seconds: Mapped[float]
    figures: Mapped[dict[str, Any]]


class ModelVersion(Base):
    """One training run. Its folder is `models/<project>/v<version>` under the home.

    Attributes:
        question: The control whose votes it learnt from.
    """

    __tablename__ = "model_versions"
    project_id: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    trained_at: Mapped[float]
    promoted: Mapped[bool]
    decision: Mapped[str]
    question: Mapped[str] = mapped_column(default="")


class Job(Base):
    """One kind of work on one project. It is pending while `requested` is above `served`.

    Attributes:
        attempts: Runs begun since one last ended. Above 1, an earlier run was killed.
        runs: Runs that ended, well or not.
    """

    __tablename__ = "jobs"
    project_id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True, default=0)
    requested: Mapped[int] = mapped_column(default=0)
    served: Mapped[int] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    runs: Mapped[int] = mapped_column(default=0)
    runner: Mapped[str | None] = mapped_column(default=None)
    progress: Mapped[str | None] = mapped_column(default=None)
    ended_at: Mapped[float | None] = mapped_column(default=None)
    error: Mapped[str | None] = mapped_column(default=None)


class Incident(Base):
    """Something that went wrong: how often, and when last."""

    __tablename__ = "incidents"
    project_id: Mapped[int] = mapped_column(primary_key=True)
    what: Mapped[str] = mapped_column(primary_key=True)
    last_at: Mapped[float] = mapped_column(default=0.0)
    times: Mapped[int] = mapped_column(default=0)


class Embedding(Base):
    """A cached embedding, in float16, under a digest of its encoder and text."""

    __tablename__ = "embeddings"
    key: Mapped[bytes] = mapped_column(primary_key=True)
    vector: Mapped[bytes]
