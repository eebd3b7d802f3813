"""What a budget would buy in a project that is not connected. This only reads."""

from collections import defaultdict
from functools import reduce
from operator import attrgetter
from typing import Any

import numpy as np

from dissent.domain import Form
from dissent.manage.connect import chosen_for
from dissent.replay.budgets import Outset
from dissent.replay.worlds import Modelled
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
    form, options = chosen_for(context, stored, remote, choices)
    tasks, own, row = [], [], attrgetter(*VOTE_COLUMNS)
    votes: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for page in context.tasks.pages():
        form = reduce(Form.fitting, (task.data for task in page), form)
        for task in page:
            kept, cast, *_ = as_stored(task, remote.skip_queue, form)
            tasks.append((task.id, kept.texts))
            own.append(min(kept.overlap, kept.taken) if kept.is_labeled else kept.overlap)
            for control, each in cast.items():
                votes[control] += map(row, each)
        context.progress("Reading tasks", len(tasks), remote.tasks)
    asked = []
    for question in form.questions:
        corpus = as_corpus(question, tasks, votes[question.control])
        priors = ProjectModel(corpus.scale.classes(corpus.votes.value))
        asked.append(Modelled(corpus, from_votes_alone(corpus) if len(corpus.votes) else priors))
    spent = StoredTasks(context.home, stored).spent() if stored else 0
    people = {name for each in asked for name in each.corpus.votes.annotators}
    rest = spent, f"{context.id} {remote.created_at}", len(people)
    return Outset(asked, options, np.array(own), remote.overlap, *rest)
