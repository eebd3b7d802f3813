"""The command that compares other models' pre-labels with people's votes."""

from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, QuestionName, SourcePath, finite, open_sources
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions


@reads_files()
def prelabels(
    reading: ReadOptions,
    source: SourcePath,
    epsilon: Annotated[
        float,
        typer.Option(min=0, max=1, callback=finite, help="The allowance for a model's low cost."),
    ] = 0.1,
    question: QuestionName = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a model, such as an LLM, could replace an annotator."""
    from dissent.files.how_read import as_entry
    from dissent.reports.prelabels import prelabel_lines, prelabel_report
    from dissent.text import order_hint, source_name

    opened = open_sources(source, reading, Need.VOTES, question)
    if all(each.corpus.scale.structure for each in opened):
        opened[0].corpus.scale.require_labels("Judging a model's pre-labels")
    reports = {each.question: prelabel_report(each, epsilon) for each in opened}
    if not (reports := {name: each for name, each in reports.items() if each["models"]}):
        raise DissentError(
            f"There are no pre-labels in {source_name(source)}. They are read from a project's "
            "predictions, or from the file model_votes.csv in a data set's folder."
        )
    console.note(order_hint(opened[0].corpus.scale))
    if as_json:
        read = as_entry(opened[0].read)
        return console.say_json(next(iter(reports.values())) | {"questions": reports} | read)
    for name, report in reports.items():
        console.say(*["", f"The question {name!r}"] * (len(opened) > 1), *prelabel_lines(report))
    return None
