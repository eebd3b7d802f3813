"""The `profiles` commands: survey, import, list, report, forget."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import (
    AsJson,
    BackendUrl,
    QuestionName,
    SourcePath,
    open_home,
    open_sources,
    project_in,
)
from dissent.cli.reading import reads_files
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions

app = typer.Typer(help="What annotators chose to say about themselves.", no_args_is_help=True)


@app.command()
def survey(
    config: Annotated[
        Path | None, typer.Option(help="Your own questions, as a label config.")
    ] = None,
    keep_answers: Annotated[
        bool | None,
        typer.Option(
            "--keep-answers/--remove-answers",
            help="Leave answers where every member can read them. Default: remove them.",
        ),
    ] = None,
    backend_url: BackendUrl = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the survey project.")] = False,
) -> None:
    """Create the survey project, or repair it, and collect its answers."""
    from dissent.files.formats import decode, read_bytes
    from dissent.files.label_configs import ready_config
    from dissent.manage import survey as running
    from dissent.manage.connect import checked_url
    from dissent.store.service import own_url, running_service
    from dissent.studio.client import Studio
    from dissent.studio.survey import check_config

    xml = decode(read_bytes(config), str(config))[0] if config else ready_config("profile_survey")
    check_config(xml, str(config))
    home = open_home()
    studio = Studio.from_settings(home.settings)
    if remove:
        running.remove(home, studio)
        console.say("Deleted the survey project. Stored profiles are kept.")
        return
    url = checked_url(backend_url) if backend_url else None
    made = running.set_up(
        home, studio, xml, url, own_url(home), replace=bool(config), keep=keep_answers
    )
    running.collect(home, studio)
    console.say(
        f"The survey is project {made.project_id}. Send your annotators this link:",
        f"  {studio.url}/projects/{made.project_id}/data?labeling=1",
        "Answers stay in it, where every member can read them."
        if made.keep_answers
        else "Each answer is removed from Label Studio once it is stored.",
    )
    if not running_service(home):
        console.note(["Start `dissent serve` first: until it collects an answer, all can read it."])


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A table with a column email or id.")],
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    include_forgotten: Annotated[
        bool, typer.Option("--include-forgotten", help="Also people whose profile was erased.")
    ] = False,
) -> None:
    """Store profiles from a table. Every other column is an attribute."""
    from dissent.files.formats import read_table
    from dissent.manage.profiles import import_profiles
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users
    from dissent.text import count

    table, home = read_table(file, ReadOptions(sheet=sheet)), open_home()
    refresh_users(home, Studio.from_settings(home.settings))
    done = import_profiles(home, table, with_forgotten=include_forgotten)
    console.note(
        f"Passed over {person}, whose profile was erased. With their consent: --include-forgotten."
        for person in done.forgotten
    )
    console.say(f"Stored {count(done.people, 'profile')} with: {', '.join(done.attributes)}.")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """Show who has a profile, and the pool's make-up. Nobody's own answers are shown."""
    from dissent.reports.profiles import make_up, make_up_lines
    from dissent.store.people import emails, name_of
    from dissent.store.profiles import load_profiles
    from dissent.text import count

    home = open_home()
    profiles, names, smallest = load_profiles(home), emails(home), home.settings.smallest_group
    people = sorted(name_of(user, names) for user in profiles)
    pool = make_up(profiles, list(profiles), smallest)
    if as_json:
        console.say_json({"people": people, "attributes": list(map(asdict, pool))})
    elif people:
        console.say(f"{count(len(people), 'profile')}:", *(f"  {person}" for person in people))
        console.say("", "Groups and their sizes:", *make_up_lines(pool, smallest))
    else:
        console.say("There are no profiles. See `dissent profiles survey` and `import`.")


@app.command()
@reads_files()
def report(
    reading: ReadOptions, source: SourcePath, question: QuestionName = None, as_json: AsJson = False
) -> None:
    """Say which attributes matter for a project, and how groups agree within and between."""
    from dissent.files.how_read import as_entry
    from dissent.files.tasks import origin_of
    from dissent.reports.profiles import profile_report, report_lines
    from dissent.training import fast
    from dissent.training.datasets import without_texts_of
    from dissent.training.embeddings import Embedder
    from dissent.training.profiles import current_findings
    from dissent.vote_model.project_model import learn_profiles

    [found, *others], home = open_sources(source, reading, Need.TEXTS, question), open_home()
    console.note([f"This is about {found.question!r}. See --question."] * bool(others))
    profiles, findings, smallest = found.profiles(), [], home.settings.smallest_group
    with console.showing_progress() as progress:
        if project_id := project_in(source, reading):
            findings = current_findings(home, project_id, found.question)
        elif profiles.keys() & set(found.corpus.votes.annotators):
            seen = without_texts_of(found.corpus, found.test)
            embedder = Embedder(home, None, found.corpus.media, origin_of(source))
            trained = fast.train(seen, embedder, progress=progress)
            findings = learn_profiles(trained, seen, embedder, profiles)[1]
    reports = profile_report(found.corpus, profiles, findings, smallest)
    if as_json:
        console.say_json({"attributes": list(map(asdict, reports))} | as_entry(found.read))
    else:
        console.say(*report_lines(reports, smallest, adaptive=found.adaptive))


@app.command()
def forget(person: Annotated[str, typer.Argument(help="An email, or a user's id.")]) -> None:
    """Erase a person's profile, and all that was learnt from it. Their votes stay."""
    from contextlib import suppress

    from dissent.manage import survey
    from dissent.manage.profiles import forget_person
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    home = open_home()
    with suppress(DissentError):  # Erasing must work with Label Studio away.
        refresh_users(home, Studio.from_settings(home.settings))
    had = forget_person(home, person)
    if home.survey():
        try:
            survey.collect(home, Studio.from_settings(home.settings))
        except DissentError as error:
            console.note([f"Any answer of theirs in the survey goes at the next sync. {error}"])
    console.say(
        f"Erased the profile of {person}. No model uses it any more."
        if had
        else f"{person} has no stored profile. No earlier answer of theirs will be taken in."
    )
