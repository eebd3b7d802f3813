"""Running the survey: setting it up, and moving its answers out of Label Studio into the store."""

import time
from contextlib import suppress

from dissent.annotators.profiles import attribute_name, clean_profile
from dissent.domain.content import plain
from dissent.errors import DissentError, NotFoundError
from dissent.store import jobs, profiles
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.records import StoredProfile, Survey
from dissent.studio.client import Studio
from dissent.studio.project import ProjectApi, StudioProject
from dissent.studio.survey import CONSENT, Reply, SurveyApi, create_survey, questions_in
from dissent.sync.pull import refresh_users

DRAFT_SECONDS = 600
"""Label Studio saves unsent answers where every member can read them. They go after this long."""
_PURPOSE = (
    "People with different backgrounds can judge the same text differently. If you answer, your "
    "answers are used to see whose views are missing from a task, and to offer you such tasks. "
    "They are stored by whoever runs this server's Dissent, and managers' reports show groups, not "
    "people. Taking part is voluntary. To change or erase your answers, open this survey again."
)
_WHO_SEES = {
    False: "Colleagues could read your answers here only until they are collected, which is "
    "normally a few seconds after you submit. The form then looks empty again.",
    True: "Your answers stay in this project, where every member of it can read them. To "
    "change them, click the task's row, press + for a form of your own, and submit that.",
}


def _check(studio: Studio, survey: Survey) -> StudioProject:
    """Return the project with the survey's id, having made sure that it is the survey."""
    with suppress(NotFoundError):
        found = ProjectApi(studio, survey.project_id).read()
        if found.created_at == survey.created_at:
            return found
    raise NotFoundError(
        f"The survey, project {survey.project_id}, is not at {studio.url}. Stored profiles are "
        "kept. `dissent profiles survey` makes a new one, and with --remove stops looking."
    )


def set_up(
    home: Home,
    studio: Studio,
    config: str,
    url: str | None,
    default_url: str,
    *,
    replace: bool,
    keep: bool | None,
) -> Survey:
    """Create the survey, or repair it.

    Args:
        home: The installation.
        studio: Label Studio.
        config: The questions, for a new survey.
        url: Where Label Studio can reach Dissent.
        default_url: Used if no address is given, and the survey has no webhook yet.
        replace: Put these questions in place of an existing survey's too.
        keep: Whether answers stay in Label Studio. None leaves that as it is, or off.
    """
    with home.lock("survey"):
        survey = home.survey()
        try:
            if survey:
                _check(studio, survey)
        except NotFoundError:
            survey = None
        if survey is None:
            made = ProjectApi(studio, create_survey(studio, config)).read()
            survey = Survey(project_id=made.id, created_at=made.created_at, keep_answers=False)
        elif replace:
            SurveyApi(studio, survey.project_id).set_questions(config)
        survey = survey if keep is None else Survey(survey.project_id, survey.created_at, keep)
        home.set_survey(survey)
        SurveyApi(studio, survey.project_id).set_notice(
            f"{_PURPOSE} {_WHO_SEES[survey.keep_answers]}"
        )
        project = ProjectApi(studio, survey.project_id)
        old, header = project.webhooks(), home.settings.webhook_header()
        hook = old[0].url if old and not url else f"{url or default_url}/webhook"
        if (hook, header) not in [(webhook.url, webhook.authorization) for webhook in old]:
            project.add_webhook(hook, header)
            for webhook in old:  # Each would go on being sent the answers.
                project.delete_webhook(webhook.id)
    return survey


def remove(home: Home, studio: Studio) -> None:
    """Collect what is left, and delete the survey. Stored profiles stay."""
    survey = home.survey()
    if survey is None:
        raise DissentError("There is no survey to remove.")
    try:
        collect(home, studio)
    except NotFoundError:
        pass
    else:
        SurveyApi(studio, survey.project_id).delete()
    home.set_survey(None)


def collect(home: Home, studio: Studio) -> None:
    """Store each new answer, and only then remove it from Label Studio.

    An answer that is gone, or empty, changes nothing: the survey is not mirrored.
    """
    with home.lock("survey"):
        survey = home.survey()
        if survey is None:
            return
        asked = set(map(attribute_name, questions_in(_check(studio, survey).label_config)))
        api = SurveyApi(studio, survey.project_id)
        replies, task_ids = api.replies()
        # The server's clock is known to the second. An answer in doubt counts as the earlier.
        ahead, changed = studio.now() + 1 - time.time(), False
        latest = {r.author: r for r in replies if r.answers.get(CONSENT) and not r.skipped}
        for reply in replies:
            if reply.author is not None and latest.get(reply.author) is reply:
                changed |= _take(home, reply.author, reply, reply.at - ahead, asked)
            kept = survey.keep_answers and reply.author in profiles.stored_profiles(home)
            if not (kept and _consents(reply)):
                api.remove(reply)
        erased = profiles.forgotten(home)

        def is_due(author: int, at: float) -> bool:
            abandoned = not survey.keep_answers and at < studio.now() - DRAFT_SECONDS
            return abandoned or at - ahead <= erased.get(author, 0)

        for task_id in task_ids:
            api.delete_drafts(task_id, is_due)
    if changed:
        refresh_users(home, studio)
    for project_id in home.connected_ids() if changed else []:
        jobs.request(home, Kind.SYNC, project_id)


def _consents(reply: Reply) -> bool:
    return not reply.skipped and plain(reply.answers.get(CONSENT, "")) == "yes"


def _take(home: Home, user: int, reply: Reply, local_time: float, asked: set[str]) -> bool:
    """Store or erase the author's profile, and say whether anything changed.

    Imported attributes that the survey does not ask about are kept.
    """
    if not _consents(reply):
        return profiles.forget(home, user)
    with profiles.changing(home):
        old = profiles.stored_profiles(home).get(user)
        taken = old is not None and old.answered_at is not None and reply.at <= old.answered_at
        if taken or local_time <= profiles.forgotten(home).get(user, 0):
            return False
        answers = {k: v for k, v in (old.attributes if old else {}).items() if k not in asked}
        answers |= clean_profile({k: v for k, v in reply.answers.items() if k != CONSENT})
        new = StoredProfile(
            user_id=user, attributes=answers, stored_at=time.time(), answered_at=reply.at
        )
        profiles.save_profiles(home, {user: new})
    return True
