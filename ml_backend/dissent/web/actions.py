"""The routes that change a project's settings, model, rounds and profiles."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Blueprint, make_response, redirect, request
from flask.typing import ResponseReturnValue

from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.manage import actions
from dissent.planning.options import choice_of_controls
from dissent.store import jobs, keys, rounds
from dissent.store.home import Home
from dissent.store.records import State, Undo
from dissent.store.service import own_url
from dissent.text import count, when
from dissent.training.registry import roll_back
from dissent.web import forms, pages, site
from dissent.web.changing import action, applied, tell, uploaded_table
from dissent.web.pages import PROJECT

routes = Blueprint("actions", __name__)
_action = partial(action, routes)


def change_settings(home: Home, project_id: int, choices: dict[str, Any]) -> None:
    """Store options. Those about questions are checked against the config in Label Studio."""
    if not choices.keys() & {"control", "more_controls", "level", "levels", "blank_is_no_vote"}:
        return actions.change_options(home, project_id, choices)
    from dissent.manage.connect import connect
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext

    url = home.project(project_id).undo.backend_url or own_url(home)
    connect(ProjectContext(home, Studio.promptly(home.settings), project_id), None, url, choices)
    return None


@routes.post(f"{PROJECT}/settings")
def save(project_id: int) -> ResponseReturnValue:
    """Store the settings. A form that is refused comes back as it was typed."""
    home = site.current().home
    try:
        change_settings(home, project_id, choices := forms.changed_settings(request.form))
    except DissentError as error:
        tell(f"Nothing was saved. {site.in_page_words(error)}", "bad")
        return make_response(pages.settings(project_id, request.form.to_dict()), 422)
    tell(f"Saved. {applied(home, project_id)}" if choices else "You changed no field.")
    return redirect(site.own_page(request.form.get("back", "")) or site.link("settings"), 303)


@_action(f"{PROJECT}/questions", "settings")
def choose_questions(home: Home, project_id: int) -> str:
    """Choose the questions that votes are spent on, and how each is read."""
    project, names = home.project(project_id), request.form.getlist("control")
    if not names:
        raise DissentError("Tick a question first.")
    now = {question.control: question.scale.level for question in project.questions}
    levels = {name: request.form.get(f"level:{name}") or now.get(name) for name in names}
    given = choice_of_controls(names) | {
        "level": None,
        "levels": {name: level for name, level in levels.items() if level},
        "blank_is_no_vote": [x for x in request.form.getlist("blank_is_no_vote") if x in names],
    }
    change_settings(
        home, project_id, forms.read(forms.Settings, given).model_dump(include=set(given))
    )
    return f"Saved. {applied(home, project_id)}"


@_action(f"{PROJECT}/tokens/revoke", "settings")
def revoke_token(home: Home, project_id: int) -> str:
    """Close a token for the JSON API."""
    keys.revoke_token(home, request.form.get("name", ""))
    return "The token no longer works."


@routes.post(f"{PROJECT}/tokens")
def make_token(project_id: int) -> ResponseReturnValue:
    """Show a new token, once. It is too secret to travel in a cookie."""
    home, writes = site.current().home, request.form.get("access") == "write"
    home.project(project_id)
    try:
        token = keys.make_token(home, request.form.get("name", ""), writes=writes)
    except DissentError as error:
        tell(str(error), "bad")
        return redirect(site.link("settings"), 303)
    return site.page(
        "token", "Your new token", token=token, back=site.link("settings", _anchor="tokens")
    )


@_action(f"{PROJECT}/labels", "settings")
def map_label(home: Home, project_id: int) -> str:
    """Say what a label that the config lacks counts as."""
    mapped = {request.form["old"]: request.form.get("new", "")}
    actions.change_options(home, project_id, {"label_map": mapped})
    return f"Saved. Every vote will be read again. {applied(home, project_id)}"


@_action(f"{PROJECT}/retrain", "model")
def retrain(home: Home, project_id: int) -> str:
    """Start a retrain."""
    actions.ask_for_training(home, project_id)
    return "Training has been asked for. Its outcome will appear under Versions."


@_action(f"{PROJECT}/rollback", "model")
def rollback(home: Home, project_id: int) -> str:
    """Serve another version."""
    asked = forms.read(forms.Serving, request.form)
    version = roll_back(home, project_id, asked.version, hold=asked.hold)
    jobs.request(home, jobs.Kind.SYNC, project_id)
    return (
        f"Version {version} is serving{', and is held' * asked.hold}. {applied(home, project_id)}"
    )


@_action(f"{PROJECT}/hold", "model")
def hold(home: Home, project_id: int) -> str:
    """Keep the serving version, or let retrains replace it again."""
    held = forms.read(forms.Holding, request.form).hold
    actions.change_options(home, project_id, {"hold_model": held})
    return "It is held." if held else "It is released. The next retrain may replace it."


@_action(f"{PROJECT}/rounds", "agreement")
def mark_round(home: Home, project_id: int) -> str:
    """Start a guideline round, now or from an earlier time. With a time, one can be moved."""
    asked = forms.read(forms.Naming, request.form)
    start = asked.at.timestamp() if asked.at else time.time()
    rounds.mark_round(home, project_id, asked.name, start, move=asked.at is not None)
    return f"The round {asked.name!r} begins at {when(start)}."


@_action(f"{PROJECT}/rounds/remove", "agreement")
def remove_round(home: Home, project_id: int) -> str:
    """Forget a guideline round."""
    name = request.form.get("name", "")
    rounds.remove_round(home, project_id, name)
    return f"Removed the round {name!r}."


@_action(f"{PROJECT}/profiles", "settings")
def upload_profiles(home: Home, project_id: int) -> str:
    """Store the profiles in a table."""
    from dissent.manage.profiles import import_profiles
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    table = uploaded_table()
    with suppress(DissentError):  # The users of the last sync will do.
        refresh_users(home, Studio.promptly(home.settings))
    done = import_profiles(home, table)
    passed = f" Passed over {len(done.forgotten)} whose profile was erased." * bool(done.forgotten)
    passed += " They can answer the survey again." * bool(done.forgotten)
    return f"Stored {count(done.people, 'profile')} with: {', '.join(done.attributes)}.{passed}"


@_action(f"{PROJECT}/profiles/forget", "settings")
def forget(home: Home, project_id: int) -> str:
    """Erase a profile."""
    from dissent.manage.profiles import forget_person

    person = request.form.get("person", "")
    had = forget_person(home, person)
    if found := home.survey():
        jobs.request(home, jobs.Kind.SURVEY, found.project_id)
    return f"Erased the profile of {person}." if had else f"{person} has no stored profile."


@_action(f"{PROJECT}/profiles/survey", "settings")
def survey(home: Home, project_id: int) -> str:
    """Create the survey project, or repair it."""
    from dissent.manage.survey import set_up
    from dissent.studio.client import Studio

    url = home.project(project_id).undo.backend_url or own_url(home)
    studio, config = Studio.promptly(home.settings), ready_config("profile_survey")
    set_up(home, studio, config, None, url, replace=False, keep=None)
    return "The survey is ready. Its link is under Profiles."


@routes.post(f"{PROJECT}/disconnect")
def disconnect(project_id: int) -> ResponseReturnValue:
    """Have the workers undo the connection, or settle the overlaps that they left raised."""
    home, overlaps = site.current().home, request.form.get("overlaps")
    if overlaps != "keep":
        actions.begin_leaving(home, project_id, lower_overlaps=overlaps == "lower")
        jobs.request(home, jobs.Kind.SYNC, project_id)
    elif actions.ever_connected(home, project_id).state == State.DISCONNECTED:
        home.update_project(project_id, undo=Undo())
    return redirect(site.link("projects"), 303)
