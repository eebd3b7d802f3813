"""Where a project stands: its progress, model, flags, budget and jobs."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from dissent.coefficients.measures import ALPHA
from dissent.domain import Encoding
from dissent.domain.votes import annotations_of
from dissent.errors import explained
from dissent.names import version_name
from dissent.planning.flags import Flag
from dissent.reports.agreement import audit_agreement, current_standing, measures_of
from dissent.reports.annotators import as_document, qualities, warnings_by_person
from dissent.reports.ending import ending
from dissent.reports.form import project_form_rows
from dissent.reports.roster import roster_document, routing_status
from dissent.reports.source import Source, questions_of
from dissent.reports.start import first_guess
from dissent.reports.warnings import warnings_of
from dissent.store import incidents, jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.models import versions
from dissent.store.records import Project
from dissent.store.tasks import StoredTasks
from dissent.training import registry, triggers
from dissent.training.cards import MIN_TASKS
from dissent.training.profiles import served
from dissent.training.running import text_notices


def project_status(home: Home, project_id: int, control: str | None = None) -> dict[str, Any]:
    """Return a project's status, with one question in depth. It is read from the store alone."""
    project = home.project(project_id, control)
    question, options, stored = project.question, project.options, StoredTasks(home, project)
    sources = {each.question: each for each in questions_of(stored)}
    source, tally = sources[question.control], project.tally
    votes = source.corpus.votes
    cast = annotations_of([each.corpus.votes for each in sources.values()])
    standings = {name: asdict(current_standing(each)) for name, each in sources.items()}
    judged = {name: as_document(qualities(x), None)["annotators"] for name, x in sources.items()}
    tasks, ignored = (
        source.corpus.task_ids,
        Counter(source.left_out() | {"draft": project.sync.drafts}),
    )
    sizes, serving = cast.per_task(), registry.serving(home, project)
    usual = Encoding(home.settings.encoder, whole_text=True, media=question.media)
    encoding = serving.model.card.encoding if serving.model else usual
    work = job_states(home, project_id)
    # In the middle of a pass, the flags and the budget are those of the pass before.
    planned = (tally.tasks, tally.votes) == (len(tasks), len(cast))
    return {
        "id": project.id,
        "title": project.title,
        "control": question.control,
        "scale": question.scale.describe(),
        "fields": list(question.fields),
        "tasks": len(tasks),
        "open_tasks": stored.tasks.count(is_labeled=False),
        "voted_tasks": int((sizes > 0).sum()),
        "votes": len(cast),
        "annotators": len(cast.annotators),
        "form": project_form_rows(project, home.settings),
        "questions": {
            each.question.control: {
                "votes": len(sources[each.question.control].corpus.votes),
                "standing": standings[each.question.control],
                **glance(home, each),
            }
            for each in project.each()
        },
        "unreadable_files": {why: n for why, (n, _) in project.sync.unreadable.items()},
        "prelabels": project.sync.prelabels,
        "not_votes": dict(+ignored),
        ALPHA: asdict(measures_of(source.corpus, votes).one(ALPHA)),
        "alpha_is_biased": source.adaptive,
        "standing": standings[question.control],
        "audit": _audit(home, project, source),
        "annotator_warnings": warnings_by_person(judged),
        "goal": options.goal,
        "flags": flag_counts(project),
        "provisional": tally.provisional,
        **ending(home, project),
        "warnings": warnings_of(project),
        "roster": roster_document(home, project),
        "extra_votes": extra_votes(project),
        "routing": routing_status(home, project, source.corpus.label_names()),
        "profiles": _profiles(home, project, source, serving),
        "notices": text_notices(encoding, source.corpus.texts),
        "model": model_status(
            home, project, serving, int((votes.per_task() > 0).sum()), work[Kind.TRAIN]
        ),
        "retrain": {
            "new_votes": project.vote_changes - project.trained_changes,
            "after_votes": triggers.votes_per_retrain(
                len(cast), options.retrain_votes, home.settings.retrain_votes
            ),
            "finetune_schedule": options.finetune_schedule,
            "schedule": triggers.schedule_of(home.settings, options),
        },
        "queue_ordered_by": project.undo.rival or "Dissent",
        "synced_at": project.synced_at,
        "up_to_date": project.sync.up_to_date and planned,
        "jobs": work,
        "incidents": incidents.recent(home, project_id),
    }


def every_status(home: Home) -> list[dict[str, Any]]:
    """Return each connected project's status, or its `error`, which so hides no other project."""

    def tried(project_id: int) -> dict[str, Any]:
        try:
            return project_status(home, project_id)
        except Exception as error:
            return {"id": project_id, "error": home.settings.redact(explained(error))}

    return list(map(tried, home.connected_ids()))


