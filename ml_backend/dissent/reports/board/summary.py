"""Keeping a project's slower figures in the store, and telling when they are out of date."""

import hashlib
import json
import time

from dissent.core.flags import Reason
from dissent.reports.board import model_figures
from dissent.reports.board.figures import Judged, summarise
from dissent.reports.source import from_project
from dissent.store import profiles
from dissent.store.home import Home
from dissent.store.mirror import full_panel, load_corpus
from dissent.store.tables import Forecast, ProfileFit, Project, Round, Standing, Summary
from dissent.training import registry
from dissent.training.profiles import served
from dissent.training.running import text_notices

FORMAT = 2
"""Raise it whenever the figures' keys change. Stored ones of another format are not shown."""
_WATCHED = ("tasks", "votes", "flags", "bought", "unread", "basis", "provisional")
_FORECAST = ("task_id", "counts", "predicted", "expected", "observed", "doubt")


def basis_of(home: Home, project: Project) -> str:
    """Return a text that changes whenever the figures would."""
    with home.database.begin() as db:
        rounds = db.values(Round, "name", "starts_at", project_id=project.id)
        fits = db.values(ProfileFit, "basis", project_id=project.id)
    parts = [
        [project.vote_changes, project.serving_version, project.options, project.question],
        [project.report.get(name) for name in _WATCHED],
        [list(row) for row in (*rounds, *fits)],
        [profiles.digest(profiles.load_profiles(home)), home.settings.smallest_group],
    ]
    return f"{FORMAT} {hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()}"


def stored_summary(home: Home, project_id: int) -> Summary | None:
    """Return the figures that were last worked out, however old."""
    profiles.stored_profiles(home)  # This erases figures that rest on a forgotten profile.
    with home.database.begin() as db:
        found = db.one(Summary, project_id=project_id)
    return found if found and found.basis.startswith(f"{FORMAT} ") else None


def refresh_summary(home: Home, project_id: int) -> Summary:
    """Work the figures out, and store them unless a profile changed meanwhile."""
    began, project = time.time(), home.project(project_id)
    basis, known = basis_of(home, project), profiles.load_profiles(home)
    corpus = load_corpus(home, project)
    source = from_project(home, project_id, corpus)
    with home.database.begin() as db:
        standings = db.values(Standing, "task_id", "flag", "reason", project_id=project_id)
        forecasts = db.values(Forecast, *_FORECAST, project_id=project_id)
    flags = {row.task_id: (row.flag, row.reason and Reason[row.reason]) for row in standings}
    tasks = [
        Judged(**row._asdict(), flag=flag, reason=reason)
        for row in forecasts
        for flag, reason in [flags.get(row.task_id, (None, None))]
    ]
    serving = registry.serving(home, project)
    knowledge = served(home, project_id, serving, corpus).knowledge
    figures = summarise(source, tasks, full_panel(project)) | {
        "calibration": model_figures.calibration(source, knowledge),
        "simulation": model_figures.simulation(corpus, knowledge, home.settings.smallest_group),
        "notices": text_notices(serving.model.card.encoding, corpus.texts) if serving.model else [],
        "voters": list(corpus.votes.annotators),
    }
    summary = Summary(
        project_id=project_id,
        basis=basis,
        made_at=began,
        seconds=time.time() - began,
        figures=json.loads(json.dumps(figures)),
    )
    with profiles.changing(home):
        if profiles.load_profiles(home) == known:
            with home.database.begin() as db:
                db.put([summary])
    return summary
