"""What the store keeps, besides the planner's own records. Times are Unix seconds.

Each field is a column, or a key of one that holds JSON. A new column needs a migration.
"""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from dissent.domain import Form, Question
from dissent.errors import Option, UnknownError
from dissent.planning.ledger import Places
from dissent.planning.options import Options
from dissent.planning.tally import Tally

UnreadableTasks = dict[str, tuple[int, list[int]]]
"""For each cause, how many tasks have a file that cannot be read, and the first few of them."""


class State(StrEnum):
    """A project is `leaving` while a disconnect is unfinished."""

    CONNECTED = "connected"
    LEAVING = "leaving"
    DISCONNECTED = "disconnected"


@dataclass(frozen=True)
class Undo:
    """What Dissent added to a project, and its `sampling` and `model_version` before that.

    Attributes:
        given_url: The backend's address, if the manager chose it.
        header: The webhook's. It stands for the backend's secret, which cannot be read back.
        rival: The team's own model, if that orders the queue.
        tabs: Their ids, by title.
        restored: After a restore, the team's own overlaps that were above the project's, by task.
        lower_overlaps: Whether disconnecting lowers those that were raised since that backup.
        left_raised: The tasks on which it did not.
        connected_at: By Label Studio's clock. Earlier releases did not record it.
    """

    backend_url: str | None = None
    given_url: str | None = None
    backend: int | None = None
    header: str | None = None
    sampling: str | None = None
    model_version: str | None = None
    rival: str | None = None
    tabs: dict[str, int] = field(default_factory=dict)
    restored: dict[int, int] | None = None
    lower_overlaps: bool = False
    left_raised: list[int] = field(default_factory=list)
    connected_at: float | None = None


@dataclass(frozen=True)
class Mirror:
    """What of `StudioProject` the tasks were read under. A change calls for a full pull."""

    form: Form | None = None
    overlap: int = 1
    cohort: int = 100
    skip_queue: str = ""
    members: list[int] = field(default_factory=list, compare=False)

    @property
    def has_cohort(self) -> bool:
        """Whether only some tasks get the overlap. Each import then deals all overlaps anew."""
        return self.overlap > 1 and self.cohort < 100


@dataclass(frozen=True)
class PartialPlan:
    """The tasks to plan `until` all are due again, while the options and the roster stay.

    `review` changes with every decision, known answer, exclusion and arrival.
    """

    tasks: list[int]
    until: float
    options: Options
    roster: list[int]
    reserve: int
    review: str = ""


@dataclass(frozen=True)
class SyncState:
    """What one pass of the sync leaves to the next.

    Attributes:
        planned: Whether every task has had a plan since connecting.
        label: The version that Dissent's predictions stand under.
        basis: See `Served`.
        unread: Tasks that the model has yet to read.
        put_off: Some writes wait for a lull. `turn` counts the passes that put some off.
        looked_at: Label Studio's clock when the locks were read, unless they are `locks_hidden`.
        full_at: When a pass last did everything.
        drafts: Tasks with an unsent draft.
        dealt_at: When a pass last looked at who is at work, and dealt them all that it could.
        prelabels: How many each model has. The basis tells when they must be read again.
        prefilled: On how many tasks someone began from one.
    """

    planned: bool = False
    up_to_date: bool = False
    label: str | None = None
    basis: str = ""
    unread: int = 0
    partial: PartialPlan | None = None
    put_off: bool = False
    turn: int = 0
    looked_at: float = 0.0
    locks_hidden: bool = False
    full_at: float = 0.0
    voted_at: float = 0.0
    drafts: int = 0
    dealt_at: float = 0.0
    unreadable: UnreadableTasks = field(default_factory=dict)
    prelabels: dict[str, int] = field(default_factory=dict)
    prelabel_basis: str = ""
    prefilled: int = 0


@dataclass(frozen=True)
class Project:
    """A project that is or was connected, under Label Studio's id.

    Attributes:
        question: The one in view. As it is stored, that is the first of the `form`.
        serving: Each question's model version, by control.
        created_at: From Label Studio. It tells apart projects of two servers that share an id.
        pulled_until: Label Studio's clock when the last complete pull began.
        vote_changes: Votes added, edited or removed, ever.
        trained_changes: `vote_changes` when the last training began.
        tuned_changes: The same for the last fine-tuning that was finished.
        bought_before: Extra votes that were bought on tasks which have been deleted since.
    """

    id: int
    created_at: str
    title: str
    state: State
    options: Options
    question: Question
    undo: Undo = field(default_factory=Undo)
    mirror: Mirror = field(default_factory=Mirror)
    tally: Tally = field(default_factory=Tally)
    sync: SyncState = field(default_factory=SyncState)
    pulled_until: float | None = None
    checked_at: float = 0.0
    synced_at: float | None = None
    vote_changes: int = 0
    trained_changes: int = 0
    tuned_changes: int = 0
    training_asked: bool = False
    serving: dict[str, int] = field(default_factory=dict)
    bought_before: int = 0
    form: Form = field(default_factory=Form)

    @property
    def questions(self) -> tuple[Question, ...]:
        """All that votes are spent on. Earlier releases stored no form, and had just one."""
        return self.form.questions or (self.question,)

    @property
    def has_several(self) -> bool:
        """Whether it has more than one question."""
        return len(self.questions) > 1

    def each(self) -> list["Project"]:
        """Return the project with each of its questions in view."""
        return [replace(self, question=question) for question in self.questions]

    def asking(self, control: str | None) -> "Project":
        """Return the project with a question in view: by default the first."""
        for question in self.questions:
            if control in (None, "", question.control):
                return replace(self, question=question)
        names = ", ".join(question.control for question in self.questions)
        lacks = f"Project {self.id} has no question {str(control)[:80]!r}. Give "
        raise UnknownError(lacks, Option("question"), f" one of: {names}.")

    @property
    def serving_version(self) -> int | None:
        """That of the question in view."""
        return self.serving.get(self.question.control)

    @property
    def latest_version(self) -> int | None:
        """The newest that serves any question."""
        return max(
            filter(None, (self.serving.get(q.control) for q in self.questions)), default=None
        )

    @property
    def most_votes(self) -> int:
        """The most that a task may get, given the project's overlap at the last pull."""
        return self.options.panel(self.mirror.overlap)

    @property
    def salt(self) -> str:
        """What draws its audit sample. It never changes."""
        return f"{self.id} {self.created_at}"


