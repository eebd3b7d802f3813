"""Fine-tuning for a live project, a few minutes at a time, so that other work gets its turn."""

import json
import time
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter

from dissent.choices import TrainLimits
from dissent.domain import Corpus, Question, Votes
from dissent.files.output import replacing
from dissent.progress import Progress
from dissent.store import jobs
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks
from dissent.training.embeddings import Embedder
from dissent.training.finetune import tune_encoder
from dissent.training.projects import retrain

TURN_SECONDS = 300


def finetune_project(home: Home, project_id: int, progress: Progress) -> bool:
    """Take a turn, and say whether the work is done. At the end, the new model may be promoted.

    The votes that the first turn saw are kept in a file, since resuming needs the very same.
    """
    project = home.project(project_id)
    options, corpus = project.options, StoredTasks(home, project).corpus()
    path = home.settings.folder("encoders") / f"project-{project_id}.json"
    if options.finetune_schedule.strip().lower() == "off":
        path.unlink(missing_ok=True)
        return True
    kept: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    if not kept or TypeAdapter(Question).validate_python(kept["question"]) != project.question:
        kept = _snapshot(corpus) | {
            "question": asdict(project.question),
            "changes": project.vote_changes,
        }
        with replacing(path) as draft:
            draft.write_text(json.dumps(kept), encoding="ascii")
    then = replace(
        corpus,
        task_ids=[""] * len(kept["texts"]),
        texts=list(map(tuple, kept["texts"])),
        prelabels=None,
        votes=Votes.from_rows(kept["votes"], len(kept["texts"])),
    )
    limits, pause_at = TrainLimits(minutes=options.finetune_minutes), time.time() + TURN_SECONDS
    tuned = tune_encoder(home, then, home.settings.trained_encoder, limits, progress, pause_at)
    if tuned is None:
        return False
    # Encoding comes first, as ordinary retrains wait while the lock is held.
    embedder = Embedder.of(home, project, str(tuned))
    if not embedder.fill(corpus.texts, progress, pause_at):
        return False
    with home.lock(jobs.lock_name(jobs.Kind.TRAIN, project_id)):
        retrain(home, project_id, progress, str(tuned))
    home.update_project(project_id, tuned_changes=kept["changes"])
    path.unlink()
    return True


def _snapshot(corpus: Corpus) -> dict[str, Any]:
    corpus = corpus.of_tasks(corpus.votes.per_task() > 0)
    votes = corpus.votes
    names = [votes.annotators[person] for person in votes.annotator]
    rows = zip(votes.task.tolist(), names, votes.value.tolist(), strict=True)
    return {"texts": corpus.texts, "votes": list(rows)}
