"""A project's status as lines of text."""

from collections.abc import Iterator
from typing import Any

from dissent.coefficients.measures import ALPHA
from dissent.domain import Estimate
from dissent.planning.flags import PROVISIONAL
from dissent.text import FEW_REPEATED_TASKS, Row, brief, count, few_repeats, grid, table, when
from dissent.training.finetune import MIN_TASKS

_NOT_VOTES = {
    "check": "answers to checks",
    "excluded": "by people who are excluded or did not qualify",
    "final_label": "final labels",
    "skipped": "skipped",
    "draft": "still drafts",
    "empty": "left empty",
    "model_labelled": "copied from a model's prediction",
    "not_shown": "in which the question was not shown",
    "superseded": "replaced by the same person's later vote",
    "deleted_author": "by deleted users",
    "unknown_label": "with a label that the config lacks",
}
_WAITING = {
    "budget": "the budget is reached; raise it with `dissent connect {id} --budget N`",
    "annotators": "nobody on the roster is left; add someone with `dissent roster {id} --add`",
    "cohort": "the project has an overlap cohort",
    "advise_only": "Dissent only advises; allow it with `dissent connect {id} --reopen`",
    "max_votes": "they have had the most annotators allowed",
    "reserve": "the rest of the budget is kept for tasks with no vote yet",
    "voice": "nobody of the kind that they need is available",
    "first_model": "the first model is still being trained",
}


def status_lines(status: dict[str, Any]) -> list[str]:
    """Return what `project_status` gave, for people."""
    if "error" in status:
        return [f"Project {status['id']} cannot be shown. {status['error']}"]
    rows = [
        *_ending_rows(status),
        *_vote_rows(status),
        *_budget_rows(status),
        *_routing_rows(status),
        *_model_rows(status),
        *_job_rows(status),
    ]
    return [f"Project {status['id']}: {status['title']}", *table(rows)]


def _ending_rows(status: dict[str, Any]) -> Iterator[Row]:
    yield from (("Warning", text) for text in status["warnings"])
    if status["finished"]:
        yield "Finished", f"No task is open. Run `dissent export {status['id']} --out labels.csv`."
    for place, text in enumerate(status["waiting_for"]):
        yield "" if place else "Waiting for", text
    yield from (("", text) for text in status["left_in_doubt"])


def _vote_rows(status: dict[str, Any]) -> Iterator[Row]:
    yield from map(tuple, status["form"])
    yield (
        "Tasks",
        "{tasks:,}, of which {voted_tasks:,} have votes and {open_tasks:,} are open".format(
            **status
        ),
    )
    yield "Votes", f"{status['votes']:,} by {count(status['annotators'], 'annotator')}"
    if len(status["questions"]) > 1:
        yield from _question_rows(status)
    if found := ", ".join(f"{n:,} by {name}" for name, n in status["prelabels"].items()):
        advice = f"See `dissent prelabels {status['id']}`."
        yield "Pre-labels", f"{found}. They are model-labelled, and never votes. {advice}"
    if status["not_votes"]:
        causes = status["not_votes"].items()
        yield "Not counted", ", ".join(f"{n:,} {_NOT_VOTES[cause]}" for cause, n in causes)
    yield from _agreement_rows(status)
    if warned := status["annotator_warnings"]:
        advice = f"see `dissent annotators {status['id']}`"
        yield "Annotators", f"{len(warned):,} worth a look: {advice}"
    flags = ", ".join(f"{flag} {n:,}" for flag, n in status["flags"].items())
    yield "Flags", f"{flags} (goal: {status['goal']})"
    if status["provisional"]:
        yield "", PROVISIONAL


def _question_rows(status: dict[str, Any]) -> Iterator[Row]:
    rows = [
        [
            name,
            f"{each['votes']:,}",
            brief(Estimate(*map(each["standing"]["alpha"].get, ("value", "low", "high"))), "z.2f"),
            *(f"{n:,}" for n in each["flags"].values()),
            f"{each['model'] or 'none'}{', reads the content' * each['reads_content']}",
        ]
        for name, each in status["questions"].items()
    ]
    lines = grid(["question", "votes", "alpha", *status["flags"], "model"], rows)
    yield from (("" if place else "Each question", x[2:]) for place, x in enumerate(lines))
    yield "In depth", f"{status['control']}: agreement and the model below. See --question."


def _agreement_rows(status: dict[str, Any]) -> Iterator[Row]:
    audit, now = status["audit"], status["standing"]
    yield "Agreement", now["sentence"]
    if now["band"]:
        basis = f"That is Krippendorff's alpha, from {count(now['alpha']['tasks'], 'task')}"
        yield "", f"{basis}: {now['band']}. See `dissent agreement {status['id']}`."
    if audit:
        done = f"{audit['started']:,} started, {audit[ALPHA]['tasks']:,} with two votes or more"
        yield "Audit sample", f"{count(audit['tasks'], 'random task')}: {done}"


