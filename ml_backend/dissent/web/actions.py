"""The routes that change something. Each says what happened on the page that it returns to."""

import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path

from flask import Blueprint, flash, redirect, request, send_file
from flask.typing import ResponseReturnValue

from dissent.annotators.roster import Membership
from dissent.errors import DissentError, UnknownError
from dissent.files.formats import parse_table
from dissent.files.label_configs import ready_config
from dissent.jobs.dashboard import write_export
from dissent.manage import actions
from dissent.store import jobs, rounds
from dissent.store.home import Home
from dissent.store.records import State, Undo
from dissent.store.service import own_url, running_service
from dissent.text import count
from dissent.training.registry import roll_back
from dissent.web import forms, pages, site
from dissent.web.pages import PROJECT, TASK

routes = Blueprint("actions", __name__)
LONGEST_MESSAGE = 600
"""Messages travel in the session's cookie."""
_RULED = {
    "more": "Asked for another vote.",
    "accept": "Accepted. Dissent will ask for no more votes on it.",
    "undo": "Dissent decides about this task again.",
}
_exporting = threading.Semaphore(2)
Change = Callable[..., str]


def _tell(text: str, kind: str = "good") -> None:
    flash(text[:LONGEST_MESSAGE], kind)


def _applied(home: Home, project_id: int) -> str:
    """Say when a stored change reaches Label Studio."""
    service = running_service(home)
    if service and service.silence:
        return "Label Studio does not answer just now, so it applies once it is back."
    if jobs.find(home, jobs.Kind.SYNC, project_id).error or (service and service.problem):
        return "Syncing fails just now, so it applies once that is put right: see the Overview."
    return "It reaches Label Studio in a few seconds."


def _action(path: str, then: str) -> Callable[[Change], Callable[..., ResponseReturnValue]]:
    """Make a route of a function that is given the home, and returns what to tell the manager."""

    def register(change: Change) -> Callable[..., ResponseReturnValue]:
        @routes.post(path)
        @wraps(change)
        def route(**ids: int) -> ResponseReturnValue:
            try:
                _tell(change(site.current().home, **ids))
            except UnknownError:
                raise
            except DissentError as error:
                _tell(site.in_page_words(error), "bad")
            return redirect(site.link(then, **ids), 303)

        return route

    return register


@routes.post(f"{PROJECT}/settings")
def save(project_id: int) -> ResponseReturnValue:
    """Store the settings. A form that is refused comes back as it was typed."""
    home = site.current().home
    try:
        actions.change_options(home, project_id, choices := forms.changed_settings(request.form))
    except DissentError as error:
        _tell(f"Nothing was saved. {site.in_page_words(error)}", "bad")
        return pages.settings(project_id, request.form.to_dict()), 422
    _tell(f"Saved. {_applied(home, project_id)}" if choices else "You changed no field.")
    return redirect(site.link("settings"), 303)


@_action(TASK, "task")
def decide(home: Home, project_id: int, task_id: int) -> str:
    """Ask for another vote on a task, accept it, or undo either."""
    ruling = forms.read(forms.Deciding, request.form).ruling
    actions.override(home, project_id, task_id, ruling)
    return f"{_RULED[ruling]} {_applied(home, project_id)}"


@_action(f"{PROJECT}/roster", "annotators")
def change_roster(home: Home, project_id: int) -> str:
    """Add someone to the roster, or pause them."""
    from dissent.store.people import user_ids
    from dissent.studio.client import Studio
    from dissent.sync.pull import refresh_users

    asked = forms.read(forms.Rostering, request.form)
    choice = {asked.person: Membership.ADDED if asked.change == "add" else Membership.PAUSED}
    if asked.person.casefold() not in user_ids(home):  # They may just have signed up.
        with suppress(DissentError):
            refresh_users(home, Studio.promptly(home.settings))
    actions.change_roster(home, project_id, choice)
    return f"{'Added' if asked.change == 'add' else 'Paused'}. {_applied(home, project_id)}"


@_action(f"{PROJECT}/labels", "settings")
def map_label(home: Home, project_id: int) -> str:
    """Say what a label that the config lacks counts as."""
    mapped = {request.form["old"]: request.form.get("new", "")}
    actions.change_options(home, project_id, {"label_map": mapped})
    return f"Saved. Every vote will be read again. {_applied(home, project_id)}"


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
        f"Version {version} is serving{', and is held' * asked.hold}. {_applied(home, project_id)}"
    )


@_action(f"{PROJECT}/hold", "model")
def hold(home: Home, project_id: int) -> str:
    """Keep the serving version, or let retrains replace it again."""
    held = forms.read(forms.Holding, request.form).hold
    actions.change_options(home, project_id, {"hold_model": held})
    return "It is held." if held else "It is released. The next retrain may replace it."


@_action(f"{PROJECT}/rounds", "agreement")
def mark_round(home: Home, project_id: int) -> str:
    """Start a guideline round now."""
    name = forms.read(forms.Naming, request.form).name
    rounds.mark_round(home, project_id, name, time.time(), move=False)
    return f"The round {name!r} has begun."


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

    file = request.files.get("file")
    if not file or not file.filename:
        raise DissentError("Choose a file first.")
    table = parse_table(file.read(), file.filename[-100:])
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


@routes.post(f"{PROJECT}/export")
def export(project_id: int) -> ResponseReturnValue:
    """Send a table or the report."""
    home = site.current().home
    home.project(project_id)
    if not _exporting.acquire(blocking=False):
        raise DissentError("Other exports are being written. Try again in a moment.")
    try:
        asked = forms.read(forms.Exporting, request.form)
        suffix = "html" if asked.what == "report" else asked.format
        with tempfile.TemporaryDirectory(dir=home.settings.folder("run")) as folder:
            path = Path(folder) / f"project-{project_id}-{asked.what}.{suffix}"
            write_export(home, project_id, asked.what, path)
            return send_file(path.open("rb"), as_attachment=True, download_name=path.name)
    except DissentError as error:
        _tell(site.in_page_words(error), "bad")
        return redirect(site.link("settings"), 303)
    finally:
        _exporting.release()
