"""Copying other models' predictions, as pre-labels.

An import of predictions marks no task as changed, so they are read whenever their number has.
"""

import hashlib
from collections import Counter
from dataclasses import replace

from dissent.answers.annotations import read_prelabel
from dissent.domain.content import storable
from dissent.limits import MOST_MODELS
from dissent.names import is_ours
from dissent.store.records import PreLabel, SyncState
from dissent.store.tasks import StoredTasks
from dissent.studio.predictions import StoredPrediction
from dissent.sync.context import ProjectContext

LONGEST_NAME = 200


def pull_prelabels(context: ProjectContext, stored: StoredTasks, *, check: bool) -> SyncState:
    """Bring them up to date, and return the project's state. `check` finds edited ones too."""
    project, state = stored.project, stored.project.sync
    counts = Counter({v: n for v, n in context.predictions.counts().items() if not is_ours(v)})
    known = ascii((sorted(counts.items()), project.questions, stored.tasks.count()))
    basis = hashlib.blake2b(known.encode(), digest_size=12).hexdigest() * bool(counts)
    if basis == state.prelabel_basis and not (check and counts):
        return state
    read = {version for version, _ in counts.most_common(MOST_MODELS)}
    theirs = [each for each in context.predictions.listed() if not is_ours(each.version)]
    found = Counter[str]()
    for each in stored.each():
        found |= _store(each, [x for x in theirs if x.version in read or not x.version])
    return replace(state, prelabels=dict(found), prelabel_basis=basis)


def _store(stored: StoredTasks, predictions: list[StoredPrediction]) -> Counter[str]:
    """Replace one question's pre-labels, and return how many each model has."""
    question, old = stored.project.question, stored.prelabels.read()
    data = stored.own_data.field("data") if question.options else {}
    tasks, new = stored.tasks.field("taken"), dict[int, PreLabel]()
    for each in (each for each in predictions if each.task_id in tasks):
        if label := read_prelabel(each.result, question, data.get(each.task_id, {})):
            # The ids of deleted predictions are kept, as people may have begun from those.
            earlier = old[each.task_id].ids if each.task_id in old else []
            own = new.setdefault(each.task_id, PreLabel({}, [*earlier]))
            own.labels[storable(each.version)[:LONGEST_NAME] or "(unnamed)"] = label
            own.ids.extend({each.id}.difference(own.ids))
    new |= {i: PreLabel({}, each.ids) for i, each in old.items() if i not in new}
    stored.prelabels.write({i: each for i, each in new.items() if each != old.get(i)})
    return Counter(model for each in new.values() for model in each.labels)
