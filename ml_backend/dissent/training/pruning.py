"""Deleting what months of retraining leave behind."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from dissent.domain import Encoding
from dissent.encoders.naming import encoder_name, fingerprint, usual_encoding
from dissent.errors import BusyError, DissentError
from dissent.store.backup import MODELS_LOCK
from dissent.store.home import Home
from dissent.store.models import EmbeddingCache, delete_versions, versions
from dissent.store.tasks import StoredTasks
from dissent.training import registry
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import load_trained
from dissent.training.start import beginning

SPARED_SECONDS = 86400
"""A tuned encoder this young may be about to get its model."""


def prune_versions(home: Home, project_id: int, keep: int) -> int:
    """Keep each question's newest versions, serving one and stand-in. Return how many went."""
    project, old = home.find_project(project_id), []
    for question in {run.question for run in versions(home, project_id)}:
        runs, serving = (
            versions(home, project_id, question),
            project and project.serving.get(question),
        )
        earlier = [run.version for run in runs if run.promoted and run.version < (serving or 0)]
        old += [run.version for run in runs[:-keep] if run.version not in (serving, *earlier[-1:])]
    delete_versions(home, project_id, old)
    for version in old:
        shutil.rmtree(registry.folder(home, project_id, version), ignore_errors=True)
    return len(old)


def _encodings_in_use(home: Home) -> set[Encoding]:
    found = set()
    for run in versions(home):
        with suppress(DissentError):  # A damaged model uses nothing.
            found.add(
                load_trained(registry.folder(home, run.project_id, run.version)).card.encoding
            )
    return found


def prune_encoders(home: Home) -> int:
    """Delete the tuned encoders that no kept version uses, with their exports. Return how many."""
    folder = home.settings.folder("encoders")
    if any((folder / f"project-{i}.json").exists() for i in home.connected_ids()):
        return 0  # A fine-tuning is under way.
    before = time.time() - SPARED_SECONDS
    old = [path for path in folder.iterdir() if path.is_dir() and path.stat().st_mtime < before]
    used = {Path(e.name) for e in _encodings_in_use(home)} if old else set()
    used.add(Path(encoder_name(home.settings.encoder)))
    unused = [p for p in old if p.resolve() not in used and not home.is_locked(p.stem)]
    for path in unused:
        with suppress(DissentError):
            export = fingerprint(usual_encoding(str(path), "int8")).hex()
            shutil.rmtree(home.settings.folder("onnx") / export, ignore_errors=True)
        shutil.rmtree(path, ignore_errors=True)
    return len(unused)


def prune_embeddings(home: Home) -> int:
    """Keep only the embeddings of projects' texts by encoders in use. Return how many went."""
    cache, encodings = EmbeddingCache(home), _encodings_in_use(home)
    stored = cache.keys() | cache.failures().keys()
    for project in home.readable_projects():
        texts = list(map(tuple, StoredTasks(home, project).tasks.field("texts").values()))
        begun = (beginning(home, each).encoding for each in project.each())
        for encoding in (
            None,
            *begun,
            *(x for x in encodings if x.media == project.question.media),
        ):
            stored -= Embedder.of(home, project, encoding).keys(texts).keys()
    cache.delete(stored)
    return len(stored)


def tidy(home: Home, project_id: int) -> None:
    """Prune after a retrain, unless a backup is being made."""
    with suppress(BusyError), home.lock(MODELS_LOCK, wait=0):
        prune_versions(home, project_id, home.settings.keep_models)
        prune_encoders(home)
