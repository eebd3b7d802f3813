"""Status, model cards and evaluations as lines of text."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from dissent.core.agreement.coefficient import Coefficient
from dissent.core.agreement.measures import in_words
from dissent.core.level import Level
from dissent.core.scale import Scale, as_number
from dissent.core.texts import Texts
from dissent.core.trained import Card, Skill

ADAPTIVE = "Extra votes went to doubtful tasks, so this likely understates agreement."
FEW_REPEATED_TASKS = 30
_WAITING = {
    "budget": "the budget is reached; raise it with `dissent connect {id} --budget N`",
    "annotators": "everyone has seen them already; add annotators",
    "advise_only": "Dissent only advises; allow it with `dissent connect {id} --reopen`",
    "max_votes": "they have had the most annotators allowed",
    "first_model": "the first model is still being trained",
}
Row = tuple[str, str]


def count(number: int, noun: str) -> str:
    """Return "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def order_hint(scale: Scale) -> list[str]:
    """Point out numbers that are being taken as mere names."""
    numbers = len(scale.labels) > 2 and all(as_number(x) is not None for x in scale.labels)
    if numbers and scale.level is Level.NOMINAL and not scale.multiple:
        return ["The labels are numbers. If their order matters, use --level ordinal or interval."]
    return []


def table(rows: list[Row]) -> list[str]:
    """Return (name, text) rows with their texts lined up."""
    width = max(len(name) for name, _ in rows)
    return [f"  {name:<{width}}  {text}" for name, text in rows]


