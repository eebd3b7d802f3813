"""Commands that run a model on tasks: predict, simulate, explain."""

from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, open_home
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import ReadOptions

ModelPath = Annotated[Path, typer.Argument(help="A model folder.")]
TasksPath = Annotated[Path, typer.Argument(help="A table of tasks, or a data set folder.")]
TablePath = Annotated[Path, typer.Option(help="The CSV file to write.")]
MOST_EXPLAINED = 20
reads_tasks = reads_files("task_column", "text_column", "sheet", "encoding")


class Grid(StrEnum):
    """The paper's 140 artificial annotators, or every combination of the model's own groups."""

    PAPER = "paper"
    OWN = "own"


def check_out(out: Path, *inputs: Path | None) -> None:
    """Refuse to write over a folder or an input."""
    from dissent.files.output import check_not_input

    if out.is_dir():
        raise DissentError(f"--out must name a file, and {out} is a folder.")
    check_not_input(out, *filter(None, inputs))


@reads_tasks
def predict(reading: ReadOptions, model: ModelPath, tasks: TasksPath, out: TablePath) -> None:
    """Predict each task's disagreement from its content."""
    from dissent.files.output import write_table
    from dissent.files.tasks import origin_of, read_tasks
    from dissent.recipes import load_model
    from dissent.text import count
    from dissent.training.running import Runner

    trained = load_model(model)
    task_ids, texts = read_tasks(tasks, trained.card.fields, reading)
    check_out(out, tasks)
    with console.showing_progress() as progress:
        runner = Runner(trained, open_home(), progress, origin_of(tasks))
        columns, panel = runner.columns(texts)
    console.note(runner.notices(texts))
    write_table(out, {"task_id": task_ids, **columns})
    made = count(sum(each is not None for each in columns["disagreement"]), "prediction")
    console.say(f"Wrote {made} for panels of {panel} to {out}")


@reads_tasks
def simulate(
    reading: ReadOptions,
    model: ModelPath,
    tasks: TasksPath,
    out: TablePath,
    grid: Annotated[
        Grid | None, typer.Option(help="The paper's 140 (default), or the model's own groups.")
    ] = None,
    population: Annotated[
        Path | None, typer.Option(help="A table of attribute, value and share, in place of a grid.")
    ] = None,
) -> None:
    """Predict each task for artificial annotators, to tell a divisive text from a divided pool."""
    from dissent.annotators.population import PAPER_GRID, Population, in_own_words
    from dissent.files.formats import read_table
    from dissent.files.output import write_table
    from dissent.files.profiles import read_population
    from dissent.files.tasks import origin_of, read_tasks
    from dissent.recipes import load_model
    from dissent.reports.models import simulation_rows, simulation_table
    from dissent.text import count, table
    from dissent.training.running import Runner

    if grid and population:
        raise DissentError("Give --grid or --population, not both.")
    trained = load_model(model)
    task_ids, texts = read_tasks(tasks, trained.card.fields, reading)
    check_out(out, tasks, population)
    shares, pool = (
        read_population(read_table(population)) if population else PAPER_GRID,
        trained.card.pool,
    )
    if grid is Grid.OWN:
        if not pool:
            raise DissentError(f"{model} was trained without profiles, so it has no groups.")
        shares = {name: dict.fromkeys(values, 1.0) for name, values in pool.items()}
    shares = in_own_words(shares, pool)
    if population and (unknown := shares.keys() - pool.keys()):
        known = f"Its attributes are: {', '.join(pool) or 'none'}."
        raise DissentError(f"{population}: the model has no attribute {min(unknown)!r}. {known}")
    with console.showing_progress() as progress:
        runner = Runner(trained, open_home(), progress, origin_of(tasks))
        people = Population.of(shares, trained.attributes)
        found = runner.simulate(texts, people)
    write_table(out, simulation_table(task_ids, found, people, pool))
    console.note(runner.notices(texts))
    rows = simulation_rows(
        found.causes(), shares, trained.attributes, pool, by_rate=trained.card.recipe == "paper"
    )
    console.say(f"Wrote {count(len(texts), 'task')} to {out}", *table(rows))


@reads_tasks
def explain(
    reading: ReadOptions,
    model: ModelPath,
    tasks: Annotated[
        Path | None, typer.Argument(help="A table of tasks, or a data set folder.")
    ] = None,
    task: Annotated[list[str] | None, typer.Option(help="A task's id; repeatable.")] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="A text in place of a table, once for each field.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many words to show.")] = 10,
    samples: Annotated[int, typer.Option(min=0, max=10_000, help="Random cuts to score.")] = 200,
    as_json: AsJson = False,
) -> None:
    """Show the words and groups that raise or lower a task's predicted disagreement."""
    from dissent.files.tasks import origin_of, read_tasks
    from dissent.recipes import load_model
    from dissent.reports.models import explanation_lines
    from dissent.training.running import Runner

    trained = load_model(model)
    fields = trained.card.fields
    if bool(text) == bool(tasks):
        raise DissentError("Give either a table of tasks, or --text.")
    if text and len(text) != len(fields):
        raise DissentError(f"Give one --text for each of: {', '.join(fields)}.")
    chosen = {"1": tuple(text or ())}
    if tasks:
        chosen = dict(zip(*read_tasks(tasks, fields, reading), strict=True))
    if missing := set(task or ()) - chosen.keys():
        raise DissentError(f"{tasks or '--text'} has no task {min(missing)!r}.")
    if not task and len(chosen) > MOST_EXPLAINED:
        raise DissentError(f"{tasks} has {len(chosen):,} tasks. Name those to explain with --task.")
    runner, found = Runner(trained, open_home(), origin=origin_of(tasks or Path())), {}
    with console.showing_progress() as progress:
        for done, task_id in enumerate(task or chosen):
            progress("Explaining", done, len(task or chosen))
            whole = runner.explain(chosen[task_id], samples)
            found[task_id] = replace(whole, words=whole.words[:top])
    explained = [chosen[task_id] for task_id in found]
    console.note(runner.notices(explained))
    if as_json:
        console.say_json({"tasks": [{"task_id": i, **asdict(each)} for i, each in found.items()]})
    else:
        console.say(*(line for pair in found.items() for line in explanation_lines(*pair)))
