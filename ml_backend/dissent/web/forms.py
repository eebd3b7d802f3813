"""Reading the dashboard's forms and query strings, and saying what is wrong with them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from flask import request
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import BadRequest

from dissent.choices import Goal, GroundTruth, Level
from dissent.errors import DissentError
from dissent.jobs.dashboard import Export
from dissent.limits import LARGEST_ID, MOST_QUESTIONS, MOST_VOTES
from dissent.manage.actions import Change
from dissent.planning.flags import Flag
from dissent.planning.options import Options
from dissent.reports.views.person import Show
from dissent.store.listing import Order

Model = TypeVar("Model", bound=BaseModel)
Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Short = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Long = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
_CAUSES = {
    "missing": "It cannot be blank",
    "int_parsing": "It must be a whole number",
    "float_parsing": "It must be a number such as 0.25",
}


class Spending(BaseModel):
    """The `Options` that both forms have. A blank field is None, which stands for the default."""

    budget: int | None = Field(None, ge=0, le=LARGEST_ID, title="Budget")
    advise_only: bool = False
    min_votes: int | None = Field(None, ge=1, le=MOST_VOTES, title="Fewest votes for a task")
    max_votes: int | None = Field(None, ge=1, le=MOST_VOTES, title="Most votes for a task")
    usual_overlap: int | None = Field(None, ge=1, le=MOST_VOTES, title="Your usual overlap")
    price: float | None = Field(None, ge=0, le=1e9, title="Price of a vote")
    zero_shot_question: Long | None = Field(None, title="The question to ask")
    zero_shot_labels: Long | None = Field(None, title="Words for the labels")


class Settings(Spending):
    """A connected project's settings."""

    goal: Goal = Goal.CONSENSUS
    target: float = Field(Options().target, ge=0, le=1, title="Target for agreement")
    routing: bool = True
    retrain_votes: Id | None = Field(None, title="New votes for a retrain")
    retrain_schedule: Short | None = Field(None, title="Schedule")
    release_after: Short = Options().release_after
    idle_after: Short = Options().idle_after
    reroute_after: Short = Options().reroute_after
    confidence: float = Field(Options().confidence, ge=0.5, le=0.999)
    audit_share: float = Field(Options().audit_share, ge=0, le=1, title="Audit sample")
    finetune_schedule: Short = Field(Options().finetune_schedule, title="Fine-tuning")
    finetune_minutes: int | None = Field(None, ge=1, le=10**6, title="Minutes of fine-tuning")
    hold_model: bool = False
    zero_shot: bool = False
    control: Short | None = None
    more_controls: list[Short] = Field([], max_length=MOST_QUESTIONS)
    level: Level | None = None
    levels: dict[Short, Level] = {}
    blank_is_no_vote: list[Short] = []
    ground_truth: GroundTruth = GroundTruth.REVIEWED
    answer_key: Short | None = Field(None, title="Data key of known answers")
    qualify_tasks: int | None = Field(None, ge=0, le=MOST_VOTES, title="Tasks to qualify on")
    pass_mark: float = Field(Options().pass_mark, ge=0, le=1, title="Pass mark")
    check_share: float | None = Field(None, ge=0, le=0.5, title="Share of checks")


class Connecting(Spending):
    """A project to connect."""

    project: Id
    goal: Goal | None = None
    control: Annotated[str, Field(max_length=5000, pattern=r"^[^\x00]*$")] | None = None
    level: Level | None = None
    zero_shot: bool | None = None
    start_from: Annotated[str, Field(pattern=r"^\d{1,10}$")] | None = Field(
        None, title="Start from"
    )
    backend_url: Short | None = Field(None, title="Backend address")


class Searching(BaseModel):
    """See `Search`."""

    q: Short = ""
    flag: Literal[
        "needs_more", "needs_different", "contested", "settled", "decided", "none", ""
    ] = ""
    order: Order = "expected"
    page: Id = 1


class Paging(BaseModel):
    """A page of a list."""

    page: Id = 1


class Showing(Paging):
    """Which of someone's answers to list."""

    show: Show = "all"


class Reviewing(BaseModel):
    """See `review_queue`."""

    flag: Flag = Flag.CONTESTED
    skip: int = Field(0, ge=0, le=LARGEST_ID)


class Deciding(BaseModel):
    """A reviewer's word on a task. The label comes apart, as there can be several."""

    ruling: Literal["label", "accept", "ambiguous", "dropped"] = "label"
    note: str = ""
    seen: int | None = None
    known: bool = False


class Naming(BaseModel):
    """A guideline round."""

    name: Short
    at: datetime | None = Field(None, title="Its start", ge=datetime(1971, 1, 1))


class Serving(BaseModel):
    """A model to serve."""

    version: Id
    hold: bool = False


class Holding(BaseModel):
    """Whether the serving model stays."""

    hold: bool


class Rostering(BaseModel):
    """A change to the roster."""

    person: Short
    change: Literal[Change, "invite"]


class Exporting(BaseModel):
    """A download."""

    what: Export = "labels"
    format: Literal["csv", "jsonl", "parquet"] = "csv"
    names: bool = True
    texts: bool = True


def read(model: type[Model], given: Mapping[str, Any]) -> Model:
    """Check the fields. One that is blank counts as set, to None, if it can be that."""
    known = {name: given[name] for name in model.model_fields if name in given}
    known |= {
        name: value.strip() or None for name, value in known.items() if isinstance(value, str)
    }
    fields = model.model_fields
    filled = {k: v for k, v in known.items() if v is not None or fields[k].default is None}
    try:
        return model.model_validate(filled)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        cause = _CAUSES.get(problem["type"], problem["msg"])
        title = model.model_fields[name].title or name.capitalize()
        raise DissentError(f"{title}: {cause}.") from None


def query(model: type[Model]) -> Model:
    """Check the request's query string."""
    try:
        return read(model, request.args)
    except DissentError as error:
        raise BadRequest(str(error)) from None


def changed_settings(given: Mapping[str, str]) -> dict[str, Any]:
    """Return the settings that differ from those that the form was `shown` with.

    The others may have been changed elsewhere since, and must not be put back.
    """
    shown = dict(parse_qsl(given.get("shown", ""), keep_blank_values=True))
    changed = {
        n: given[n] for n in Settings.model_fields if n in given and given[n] != shown.get(n)
    }
    return read(Settings, changed).model_dump(include=set(changed))
