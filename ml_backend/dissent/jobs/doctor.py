"""Finding out what is misconfigured. Nothing here changes anything in Label Studio."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dissent.encoders.naming import where_is
from dissent.errors import DissentError, explained
from dissent.jobs import redis_server
from dissent.manage.connect import connect
from dissent.reports.status import job_failures, job_states, leaving_line
from dissent.reports.warnings import warnings_of
from dissent.settings import SQLITE_FILE, Settings, load_settings
from dissent.store.home import Home
from dissent.store.service import (
    NO_WORKER,
    check_shared,
    machines_at_work,
    own_url,
    running_service,
)
from dissent.studio.client import Studio
from dissent.studio.project import check_address
from dissent.sync import rivals
from dissent.sync.context import ProjectContext
from dissent.text import count
from dissent.training import registry

Outcome = Literal["ok", "note", "problem"]
Found = Iterator[tuple[Outcome, str]]
ROOMY_BYTES = 2 * 10**9
OLDEST_STUDIO, TESTED_STUDIO = (1, 21), (1, 23)


@dataclass(frozen=True)
class Finding:
    """What one check found, and if that is a problem, how to fix it."""

    check: str
    outcome: Outcome
    text: str


def examine() -> list[Finding]:
    """Run every check that the earlier ones leave possible."""
    findings: list[Finding] = []
    try:
        settings = load_settings()
    except DissentError as error:
        return [Finding("Settings", "problem", str(error))]

    def run(check: str, look: Callable[[], Found]) -> bool:
        try:
            findings.extend(Finding(check, kind, settings.redact(text)) for kind, text in look())
        except Exception as error:  # One check's trouble must not hide the others.
            findings.append(Finding(check, "problem", settings.redact(explained(error))))
            return False
        return True

    stored = run("Store", partial(_store, settings))
    run("Encoder", partial(_encoder, settings))
    reached = run("Label Studio", partial(_studio, settings))
    if not stored:
        return [*findings, Finding("The rest", "note", "It is checked once the store opens.")]
    home = Home(settings)
    run("Service", partial(_service, home))
    run("Jobs", partial(_jobs, home))
    if reached:
        studio = Studio.from_settings(settings)
        run("Calls to Dissent", partial(_calls, home, studio))
        for project_id in home.connected_ids():
            run(
                f"Project {project_id}", partial(_project, ProjectContext(home, studio, project_id))
            )
    findings += [Finding(f"Project {i}", "note", leaving_line(home, i)) for i in home.leaving_ids()]
    return findings


def _store(settings: Settings) -> Found:
    if not settings.database_url and not (settings.home / SQLITE_FILE).exists():
        raise DissentError(
            f"{settings.home} has none. Check DISSENT_HOME, or start `dissent serve`."
        )
    home = Home(settings)
    check_shared(home)
    free, projects = shutil.disk_usage(settings.home).free, len(home.connected_ids())
    where = f"Files are in {settings.home}, with {free / 1e9:.0f} GB free"
    yield "ok", f"{home.database.kind}, with {count(projects, 'connected project')}. {where}."
    if settings.home.stat().st_mode & 0o077:
        yield "note", f"Other users can look into the home. Run: chmod 700 {settings.home}"
    if shortage := home.shortage():
        yield "problem", shortage
    elif free < ROOMY_BYTES:
        yield "note", f"Only {free / 1e9:.1f} GB is free. `dissent prune` makes room."


def _encoder(settings: Settings) -> Found:
    if place := where_is(settings.encoder, "DISSENT_ENCODER"):
        yield "ok", f"{settings.encoder} is in {place}."
    else:
        yield "note", f"{settings.encoder} is not on this machine. The first training downloads it."
    where_is(settings.image_encoder, "DISSENT_IMAGE_ENCODER")
    where_is(settings.audio_encoder, "DISSENT_AUDIO_ENCODER")


def _studio(settings: Settings) -> Found:
    studio = Studio.promptly(settings)
    studio.members()
    yield "ok", f"{studio.url} accepts the token."
    version = studio.version()
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if release < OLDEST_STUDIO:
        why = "before 1.21 it closes a task by its annotations and not by its people"
        yield "problem", f"Version {version} is too old: {why}. Upgrade it to 1.23."
    elif release != TESTED_STUDIO:
        yield "note", f"It is version {version}, and Dissent is tested with 1.23."
    if settings.task_lock_ttl > 3600:
        yield (
            "note",
            "Unless told otherwise, it keeps an abandoned task locked for a day. Dissent works "
            "round that, but it is cleaner to set TASK_LOCK_TTL=1800 for both.",
        )


def _service(home: Home) -> Found:
    service = running_service(home)
    if service is None:
        yield "problem", "It is not running, so nothing is synced. Start `dissent serve`."
    elif service.problem:
        yield "problem", service.problem
    else:
        yield "ok", f"Serving at {service.url}."


def _jobs(home: Home) -> Found:
    url = home.settings.redis_url
    if url is None:
        program = redis_server.find_program()
        if not program and (old := redis_server.old_program()):
            yield "note", f"{old} is too old to be used: RQ needs 6.2 or later."
        yield "ok", "They run in RQ on a private Redis." if program else "They run without Redis."
        return
    redis_server.connect(url.get_secret_value()).close()
    if machines := machines_at_work(home):
        yield "ok", f"REDIS_URL answers, and workers run on: {', '.join(machines)}."
    else:
        yield "problem", NO_WORKER


def _calls(home: Home, studio: Studio) -> Found:
    urls = {home.project(i).undo.backend_url for i in home.connected_ids()}
    for url in sorted(filter(None, urls)) or [own_url(home)]:
        check_address(studio, url)
        yield "ok", f"Label Studio is allowed to call {url}."


def _project(context: ProjectContext) -> Found:
    home, project = context.home, context.home.project(context.id)
    is_known = home.settings.backend_url or running_service(home)
    url = (not is_known and project.undo.backend_url) or own_url(home)
    problems = [
        f"Run `dissent connect {context.id}`, which will: {change}."
        for change in connect(context, None, url, {}, dry_run=True).changes
    ]
    problems += [
        f"Label Studio gets no good answer from {backend.url}. Check that address, and that "
        "`dissent serve` has the same DISSENT_SECRET."
        for backend in context.project.backends()
        if rivals.is_our_backend(backend, project) and not backend.answers
    ]
    yield from (("note", text) for text in warnings_of(project))
    problems += job_failures(job_states(home, context.id))
    problems += filter(None, [registry.serving(home, project).problem])
    yield from (("problem", text) for text in problems)
    if not problems:
        advising = project.options.advise_only
        yield "ok", f"{project.title!r} is set up{', and only advises' * advising}."