@dataclass(frozen=True)
class Task(Places):
    """A task as Label Studio has it.

    Attributes:
        stamp: It changes whenever its annotations do.
        ignored: For each question, how many of its annotations are not votes, by cause.
        columns: What it holds under Dissent's data keys.
        attributes: Its other short data values, as text, for grouping agreement.
        comments: What people wrote in text areas, by their user id and by control.
        search: Its texts, as `searchable` gives them.
        created_at: It tells apart two tasks that Label Studio gave one id.
        unknown_labels: For each question, how many votes have each label that the config lacks.
        overwritten: The author, the colleague and the time of each annotation that was saved over.
        started_from: The ids of the predictions that annotators were given with it.
        prefilled: The questions on which someone's answer says that it came from a prediction.
    """

    texts: list[str]
    stamp: str = ""
    ignored: dict[str, dict[str, int]] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    comments: dict[str, dict[str, str]] = field(default_factory=dict)
    search: str = ""
    created_at: str = ""
    unknown_labels: dict[str, dict[str, int]] = field(default_factory=dict)
    overwritten: list[Any] = field(default_factory=list)
    started_from: list[int] = field(default_factory=list)
    prefilled: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PreLabel:
    """Each model's latest label for a question, and the id of every prediction that had one."""

    labels: dict[str, str]
    ids: list[int]


@dataclass(frozen=True)
class OwnData:
    """A task's data, less Dissent's keys and the fields that are plain texts."""

    data: dict[str, Any]


@dataclass(frozen=True)
class Vote:
    """An annotator's latest answer to a question. See `Answer`."""

    task_id: int
    annotator: int
    label: str
    cast_at: float = 0.0
    seconds: float | None = None
    ground_truth: bool = False
    raw: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Hold:
    """Each `Lock` of a task, oldest first, and how many had `submitted` at the last look."""

    locks: list[list[float]]
    submitted: int
    active: int
    abandoned: int


@dataclass(frozen=True)
class Prediction:
    """Dissent's prediction on a task in Label Studio. A task has at most one."""

    version: str
    score: float
    badge: float | None


@dataclass(frozen=True)
class OriginalColumns:
    """What a task held under Dissent's data keys before Dissent first wrote them."""

    columns: dict[str, Any]


@dataclass(frozen=True)
class User:
    """A member of the Label Studio organization. See `Member`."""

    id: int
    email: str
    name: str = ""
    removed: bool = False
    logs_in: bool = True


class Access(StrEnum):
    """What a key opens: one annotator's own tasks, or the JSON API."""

    LINK = "link"
    READ = "read"
    WRITE = "write"


@dataclass(frozen=True)
class Key:
    """A personal link, or a token for the JSON API.

    Attributes:
        secret: A link's own, so that it can be shown again. Of a token, only the digest.
        left_at: When a link last told its owner that there was nothing to do.
    """

    secret: str
    access: Access
    made_at: float
    name: str = ""
    project_id: int | None = None
    user_id: int | None = None
    used_at: float | None = None
    left_at: float | None = None
    revoked: bool = False


@dataclass(frozen=True)
class StoredProfile:
    """What a user chose to say, and Label Studio's time of the last survey answer taken in."""

    user_id: int
    attributes: dict[str, str]
    stored_at: float
    answered_at: float | None = None


@dataclass(frozen=True)
class ProfileFit:
    """What profiles add to a model.

    Attributes:
        basis: The model version and the profiles that it was fitted with.
        suits: The classes and encoder of the models that it can be used with.
    """

    basis: str
    suits: str
    findings: list[Any]
    model: bytes


@dataclass(frozen=True)
class Summary:
    """The dashboard's slower figures, a digest of their `basis`, and the `seconds` they took."""

    basis: str
    made_at: float
    seconds: float
    figures: dict[str, Any]


@dataclass(frozen=True)
class Survey:
    """The project in which people describe themselves. There is one at most."""

    project_id: int
    created_at: str
    keep_answers: bool


@dataclass(frozen=True)
class ModelVersion:
    """One training run on a control's votes. Its folder is `models/<project>/v<version>`."""

    project_id: int
    version: int
    trained_at: float
    promoted: bool
    decision: str
    question: str


@dataclass(frozen=True)
class Unreadable:
    """A file that could not be fetched or decoded, under the key that its embedding would have."""

    key: bytes
    cause: str
    at: float


@dataclass(frozen=True)
class Job:
    """One kind of work on one project. It is pending while `requested` is above `served`.

    Attributes:
        attempts: Runs begun since one last ended. Above 1, an earlier run was killed.
        runs: Runs that ended, well or not.
    """

    project_id: int
    kind: str
    part: int = 0
    requested: int = 0
    served: int = 0
    attempts: int = 0
    runs: int = 0
    runner: str | None = None
    progress: str | None = None
    ended_at: float | None = None
    error: str | None = None
