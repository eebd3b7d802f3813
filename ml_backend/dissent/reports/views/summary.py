"""A project's slower figures, and telling when they are out of date."""

import hashlib
import json
import time

from dissent.planning.snapshot import TaskState
from dissent.reports.saving import live_saving
from dissent.reports.source import from_project
from dissent.reports.views import model_figures
from dissent.reports.views.figures import summarise
from dissent.store import profiles, review
from dissent.store.home import Home
from dissent.store.records import Project, Summary
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.profiles import served
from dissent.training.running import text_notices

FORMAT = 3
"""Raise it whenever the figures' keys change. Stored ones of another format are not shown."""


def basis_of(home: Home, project: Project) -> str:
    """Return a text that changes whenever the figures would."""
    stored = StoredTasks(home, project)
    tally, fit = project.tally, profiles.profile_fit(home, project)
    parts = [
        [project.vote_changes, project.serving_version, project.options, project.question],
        [tally.tasks, tally.votes, sorted(tally.flags.items()), tally.bought, tally.open],
        [tally.provisional, project.undo.connected_at],
        [project.sync.unread, project.sync.basis, rounds_of(home, project.id), fit and fit.basis],
        [profiles.digest(profiles.load_profiles(home)), home.settings.smallest_group],
        [review.final_labels(stored), review.known_answers(stored)],
    ]
    return f"{FORMAT} {hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()}"


def stored_summary(home: Home, project: Project) -> Summary | None:
    """Return the figures that were last worked out, however old."""
    found = profiles.last_summary(home, project)
    return found if found and found.basis.startswith(f"{FORMAT} ") else None


def fresh_summary(home: Home, project: Project) -> Summary:
    """Work the figures out."""
    began, basis, stored = time.time(), basis_of(home, project), StoredTasks(home, project)
    corpus, states, serving = stored.corpus(), stored.states.read(), registry.serving(home, project)
    source = from_project(home, project.id, corpus)
    tasks = [(each, states.get(i) or TaskState()) for i, each in stored.assessments.read().items()]
    model = served(home, project, serving, corpus).project_model
    figures = summarise(source, tasks) | {
        "savings": live_saving(home, project, source),
        "calibration": model_figures.calibration(source, model),
        "simulation": model_figures.simulation(corpus, model, home.settings.smallest_group),
        "notices": text_notices(serving.model.card.encoding, corpus.texts) if serving.model else [],
        "voters": list(corpus.votes.annotators),
    }
    return Summary(basis, began, time.time() - began, json.loads(json.dumps(figures)))
