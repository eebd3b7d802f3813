"""The routes that change who works on a project."""

from contextlib import suppress

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from dissent.errors import DissentError
from dissent.jobs.dashboard import exclusion_cost
from dissent.manage import actions, links
from dissent.store import keys
from dissent.store.home import Home
from dissent.store.people import user_ids
from dissent.web import forms, pages, site
from dissent.web.changing import action, applied, tell
from dissent.web.pages import PERSON, PROJECT

routes = Blueprint("team", __name__)
_DONE = {"add": "Added.", "pause": "Paused.", "exclude": "Excluded.", "restore": "Restored."}


def apply_change(home: Home, project_id: int, asked: forms.Rostering) -> int:
    """Change someone's place on the roster, or invite them, and return their id."""
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    if asked.person.casefold() not in user_ids(home):  # They may just have signed up.
        with suppress(DissentError):
            refresh_users(home, Studio.promptly(home.settings))
    if asked.change == "invite":
        links.invite(home, project_id, actions.member_id(home, asked.person))
    else:
        actions.change_roster(home, project_id, {asked.person: actions.CHANGES[asked.change]})
    return actions.member_id(home, asked.person, removed=None)


@routes.post(f"{PROJECT}/roster")
def change_roster(project_id: int) -> ResponseReturnValue:
    """Add, pause, exclude, restore or invite someone. An invitation leads to their link."""
    home, back = site.current().home, site.own_page(request.form.get("back", ""))
    home.project(project_id)
    try:
        user_id = apply_change(home, project_id, asked := forms.read(forms.Rostering, request.form))
    except DissentError as error:
        tell(site.in_page_words(error), "bad")
    else:
        if asked.change == "invite":
            tell("Send them their personal link.")
            return redirect(site.link("person", user_id=user_id), 303)
        tell(f"{_DONE[asked.change]} {applied(home, project_id)}")
    return redirect(back or site.link("annotators"), 303)


@routes.post(PERSON)
def preview_exclusion(project_id: int, user_id: int) -> ResponseReturnValue:
    """Show what excluding someone would cost. This changes nothing."""
    return pages.person(
        project_id, user_id, exclusion_cost(site.current().home, project_id, user_id)
    )


@action(routes, f"{PERSON}/revoke", "person")
def revoke_link(home: Home, project_id: int, user_id: int) -> str:
    """Close someone's personal link."""
    keys.revoke_link(home, project_id, user_id)
    return "That link no longer works. You can make a new one."
