"""What a budget would buy in a project that is not connected. This only reads."""

from operator import attrgetter
from typing import Any

import numpy as np

from dissent.manage.connect import chosen_for
from dissent.replay.budgets import Outset
from dissent.store.tasks import VOTE_COLUMNS, StoredTasks, as_corpus
from dissent.sync.context import ProjectContext
from dissent.sync.reading import as_stored
from dissent.vote_model.project_model import ProjectModel, from_votes_alone


def unconnected(context: ProjectContext, choices: dict[str, Any]) -> Outset:
    """Return the project as Label Studio has it, with the options that connecting would give it.

    The texts are not encoded, as that takes long and would fill the cache.
    """
    stored = context.home.find_project(context.id)
    remote = context.read_project(stored)
    question, options = chosen_for(context, stored, remote, choices)
    tasks, own, row = [], [], attrgetter(*VOTE_COLUMNS)
    votes: list[tuple[Any, ...]] = []
    for page in context.tasks.pages():
        for task in page:
            kept, cast, *_ = as_stored(task, remote.skip_queue, question)
            tasks.append((task.id, kept.texts))
            own.append(min(kept.overlap, kept.taken) if kept.is_labeled else kept.overlap)
            votes += map(row, cast)
        context.progress("Reading tasks", len(tasks), remote.tasks)
    corpus = as_corpus(question, tasks, votes)
    priors = ProjectModel(corpus.scale.classes(corpus.votes.value))
    model = from_votes_alone(corpus) if len(corpus.votes) else priors
    spent = StoredTasks(context.home, stored).spent() if stored else 0
    rest = spent, f"{context.id} {remote.created_at}", len(corpus.votes.annotators)
    return Outset(corpus, model, options, np.array(own), remote.overlap, *rest)
