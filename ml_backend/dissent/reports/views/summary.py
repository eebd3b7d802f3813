"""A project's slower figures, and telling when they are out of date."""

import hashlib
import json
import time
from collections.abc import Mapping

from dissent.domain import Corpus
from dissent.planning.snapshot import TaskState
from dissent.reports.saving import live_saving
from dissent.reports.source import Source, questions_of
from dissent.reports.views import model_figures
from dissent.reports.views.figures import Document, summarise
from dissent.store import profiles, review
from dissent.store.home import Home
from dissent.store.records import Project, Summary
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.profiles import served
from dissent.training.running import text_notices

FORMAT = 7
"""Raise it whenever the figures' keys change. Stored ones of another format are not shown."""


Summaries = Mapping[str, Summary]
"""Each question's, by control."""


def basis_of(home: Home, project: Project) -> str:
    """Return a text that changes whenever any question's figures would."""
    tally, each = project.tally, StoredTasks(home, project).each()
    fits = (profiles.profile_fit(home, own.project) for own in each)
    parts = [
        [project.vote_changes, project.serving, project.options, project.questions],
        [tally.tasks, tally.votes, sorted(tally.flags.items()), tally.bought, tally.open],
        [tally.provisional, project.undo.connected_at, tally.question_flags],
        [
            project.sync.unread,
            project.sync.basis,
            project.sync.prelabel_basis,
            rounds_of(home, project.id),
        ],
        [fit and fit.basis for fit in fits],
        [profiles.digest(profiles.load_profiles(home)), home.settings.smallest_group],
        [(review.final_labels(own), review.known_answers(own)) for own in each],
    ]
    return f"{FORMAT} {hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()}"


def stored_summaries(home: Home, project: Project) -> Summaries:
    """Return the figures that were last worked out, however old: for every question, or none."""
    found = {x.question.control: profiles.last_summary(home, x) for x in project.each()}
    usable = {name: x for name, x in found.items() if x and x.basis.startswith(f"{FORMAT} ")}
    return usable if len(usable) == len(found) else {}


def fresh_summaries(home: Home, project: Project) -> Summaries:
    """Work the figures out."""
    began, basis, stored = time.time(), basis_of(home, project), StoredTasks(home, project)
    corpora = stored.corpora()
    sources = questions_of(stored, corpora)
    savings, each = (
        live_saving(home, project, sources),
        zip(stored.each(), corpora, sources, strict=True),
    )
    found = {x.question: _figures(own, corpus, x) | {"savings": savings} for own, corpus, x in each}
    seconds = time.time() - began
    return {
        name: Summary(basis, began, seconds, json.loads(json.dumps(x))) for name, x in found.items()
    }


def _figures(stored: StoredTasks, corpus: Corpus, source: Source) -> Document:
    home, project = stored.home, stored.project
    states, serving = stored.states.read(), registry.serving(home, project)
    tasks = [(each, states.get(i) or TaskState()) for i, each in stored.assessments.read().items()]
    model = served(home, project, serving, corpus).project_model
    return summarise(source, tasks) | {
        "calibration": model_figures.calibration(source, model),
        "simulation": model_figures.simulation(corpus, model, home.settings.smallest_group),
        "notices": text_notices(serving.model.card.encoding, corpus.texts) if serving.model else [],
        "voters": list(corpus.votes.annotators),
    }
