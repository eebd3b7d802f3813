"""The command that orders tasks before anyone has voted."""

from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import open_home
from dissent.cli.scoring import TablePath, TasksPath, check_out, reads_tasks
from dissent.errors import DissentError
from dissent.files.options import ReadOptions, split_names


@reads_tasks
def rank(
    reading: ReadOptions,
    tasks: TasksPath,
    question: Annotated[str, typer.Option(help="What annotators will be asked.")],
    labels: Annotated[str, typer.Option(help="Their choices, in words: a,b,c.")],
    out: TablePath,
) -> None:
    """Guess which tasks people will disagree on, with no votes, by asking a local model."""
    from dissent.choices import Level
    from dissent.domain import Question, Scale
    from dissent.encoders.language import language_warning
    from dissent.files.output import write_table
    from dissent.files.tasks import read_content
    from dissent.text import count
    from dissent.training import zero_shot

    if not question.strip():
        raise DissentError("--question is empty.")
    check_out(out, tasks)
    found, notices = read_content(Path(tasks), reading)
    home, scale = open_home(), Scale(Level.NOMINAL, tuple(filter(None, split_names(labels))))
    if why := zero_shot.obstacle(Question("", "choices", scale, found.fields, media=found.media)):
        raise DissentError(f"This question cannot be asked, as {why}.")
    asking = zero_shot.worded(home.settings, question, scale.labels)
    console.note(filter(None, [*notices, language_warning(asking.model, found.texts, "")]))
    with console.showing_progress() as progress:
        doubts = zero_shot.doubts(home, asking, found, progress)
    write_table(out, {"task_id": found.task_ids, "disagreement": doubts})
    console.say(
        f"Wrote a first guess for {count(len(doubts) - doubts.count(None), 'task')} to {out}. "
        "It is the model's own doubt: use it to order the tasks, and not as a share of annotators."
    )
