"""Commands on who works in a project, and what programs may do: roster, link, token."""

from contextlib import suppress
from typing import Annotated

import typer

from dissent.cli import console
from dissent.cli.arguments import AsJson, ProjectId, open_home
from dissent.errors import DissentError


def roster(
    project_id: ProjectId,
    add: Annotated[
        list[str] | None, typer.Option(metavar="EMAIL", help="Count on them until they are paused.")
    ] = None,
    pause: Annotated[
        list[str] | None,
        typer.Option(metavar="EMAIL", help="Ask them for nothing. Their votes stay."),
    ] = None,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="EMAIL", help="Undo any of these, and go by their work."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="EMAIL", help="Set their votes aside.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print what excluding would cost.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show who works on a project, or change that."""
    from dissent.annotators.roster import Membership
    from dissent.manage.actions import change_roster, member_id
    from dissent.manage.exclusion import cost_of_excluding
    from dissent.reports.roster import roster_document, roster_lines
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    home = open_home()
    named = (
        (add, Membership.ADDED),
        (pause, Membership.PAUSED),
        (restore, None),
        (exclude, Membership.EXCLUDED),
    )
    pairs = {(name.strip().casefold(), choice) for names, choice in named for name in names or ()}
    if len(choices := dict(pairs)) < len(pairs):
        raise DissentError(
            "Name each person in only one of --add, --pause, --exclude and --restore."
        )
    for name in exclude or ():
        cost = cost_of_excluding(home, project_id, member_id(home, name, removed=None))
        show = console.note if as_json else lambda lines: console.say(*lines)
        show([f"Excluding {name}:", *(f"  {text}" for text in cost.sentences())])
    if dry_run:
        return console.note(["Nothing was changed."])
    if choices:
        with suppress(DissentError):  # The users of the last sync will do.
            refresh_users(home, Studio.promptly(home.settings))
        change_roster(home, project_id, choices)
    project = home.project(project_id)
    document = roster_document(home, project)
    return console.say_json(document) if as_json else console.say(*roster_lines(project, document))


def link(
    project_id: ProjectId,
    email: Annotated[str, typer.Argument(help="A Label Studio member's.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="Close their link.")] = False,
) -> None:
    """Print someone's personal link, which leads to their own tasks. A newcomer is tested first."""
    from dissent.manage import links
    from dissent.manage.actions import member_id
    from dissent.store import keys
    from dissent.store.service import own_url
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    home = open_home()
    home.project(project_id)
    if revoke:
        keys.revoke_link(home, project_id, member_id(home, email, removed=None))
        return console.say(f"{email} has no link now.")
    with suppress(DissentError):  # The users of the last sync will do.
        refresh_users(home, Studio.promptly(home.settings))
    key = links.invite(home, project_id, member_id(home, email))
    if not home.settings.dashboard_link:
        console.note(
            ["If annotators reach Dissent at another address, set DISSENT_DASHBOARD_LINK."]
        )
    return console.say(links.address(home, key, own_url(home)))


def token(
    name: Annotated[str | None, typer.Argument(help="Without it, list the tokens.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Let it change things too.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Close that token.")] = False,
) -> None:
    """Make a token for the JSON API, which is printed only once; or list or revoke tokens."""
    from dissent.store import keys
    from dissent.text import grid, when

    home = open_home()
    if revoke:
        keys.revoke_token(home, name or "")
        console.say(f"The token {name!r} no longer works.")
    elif name is not None:
        console.say(keys.make_token(home, name, writes=write))
    elif rows := [[key.name, key.access, when(key.used_at)] for key in keys.tokens(home)]:
        console.say(*grid(["Name", "Access", "Last used"], rows))
    else:
        console.say("There are no tokens. Make one with `dissent token NAME`.")