def _routing_rows(status: dict[str, Any]) -> Iterator[Row]:
    routing, profiles = status["routing"], status["profiles"]
    if routing["asked"]:
        yield (
            "Waiting in tabs",
            ", ".join(f"{person} {n:,}" for person, n in routing["asked"].items()),
        )
    for wanted in routing["recruit"]:
        yield "Recruit", f"{wanted['who']}, for {count(wanted['tasks'], 'task')}"
    if profiles["annotators"]:
        used = ", ".join(profiles["used"]) or "none, as none is known to help"
        yield (
            "Profiles",
            f"of {count(profiles['annotators'], 'annotator')}; attributes used: {used}",
        )
    if profiles["survey_error"]:
        yield "Survey", f"its answers are not being collected. {profiles['survey_error']}"


def _budget_rows(status: dict[str, Any]) -> Iterator[Row]:
    extra = status["extra_votes"]
    budget = f"{'the default' if extra['budget_is_default'] else 'a'} budget of {extra['budget']:,}"
    yield "Extra votes", f"{extra['cast']:,} cast and {extra['open']:,} asked for, of {budget}"
    if extra["open"] > max(extra["budget"] - extra["cast"], 0):
        yield "", "The next sync withdraws the requests that the budget no longer covers."
    if extra["beyond_plan"]:
        yield "", f"{count(extra['beyond_plan'], 'more vote')} cast that nobody asked for"
    for cause, tasks in extra["waiting"].items():
        yield "", f"{count(tasks, 'task')} not reopened: {_WAITING[cause].format(id=status['id'])}"
    if status["queue_ordered_by"] != "Dissent":
        yield "Queue", f"left to {status['queue_ordered_by']}; use Dissent's tabs and links"


def _model_rows(status: dict[str, Any]) -> Iterator[Row]:
    model, retrain = status["model"], status["retrain"]
    yield "Model", ": ".join(filter(None, (model["version"], model["summary"])))
    if model["first_guess"]:
        yield "", model["first_guess"]
    if model["card"] and (scores := model["card"]["held_out"]["skill"]):
        skill = Estimate(**scores["skill"]).describe("z.2f")
        yield "", f"Its skill on {count(scores['tasks'], 'held-out audit task')} is {skill}."
    if model["card"] and model["card"]["recipe"] == "finetune":
        yield "", "Its encoder was fine-tuned on this project."
    if model["held"]:
        yield "", f"It is held against retrains until `dissent rollback {status['id']} --release`."
    yield from (("", notice) for notice in status["notices"])
    if model["problem"]:
        yield "", model["problem"]
    if model["card"] and model["card"]["repeated_tasks"] < FEW_REPEATED_TASKS:
        yield "", few_repeats(model["card"]["repeated_tasks"])
    if model["unread_tasks"]:
        yield "", f"{count(model['unread_tasks'], 'task')} still to be scored"
    for run in model["versions"][-1:]:
        outcome = "took over" if run["promoted"] else "did not take over"
        yield (
            "Last trained",
            f"v{run['version']}, {when(run['trained_at'])}, {outcome}: {run['decision']}",
        )
    timed = "" if retrain["schedule"] == "off" else f", or on the schedule {retrain['schedule']}"
    threshold = count(retrain["after_votes"], "new vote")
    yield "Retrains", f"after {threshold} ({retrain['new_votes']:,} so far){timed}"
    if retrain["finetune_schedule"] != "off":
        yield (
            "Fine-tunes",
            f"on the schedule {retrain['finetune_schedule']}, from {MIN_TASKS} voted tasks",
        )


def _job_rows(status: dict[str, Any]) -> Iterator[Row]:
    yield "Last sync", when(status["synced_at"])
    for kind, job in status["jobs"].items():
        if job["state"] != "idle":
            yield f"Job {kind}", ", ".join(filter(None, (job["state"], job["progress"])))
        if job["error"]:
            yield f"Job {kind}", f"failed at {when(job['ended_at'])}. {job['error']}"
    failing = [job["error"][:100] for job in status["jobs"].values() if job["error"]]
    past = [each for each in status["incidents"] if not any(e in each["what"] for e in failing)]
    for place, each in enumerate(past):
        times = f" ({each['times']:,} times)" * (each["times"] > 1)
        yield "" if place else "Lately", f"{when(each['last_at'])}{times}: {each['what']}"
