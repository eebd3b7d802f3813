"""Adding, suggesting and removing known answers."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import zip_longest

from dissent.answers.typed import typed_label, valid_label
from dissent.domain import Scale
from dissent.errors import DissentError
from dissent.files.table import Table
from dissent.manage.task_lists import listed_labels, passed_over
from dissent.store import jobs
from dissent.store.listing import unanimous
from dissent.store.review import final_labels, known_answers
from dissent.store.review_records import KnownAnswer, Origin
from dissent.store.tasks import StoredTasks
from dissent.structured.structures import nearly_same
from dissent.text import count

LOOKED_AT = 5000


def add(stored: StoredTasks, labels: Mapping[int, str], origin: Origin) -> str:
    """Store known answers, all of them or none, and say which of them the votes are against."""
    question, finals, found = stored.project.question, final_labels(stored, labels), {}
    stored.require(labels)
    for i, given in labels.items():
        label = valid_label(given, question, i)
        if i in finals and finals[i].label != label:
            raise DissentError(
                f"A reviewer decided task {i} otherwise. Change that decision first."
            )
        found[i] = KnownAnswer(label, origin, 0.0 if origin is Origin.FILE else time.time())
    stored.known.write(found)
    jobs.request(stored.home, jobs.Kind.SYNC, stored.project.id)
    odd = [
        str(i)
        for i, consensus in stored.assessments.field("consensus", found).items()
        if consensus and question.scale.value(consensus) is not None
        if not _is_same(consensus, found[i].label, question.scale)
    ]
    check = f" Check {len(odd):,} whose consensus is another label: task {', '.join(odd[:20])}."
    return f"Added {count(len(found), 'known answer')}.{check * bool(odd)}"


def _is_same(one: str, other: str, scale: Scale) -> bool:
    return (
        bool(nearly_same([one], [other], scale.structure)[0]) if scale.structure else one == other
    )


def add_table(stored: StoredTasks, table: Table) -> str:
    """Store the known answers in a table, and say what came of it."""
    rows, question = listed_labels(stored, table), stored.project.question
    for row in (row for row in rows if not typed_label(row.label, question)):
        cause = f"{row.label[:80]!r} is not on the scale ({question.scale.describe()})."
        raise table.fault(row.number, cause)
    return add(stored, {row.task_id: row.label for row in rows}, Origin.FILE) + passed_over(
        table, rows
    )


def remove(stored: StoredTasks, task_ids: Collection[int]) -> None:
    """Forget known answers. Answers that were given to them as checks do not become votes."""
    if others := set(task_ids) - stored.known.read(task_ids).keys():
        raise DissentError(
            f"Task {min(others)} has no known answer that was added in Dissent. One from its data "
            "or from a ground-truth annotation is removed in Label Studio."
        )
    stored.known.delete(task_ids)
    jobs.request(stored.home, jobs.Kind.SYNC, stored.project.id)


def suggest(stored: StoredTasks, most: int) -> dict[int, str]:
    """Return the surest unanimous tasks, each label in turn, so that no one answer passes."""
    by_label, taken = defaultdict(list), {*known_answers(stored), *final_labels(stored)}
    for task_id, consensus in unanimous(stored.home, stored.project, LOOKED_AT):
        if task_id not in taken:
            by_label[consensus].append(task_id)
    chosen = [i for each in zip_longest(*by_label.values()) for i in each if i is not None][:most]
    scale, cast = stored.project.question.scale, stored.labels(chosen).items()
    ranked = {i: sorted(labels, key=lambda x: scale.value(x) or 0) for i, labels in cast if labels}
    return {i: labels[len(labels) // 2] for i, labels in ranked.items()}
