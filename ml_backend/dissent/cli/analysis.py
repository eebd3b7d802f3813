"""Commands that report on votes from a project or a file, and `round`."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dissent.choices import Format
from dissent.cli import console
from dissent.cli.arguments import (
    AsJson,
    Price,
    ProjectId,
    QuestionName,
    SourcePath,
    Target,
    note_once,
    open_home,
    open_sources,
    project_in,
)
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions
from dissent.limits import MOST_VOTES


class Breakdown(StrEnum):
    """The ways to split agreement that need no column."""

    LABEL = "label"
    PAIR = "pair"
    TIME = "time"


class Rows(StrEnum):
    """What each row of an export is."""

    LABELS = "labels"
    VOTES = "votes"


def _moment(text: str, *, utc: bool = False) -> float:
    """Read a time. One without a zone is local, or UTC like such times in a file."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return (moment.replace(tzinfo=UTC) if utc and not moment.tzinfo else moment).timestamp()
    except (ValueError, OverflowError):
        raise DissentError(
            f"{text!r} is not a time such as 2026-03-02 or 2026-03-02T14:30."
        ) from None


@reads_files()
def agreement(
    reading: ReadOptions,
    source: SourcePath,
    by: Annotated[list[Breakdown] | None, typer.Option(help="A breakdown; repeatable.")] = None,
    by_column: Annotated[
        list[str] | None, typer.Option(help="A column of task data to group by; repeatable.")
    ] = None,
    round_at: Annotated[
        list[str] | None, typer.Option(help="When a guideline round began; repeatable.")
    ] = None,
    target: Target = None,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """Measure agreement, and say which figure to quote and what it means."""
    from dissent.reports.agreement import report_on_each
    from dissent.reports.agreement_report import agreement_lines

    marks = {
        text: _moment(text, utc=project_in(source, reading) is None) for text in round_at or []
    }
    timed = marks or Breakdown.TIME in (by or [])
    found = [
        replace(each, rounds=each.rounds | marks, target=each.target if target is None else target)
        for each in open_sources(source, reading, Need.DETAILS if timed else Need.VOTES, question)
    ]
    result = report_on_each(found, by or (), by_column or ())
    if as_json:
        console.say_json(result.to_dict())
    else:
        console.say(*agreement_lines(result))


@reads_files()
def annotators(
    reading: ReadOptions,
    source: SourcePath,
    price: Price = None,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """Compare each annotator with the rest, and warn of random, constant or hasty voting."""
    from dissent.reports.annotators import annotator_lines, on_each_question, qualities
    from dissent.text import order_hint

    opened = open_sources(source, reading, Need.DETAILS, question)
    if opened[0].corpus.votes.anonymous:
        raise DissentError(f"{source} does not say who cast its votes, and this needs names.")
    note_once({each.question: order_hint(each.corpus.scale) for each in opened})
    if as_json:
        return console.say_json(on_each_question(opened, price))
    for each in opened:
        heading = ["", f"The question {each.question!r}"] * (len(opened) > 1)
        console.say(*heading, *annotator_lines(qualities(each), price, each.corpus.scale.structure))
    return None


@reads_files()
def export(
    reading: ReadOptions,
    source: SourcePath,
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .jsonl, .parquet or .zip.")],
    table: Annotated[
        Rows, typer.Option(help="Each task's label, soft labels and flag, or each vote.")
    ] = Rows.LABELS,
    pseudonyms: Annotated[
        bool, typer.Option("--pseudonyms", help="Replace annotators' names.")
    ] = False,
    max_votes: Annotated[
        int, typer.Option(min=1, max=MOST_VOTES, help="The full panel, for a file's flags.")
    ] = 5,
    question: QuestionName = None,
    layout: Annotated[
        Format | None,
        typer.Option("--format", help="Write the labels for another program, to .json or .conll."),
    ] = None,
) -> None:
    """Write labels or votes to a file. A .zip has both, and a data statement."""
    from dissent.files.output import check_not_input, check_table_path, write_table
    from dissent.reports.handover import Handover
    from dissent.reports.statement import left_out_lines
    from dissent.text import count, order_hint

    layout = layout or (Format.CONLL if out.suffix.lower() == ".conll" else None)
    if layout and (table is Rows.VOTES or out.is_dir()):
        raise DissentError("--format writes the labels, and --out must name a file for them.")
    if not layout and out.suffix.lower() == ".json":
        raise DissentError(
            "For a .json file, give --format label-studio or --format coco. Or use .jsonl."
        )
    if not layout:
        check_table_path(out, ".zip")
    check_not_input(out, source, *reading.more_files)
    is_whole, project_id = out.suffix.lower() == ".zip", project_in(source, reading)
    need = Need.DETAILS if is_whole or table is Rows.VOTES else Need.VOTES
    found = open_sources(source, reading, need, question)
    data = Handover(open_home, found, project_id, pseudonyms, source.resolve().name, max_votes)
    if project_id:  # A file's reader has said so.
        note_once(
            {x.question: [f"Not counted as votes: {y}." for y in left_out_lines(x)] for x in found}
        )
    if table is Rows.VOTES and not is_whole:
        write_table(out, votes := data.votes())
        return console.say(f"Wrote {count(len(votes['task_id']), 'row')} of votes to {out}")
    note_once({each.question: order_hint(each.corpus.scale) for each in found})
    with console.showing_progress() as progress:
        progress("Working out flags and soft labels", 0, 0)
        rows = len(data.labels["task_id"])
    note_once(data.notices())
    if unvoted := len(found[0].corpus.texts) - len(set(data.labels["task_id"])):
        why = f"nobody has answered {question!r} on them" if question else "they have no vote yet"
        console.note([f"Left out, as {why}: {count(unvoted, 'task')}."])
    if layout:
        written = data.write_as(layout, out)
        console.note(written.notices)
        return console.say(f"Wrote the labels of {count(written.tasks, 'task')} to {out}")
    if is_whole:
        data.write(out)
        return console.say(
            f"Wrote {count(rows, 'row')} of labels, the votes and a statement to {out}"
        )
    write_table(out, data.labels)
    console.note(["To get a data statement with them, give --out a name that ends in .zip."])
    return console.say(f"Wrote {count(rows, 'row')} of labels to {out}")


@reads_files()
def report(
    reading: ReadOptions,
    source: SourcePath,
    out: Annotated[Path, typer.Option(help="The HTML file to write.")],
    max_votes: Annotated[
        int, typer.Option(min=1, max=MOST_VOTES, help="The full panel, for a file's flags.")
    ] = 5,
    names: Annotated[bool, typer.Option(help="Show annotators' names, or number them.")] = True,
    texts: Annotated[bool, typer.Option(help="Show the tasks' texts, or only their ids.")] = True,
) -> None:
    """Write the dashboard's views as one HTML file. It needs no model."""
    from dissent.files.output import check_not_input, replacing
    from dissent.reports.pages.render import report_page
    from dissent.reports.views import whole
    from dissent.reports.views.omitting import without_names, without_texts
    from dissent.settings import load_settings

    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise DissentError(f"--out must name a file that ends in .html: {out}.")
    check_not_input(out, source, *reading.more_files)
    if project_id := project_in(source, reading):
        views = whole.of_project(open_home(), project_id, names=names)
    else:
        found, smallest = (
            open_sources(source, reading, Need.DETAILS),
            load_settings().smallest_group,
        )
        found = found if names else without_names(found)
        views = whole.of_file(found, source.resolve().name, max_votes, smallest)
    with replacing(out) as draft:
        draft.write_bytes(report_page(views if texts else without_texts(views)))
    console.say(f"Wrote the report to {out}")


def guideline_round(
    project_id: ProjectId,
    name: Annotated[str, typer.Argument(help="What to call the round.")],
    at: Annotated[
        str | None, typer.Option(help="When it began, in local time. Default: now.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Forget the round.")] = False,
) -> None:
    """Mark the start of new guidelines, to see whether agreement changes."""
    from dissent.store.rounds import mark_round, remove_round
    from dissent.text import when

    if remove:
        remove_round(open_home(), project_id, name)
        console.say(f"Removed the round {name!r}.")
        return
    start = _moment(at) if at else time.time()
    mark_round(open_home(), project_id, name, start, move=at is not None)
    console.say(
        f"The round {name!r} begins at {when(start)}.",
        f"`dissent agreement {project_id}` compares its votes with those before.",
    )