def grid(header: list[str], rows: list[list[str]]) -> list[str]:
    """Return rows under a header, with their columns lined up."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    padded = (map(str.ljust, row, widths) for row in (header, *rows))
    return [f"  {'  '.join(cells)}".rstrip() for cells in padded]


def when(moment: float | None) -> str:
    """Return a Unix time as local time."""
    return (
        "never"
        if moment is None
        else f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M:%S %Z}"
    )


def status_lines(status: dict[str, Any]) -> list[str]:
    """Return what `project_status` gave, for people."""
    rows = [*_vote_rows(status), *_budget_rows(status), *_model_rows(status), *_job_rows(status)]
    return [f"Project {status['id']}: {status['title']}", *table(rows)]


def _vote_rows(status: dict[str, Any]) -> Iterator[Row]:
    yield "Question", f"{status['control']} ({status['scale']}) on {', '.join(status['fields'])}"
    yield (
        "Tasks",
        "{tasks:,}, of which {voted_tasks:,} have votes and {open_tasks:,} are open".format(
            **status
        ),
    )
    yield "Votes", f"{status['votes']:,} by {count(status['annotators'], 'annotator')}"
    if status["not_votes"]:
        causes = status["not_votes"].items()
        yield "Not votes", ", ".join(f"{cause.replace('_', ' ')} {n:,}" for cause, n in causes)
    alpha = Coefficient(**status["krippendorff_alpha"])
    if alpha.value is None:
        yield "Agreement", f"Krippendorff's alpha is {alpha.describe()}"
    else:
        basis = f"{count(alpha.tasks, 'task')} with two votes or more"
        yield "Agreement", f"Krippendorff's alpha {alpha.describe()}, from {basis}"
        yield "", f"That is {in_words(alpha)}. See `dissent agreement {status['id']}`."
        if status["extra_votes"]["cast"]:
            yield "", ADAPTIVE
    if warned := status["annotator_warnings"]:
        advice = f"see `dissent annotators {status['id']}`"
        yield "Annotators", f"{len(warned):,} worth a look: {advice}"
    yield "Flags", ", ".join(f"{flag} {n:,}" for flag, n in status["flags"].items())


def _budget_rows(status: dict[str, Any]) -> Iterator[Row]:
    extra = status["extra_votes"]
    budget = f"{'the default' if extra['budget_is_default'] else 'a'} budget of {extra['budget']:,}"
    yield "Extra votes", f"{extra['cast']:,} cast and {extra['open']:,} asked for, of {budget}"
    for cause, tasks in extra["waiting"].items():
        yield "", f"{count(tasks, 'task')} not reopened: {_WAITING[cause].format(id=status['id'])}"
    if status["queue_ordered_by"] != "Dissent":
        yield "Queue", f"left to {status['queue_ordered_by']}; use Dissent's columns and tabs"


def _model_rows(status: dict[str, Any]) -> Iterator[Row]:
    model, retrain = status["model"], status["retrain"]
    yield "Model", ": ".join(filter(None, (model["version"], model["summary"])))
    if model["problem"]:
        yield "", model["problem"]
    if model["card"] and model["card"]["repeated_tasks"] < FEW_REPEATED_TASKS:
        yield "", _few_repeats(model["card"]["repeated_tasks"])
    if model["unread_tasks"]:
        yield "", f"{count(model['unread_tasks'], 'task')} still to be scored"
    for run in model["versions"][-1:]:
        outcome = "promoted" if run["promoted"] else "not promoted"
        yield (
            "Last trained",
            f"v{run['version']}, {when(run['trained_at'])}, {outcome}: {run['decision']}",
        )
    timed = "" if retrain["schedule"] == "off" else f", or on the schedule {retrain['schedule']}"
    threshold = count(retrain["after_votes"], "new vote")
    yield "Retrains", f"after {threshold} ({retrain['new_votes']:,} so far){timed}"


def _job_rows(status: dict[str, Any]) -> Iterator[Row]:
    yield "Last sync", when(status["synced_at"])
    for kind, job in status["jobs"].items():
        if job["state"] != "idle":
            yield f"Job {kind}", ", ".join(filter(None, (job["state"], job["progress"])))
        if job["error"]:
            yield f"Job {kind}", f"failed at {when(job['ended_at'])}. {job['error']}"


def _few_repeats(tasks: int) -> str:
    return (
        f"It learnt from {count(tasks, 'task')} with two votes or more, so how much people "
        "disagree is still mostly an assumption."
    )


def card_rows(card: Card) -> list[Row]:
    """Return what a model was trained on, and how far to trust it."""
    rows = [
        (
            "Trained on",
            f"{count(card.votes, 'vote')} on {count(card.tasks, 'task')} ({card.scale.describe()})",
        ),
        ("Predicts for", f"panels of {card.panel}"),
        ("Text", card.verdict()),
    ]
    if not card.signal:
        rows.append(("", "Every text gets the same prediction: the training mean."))
    if card.repeated_tasks < FEW_REPEATED_TASKS:
        rows.append(("", _few_repeats(card.repeated_tasks)))
    return rows


def prediction_notices(card: Card, texts: list[Texts]) -> list[str]:
    """Say which predictions owe nothing to the text."""
    if not card.signal:
        return [f"Every task gets the training mean. The model has {card.verdict()}."]
    blank = sum(not "".join(fields).strip() for fields in texts)
    return [f"Tasks with no text, whose scores mean nothing: {blank:,}."] if blank else []


def skill_rows(scores: Skill) -> list[Row]:
    """Return scores against observed disagreement, each with how to read it."""

    def optional(value: float | None, reason: str) -> str:
        return f"undefined ({reason})" if value is None else f"{value:.3f}"

    rows = [("Skill", f"{scores.skill.describe()} on {count(scores.tasks, 'task')}; 0 is useless")]
    if scores.skill.low is not None and scores.skill.low <= 0:
        rows.append(("", "That is not clearly better than predicting the training mean."))
    return [
        *rows,
        ("MSE", f"{scores.mse:.4f}, against {scores.constant_mse:.4f} for the training mean"),
        ("Spearman", optional(scores.spearman, "predictions or votes do not vary")),
        ("F1", f"{optional(scores.f1, 'nothing is contested')} for finding contested tasks"),
        ("Calibration", f"p_contested is off by {scores.calibration_error:.3f} on average"),
    ]
