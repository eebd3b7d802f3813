"""The review queue, the labels, and the known answers."""

from collections.abc import Callable

from dissent.answers.typed import typed_label
from dissent.manage import known
from dissent.planning.flags import Flag
from dissent.reports.views.figures import Document
from dissent.reports.views.tasks import PAGE_SIZE, task_details, task_rows
from dissent.store.listing import to_review
from dissent.store.review import final_labels, known_answers
from dissent.store.review_records import READABLE, Origin
from dissent.store.tasks import StoredTasks
from dissent.text import pages_of

SUGGESTED, LABELS_A_PAGE = 20, 1000


def review_queue(
    stored: StoredTasks,
    flag: Flag,
    skip: int,
    is_free: Callable[[int], bool] = lambda _: True,
    undone: int | None = None,
) -> Document:
    """Return the task to review now, and those after it.

    Args:
        stored: The project.
        flag: That of the tasks to review.
        skip: How many of them to pass over.
        is_free: Says whether no other reviewer is looking at a task. The others wait till last.
        undone: A task to show first, though no sync may have flagged it again yet.
    """
    home, project = stored.home, stored.project
    queue = to_review(home, project, flag)
    ahead = list(filter(is_free, queue[skip:])) or queue[skip:]
    after = queue.index(ahead[0]) + 1 if ahead else skip
    if undone in stored.tasks.field("taken", [undone or 0]):
        ahead = list(dict.fromkeys([undone or 0, *ahead]))
    return {
        "flag": flag,
        "skip": skip,
        "after": after,
        "total": len(queue),
        "elsewhere": {
            each.question.control: len(to_review(home, each, flag))
            for each in project.each()
            if each.question != project.question
        },
        "decided": len(final_labels(stored)),
        "task": task_details(home, project, ahead[0]) if ahead else None,
        "tasks": list(task_rows(stored, ahead[:PAGE_SIZE])),
    }


def labels_page(stored: StoredTasks, page: int) -> Document:
    """Return each task's label and consensus, in the order of their ids."""
    ids = list(stored.tasks.field("taken"))
    keys = "task_id", "label", "label_source", "consensus", "confidence", "votes", "split", "flag"
    rows = task_rows(stored, ids[(page - 1) * LABELS_A_PAGE : page * LABELS_A_PAGE])
    return {
        "total": len(ids),
        "pages": pages_of(len(ids), LABELS_A_PAGE),
        "labels": [{key: row[key] for key in keys} for row in rows],
    }


def qualification(stored: StoredTasks, page: int, size: int = PAGE_SIZE) -> Document:
    """Return a page of the known answers, suggestions for more, and how they are used."""
    options, question = stored.project.options, stored.project.question
    answers, suggested = known_answers(stored), known.suggest(stored, SUGGESTED)
    shown = task_rows(stored, sorted(answers)[(page - 1) * size : page * size])
    in_data, added = stored.truths.field("label", origin=Origin.DATA), stored.known.field("label")
    return {
        "qualify_tasks": options.qualify_tasks,
        "pass_mark": options.pass_mark,
        "check_share": options.checked_share,
        "checks": stored.project.tally.checks,
        "total": len(answers),
        "page": page,
        "pages": pages_of(len(answers), size),
        "readable": sum(each.origin in (*READABLE, Origin.CONSENSUS) for each in answers.values()),
        "unreadable": [i for i, label in in_data.items() if not typed_label(label, question)],
        "known": [
            row | {"label": answers[i].label, "origin": answers[i].origin, "removable": i in added}
            for row in shown
            for i in [row["task_id"]]
        ],
        "suggested": [
            row | {"label": suggested[row["task_id"]]} for row in task_rows(stored, list(suggested))
        ],
    }
