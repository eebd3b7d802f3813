"""Commands that give tasks their answers: decide, known."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Ruling
from dissent.cli import console
from dissent.cli.arguments import AsJson, ProjectId, QuestionName, open_home
from dissent.errors import ConflictError, DissentError
from dissent.limits import LARGEST_ID

LABEL_FILE = "A table with a column `label`, and `task_id`, your own id or the text."


def decide(
    project_id: ProjectId,
    task_id: Annotated[
        int | None, typer.Argument(min=1, max=LARGEST_ID, help="Without it, list the queue.")
    ] = None,
    label: Annotated[str | None, typer.Argument(help="Its final label.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Take its consensus.")] = False,
    ambiguous: Annotated[bool, typer.Option("--ambiguous", help="Keep its split.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Take it out of the data set.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take its decision back.")] = False,
    file: Annotated[Path | None, typer.Option(help=LABEL_FILE)] = None,
    note: Annotated[str, typer.Option(help="Why.")] = "",
    by: Annotated[str | None, typer.Option(help="The reviewer. Default: your login.")] = None,
    known: Annotated[bool, typer.Option("--known", help="Use it as a known answer too.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overrule a decision.")] = False,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """Give a task its final label, keep its split or drop it; or list the tasks to review."""
    from dissent.files.formats import read_table
    from dissent.manage import review
    from dissent.manage.task_lists import listed_labels, passed_over
    from dissent.planning.flags import Flag
    from dissent.reports.review_text import queue_lines
    from dissent.reports.views.review import review_queue
    from dissent.store.tasks import StoredTasks
    from dissent.text import count

    home, needs_one = open_home(), bool(file or task_id) and not drop
    project = home.project(project_id, question)
    stored = StoredTasks(home, review.one_question(project, question) if needs_one else project)
    chosen = sum((label is not None, accept, ambiguous, drop, undo))
    if chosen != (task_id is not None) or (file and task_id):
        raise DissentError(
            "Give a task, and one of a label, --accept, --ambiguous, --drop and --undo. "
            "Or give --file alone."
        )
    if task_id and undo:
        return console.say(review.undo(stored, {task_id: None}))
    passed = ""
    if task_id:
        ruling = Ruling.AMBIGUOUS if ambiguous else Ruling.DROPPED if drop else Ruling.LABEL
        asked = [review.Proposal(task_id, ruling, label, note, is_known=known)]
    elif file:
        rows = listed_labels(stored, table := read_table(file))
        notes = table.column(name) if (name := table.find(["note", "reviewnote"])) else None
        said = (
            (x.task_id, Ruling.LABEL, x.label, (notes and notes[x.number]) or note) for x in rows
        )
        asked, passed = (
            [review.Proposal(*x, is_known=known) for x in said],
            passed_over(table, rows),
        )
    else:
        queue = review_queue(stored, Flag.CONTESTED, 0)
        return console.say_json(queue) if as_json else console.say(*queue_lines(project_id, queue))
    try:
        made = review.decide(stored, asked, by or getpass.getuser(), force=replace)
    except ConflictError as error:
        raise DissentError(f"{error} Add --replace to overrule that.") from None
    done = (
        f"Task {task_id}: {review.in_words(made[0], stored.project.question.scale)}"
        if task_id
        else f"Decided {count(len(made), 'task')}"
    )
    return console.say(f"{done}.{passed} The next sync shows it in Label Studio.")


def known_answers(
    project_id: ProjectId,
    file: Annotated[Path | None, typer.Option(help=LABEL_FILE)] = None,
    add_suggested: Annotated[
        int, typer.Option(min=0, max=1000, help="Add so many tasks with a clear consensus.")
    ] = 0,
    remove: Annotated[
        list[int] | None, typer.Option(min=1, max=LARGEST_ID, help="A task's id; repeatable.")
    ] = None,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """List the answers that people are tested on, with suggestions; or add and remove some."""
    from dissent.files.formats import read_table
    from dissent.manage import known
    from dissent.manage.review import one_question
    from dissent.reports.review_text import known_lines
    from dissent.reports.views.review import qualification
    from dissent.store.review_records import Origin
    from dissent.store.tasks import StoredTasks

    home = open_home()
    stored = StoredTasks(home, one_question(home.project(project_id), question))
    if file:
        console.note([known.add_table(stored, read_table(file))])
    if add_suggested:
        known.add(stored, known.suggest(stored, add_suggested), Origin.CONSENSUS)
    if remove:
        known.remove(stored, remove)
    found = qualification(stored, 1, LARGEST_ID)
    return console.say_json(found) if as_json else console.say(*known_lines(project_id, found))
