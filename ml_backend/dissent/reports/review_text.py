"""What `dissent decide` and `dissent known` print."""

from collections.abc import Iterator

from dissent.reports.views.figures import Document
from dissent.text import count, grid

OPENING = 60


def _opening(task: Document) -> str:
    text = " ".join(task["text"].split())
    return text if len(text) <= OPENING else f"{text[:OPENING]}…"


def queue_lines(project_id: int, queue: Document) -> Iterator[str]:
    """Return the review queue for people."""
    yield f"To review: {count(queue['total'], 'contested task')}. Decided: {queue['decided']:,}."
    others = ", ".join(f"{name} {n:,}" for name, n in queue["elsewhere"].items())
    if others:
        yield f"On the other questions: {others}. Choose one with --question."
    rows = [
        [
            str(task["task_id"]),
            ", ".join(f"{each['label']} {each['votes']}" for each in task["split"]),
            f"{task['consensus']} ({task['confidence']:.2f})" if task["consensus"] else "",
            _opening(task),
        ]
        for task in queue["tasks"]
    ]
    if rows:
        yield from grid(["Task", "Votes", "Consensus", "Text"], rows)
        which = " --question NAME" * bool(others)
        yield f"Decide one with `dissent decide {project_id} TASK LABEL{which}`."


def known_lines(project_id: int, found: Document) -> Iterator[str]:
    """Return the known answers and the suggestions for people."""
    yield f"Project {project_id} has {count(found['total'], 'known answer')}."
    if rows := [[str(t["task_id"]), t["label"], t["origin"], _opening(t)] for t in found["known"]]:
        yield from grid(["Task", "Answer", "From", "Text"], rows)
    if found["readable"]:
        yield f"Whoever searches Label Studio can find {found['readable']:,} of them there."
    if unreadable := found["unreadable"]:
        yield f"These tasks' data has no valid answer: {', '.join(map(str, unreadable[:20]))}."
    if rows := [[str(t["task_id"]), t["label"], _opening(t)] for t in found["suggested"]]:
        yield from ("", "These have a clear consensus. Add the first N with --add-suggested N.")
        yield from grid(["Task", "Answer", "Text"], rows)
    if not found["qualify_tasks"]:
        yield f"Test newcomers on them with `dissent connect {project_id} --qualify-tasks 10`."