def leaving_line(home: Home, project_id: int) -> str:
    """Say how disconnecting a project is going."""
    failures = job_failures(job_states(home, project_id))
    return " ".join([f"Project {project_id} is being disconnected.", *failures])


def flag_counts(project: Project) -> dict[str, int]:
    """Return how many tasks have each flag."""
    return {str(flag): project.tally.flags.get(flag, 0) for flag in Flag}


def question_flags(project: Project) -> dict[str, int]:
    """Return the same for the question in view."""
    own = project.tally.question_flags.get(project.question.control, {})
    return (
        {str(flag): own.get(flag, 0) for flag in Flag}
        if project.has_several
        else flag_counts(project)
    )


def glance(home: Home, project: Project) -> dict[str, Any]:
    """Return the question in view in brief."""
    serving = registry.serving(home, project)
    return {
        "scale": project.question.scale.describe(),
        "prompt": project.question.prompt,
        "flags": question_flags(project),
        "model": version_name(serving.version) if serving.model else None,
        "reads_content": bool(serving.model and serving.model.card.signal),
    }


def extra_votes(project: Project) -> dict[str, Any]:
    """Return the account of the budget."""
    options, tally = project.options, project.tally
    return {
        "budget": options.limit,
        "budget_is_default": options.budget is None,
        "cast": tally.bought,
        "open": tally.open,
        "beyond_plan": tally.unasked,
        "waiting": tally.waiting,
        "advise_only": options.advise_only,
        "min_votes": options.min_votes,
        "max_votes": project.most_votes,
    }


def _audit(home: Home, project: Project, source: Source) -> dict[str, Any] | None:
    found = audit_agreement(source, [ALPHA])
    if found is None:
        return None
    return {
        "tasks": int(StoredTasks(home, project).audit().among(source.corpus.task_ids).sum()),
        **{name: getattr(found, name) for name in ("started", "complete", "quote")},
        ALPHA: asdict(found.coefficients[ALPHA]),
    }


def _profiles(
    home: Home, project: Project, source: Source, serving: registry.Serving
) -> dict[str, Any]:
    survey, findings = home.survey(), served(home, project, serving, source.corpus).findings
    return {
        "annotators": len(source.profiles()),
        "used": [found.attribute for found in findings if found.used],
        "survey": survey and survey.project_id,
        "survey_error": survey and jobs.find(home, Kind.SURVEY, survey.project_id).error,
    }


def job_states(home: Home, project_id: int) -> dict[str, dict[str, Any]]:
    """Return the state and last outcome of each kind of work on a project."""
    return {str(kind): _job(home, kind, project_id) for kind in Kind if kind is not Kind.SURVEY}


def job_failures(work: dict[str, dict[str, Any]]) -> list[str]:
    """Return a sentence for each of `job_states` whose last run failed."""
    return [f"The {kind} job failed. {job['error']}" for kind, job in work.items() if job["error"]]


def _job(home: Home, kind: Kind, project_id: int) -> dict[str, Any]:
    job, state = jobs.find(home, kind, project_id), "idle"
    if job.attempts and home.is_locked(jobs.lock_name(kind, project_id, job.part)):
        state = "running"
    elif jobs.is_pending(job):
        state = "waiting"
    return {
        "state": state,
        "progress": job.progress if state == "running" else None,
        **{name: getattr(job, name) for name in ("runs", "runner", "ended_at", "error")},
    }


def model_status(
    home: Home,
    project: Project,
    serving: registry.Serving,
    voted_tasks: int,
    training: dict[str, Any],
) -> dict[str, Any]:
    """Return the serving model's card and all versions, or why there is none."""
    if serving.model:
        summary = serving.model.card.verdict()
    elif serving.problem:
        summary = "none that can be used; the next sync trains another"
    elif project.synced_at is None:
        summary = "none yet: the first sync has not finished"
    elif voted_tasks < MIN_TASKS:
        summary = f"none yet: training needs votes on {MIN_TASKS} tasks, and {voted_tasks} have any"
    elif training["state"] == "idle" and training["error"]:
        summary = "none yet: training failed"
    else:
        summary = "none yet: the first training has not finished"
    return {
        "version": version_name(serving.version) if serving.model else None,
        "summary": summary,
        "first_guess": first_guess(home, project, serving.model),
        "problem": serving.problem,
        "held": project.options.hold_model,
        "card": asdict(serving.model.card) if serving.model else None,
        "unread_tasks": project.sync.unread,
        "versions": [
            {name: getattr(run, name) for name in ("version", "trained_at", "promoted", "decision")}
            for run in versions(home, project.id, project.question.control)
        ],
    }
